"""The CPU's search by products, against a stable sort of cdist. core/neighbors/cpu_test.go tests the proof itself."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import cuferry
from support.checks import LAYOUTS

both_types = pytest.mark.parametrize("dtype", [np.float32, np.float64])


def search(queries, points, k, metric="euclidean", exclude_self=False, threads=1, **options) -> str:
    """Check a search, and return its method."""
    options["device"] = "cpu"
    distances, indices = cuferry.nearest(
        queries, points, k, metric, exclude_self=exclude_self, threads=threads, **options
    )
    method = cuferry.last_report().method
    matrix = cuferry.cdist(queries, points, metric, **options)
    order = np.argsort(matrix, axis=1, kind="stable")
    if exclude_self:
        order = order[order != np.arange(len(order))[:, None]].reshape(len(order), -1)
    np.testing.assert_array_equal(indices, order[:, :k])
    assert distances.dtype == matrix.dtype
    np.testing.assert_array_equal(distances, np.take_along_axis(matrix, indices, axis=1))
    return method


def assert_by_products(method: str) -> None:
    assert method.startswith("products, then direct, AVX") or method == "direct, Go"


@pytest.mark.parametrize(
    "metric", ["euclidean", "sqeuclidean", "seuclidean", "mahalanobis", "cosine", "correlation", "spearman", "dot"]
)
@pytest.mark.parametrize("dtype", [np.float32, np.float64, np.uint8])
def test_every_metric_that_products_serve(rng, metric, dtype):
    x = (rng.random((2100, 35)) * 255).astype(dtype)
    assert_by_products(search(x[:41], x, 3, metric))


@pytest.mark.parametrize("metric", ["cityblock", "haversine"])
def test_other_metrics_are_not_searched_by_products(rng, metric):
    x = rng.random((2000, 2 if metric == "haversine" else 30), np.float32)
    assert "products" not in search(x[:40], x, 3, metric)


@both_types
@pytest.mark.parametrize("metric", ["euclidean", "cosine", "dot"])
@pytest.mark.parametrize("reach", [3, 100])
def test_weights(rng, dtype, metric, reach):
    x = rng.standard_normal((2000, 30)).astype(dtype)
    w = np.exp2(rng.uniform(-reach, reach, 30))
    w[4], x[::7, 4] = 0, np.nan
    assert_by_products(search(x[:20], x, 4, metric, w=w))


def test_a_column_without_variance_leaves_no_room_for_products(rng):
    x = rng.standard_normal((2000, 30))
    x[:, 3] = 1
    assert "products" not in search(x[:20], x, 4, "seuclidean")


@both_types
def test_exclude_self_keeps_duplicates(rng, dtype):
    x = rng.standard_normal((900, 40)).astype(dtype)
    x[800:] = x[:100]
    assert_by_products(search(x, x, 1, exclude_self=True))


@both_types
@pytest.mark.parametrize("copies", [3, 1500])
def test_repairs_among_duplicates(rng, dtype, copies):
    x, info = rng.standard_normal((3000, 30)).astype(dtype), np.finfo(dtype)
    close = np.append(0, rng.permutation(3000)[:copies])
    x[close] = x[0]
    x[close, 0] = info.tiny * rng.integers(0, 50, len(close))
    x[[1, 2900], 1] = info.max / 2, info.max / 3
    assert_by_products(search(x[:20], x, 3))


@both_types
def test_dot_products_that_overflow_on_the_way(rng, dtype):
    large = np.sqrt(np.finfo(dtype).max) / 4
    x = (rng.standard_normal((2000, 30)) * large).astype(dtype)
    assert_by_products(search(x[:20], x, 3, "dot"))


@pytest.mark.parametrize(("points", "k"), [(3000, 200), (3000, 1500), (70_000, 34_000), (70_000, 70_000)])
def test_large_k_with_ties(rng, points, k):
    x = rng.integers(0, 9, (points, 12)).astype(np.float32)
    search(x[:3], x, k)


@settings(max_examples=60)
@given(
    metric=st.sampled_from(["euclidean", "sqeuclidean", "cosine", "dot"]),
    dtype=st.sampled_from([np.float32, np.float64]),
    queries=st.sampled_from([1, 9, 17, 33, 70]),
    columns=st.sampled_from([13, 32, 259, 700]),
    k=st.sampled_from([1, 2, 7, 30]),
    groups=st.sampled_from([1, 2, 40]),
    spread=st.sampled_from([1, 1e-3, 1e-6, 0]),
    scale=st.sampled_from([0, 0.3, -0.3, 0.55, -0.55, 0.9, -1.05]),
    spoilt=st.sampled_from([0, np.nan, np.inf, 1e30]),
    layout=st.sampled_from(sorted(LAYOUTS)),
    threads=st.integers(1, 3),
)
def test_any_data(metric, dtype, queries, columns, k, groups, spread, scale, spoilt, layout, threads):
    rng = np.random.default_rng([queries, columns, k, groups])
    points = 1200 if columns > 100 else 4500
    x = rng.standard_normal((groups, columns))[rng.integers(0, groups, points)]
    x = np.ldexp(x + spread * rng.uniform(-1, 1, x.shape), int(scale * np.finfo(dtype).maxexp)).astype(dtype)
    x[[5, points // 2, -1], [0, 5, -1]] = spoilt
    search(LAYOUTS[layout](x[:queries]), LAYOUTS[layout](x), k, metric, threads=threads)
