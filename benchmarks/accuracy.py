"""Every figure in docs/accuracy.md, in the device's integers: `python -m benchmarks.accuracy CORPUS`.

Brackets are 95% intervals, from resampling the speakers and the rooms.
"""

import argparse
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from edgekit import audio, channels, dataset
from edgekit.channels import Room, Samples
from edgekit.evaluation.rates import equal_error_rate
from edgekit.model import Model
from edgekit.progress import QUIET
from edgekit.reference.scorer import Frames
from edgekit.reference.voice import Template, Voice, Voices
from edgekit.training.api import train
from edgekit.training.background_sounds import synthesise

SIZES = (1, 2, 10, 50)
RESAMPLES = 400
SEED = 1000  # of the first room; the background model draws its own from another stream

Clips = list[tuple[str, Samples]]
Change = Callable[[Samples], Samples]


@cache
def read(folder: Path, rate: int) -> Clips:
    labelled = [(label, path) for label, paths in dataset.scan(folder).items() for path in paths]
    return QUIET.map("", lambda item: (item[0], audio.read(item[1], rate)), labelled)


@dataclass(frozen=True)
class Trials:
    """Utterances, ready to be scored against any household."""

    labels: NDArray[np.str_]
    voices: Voices
    judged: NDArray[np.bool_]


Sessions = list[tuple[dict[str, Template], Trials]]
"""For each room, everyone's template and what was heard there."""


class Bench:
    """A voice model with nobody in it, to enrol and hear clips with."""

    def __init__(self, model: Model) -> None:
        assert isinstance(model.scorer, Voice)
        self.model, self.voice, self.rate = model, model.scorer, model.front_end.rate

    def frames(self, clips: Clips, change: Change) -> list[Frames]:
        return QUIET.map("", lambda clip: self.model.analyse(change(clip[1])).frames, clips)

    def enrol(self, clips: Clips, change: Change = np.asarray) -> dict[str, Template]:
        takes: dict[str, list[Frames]] = {}
        for (label, _), frames in zip(clips, self.frames(clips, change), strict=True):
            takes.setdefault(label, []).append(frames)
        return {label: self.voice.template(self.voice.gather(Frames.join(t))) for label, t in takes.items()}

    def hear(self, clips: Clips, change: Change = np.asarray) -> Trials:
        heard = [self.voice.gather(frames) for frames in self.frames(clips, change)]
        judged = np.array([self.voice.is_speech(statistics) for statistics in heard])
        return Trials(np.array([label for label, _ in clips]), self.voice.hear(heard), judged)

    def closed_set(self, templates: dict[str, Template], trials: Trials) -> str:
        scores = self.voice.scores(trials.voices, Voices.read(list(templates.values())))
        return closed_set(scores, trials.labels[:, None] == list(templates))

    def tally(
        self, templates: dict[str, Template], trials: Trials, size: int, draws: int
    ) -> NDArray[np.int64]:
        """Per speaker: times named rightly, heard as a member, named as a stranger, heard as a stranger."""
        rng, names = np.random.default_rng(size), np.array(list(templates))
        speakers = np.unique(trials.labels, return_inverse=True)[1]
        counts = np.zeros((len(speakers), 4), np.int64)
        for _ in range(draws):  # each draw deals everyone into households
            for household in rng.permutation(names)[: len(names) // size * size].reshape(-1, size):
                scores = self.voice.scores(trials.voices, Voices.read([templates[n] for n in household]))
                named = trials.judged & (scores.max(axis=1) >= self.voice.threshold(size))
                right = named & (household[scores.argmax(axis=1)] == trials.labels)
                member = np.isin(trials.labels, household)
                counts += np.c_[right, member, named & ~member, ~member]
        return (np.unique(speakers)[:, None] == speakers) @ counts

    def open_set(self, sessions: Sessions, size: int) -> list[NDArray[np.int64]]:
        """Members named and strangers admitted, each as (sessions, speakers, hits and trials)."""
        draws = max(1, 6 * size // len(sessions))
        return np.split(np.array([self.tally(*session, size, draws) for session in sessions]), 2, axis=2)


def rate(counts: NDArray[np.int64]) -> str:
    """Percent and its interval, from (rooms, speakers, hits and trials)."""
    rng, (rooms, speakers, _) = np.random.default_rng(0), counts.shape
    totals = [
        counts[np.ix_(rng.integers(rooms, size=rooms), rng.integers(speakers, size=speakers))].sum(
            axis=(0, 1)
        )
        for _ in range(RESAMPLES)
    ]
    return _percent(np.divide(*counts.sum(axis=(0, 1))), np.divide(*np.transpose(totals)))


def closed_set(scores: NDArray[np.int32], truth: NDArray[np.bool_]) -> str:
    """Table cells for percent correct and the equal error rate; both arguments are (trials, labels)."""
    rng = np.random.default_rng(0)
    speakers = [np.flatnonzero(column) for column in truth.T if column.any()]
    samples = [
        np.concatenate([speakers[i] for i in rng.integers(len(speakers), size=len(speakers))])
        for _ in range(RESAMPLES)
    ]
    right = truth[np.arange(len(truth)), scores.argmax(axis=1)]
    errors = [equal_error(scores[rows], truth[rows]) for rows in samples]
    accuracy = _percent(right.mean(), [right[rows].mean() for rows in samples])
    return f"{accuracy} | {_percent(equal_error(scores, truth), errors, 2)}"


def equal_error(scores: NDArray[np.int32], truth: NDArray[np.bool_]) -> float:
    return equal_error_rate(scores[truth], scores[~truth]) or 0


def _percent(value: float, resampled: Sequence[float] | NDArray[np.float64], digits: int = 1) -> str:
    low, high = 100 * np.quantile(resampled, [0.025, 0.975])
    return f"{100 * value:.{digits}f} [{low:.{digits}f}, {high:.{digits}f}]"


def _generator(samples: Samples) -> np.random.Generator:
    """The same for the same clip, whichever thread asks."""
    return np.random.default_rng(int(samples.sum(dtype=np.int64)) % 2**32)


def _in(room: Room) -> Change:
    return lambda samples: room.record(samples, _generator(samples))


def _bang(samples: Samples) -> Samples:
    """20 dB down, after half a second in which a full-scale click dies away."""
    echoes = 20000 * _generator(samples).standard_normal(8000) * np.logspace(0, -6, 8000)
    return np.concatenate([channels.to_samples(echoes), samples // 10])


def _header(*titles: str) -> str:
    return f"\n{_row(*titles)}\n{_row(*['---'] * len(titles))}"


def _row(*cells: str) -> str:
    return f"| {' | '.join(cells)} |"


def readers(corpus: Path, bench: Bench, rooms: list[Room]) -> dict[str, Sessions]:
    """Title → the sessions of each condition."""
    rate = bench.rate
    enrol, test, other = (
        read(corpus / "readers" / name, rate) for name in ("enrol", "test", "other-session")
    )
    noises = read(corpus / "environments/test", rate)

    def among_noises(samples: Samples) -> Samples:
        return channels.add_noise(samples, noises[_generator(samples).integers(len(noises))][1], 15)

    def cut(seconds: int) -> Clips:
        return [(label, samples[: seconds * rate]) for label, samples in test]

    templates = bench.enrol(enrol)
    joined = [(name, np.concatenate([x for label, x in test if label == name])) for name in templates]
    trials = {
        "`test`": bench.hear(test),
        "`other-session`": bench.hear(other),
        "`test`, joined to 28 s": bench.hear(joined),
        "`test`, cut to 2 s": bench.hear(cut(2)),
        "`test`, cut to 1 s": bench.hear(cut(1)),
        "`test`, white noise at 15 dB": bench.hear(test, partial(channels.apply, "noise", rate=rate)),
        "`test`, environments at 15 dB": bench.hear(test, among_noises),
        "`test`, 40 dB down": bench.hear(test, lambda samples: channels.to_samples(samples / 100)),
        "`test`, DC offset of half scale": bench.hear(test, lambda samples: samples // 2 + 16383),
        "`test`, 20 dB down after a bang": bench.hear(test, _bang),
    }
    rows: dict[str, Sessions] = defaultdict(list)
    for room in rooms:
        quiet, noisy = _in(room), _in(replace(room, snr_db=15))
        present = bench.enrol(enrol, quiet)
        rows["Same room"].append((present, bench.hear(test, quiet)))
        rows["Same room, cut to 2 s"].append((present, bench.hear(cut(2), quiet)))
        rows["Same room, noise at 15 dB"].append((bench.enrol(enrol, noisy), bench.hear(test, noisy)))
    return rows | {title: [(templates, heard)] for title, heard in trials.items()}


def speakers(corpus: Path, room_count: int) -> Iterator[str]:
    bench, phone = Bench(train(None)), Bench(train(None, "telephone"))
    rooms = [Room.draw(bench.rate, np.random.default_rng(SEED + i)) for i in range(room_count)]
    rows = {title: (bench, sessions) for title, sessions in readers(corpus, bench, rooms).items()}
    enrol, test = (read(corpus / "readers" / name, phone.rate) for name in ("enrol", "test"))
    calls = phone.hear(test, partial(channels.apply, "telephone", rate=phone.rate))
    rows["`test` by telephone"] = phone, [(phone.enrol(enrol), calls)]

    yield _header("Named / admitted, %", *(f"Household of {size}" for size in SIZES))
    for title, (judge, sessions) in rows.items():
        yield _row(title, *(" / ".join(map(rate, judge.open_set(sessions, size))) for size in SIZES))

    yield _header("`--false-accept`", "Same room", "`test`")
    for share in (0.002, 0.005, 0.05, 0.1):
        judge = Bench(train(None, false_accept=share))
        cells = (" / ".join(map(rate, judge.open_set(rows[t][1], 10))) for t in ("Same room", "`test`"))
        yield _row(str(share), *cells)

    yield _header("Not speech", "Taken for speech, %", "Named, %", "Named in the same room, %")
    rng, homes = np.random.default_rng(SEED), [templates for templates, _ in rows["Same room"][1]]
    sounds = {"`environments/test`": read(corpus / "environments/test", bench.rate)}
    for kind in ("hum", "hiss", "clicks", "breaths", "music"):
        sounds[f"Synthetic {kind}"] = [(str(i), synthesise(kind, 5, bench.rate, rng)) for i in range(80)]
    for title, clips in sounds.items():
        trials = bench.hear(clips)
        dry = [(rows["`test`"][1][0][0], trials)]
        indoors = [(home, bench.hear(clips, _in(room))) for home, room in zip(homes, rooms, strict=True)]
        cells = (rate(bench.open_set(sessions, 10)[1]) for sessions in (dry, indoors))
        yield _row(title, f"{100 * trials.judged.mean():.1f}", *cells)

    yield _header("Test", "Correct, %", "Equal error, %")
    for title in ("`test`", "`other-session`", "`test` by telephone"):
        judge, sessions = rows[title]
        yield _row(title, judge.closed_set(*sessions[0]))


def identify(
    model: Model, test: dataset.Dataset, gain: float = 1
) -> tuple[NDArray[np.int32], NDArray[np.bool_]]:
    clips = (model.recording(path).samples() for paths in test.values() for path in paths)
    scores = [model.identify(channels.to_samples(samples * float(gain))).raw_scores for samples in clips]
    return np.array(scores), np.repeat(list(test), [*map(len, test.values())])[:, None] == model.labels


def others(corpus: Path) -> Iterator[str]:
    """More rows for the last table."""
    known, unheard = (dataset.scan(corpus / "digits" / part) for part in ("enrol", "test"))
    for recipe in ("voice", "gmm", "vq", "short"):
        model = train(known, recipe)
        yield _row(f"`digits`, `{recipe}`", closed_set(*identify(model, unheard)))
    yield _row("`digits`, `short`, 10 dB down", closed_set(*identify(model, unheard, 10**-0.5)))

    enrol, test = (dataset.scan(corpus / "environments" / part) for part in ("enrol", "test"))

    def fold(number: str, inside: bool) -> dataset.Dataset:
        return {k: [p for p in enrol[k] + test[k] if p.name.startswith(number) == inside] for k in enrol}

    folds = [identify(train(fold(number, False), "sound"), fold(number, True)) for number in "1234"]
    yield _row("`environments/test`, `sound`", closed_set(*folds[-1]))
    yield _row("`environments`, four folds", closed_set(*map(np.concatenate, zip(*folds, strict=True))))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--rooms", type=int, default=20)
    arguments = parser.parse_args()
    for table in (speakers(arguments.corpus, arguments.rooms), others(arguments.corpus)):
        for line in table:
            print(line, flush=True)


if __name__ == "__main__":
    main()
