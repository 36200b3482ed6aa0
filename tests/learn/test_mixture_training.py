import numpy as np
import pytest
from sklearn.mixture import GaussianMixture

from edgekit.errors import InputError
from edgekit.learn import mixture as em
from edgekit.learn.mixture import fit_mixture
from edgekit.learn.order import criteria, search_orders

COVARIANCES = ["diagonal", "full"]


def clouds(order, covariance, count=600, spacing=9, seed=0):
    random = np.random.default_rng(seed)
    shapes = np.eye(5) * random.uniform(0.7, 1.3, (order, 1, 5))
    if covariance == "full":
        shapes += 0.25 * random.normal(size=shapes.shape)
    return np.concatenate(
        spacing * np.eye(order, 5)[:, None] + random.normal(size=(order, count, 5)) @ shapes
    )


@pytest.mark.parametrize("covariance", COVARIANCES)
def test_em_and_the_criteria_agree_with_scikit_learn(covariance):
    x = clouds(3, covariance, spacing=3)
    ours = fit_mixture(x, 3, covariance, floor=1e-8, tolerance=1e-9)
    theirs = GaussianMixture(3, covariance_type=covariance[:4], tol=1e-9, max_iter=999, random_state=0).fit(x)
    a, b = np.argsort(ours.means.argmax(axis=1)), np.argsort(theirs.means_.argmax(axis=1))
    assert ours.weights[a] == pytest.approx(theirs.weights_[b], abs=1e-3)
    assert ours.means[a] == pytest.approx(theirs.means_[b], abs=1e-3)
    assert ours.covariances[a] == pytest.approx(theirs.covariances_[b], abs=2e-3)
    assert ours.log_likelihood(x) == pytest.approx(theirs.score_samples(x), abs=0.01)
    assert criteria(ours, x)["aic"] == pytest.approx(theirs.aic(x), abs=0.01)
    assert criteria(ours, x)["mdl"] == pytest.approx(theirs.bic(x) / 2, abs=0.01)


@pytest.mark.parametrize("covariance", COVARIANCES)
def test_history_climbs_and_bounds_the_likelihood(covariance):
    x = clouds(4, covariance, spacing=2)
    history = fit_mixture(x, 4, covariance).history
    bounds = [bound for _, bound in history]
    assert len(bounds) > 3
    assert np.diff(bounds).min() > -1e-4
    assert all(bound <= stage.log_likelihood(x).mean() + 1e-4 for stage, bound in history)


def test_moments_too_large_to_keep_give_the_same_mixture(monkeypatch):
    x = clouds(3, "full")
    kept = fit_mixture(x, 3, "full")
    monkeypatch.setattr(em, "MOST_KEPT_MOMENTS", 0)
    assert np.array_equal(fit_mixture(x, 3, "full").covariances, kept.covariances)


@pytest.mark.parametrize("covariance", COVARIANCES)
@pytest.mark.parametrize("order", [1, 2, 4])
def test_known_orders_are_recovered(order, covariance):
    search = search_orders(clouds(order, covariance), covariance, most=7, starts=10)
    assert search.best("mdl").order == order
    assert search.best("aic").order >= order
    assert search.best("gof").order == order


def test_the_search_stops_at_the_papers_bound():
    x = clouds(3, "diagonal", count=200)
    assert 3 <= len(search_orders(x).mixtures) <= 7  # a cluster needs 600 / 7 vectors
    assert len(search_orders(x[:150]).mixtures) <= 2
    assert search_orders(x[:20]).best("mdl", least=4).order == 1


@pytest.mark.parametrize("covariance", COVARIANCES)
@pytest.mark.parametrize(
    "spoil",
    [
        lambda x: x * [1, 0, 1, 1, 1] + 0.1,
        lambda x: x[:, [0, 0, 1, 1, 1]],
        lambda x: np.repeat(x[:2], 100, axis=0),
        lambda x: np.ones_like(x),
        lambda x: np.vstack([x, [1e9] * 5]),
        lambda x: x * [1e-20, 1, 1e20, 1, 1],
        lambda x: x[:8],
    ],
)
def test_degenerate_data_give_a_sound_mixture(spoil, covariance):
    x = spoil(clouds(2, covariance))
    mixture = fit_mixture(x, 4, covariance)
    assert np.isfinite(mixture.log_likelihood(x)).all()
    assert mixture.weights.sum() == pytest.approx(1)
    assert np.isfinite(list(search_orders(x, covariance, most=3, starts=1).criteria.values())).all()


def test_too_few_vectors_are_refused():
    with pytest.raises(InputError, match="4 components to 7 vectors"):
        fit_mixture(np.eye(7), 4)
