"""The fixed-point vocabulary, projection, search and Gaussians, against their definitions."""

import math
from dataclasses import replace

import numpy as np
import pytest
from dsp_cases import hard_vectors
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import logsumexp
from scipy.stats import norm

from edgekit.dsp import fixed
from edgekit.dsp.gaussians import Gaussians
from edgekit.dsp.matrix import Matrix
from edgekit.dsp.search import Codebook
from edgekit.errors import InputError

seeds, dimensions = st.integers(0, 2**32 - 1), st.integers(1, 64)


@given(st.integers(1, 2**53 - 1))
def test_log2(x):
    assert -2 < fixed.log2(x) - 256 * math.log2(x) <= 0.5


@given(st.integers(-5000, 5000), st.integers(-5000, 5000))
def test_log_add(a, b):
    assert fixed.log_add(a, b) == pytest.approx(256 * np.logaddexp2(a / 256, b / 256), abs=2.5)


@given(st.integers(1, 2**31 - 1), st.integers(-1, 1))
def test_isqrt_around_squares(root, nudge):
    assert fixed.isqrt(root * root + nudge) == math.isqrt(root * root + nudge)


@given(seeds, dimensions, st.integers(1, 700))
def test_search_is_exhaustive(seed, dims, size):
    random = np.random.default_rng(seed)
    words, x = hard_vectors(dims, random, size), hard_vectors(dims, random, 130)
    distances = ((x[:, None].astype(np.int64) - words) ** 2).sum(axis=2)
    index, distance = Codebook(words).nearest(x)
    assert np.array_equal(index, distances.argmin(axis=1))
    assert np.array_equal(distance, distances.min(axis=1))


@given(seeds, dimensions, st.integers(1, 128))
def test_matrix_is_close_to_the_real_one(seed, rows, columns):
    random = np.random.default_rng(seed)
    real, offset, x = (
        random.normal(0, 0.3, (rows, columns)),
        random.normal(0, 99, rows),
        hard_vectors(columns, random),
    )
    assert (
        np.abs(Matrix.quantise(real, offset).project(x) - np.clip(x @ real.T + offset, -2047, 2047)).max() < 4
    )


@given(seeds, dimensions, st.integers(1, 20))
def test_gaussians_are_close_to_the_real_ones(seed, dims, size):
    random = np.random.default_rng(seed)
    weights, means = random.dirichlet(np.ones(size)), random.normal(0, 100, (size, dims))
    deviations = random.uniform(30, 200, (size, dims))
    x = np.rint(random.normal(means, deviations)).astype(np.int16)
    exact = logsumexp(norm.logpdf(x[:, None], means, deviations).sum(axis=2), axis=1, b=weights) / np.log(2)
    found = Gaussians.quantise(weights, means, deviations**2).log_likelihood(x) / 256
    assert np.abs(found - exact).max() < 0.8


@pytest.mark.parametrize("dims", [1, 20, 64])
def test_a_collapsed_gaussian_still_ranks_and_never_overflows(dims):
    mixture = Gaussians.quantise([1, 0], np.full((2, dims), 2047), np.zeros((2, dims)))
    scores = mixture.log_likelihood(
        np.repeat(np.linspace(-2047, 2047, 50)[:, None], dims, 1).astype(np.int16)
    )
    assert (np.diff(scores) > 0).all()
    assert scores[0] > -(2**30) - 2**20


BOOK, MIXTURE = (
    Codebook.quantise([[1, 2]]),
    Gaussians.quantise([1], np.full((1, 64), 99), np.full((1, 64), 900)),
)


@pytest.mark.parametrize(
    "attempt",
    [
        lambda: Codebook.quantise([[np.nan]]),
        lambda: Codebook.quantise(np.zeros((0, 3))),
        lambda: Codebook.quantise(np.zeros((3, 65))),
        lambda: Codebook(np.array([[2048]], np.int16)),
        lambda: BOOK.nearest(np.zeros((1, 3), np.int16)),
        lambda: BOOK.nearest(np.zeros((1, 2))),
        lambda: BOOK.nearest(np.array([[0, -32768]], np.int16)),
        lambda: Matrix.quantise([[1e6]]),
        lambda: Matrix.quantise([1.0]),
        lambda: Matrix(np.full((1, 99), 32767, np.int16), np.zeros(1, np.int32), 4, 2047),
        lambda: Gaussians.quantise([1], [[0]], [[np.inf]]),
        lambda: Gaussians.quantise([1, 1], [[0]], [[1]]),
        lambda: replace(MIXTURE, scales=np.full((1, 64), 32767, np.int16)),
    ],
)
def test_bad_tables_and_features_are_refused(attempt):
    with pytest.raises(InputError):
        attempt()
