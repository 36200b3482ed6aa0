import subprocess
from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from edgekit import audio
from edgekit.errors import InputError
from edgekit.image import sources
from edgekit.reference.scorer import Frames
from edgekit.reference.voice import Voices
from edgekit.reference.voice_frames import CELL_FRAMES, CELLS, DIMS, Records, Statistics
from host_build import compile_program, verify_on_host
from signals import extremes

# Scores frames from standard input, then prints the threshold, the scores, the template and an adapted one.
DRIVER = r"""
#include <stdio.h>
#include <stdlib.h>
#include "ek_voice.h"
#include "model.h"

int main(void)
{
    const ek_model *m = &model;
    void *state = malloc(m->state_bytes);
    uint8_t *bytes = malloc(m->template_bytes);
    int32_t level, scores[8];
    int16_t features[EK_MAX_DIMS] EK_ALIGNED = {0};
    m->scorer->reset(m->tables, state, m->roster);
    while (fread(&level, 4, 1, stdin) && fread(features, 2, m->front_end->dims, stdin)) {
        m->scorer->take(m->tables, state, m->roster, features, level);
    }
    const int32_t threshold = m->scorer->score(m->tables, state, m->roster, scores);
    fwrite(&threshold, 4, 1, stdout);
    fwrite(scores, 4, m->roster->count, stdout);
    for (uint32_t at = 0; at < m->template_bytes; at += 12) m->enroller->write(m->tables, state, at, bytes + at, 12);
    fwrite(bytes, 1, m->template_bytes, stdout);
    m->enroller->adapt(m->tables, state, m->roster->labels[0].data, bytes);
    fwrite(bytes, 1, m->template_bytes, stdout);
    free(state), free(bytes);
    return 0;
}
"""


@pytest.fixture(scope="module")
def speech(small_model, clip):
    return small_model().analyse(audio.read(clip, 16000)).frames


@pytest.mark.parametrize("recipe", ["voice", "telephone"])
def test_the_firmware_agrees_on_speech_and_extremes(small_model, voices, recipe):
    verify_on_host(small_model(recipe), [*sorted(voices.glob("test/*/1.ogg")), *extremes().values()])


def test_the_firmware_agrees_on_any_tables_templates_and_features(small_model, speech, tmp_path):
    model, rng = small_model(), np.random.default_rng(0)
    voice, size = model.scorer, model.scorer.template_bytes
    cells = voice.observer.cells
    wild = replace(
        cells,
        means=rng.choice(np.int8([-128, 127]), cells.means.shape),
        axes=np.full_like(cells.axes, -128),
        levelling=256,
    )
    gullible = replace(voice.observer.odds, weights=0 * voice.observer.odds.weights, bias=np.int32([2**30]))
    observers = [replace(voice.observer, odds=gullible), replace(voice.observer, cells=wild, odds=gullible)]
    templates = {
        "random": rng.integers(256, size=size, dtype=np.uint8),
        "erased": np.full(size, 255, np.uint8),
        "zeros": np.zeros(size, np.uint8),
        "ada": model.templates["ada"],
    }
    long = 2 * CELL_FRAMES
    utterances = [
        speech,
        speech[:1],
        Frames(np.full((long, DIMS), -2047, np.int16), np.full(long, 7680, np.int32)),  # fills one cell
        Frames(rng.choice(np.int16([-2047, 2047]), (long, DIMS)), rng.choice(np.int32([0, 7680]), long)),
    ]
    for observer, centring in zip(observers, (0, 256), strict=True):
        scorer = replace(voice, observer=observer, centring=centring)
        files = sources.model_files(replace(model, scorer=scorer, templates=templates))
        program = compile_program(tmp_path, files | {"driver.c": DRIVER})
        for frames in utterances:
            records = np.hstack([frames.levels.astype("<i4")[:, None].view("<i2"), frames.features])
            got = subprocess.run([program], input=records.tobytes(), capture_output=True, check=True).stdout
            verdict = scorer.bind(list(templates.values()))(frames)
            numbers = np.int32(
                [2**31 - 1 if verdict.threshold is None else verdict.threshold, *verdict.scores]
            )
            made = [scorer.template(scorer.gather(frames)), scorer.adapt(templates["random"], frames)]
            assert got == b"".join(part.tobytes() for part in (numbers, *made))


@given(st.lists(st.integers(0, 250), max_size=6))
def test_records_do_not_depend_on_how_the_stream_is_cut(small_model, speech, cuts):
    voice, edges = small_model().scorer, [0, *sorted(cuts), len(speech)]
    note = voice.noter()
    pieces = Frames.join([note(speech[start:end]) for start, end in pairwise(edges)])
    whole = voice.noter()(speech)
    assert np.array_equal(pieces.features, whole.features) and np.array_equal(pieces.levels, whole.levels)


def test_a_full_cell_takes_no_more_but_the_others_do():
    cells = np.int32([0] * (CELL_FRAMES + 100) + [1, CELLS])
    statistics = Statistics().add(Records(np.full((len(cells), DIMS + 1), 7, np.int16), cells))
    assert statistics.counts[:2].tolist() == [CELL_FRAMES, 1] and statistics.frames == CELL_FRAMES + 1
    assert statistics.sums.max() == 7 * CELL_FRAMES < 2**15


def test_adapting_moves_a_template_only_part_of_the_way(small_model, speech):
    model = small_model()
    voice, ben = model.scorer, model.templates["ben"]
    vectors = Voices.read([voice.adapt(ben, speech), ben, voice.make_template(speech)]).elements
    to_ben, to_ada = np.corrcoef(vectors)[0, 1:]
    assert to_ben > 0.85 and np.corrcoef(vectors)[1, 2] + 0.1 < to_ada < 0.6


@pytest.mark.parametrize("count", [0, 1, 1000])
def test_rosters_of_any_size_are_scored(small_model, speech, count):
    model = small_model()
    verdict = model.scorer.bind([model.templates["ada"], *[model.templates["ben"]] * 999][:count])(speech)
    assert len(verdict.scores) == count
    assert (verdict.scores >= verdict.threshold).tolist() == [i == 0 for i in range(count)]


@pytest.mark.parametrize(
    "change", [{"chance": 0}, {"half_frames": 0}, {"centring": 257}, {"thresholds": np.zeros(3, np.int32)}]
)
def test_settings_that_the_firmware_cannot_compute_with_are_refused(small_model, change):
    with pytest.raises(InputError, match="out of range"):
        replace(small_model().scorer, **change)
