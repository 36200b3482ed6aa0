"""`listen` on conversations cut from LibriSpeech: `python -m benchmarks.listening CORPUS`.

Each household is ten readers. Turns are their test clips and strangers', one in four, in random order. Speech
time is the frames within 30 dB of a clip's loudest. In the noisy room, enrolment and conversation share one
simulated room and microphone.
"""

import sys
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np

import edgekit
from edgekit import audio, channels, dataset

RATE, HOP = 16000, 256
TURNS = 40

read = cache(lambda path: audio.read(path, RATE))


def conversation(corpus, seed, turn_seconds, pause_seconds, room=False):
    """A model, the samples, and for each hop the true label: "" for a stranger and None for no speech."""
    random = np.random.default_rng(seed)
    enrol, test = dataset.scan(corpus / "readers/enrol"), dataset.scan(corpus / "readers/test")
    members, strangers = np.split(random.permutation(list(enrol)), [10])
    channel = (
        (lambda samples: channels.apply("room", samples, RATE, seed)) if room else (lambda samples: samples)
    )
    model = edgekit.train(None)
    heard = {str(name): model.analyse(channel(read(enrol[name][0]))).frames for name in members}
    model = replace(
        model, templates={name: model.scorer.make_template(frames) for name, frames in heard.items()}
    )
    pieces, truth, last = [], [], None
    length, pause = round(turn_seconds * RATE) // HOP * HOP, round(pause_seconds * RATE) // HOP * HOP
    for turn in range(TURNS):
        last = random.choice([name for name in (strangers if turn % 4 == 2 else members) if name != last])
        clip = read(test[last][random.integers(len(test[last]))])
        start = random.integers(len(clip) - length + 1)
        piece = np.pad(clip[start : start + length], (0, pause))
        power = piece.reshape(-1, HOP).var(axis=1)
        truth += [
            (str(last) if last in members else "") if loud else None for loud in power > power.max() / 1000
        ]
        pieces.append(piece)
    return model, channel(np.concatenate(pieces)), np.array(truth, object)


def tally(segments, truth):
    """Hops of members labelled right, of members, of strangers named, and of strangers."""
    said = np.full(len(truth), "", object)
    for segment in segments:
        said[round(segment.start * RATE / HOP) : round(segment.end * RATE / HOP)] = segment.label or ""
    member, stranger = truth.astype(bool), truth == ""
    return np.array(
        [(said == truth)[member].sum(), member.sum(), (said != "")[stranger].sum(), stranger.sum()]
    )


def measure(corpus, seeds, *settings):
    """The shares of members' speech labelled right and of strangers' speech named."""
    total = np.zeros(4)
    for seed in seeds:
        model, samples, truth = conversation(corpus, seed, *settings)
        total += tally(edgekit.listen(model, samples), truth)
    return total[0] / total[1], total[2] / total[3]


if __name__ == "__main__":
    for room in (False, True):
        for turn in (7, 2):
            for pause in (0, 0.5):
                right, named = measure(Path(sys.argv[1]), range(100, 120), turn, pause, room)
                title = (
                    f"{'one noisy room' if room else 'as recorded'}, turns of {turn} s, pauses of {pause} s"
                )
                print(f"{title:48} members right {right:.1%}  strangers named {named:.1%}", flush=True)
