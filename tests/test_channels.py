import numpy as np
import pytest

from edgekit import channels
from edgekit.errors import InputError

NOISE = channels.to_samples(3000 * channels.white_noise(64000, np.random.default_rng(0)))


def decibels(ratio):
    return 20 * np.log10(ratio)


@pytest.mark.parametrize("name", channels.NAMES)
@pytest.mark.parametrize("samples", [NOISE, NOISE[:1], NOISE[:0], 0 * NOISE, np.full(99, -32768, np.int16)])
def test_a_channel_keeps_the_length_and_repeats_itself(name, samples):
    heard = channels.apply(name, samples, 16000, 3)
    assert heard.dtype == np.int16 and heard.shape == samples.shape
    assert np.array_equal(heard, channels.apply(name, samples, 16000, 3))


def test_noise_is_15_db_down():
    added = channels.apply("noise", NOISE, 16000) - NOISE
    assert decibels(NOISE.std() / added.std()) == pytest.approx(15, abs=0.05)


def test_the_telephone_keeps_only_its_band():
    spectrum = np.abs(np.fft.rfft(channels.apply("telephone", NOISE, 16000)))
    low, band, high = (
        spectrum[4 * start : 4 * end].mean() for start, end in ((0, 120), (500, 2500), (6000, 8000))
    )
    assert decibels(band / low) > 20 and decibels(band / high) > 20


def test_one_seed_is_one_room():
    first, second = (channels.apply("room", samples, 16000, 1) for samples in (NOISE, NOISE // 2))
    elsewhere = channels.apply("room", NOISE, 16000, 2)
    assert np.corrcoef(first, second)[0, 1] > 0.99 > 0.9 > np.corrcoef(first, elsewhere)[0, 1]


def test_an_unknown_channel_is_refused():
    with pytest.raises(InputError, match="telephone, room, noise"):
        channels.apply("cave", NOISE, 16000)
