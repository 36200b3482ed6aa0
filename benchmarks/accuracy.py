"""Every figure in docs/accuracy.md, in the device's integers: `python -m benchmarks.accuracy CORPUS`.

Brackets are 95% intervals, from resampling the speakers and the rooms.
"""

import argparse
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
ROOM_SEEDS = 1000  # the first; the background model draws its rooms from another stream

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
        """Per label of the trials: named rightly, heard as a member, named as a stranger, heard as a stranger."""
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

    def open_set(
        self, sessions: Sequence[tuple[dict[str, Template], Trials]], size: int
    ) -> list[NDArray[np.int64]]:
        """Members named and strangers admitted, each as (sessions, speakers, hits and trials)."""
        draws = max(1, 2 * size // len(sessions))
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


def _click(samples: Samples) -> Samples:
    """20 dB down, after 5 ms at full scale."""
    return np.concatenate([np.tile(np.int16([32767, -32768]), 40), samples // 10])


def speakers(corpus: Path, rooms: int) -> Iterator[str]:
    bench = Bench(train(None))
    enrol, test, other = (
        read(corpus / "readers" / part, bench.rate) for part in ("enrol", "test", "other-session")
    )
    noises = read(corpus / "environments/test", bench.rate)

    def among_noises(samples: Samples) -> Samples:
        return channels.add_noise(samples, noises[_generator(samples).integers(len(noises))][1], 15)

    def cut(seconds: int) -> Change:
        return lambda samples: samples[: seconds * bench.rate]

    changes: dict[str, Change] = {
        "`test`, cut to 2 s": cut(2),
        "`test`, cut to 1 s": cut(1),
        "`test`, white noise at 15 dB": partial(channels.apply, "noise", rate=bench.rate),
        "`test`, environments at 15 dB": among_noises,
        "`test`, 40 dB down": lambda samples: channels.to_samples(samples / 100),
        "`test`, DC offset of half scale": lambda samples: samples // 2 + 16383,
        "`test`, 20 dB down after a click": _click,
    }
    templates = bench.enrol(enrol)
    rows = {"`test`": [(templates, bench.hear(test))], "`other-session`": [(templates, bench.hear(other))]}
    rows |= {title: [(templates, bench.hear(test, change))] for title, change in changes.items()}
    for seed in range(ROOM_SEEDS, ROOM_SEEDS + rooms):
        room = Room.draw(bench.rate, np.random.default_rng(seed))
        for title, change in {
            "Same room": _in(room),
            "Same room, 15 dB of noise": _in(replace(room, snr_db=15)),
        }.items():
            rows.setdefault(title, []).append((bench.enrol(enrol, change), bench.hear(test, change)))
        short = bench.hear([(label, cut(2)(samples)) for label, samples in test], _in(room))
        rows.setdefault("Same room, cut to 2 s", []).append((rows["Same room"][-1][0], short))

    yield "| 95 speakers | Correct % | Equal error % |\n| --- | --- | --- |"
    for title in ("`test`", "`other-session`"):
        yield f"| {title} | {bench.closed_set(*rows[title][0])} |"
    phone = Bench(train(None, "telephone"))
    line = partial(channels.apply, "telephone", rate=phone.rate)
    calls = [
        (
            phone.enrol(read(corpus / "readers/enrol", phone.rate)),
            phone.hear(read(corpus / "readers/test", phone.rate), line),
        )
    ]
    yield f"| `test` by telephone | {phone.closed_set(*calls[0])} |"

    yield f"\n| Named % / strangers admitted % | {' | '.join(f'Household of {size}' for size in SIZES)} |"
    yield "| --- " * (1 + len(SIZES)) + "|"
    for title, judge, sessions in [
        *((t, bench, s) for t, s in rows.items()),
        ("`test` by telephone", phone, calls),
    ]:
        cells = [" / ".join(map(rate, judge.open_set(sessions, size))) for size in SIZES]
        yield f"| {title} | {' | '.join(cells)} |"

    rng = np.random.default_rng(ROOM_SEEDS)
    made = {
        kind: [(str(i), synthesise(kind, 5, bench.rate, rng)) for i in range(40)]
        for kind in ("hum", "hiss", "clicks", "breaths", "music")
    }
    yield "\n| Not speech | Taken for speech % | Named % | Named in the same room % |\n| --- | --- | --- | --- |"
    for title, clips in {
        "`environments/test`": noises,
        **{f"Synthetic {k}": c for k, c in made.items()},
    }.items():
        trials = bench.hear(clips)
        indoors = [
            (session[0], bench.hear(clips, _in(Room.draw(bench.rate, np.random.default_rng(seed)))))
            for seed, session in enumerate(rows["Same room"], ROOM_SEEDS)
        ]
        cells = [rate(bench.open_set(sessions, 10)[1]) for sessions in ([(templates, trials)], indoors)]
        yield f"| {title} | {100 * trials.judged.mean():.1f} | {' | '.join(cells)} |"


def identify(
    recipe: str, enrol: dataset.Dataset, test: dataset.Dataset
) -> tuple[NDArray[np.int32], NDArray[np.bool_]]:
    model = train(enrol, recipe)
    scores = [model.identify_file(path).raw_scores for paths in test.values() for path in paths]
    return np.array(scores), np.repeat(list(test), [*map(len, test.values())])[:, None] == model.labels


def others(corpus: Path) -> Iterator[str]:
    yield "\n| Test | Correct % | Equal error % |\n| --- | --- | --- |"
    digits = [dataset.scan(corpus / "digits" / part) for part in ("enrol", "test")]
    for recipe in ("gmm", "vq", "voice"):
        yield f"| `digits`, `{recipe}` | {closed_set(*identify(recipe, *digits))} |"

    enrol, test = (dataset.scan(corpus / "environments" / part) for part in ("enrol", "test"))

    def fold(number: str, inside: bool) -> dataset.Dataset:
        return {k: [p for p in enrol[k] + test[k] if p.name.startswith(number) == inside] for k in enrol}

    folds = [identify("sound", fold(number, False), fold(number, True)) for number in "1234"]
    yield f"| `environments/test`, `sound` | {closed_set(*folds[-1])} |"
    yield f"| `environments`, four folds | {closed_set(*map(np.concatenate, zip(*folds, strict=True)))} |"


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
