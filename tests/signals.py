"""Input at the limits of the arithmetic."""

import numpy as np


def extremes(length=6000):
    """Name → int16 samples."""
    random, time = np.random.default_rng(1), np.arange(length)
    signals = {
        "silence": np.zeros(length),
        "square at 8 kHz": np.where(time % 2, 32767, -32768),
        "square at 100 Hz": np.where(time // 80 % 2, 32767, -32768),
        "constant -32768": np.full(length, -32768),
        "DC offset": 30000 + random.normal(0, 500, length),
        "one-bit noise": random.integers(0, 2, length),
        "full-scale noise": random.choice([-32768, 32767], length),
        "shorter than a frame": random.normal(0, 5000, 100),
        "empty": np.zeros(0),
    }
    return {name: signal.astype(np.int16) for name, signal in signals.items()}
