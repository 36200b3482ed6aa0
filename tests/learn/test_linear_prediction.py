import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.linalg import solve_toeplitz

from edgekit.dsp.frontend import Settings
from edgekit.learn import prediction
from edgekit.learn.codebook import Codebook
from edgekit.learn.mapping import Mapping

SEEDS = st.integers(0, 10**6)


def frames(seed):
    return np.cumsum(np.random.default_rng(seed).standard_normal((4, 256)), axis=1)


@given(SEEDS)
def test_predictors_solve_the_normal_equations(seed):
    x = frames(seed)[:1].copy()
    x[0, 1:] = np.diff(x[0])
    power = prediction.power_spectra(x)
    lags = np.fft.irfft(power[0])
    assert prediction.fit_predictors(power, 10)[0][0, 1:] == pytest.approx(
        -solve_toeplitz(lags[:10], lags[1:11]), abs=1e-6
    )


@given(SEEDS)
def test_cepstra_are_those_of_the_envelope_and_lead_back(seed):
    predictors = prediction.fit_predictors(prediction.power_spectra(frames(seed)), 8)[0]
    cepstra = prediction.to_cepstra(predictors, 20)
    assert cepstra == pytest.approx(
        2 * np.fft.irfft(np.log(prediction.envelopes(predictors, 1 << 15)))[:, 1:21], abs=1e-4
    )
    assert prediction.from_cepstra(cepstra, 8) == pytest.approx(predictors)


@given(SEEDS)
def test_stability_is_that_of_the_roots(seed):
    predictors = np.column_stack([np.ones(20), 0.4 * np.random.default_rng(seed).standard_normal((20, 6))])
    assert prediction.is_stable(predictors).tolist() == [np.abs(np.roots(a)).max() < 1 for a in predictors]


def test_silence_and_tones_give_stable_filters():
    power = prediction.power_spectra([np.zeros(256), np.ones(256), np.sin(np.arange(256))])
    assert prediction.is_stable(prediction.fit_predictors(power, 24)[0]).all()


def test_an_unstable_mapping_falls_back_on_its_entry():
    entry = prediction.to_cepstra(np.array([[1, -0.5, 0.2]]), 12)
    mapping = Mapping(Codebook(np.zeros((1, 1))), entry, np.ones((1, 12, 1)))
    assert not prediction.is_stable(prediction.from_cepstra(mapping.apply([[5]]), 2)).any()
    assert prediction.map_to_predictors(mapping, [[5]], 2)[0] == pytest.approx([1, -0.5, 0.2], abs=1e-3)


def test_mel_cepstra_ignore_the_level_and_what_lies_outside_the_band():
    settings = Settings(rate=11025, frame=256, hop=128, low_hz=300, high_hz=3300, filters=30, cepstra=25)
    x = np.random.default_rng(0).standard_normal((5, 256))
    changed = 7 * (x + 3 * np.sin(2 * np.pi * 5000 / 11025 * np.arange(256)))
    assert prediction.mel_cepstra(changed, 24, settings) == pytest.approx(
        prediction.mel_cepstra(x, 24, settings), abs=0.02
    )
