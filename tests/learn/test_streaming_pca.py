import numpy as np
import pytest

from edgekit.errors import InputError
from edgekit.learn.pca import streaming_pca


def data(variances, count=100_000):
    random = np.random.default_rng(0)
    rotation = np.linalg.qr(random.standard_normal((len(variances),) * 2))[0]
    x = random.standard_normal((count, len(variances))) * np.sqrt(variances) @ rotation + 40
    return x, np.linalg.eigh(np.cov(x.T))[1].T[::-1]


@pytest.mark.parametrize("scale", [1e-9, 1, 1e9])
@pytest.mark.parametrize(("variances", "outputs"), [([45, 25, 15, 10, 5], 3), (0.7 ** np.arange(30), 6)])
def test_mmho_finds_the_eigenvectors_in_order_at_any_scale(variances, outputs, scale):
    x, eigenvectors = data(variances)
    projection = streaming_pca(iter(np.array_split(x * scale, 77)), outputs)
    assert np.abs(np.vecdot(projection.components, eigenvectors[:outputs])).min() > 0.99
    assert projection.apply(x * scale).mean(axis=0) / scale == pytest.approx(0, abs=1e-6)


def test_mho_finds_the_subspace_but_not_the_order():
    x, eigenvectors = data([45, 25, 15, 10, 5])
    overlaps = streaming_pca([x], 3, rule="mho").components @ eigenvectors[:3].T
    assert np.linalg.svd(overlaps)[1] == pytest.approx(1, abs=0.01)
    assert np.abs(overlaps.diagonal()).min() < 0.95


def test_mh_finds_an_orthonormal_basis():
    components = streaming_pca([data([45, 25, 15, 10, 5])[0]], 5, rule="mh").components
    assert components @ components.T == pytest.approx(np.eye(5), abs=0.01)


def test_a_constant_stream_gives_finite_components():
    assert np.isfinite(streaming_pca([np.ones((500, 4))], 2).components).all()


@pytest.mark.parametrize(
    ("stream", "options", "message"),
    [
        ([], {}, "empty"),
        ([np.eye(3)], {"rule": "mh"}, "ask for 3"),
        ([np.eye(3)], {"alpha": 0}, "alpha"),
        ([np.eye(3), np.eye(4)], {}, "give 3"),
    ],
)
def test_bad_streams_and_options_are_named(stream, options, message):
    with pytest.raises(InputError, match=message):
        streaming_pca(stream, 2, **options)
