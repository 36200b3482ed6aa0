import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.cluster import KMeans
from sklearn.datasets import make_blobs

from edgekit.errors import InputError
from edgekit.learn.codebook import Codebook, kmeans, lbg
from edgekit.learn.distance import Distance
from edgekit.learn.mapping import fit_affine, fit_pairs

GROWTHS = ["proportional", "double", "single"]


def normal(*shape, seed=0):
    return np.random.default_rng(seed).standard_normal(shape)


@given(st.integers(0, 10**6), st.sampled_from(["squared", "absolute"]), st.booleans(), st.booleans())
def test_search_equals_the_definition(seed, kind, limited, masked):
    random = np.random.default_rng(seed)
    x, centres, weights = (
        1e6 + random.normal(size=(30, 5)),
        1e6 + random.normal(size=(9, 5)),
        random.random(5),
    )
    mask = random.random(x.shape) < (0.7 if masked else 2)
    gaps = np.minimum(np.abs(x[:, None] - centres), 0.8 if limited else np.inf)
    table = (gaps ** (2 if kind == "squared" else 1) * weights * mask[:, None]).sum(axis=2)
    book = Codebook(centres, Distance(kind, weights, 0.8 if limited else None))
    index, distances = book.nearest(x, mask if masked else None)
    assert distances == pytest.approx(table.min(axis=1))
    assert table[np.arange(30), index] == pytest.approx(distances)


@pytest.mark.parametrize("growth", GROWTHS)
def test_lbg_finds_the_lloyd_max_quantiser(growth):
    levels = np.sort(lbg(normal(50000, 1), 4, growth=growth).centres.ravel())
    assert levels == pytest.approx([-1.510, -0.453, 0.453, 1.510], abs=0.04)


@pytest.mark.parametrize(
    ("growth", "sizes"), [("proportional", [2, 4, 7]), ("double", [2, 4, 7]), ("single", [2, 3, 4, 5, 6, 7])]
)
def test_history_holds_each_split_and_ends_with_the_result(growth, sizes):
    x = normal(500, 2)
    book = lbg(x, 7, growth=growth)
    assert book.history[0].centres[0] == pytest.approx(x.mean(axis=0))
    assert [len(step.centres) for step in book.history if step.action == "split"] == sizes
    assert book.history[-1].centres is book.centres
    assert book.history[-1].distortion == pytest.approx(book.distortion(x), rel=0.01)


def test_lbg_is_as_good_as_scikit_learn_on_clouds_and_on_clusters():
    for sets in (
        [normal(1500, 16, seed=s) for s in range(4)],
        [make_blobs(2000, 8, centers=20, random_state=s)[0] for s in range(4)],
    ):
        ours = sum(lbg(x, 20).distortion(x) for x in sets)
        assert ours <= 1.003 * sum(KMeans(20, random_state=0).fit(x).inertia_ / len(x) for x in sets)


@pytest.mark.parametrize("train", [lbg, kmeans])
def test_the_seed_decides_the_result(train):
    x = normal(9000, 3)
    first, again, other = (train(x, 8, seed).centres for seed in (1, 1, 2))
    assert np.array_equal(first, again)
    assert not np.array_equal(first, other)


def test_more_starts_help_kmeans():
    x = make_blobs(600, 4, centers=10, random_state=0)[0]
    assert kmeans(x, 10, starts=20).distortion(x) < 0.9 * kmeans(x, 10).distortion(x)


def test_held_out_vectors_stop_training_sooner():
    x = normal(1000, 12)
    held, whole = kmeans(x, 32, held_out=0.2, tolerance=0), kmeans(x, 32, tolerance=0)
    assert len(held.history) < len(whole.history)
    assert held.history[-1].distortion > 1.05 * held.distortion(x)


def test_centroids_suit_the_distance():
    x = np.array([[0.0], [1], [2], [3], [1000]] * 20)
    assert lbg(x, 1).centres == pytest.approx(201.2)
    assert lbg(x, 1, distance=Distance("absolute")).centres == 2
    assert lbg(x, 1, distance=Distance(limit=10)).centres == pytest.approx(1.5)


def test_a_zero_weight_hides_an_element():
    centres = lbg(normal(2000, 2) * [100, 1], 2, distance=Distance(weights=np.array([0.0, 1]))).centres
    assert np.sort(centres[:, 1]) == pytest.approx([-0.8, 0.8], abs=0.1)


def test_tight_clusters_far_apart_keep_their_detail():
    x = np.concatenate([normal(500, 2) + shift for shift in ([0, 0], [8, 0], [1e6, 0], [1e6 + 8, 0])])
    assert lbg(x, 4).distortion(x) < 2.1


@pytest.mark.parametrize("distance", [Distance(), Distance("absolute", limit=1)])
@pytest.mark.parametrize("growth", [*GROWTHS, None])
@pytest.mark.parametrize("distinct", [1, 3, 8])
def test_repeated_vectors_each_get_an_entry(distinct, growth, distance):
    x = np.repeat(normal(distinct, 4), 10, axis=0)
    book = lbg(x, 8, growth=growth, distance=distance) if growth else kmeans(x, 8, distance=distance)
    assert book.distortion(x) == pytest.approx(0, abs=1e-9)


def test_snapped_entries_are_real_vectors():
    x = normal(300, 3)
    assert all((x == entry).all(axis=1).any() for entry in lbg(x, 8).snapped(x).centres)


def test_complete_fills_only_what_is_unreliable():
    book = Codebook(np.array([[0.0, 10], [5, 20]]))
    filled = book.complete([[4.5, np.nan], [99, 11]], np.array([[True, False], [False, True]]))
    assert filled.tolist() == [[4.5, 20], [0, 11]]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: lbg(normal(3, 2), 4), "4 entries from 3"),
        (lambda: lbg([[1, np.nan]], 1), "element 2 of vector 1"),
        (lambda: lbg([1, 2, 3], 1), "one vector per row"),
        (lambda: lbg(normal(9, 2), 2, growth="triple"), "no growth rule"),
        (lambda: lbg(normal(9, 2), 2, held_out=1), "hold out"),
        (lambda: lbg(normal(9, 2), 2, distance=Distance(weights=np.ones(3))), "3 weights"),
        (lambda: Distance(weights=np.array([1, -1])), "not negative"),
        (lambda: Distance(limit=0), "positive"),
        (lambda: fit_pairs(normal(9, 2), normal(8, 2), 2), "9 inputs and 8 outputs"),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises(InputError, match=message):
        call()


def test_global_affine_recovers_a_linear_map_despite_a_constant_input():
    x, matrix = normal(400, 3) * [1, 1000, 0] + 5, normal(3, 2, seed=1)
    unseen = x + np.array([1, 1, 0])
    assert fit_affine(x, x @ matrix + 7).apply(unseen) == pytest.approx(unseen @ matrix + 7)


def test_pieces_beat_pairs_which_beat_one_line_on_a_curve():
    x, unseen = normal(4000, 1), normal(500, 1, seed=1)
    mappings = (fit_affine(x, np.abs(x), 8), fit_pairs(x, np.abs(x), 8), fit_affine(x, np.abs(x)))
    pieces, pairs, line = (np.square(m.apply(unseen) - np.abs(unseen)).mean() for m in mappings)
    assert 5 * pieces < pairs < line / 5


def test_output_weight_moves_cells_to_where_the_output_changes():
    x = normal(3000, 2) * [3, 1]
    y = np.sign(x[:, 1:])
    plain, led = (np.square(fit_pairs(x, y, 2, output_weight=w).apply(x) - y).mean() for w in (0, 100))
    assert led < 0.8 * plain
