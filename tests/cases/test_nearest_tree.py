"""Searches that walk a tree of boxes. On a GPU one pays only from sizes that are slow to simulate, so the simulator
gets only the case of a costly metric here. core/neighbors/tree_test.go makes it walk small trees of every kind."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial import KDTree
from sklearn.neighbors import BallTree

import cuferry
from support import metrics
from support.checks import LAYOUTS

both_types = pytest.mark.parametrize("dtype", [np.float32, np.float64])
large = pytest.mark.not_simulated


@pytest.fixture
def n(backend):
    """Points enough for a tree to pay in any metric."""
    return {"cpu": 16_000, "gpu": 500_000}[backend]


def assert_rows_are_right(found, queries, points, exclude_self=False, **options):
    """Check the search that has just ended, on its first rows and some others."""
    assert cuferry.last_report().method.startswith("tree")
    distances, indices = found
    rows = np.r_[:8, 8 : len(queries) : len(queries) // 7, len(queries) - 1]
    for row, expected in zip(rows, cuferry.cdist(queries[rows], points, **options), strict=True):
        k = indices.shape[1]
        near = np.flatnonzero(~(expected > np.partition(expected, k)[k]))
        near = near[near != row] if exclude_self else near
        order = near[metrics.stable_nearest(expected[None, near], k)[1][0]]
        np.testing.assert_array_equal(indices[row], order)
        np.testing.assert_array_equal(distances[row], expected[order])


def assert_search_is_right(queries, points, k, **options):
    assert_rows_are_right(cuferry.nearest(queries, points, k, **options), queries, points, **options)


def uniform(rng, n):
    return rng.random((n, 3))


def clusters(rng, n):
    cluster = rng.integers(0, 14, (n, 1))
    return 0.1**cluster * (3 + 0.3**cluster * rng.standard_normal((n, 3)))


def with_outlier(size):
    return lambda rng, n: np.vstack([[[size, 0, -size]], uniform(rng, n - 1)])


def not_finite(rng, n):
    x = uniform(rng, n)
    x[::3, 0], x[1::5, 1], x[2::7, 1] = np.nan, np.inf, -np.inf
    return x


SETS = {
    "uniform": uniform,
    "copies": lambda rng, n: np.ones((n, 3)),
    "lattice": lambda rng, n: rng.integers(0, 12, (n, 3)),
    "sorted": lambda rng, n: np.linspace([9, 9, 9], [0, 1, 2], n),
    "flat": lambda rng, n: uniform(rng, n) * [1, 1e-6, 0],
    "clusters": clusters,
    "outlier": with_outlier(1e9),
    "overflowing outlier": with_outlier(1e30),
    "not finite": not_finite,
}


@large
def test_against_other_trees(device, rng, n):
    points, queries = rng.standard_normal((2, n, 3))
    distances, indices = cuferry.nearest(queries, points, 7, device=device)
    assert cuferry.last_report().method.startswith("tree")
    expected, order = KDTree(points).query(queries, 7, workers=-1)
    np.testing.assert_array_equal(indices, order)
    np.testing.assert_allclose(distances, expected, 1e-14)

    places = rng.uniform(-1.5, 1.5, (n, 2))
    distances, indices = cuferry.nearest(places, places, 3, "haversine", device=device)
    assert cuferry.last_report().method.startswith("tree")
    expected, order = BallTree(places, metric="haversine").query(places[:500], 3)
    np.testing.assert_array_equal(indices[:500], order)
    np.testing.assert_allclose(distances[:500], expected, 1e-9)


@both_types
@pytest.mark.parametrize("name", SETS)
@large
def test_any_set_against_itself(device, rng, n, name, dtype):
    x = SETS[name](rng, n).astype(dtype)
    assert_search_is_right(x, x, 6, device=device, exclude_self=dtype == np.float32)


@pytest.mark.parametrize(
    "options",
    [
        *({"metric": name} for name in ("sqeuclidean", "cityblock", "chebyshev", "cosine", "correlation")),
        *({"metric": name, "w": [0.3, 0, 40]} for name in ("euclidean", "cityblock", "chebyshev", "cosine")),
        {"metric": "minkowski", "p": 0.5},
        {"metric": "minkowski", "p": 2.5, "w": [0.3, 2, 40]},
        {"metric": "seuclidean", "V": [1e-9, 2, 3]},
        {"metric": "mahalanobis", "VI": [[2, 1, 0], [1, 2, 0], [0, 0, 5]]},
    ],
    ids=lambda options: "-".join([options["metric"], *list(options)[1:]]),
)
@large
def test_every_norm(device, rng, n, options):
    points, queries = (rng.integers(-40, 40, (2, n, 3)) / 7).astype(np.float32)
    assert_search_is_right(queries, points, 4, device=device, **options)


@pytest.mark.parametrize("offset", [3, 1e5, 1e12])
@large
def test_queries_far_outside_the_points(device, rng, n, offset):
    points, queries = rng.random((2, n, 3), np.float32)
    assert_search_is_right(queries + np.float32(offset), points, 5, device=device)


@pytest.mark.parametrize("k", [1, 31, 32, 33, 200, 1000])
@large
def test_any_k(device, rng, n, k):
    points = rng.integers(0, 900, (max(n, 300 * k), 2)).astype(np.float32)
    assert_search_is_right(points[: max(n // k, n // 16)], points, k, metric="cityblock", device=device)


@large
def test_a_variance_of_zero_is_left_to_another_engine(device, rng, n):
    x = rng.integers(0, 50, (n // 4, 2)).astype(np.float32)
    indices = cuferry.nearest(x, x, 3, "seuclidean", V=[0, 1], device=device)[1]
    assert "tree" not in cuferry.last_report().method
    table = cuferry.cdist(x[:5], x, "seuclidean", V=[0, 1], device=device)
    np.testing.assert_array_equal(indices[:5], metrics.stable_nearest(table, 3)[1])


def test_a_few_queries_build_no_tree(device, rng):
    cuferry.nearest(rng.random((2, 3)), rng.random((20_000, 3)), 3, device=device)
    assert "tree" not in cuferry.last_report().method


@large
@settings(max_examples=12)
@given(
    name=st.sampled_from(sorted(SETS)),
    columns=st.integers(1, 3),
    more=st.integers(0, 70),
    k=st.integers(1, 40),
    dtype=st.sampled_from([np.float32, np.float64]),
    layout=st.sampled_from(sorted(LAYOUTS)),
    streams=st.integers(1, 4),
)
def test_any_plan_and_layout(device, n, name, columns, more, k, dtype, layout, streams):
    rng, arrange = np.random.default_rng([columns, more, k]), LAYOUTS[layout]
    points, queries = (SETS[name](rng, n + more)[:, :columns].astype(dtype) for _ in range(2))
    out = tuple(arrange(np.zeros((len(queries), k), kind)) for kind in (dtype, np.int64))
    cuferry.nearest(arrange(queries), arrange(points), k, "chebyshev", out=out, device=device, streams=streams)
    assert_rows_are_right(out, queries, points, metric="chebyshev", device=device)


@pytest.mark.gpu_arrays_sample
def test_a_costly_metric(device, rng):
    points = rng.integers(0, 40, (16_000, 3)).astype(np.float32)
    assert_search_is_right(points[:2000] + np.float32(0.5), points, 3, metric="minkowski", p=3, device=device)
