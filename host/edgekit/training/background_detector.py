"""Training the speech detector: one hidden layer, from a frame's cues to its log odds of being speech."""

import numpy as np

from edgekit.dsp.matrix import Matrix
from edgekit.reference.voice_frames import ODDS_ONE, Integers

_HIDDEN = 24
_HIDDEN_ONE = 128  # a hidden unit's output on the device, which then saturates at 16
_STEPS = 12000
_BATCH = 256  # frames of each kind
_RATE = 0.01
_DECAY = 2e-4


def fit_detector(speech: Integers, others: Integers, rng: np.random.Generator) -> tuple[Matrix, Matrix]:
    """The hidden and the output layer, from the cues (frames, cues) of each kind. The kinds count alike."""
    centre, spread = speech.mean(axis=0), speech.std(axis=0) + 1
    kinds = [
        np.c_[(cues - centre) / spread, np.ones(len(cues))].astype(np.float32) for cues in (speech, others)
    ]
    truth = np.repeat(np.array([1, 0], np.float32), _BATCH)
    layers = [
        0.2 * rng.standard_normal(shape, np.float32) for shape in ((len(centre) + 1, _HIDDEN), _HIDDEN + 1)
    ]
    moments = [np.zeros((2, *layer.shape), np.float32) for layer in layers]
    first, second = layers
    for step in range(_STEPS):
        x = np.concatenate([kind[rng.integers(len(kind), size=_BATCH)] for kind in kinds])
        hidden = np.maximum(x @ first, 0)
        error = (0.5 + 0.5 * np.tanh((hidden @ second[:-1] + second[-1]) / 2) - truth) / len(x)
        gradients = [
            x.T @ (np.outer(error, second[:-1]) * (hidden > 0)),
            np.append(error @ hidden, error.sum()),
        ]
        rate = _RATE * min(step / 200, 1 - step / _STEPS)
        for layer, gradient, (mean, square) in zip(layers, gradients, moments, strict=True):  # Adam
            gradient += _DECAY * layer
            mean += 0.1 * (gradient - mean)
            square += 0.01 * (gradient * gradient - square)
            layer -= rate * mean / (np.sqrt(square) + 1e-8)
    weights = first[:-1].T / spread
    return (
        Matrix.quantise(_HIDDEN_ONE * weights, _HIDDEN_ONE * (first[-1] - weights @ centre)),
        Matrix.quantise(ODDS_ONE / _HIDDEN_ONE * second[None, :-1], ODDS_ONE * second[-1:]),
    )
