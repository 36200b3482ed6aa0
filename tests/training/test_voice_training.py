from dataclasses import replace
from functools import partial

import numpy as np
import pytest

import edgekit
from benchmarks import accuracy
from conftest import Notes
from edgekit import audio, channels, dataset
from edgekit.errors import InputError
from edgekit.recipe import Recipe
from edgekit.reference.recognizer import Outcome
from edgekit.training import background, background_detector
from edgekit.training.background_sounds import KINDS, synthesise
from host_build import verify_on_host


def steady_sounds(rate):
    rng = np.random.default_rng(7)
    for seconds, deviation in ((0.5, 30), (1, 8000), (4, 500)):
        time = np.arange(int(seconds * rate)) / rate
        hums = [np.sin(2 * np.pi * 50 * time), np.sign(np.sin(2 * np.pi * 120 * time)), np.sin(6283 * time)]
        for wave in [*hums, *(channels.coloured_noise(len(time), rate, slope, rng) for slope in range(3))]:
            yield channels.to_samples(deviation * wave / wave.std())


@pytest.mark.parametrize("recipe", ["voice", "telephone"])
def test_hum_and_hiss_are_not_speech(small_model, recipe):
    model = small_model(recipe)
    assert {model.identify(sound).outcome for sound in steady_sounds(model.front_end.rate)} == {
        Outcome.NO_SPEECH
    }


@pytest.mark.parametrize("kind", KINDS)
def test_other_sounds_get_no_name(small_model, kind):
    rng = np.random.default_rng(99)
    assert not any(small_model().identify(synthesise(kind, 3, 16000, rng)).label for _ in range(10))


def test_noise_is_not_enrolled(small_model, tmp_path):
    hiss = channels.to_samples(1000 * channels.white_noise(30 * 16000, np.random.default_rng(0)))
    (tmp_path / "fan.wav").write_bytes(audio.wav_bytes(hiss, 16000))
    with pytest.raises(InputError, match="of fan sounds like speech"):
        edgekit.enroll(small_model(), "fan", [tmp_path / "fan.wav"])


def test_level_offset_and_a_click_change_little(small_model, clip):
    model, samples = small_model(), audio.read(clip, 16000)
    loud = channels.to_samples(samples * 100.0)
    faint = channels.to_samples(loud / 100)
    click = np.zeros(8000, np.int16)
    click[100:120] = 32767
    bang = channels.to_samples(
        1e3
        * channels.Room.draw(16000, np.random.default_rng(1))
        .record(click, np.random.default_rng(1))
        .astype(float)
    )
    wanted = model.identify(loud)
    for changed in (faint, loud // 2 + 16000, np.concatenate([click, faint]), np.concatenate([bang, faint])):
        result = model.identify(changed)
        assert result.label == "ada" and result.frames > 0.85 * wanted.frames
        assert result.scores["ada"] == pytest.approx(wanted.scores["ada"], rel=0.2)


def test_the_threshold_follows_the_rate_and_the_household():
    strict, lax = (edgekit.train(None, false_accept=rate).scorer for rate in (0.001, 0.2))
    assert all(strict.threshold(size) > lax.threshold(size) for size in (1, 2, 10, 50, 4000))
    assert strict.threshold(10) < strict.threshold(50) < strict.threshold(1000)


@pytest.mark.parametrize("rate", [1e-300, 0.999999])
def test_any_rate_gives_a_model(rate):
    assert edgekit.train(None, false_accept=rate).scorer.thresholds.any()


def test_strangers_who_would_be_named_raise_the_threshold(small_model, voices, clip):
    model = edgekit.train(voices / "enrol", strangers={"twin": [clip]})
    assert model.scorer.threshold(3) > small_model().scorer.threshold(3)
    assert model.basis == small_model().basis


def test_strangers_cannot_help_an_empty_model(clip):
    notes = Notes()
    assert edgekit.train(None, strangers={"someone": [clip]}, progress=notes).hash == edgekit.train(None).hash
    assert "nobody to be compared with" in notes[0]


def test_a_changed_front_end_needs_a_background(voices):
    recipe = Recipe.load("voice")
    recipe = replace(recipe, front_end=replace(recipe.front_end, filters=36))
    with pytest.raises(InputError, match="--background"):
        edgekit.train(voices / "enrol", recipe)
    with pytest.raises(InputError, match="at least 5 speakers"):
        edgekit.train(voices / "enrol", recipe, background=voices / "test")


def test_a_background_of_ones_own(corpus, monkeypatch):
    monkeypatch.setattr(background, "_ROOMS", 4)
    monkeypatch.setattr(background, "_SYNTHETIC", list(KINDS) * 5)
    monkeypatch.setattr(background_detector, "_STEPS", 1000)
    recipe = Recipe.load("telephone")
    recipe = replace(recipe, front_end=replace(recipe.front_end, filters=24, cepstra=21))
    members, others = (
        dict(list(dataset.scan(corpus / name).items())[:8]) for name in ("readers/enrol", "background")
    )
    model = edgekit.train(members, recipe, background=others)
    clips = {label: corpus / "readers/test" / label / "0.ogg" for label in members}
    assert (
        sum(max(s := model.identify_file(path).scores, key=s.get) == label for label, path in clips.items())
        >= 7
    )
    verify_on_host(model, list(clips.values())[:2])


@pytest.mark.parametrize("rooms", [[], [1], pytest.param(range(8), marks=pytest.mark.exhaustive)])
def test_households_of_ten(corpus, rooms):
    bench = accuracy.Bench(edgekit.train(None))
    enrol, test = (accuracy.read(corpus / "readers" / part, 16000) for part in ("enrol", "test"))
    changes = [partial(channels.apply, "room", rate=16000, seed=room) for room in rooms] or [np.asarray]
    named, admitted = bench.open_set([(bench.enrol(enrol, c), bench.hear(test, c)) for c in changes], 10)
    assert np.divide(*named.sum(axis=(0, 1))) >= (0.92 if rooms else 0.98)
    assert np.divide(*admitted.sum(axis=(0, 1))) <= (0.05 if rooms else 0.03)
