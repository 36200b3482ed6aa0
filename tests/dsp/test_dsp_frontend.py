from dataclasses import replace

import numpy as np
import pytest
import scipy.fft
from dsp_cases import SETTINGS, hard_signal
from hypothesis import given
from hypothesis import strategies as st

from edgekit import audio
from edgekit.dsp import floating, spectrum
from edgekit.dsp.frontend import LOG_MEL_UNIT, FrontEnd, Settings, dct
from edgekit.dsp.mel import Filterbank
from edgekit.errors import InputError

DEFAULT = FrontEnd.design(Settings())
NOISE = np.random.default_rng(0).normal(0, 2000, 8000).astype(np.int16)


def decibels(exact, found):
    return 10 * np.log10((exact**2).sum() / ((found - exact) ** 2).sum())


@pytest.mark.parametrize(("gain", "offset"), [(1, 0), (10**-1.5, 0), (0.01, 0), (0.01, 30000)])
def test_speech_stays_close_to_float64(corpus, gain, offset):
    paths = sorted((corpus / "readers" / "test").glob("*/*"))[::40]
    samples = np.rint(np.concatenate([audio.read(path, 16000) for path in paths]) * gain + offset).astype(
        np.int16
    )
    sounding = DEFAULT.levels(samples) > -4 * 256
    assert decibels(floating.cepstra(Settings(), samples)[sounding], DEFAULT.features(samples, sounding)) > 29


@pytest.mark.parametrize("settings", SETTINGS, ids=lambda settings: str(settings.frame))
def test_every_setting_matches_float64(settings):
    front_end = FrontEnd.design(settings)
    found = front_end.features(NOISE)
    assert decibels(floating.cepstra(settings, NOISE), found) > 25
    assert decibels(floating.features(front_end, NOISE), found) > 25


@pytest.mark.parametrize("frame", range(128, 1025, 16))
def test_no_bin_overflows(frame):
    """For each bin, a tone shaped like the window is the frame of given length that fills it most."""
    time, size = np.arange(frame), spectrum.fft_size(frame)
    bins = np.array([1, 2, 3, size // 8, size // 4, size // 2 - 2, size // 2 - 1])[:, None, None]
    tones = spectrum.hamming(frame) * np.cos(
        2 * np.pi * bins * time / size + np.arange(4)[:, None] * np.pi / 4
    )
    tones = tones.reshape(-1, frame) / np.linalg.norm(tones.reshape(-1, frame), axis=1, keepdims=True)
    frames = np.rint(np.concatenate([tones * length for length in np.linspace(31000, 33000, 9)])).astype(
        np.int16
    )
    power, _ = spectrum.power_spectrum(frames, 0)
    assert power.min() >= 0
    assert 2**26 < power.max() < 2**30
    assert power.sum(axis=0, dtype=np.int64).max() < 2**32


def test_the_hard_signal_reaches_every_exponent():
    frames = FrontEnd.design(SETTINGS[-1]).frames(hard_signal(1024, np.random.default_rng(0)))
    assert set(range(-6, 12)) | {14} <= set(spectrum.power_spectrum(frames, DEFAULT.preemphasis)[1].tolist())


def test_log_mel_is_in_sample_units():
    tone = np.rint(1000 * np.sin(2 * np.pi * 64 * np.arange(512) / 512)).astype(np.int16)
    power = np.exp(FrontEnd.design(Settings(preemphasis=0)).log_mel(tone) * LOG_MEL_UNIT).sum()
    assert power == pytest.approx(256 * ((tone * spectrum.hamming(512)) ** 2).sum(), rel=0.01)


def test_levels():
    sine = np.rint(32767 * np.sin(np.arange(512) * np.pi / 8)).astype(np.int16)
    assert DEFAULT.levels(sine)[0] == pytest.approx(29 * 256, abs=2)
    assert DEFAULT.levels(np.full(512, -32768, np.int16))[0] == -9 * 256
    assert np.array_equal(DEFAULT.levels(NOISE + 9000), DEFAULT.levels(NOISE))


@given(st.integers(0, 29), st.integers(0, 2**30 - 1))
def test_a_frame_depends_on_its_own_samples_only(index, bits):
    features, keep = DEFAULT.features(NOISE), (bits >> np.arange(30)) % 2 == 1
    assert np.array_equal(DEFAULT.features(NOISE[256 * index :][:512])[0], features[index])
    assert np.array_equal(DEFAULT.project(DEFAULT.log_mel(NOISE, keep)), features[keep])


def test_less_than_a_frame_gives_nothing():
    short = NOISE[:511]
    assert (DEFAULT.levels(short).shape, DEFAULT.features(short).shape) == ((0,), (0, 24))
    assert DEFAULT.project(DEFAULT.log_mel(short)).shape == (0, 24)


def test_a_learned_projection_and_offset():
    projection, offset = np.random.default_rng(0).normal(0, 2, (7, 40)), np.arange(7) * 30.0
    front_end = FrontEnd.design(Settings(), projection, offset)
    expected = DEFAULT.log_mel(NOISE) * LOG_MEL_UNIT @ projection.T + offset
    assert np.abs(front_end.features(NOISE) - expected).max() < 0.6


def test_dct_is_scipys():
    assert np.allclose(dct(Settings(first=0, cepstra=40)), scipy.fft.dct(np.eye(40), axis=0, norm="ortho"))


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"frame": 2048}, "multiple of 16"),
        ({"frame": 500}, "multiple of 16"),
        ({"hop": 513}, "hop is 513"),
        ({"rate": 8000}, "within 0 to 4000"),
        ({"low_hz": float("nan")}, "the band"),
        ({"filters": 24}, "fewer cepstra"),
        ({"cepstra": 0}, "cepstra is 0"),
        ({"preemphasis": 1.5}, "preemphasis"),
        ({"frame": 128, "hop": 64, "filters": 100}, "no FFT bin"),
    ],
)
def test_bad_settings_are_refused(changes, message):
    with pytest.raises(InputError, match=message):
        FrontEnd.design(Settings(**changes))


@pytest.mark.parametrize(
    "attempt",
    [
        lambda: DEFAULT.features(NOISE.astype(float)),
        lambda: DEFAULT.features(NOISE, np.ones(3, bool)),
        lambda: FrontEnd.design(Settings(), np.ones((4, 39))),
        lambda: FrontEnd.design(Settings(), np.full((4, 40), np.nan)),
        lambda: replace(DEFAULT, frame=256),
        lambda: Filterbank(DEFAULT.filterbank.edges[::-1], DEFAULT.filterbank.slopes),
    ],
)
def test_bad_input_is_refused(attempt):
    with pytest.raises(InputError):
        attempt()
