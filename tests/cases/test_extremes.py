"""Distances of values, weights and variances near the ends of their types' ranges."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial import distance

import cuferry
from support import metrics
from support.checks import assert_same_bits

both_types = pytest.mark.parametrize("dtype", [np.float32, np.float64])


def extended(x, y, p=2, w=1):
    """Minkowski's distance in a type whose range holds every power here."""
    gaps = np.abs(x.astype(np.longdouble)[:, None] - y) * np.longdouble(w) ** (1 / np.longdouble(p))
    top = gaps.max(axis=2, keepdims=True)
    return top[..., 0] * ((gaps / np.where(top > 0, top, 1)) ** p).sum(axis=2) ** (1 / np.longdouble(p))


def assert_within(result, expected, units):
    """Allow that many roundings. Beyond the type's range, only the side counts."""
    info = np.finfo(result.dtype)
    assert np.all(np.isinf(result[expected > 2 * np.longdouble(info.max)]))
    inside = expected < info.max / 2
    error = np.abs(result[inside] - expected[inside])
    assert np.all(
        error <= units * info.eps / 2 * expected[inside] + np.longdouble(info.tiny) * (expected[inside] < info.tiny)
    )


@both_types
@pytest.mark.parametrize("share", [-0.9, -0.53, 0.53, 0.9])
@pytest.mark.parametrize("metric", ["euclidean", "minkowski", "seuclidean", "mahalanobis"])
def test_scaling_all_points_changes_no_digit(device, rng, dtype, share, metric):
    exponent = int(share * np.finfo(dtype).maxexp)
    x = (1 + rng.random((700, 5))).astype(dtype)
    options = {"euclidean": {}, "minkowski": {"w": [1, 0, 3, 1, 2]}}.get(metric, {}) | {"device": device}
    grows = 0 if metric in ("seuclidean", "mahalanobis") else exponent
    expected, far = np.ldexp(cuferry.cdist(x[:70], x, metric, **options), grows), np.ldexp(x, exponent)
    result = cuferry.cdist(far[:70], far, metric, **options)
    if metric == "mahalanobis":  # whose columns may be taken in another order
        np.testing.assert_allclose(result, expected, 16 * np.finfo(dtype).eps)
    else:
        assert_same_bits(result, expected)
    found = cuferry.nearest(far[:70], far, 4, metric, **options)
    for part, right in zip(found, metrics.stable_nearest(result, 4), strict=True):
        assert_same_bits(part, right)


@given(
    dtype=st.sampled_from([np.float32, np.float64]),
    shares=st.lists(st.floats(-1.15, 0.98), min_size=1, max_size=4),
    by=st.sampled_from(["row", "column", "value"]),
    weight_share=st.sampled_from([None, 0, 0.3, 0.95]),
    columns=st.sampled_from([1, 3, 270]),
    squared=st.booleans(),
    seed=st.integers(0, 999),
)
def test_any_mixture_of_scales(device, dtype, shares, by, weight_share, columns, squared, seed):
    rng, top = np.random.default_rng(seed), np.finfo(dtype).maxexp
    rows = 40 if columns > 3 else 600
    shape = {"row": (rows, 1), "column": columns, "value": (rows, columns)}[by]
    x = np.ldexp(rng.uniform(-1, 1, (rows, columns)), (top * rng.choice(shares, shape)).astype(int)).astype(dtype)
    x[1::7, 1:] = x[0, 1:]  # rows that differ in one column alone
    w = None if weight_share is None else np.exp2(weight_share * top * rng.uniform(-1, 1, columns))
    metric, options = "sqeuclidean" if squared else "euclidean", {"w": w, "device": device}
    result = cuferry.cdist(x[:66], x, metric, **options)
    expected = extended(x[:66], x, w=1 if w is None else w)
    if not squared:
        assert_within(result, expected, min(columns, 256) / 2 + 6)
    elif w is None:
        usable = expected**2 > np.finfo(dtype).tiny * 2.0**40
        assert_within(result[usable], expected[usable] ** 2, min(columns, 256) + 5)
    for part, right in zip(
        cuferry.nearest(x[:66], x, 3, metric, **options), metrics.stable_nearest(result, 3), strict=True
    ):
        np.testing.assert_array_equal(part, right)
    square = cuferry.cdist(x[:66], x[:66].copy(), metric, **options)
    np.testing.assert_array_equal(cuferry.pdist(x[:66], metric, **options), distance.squareform(square, checks=False))


@both_types
def test_nan_and_inf_among_scaled_points(device, dtype):
    small, large = np.finfo(dtype).tiny * 4, np.finfo(dtype).max / 4
    x = np.array([[0, 0], [3 * small, 4 * small]] * 5 + [[large, 0], [large, small], [np.inf, 0], [np.nan, 0]], dtype)
    result = cuferry.cdist(x[[0, 10]], x[-5:], device=device)
    np.testing.assert_array_equal(
        result, [[5 * small, large, large, np.inf, np.nan], [large, 0, small, np.inf, np.nan]]
    )


@pytest.mark.parametrize("metric", metrics.WEIGHTED)
@both_types
def test_a_column_of_weight_0_is_left_out_whatever_it_holds(device, rng, metric, dtype):
    x, options = metrics.points(rng, metric, 12, 6, dtype), {"device": device, **metrics.usual(metric)}
    w = np.array([0, 1, 2, 0, 0.5, 1])
    expected = cuferry.pdist(x[:, w > 0], metric, w=w[w > 0], **options)
    x[:, 0] = x[::-1, 3] = np.resize([np.inf, -np.inf, np.nan, np.finfo(dtype).max, np.finfo(dtype).min], 12)
    np.testing.assert_array_equal(cuferry.pdist(x, metric, w=w, **options), expected)


def test_chebyshev_with_a_weight_of_0(device):
    assert cuferry.pdist([[0, 0, 1], [3, 4, np.inf]], "chebyshev", w=[1, 1, 0], device=device) == 4


def test_minkowski_with_weights_far_apart(device):
    result = cuferry.cdist(
        np.float32([[1, 0.1]]), np.float32([[0, 0]]), "minkowski", p=50, w=[1e-30, 1e30], device=device
    )
    np.testing.assert_allclose(result, [[0.398107]], 1e-6)


@both_types
@pytest.mark.parametrize("p", [1, 1.5, 2, 3, 16, 50, 1000, 1e6])
@pytest.mark.parametrize("decades", [10, 30, 300])
def test_minkowski_with_any_weights(device, rng, dtype, p, decades):
    w = 10.0 ** np.linspace(-decades, decades, 5)
    spread = np.clip(w ** (-1 / p), 1e-30, 1e30) if dtype == np.float32 else w ** (-1 / p)
    x = (rng.standard_normal((20, 5)) * spread).astype(dtype)  # so that every column counts
    assert_within(cuferry.cdist(x, x, "minkowski", p=p, w=w, device=device), extended(x, x, p, w), 41)


@pytest.mark.parametrize("metric", [*metrics.BOOLEAN, "braycurtis", "hamming", "valuejaccard", "cosine", "correlation"])
@both_types
@pytest.mark.parametrize("factor", [1e-310, 1e-50, 1e38, 1e308])
def test_a_ratio_does_not_depend_on_the_weights_scale(device, rng, metric, dtype, factor):
    x, w = metrics.points(rng, metric, 15, 40, dtype), rng.uniform(0.5, 1.5, 40)
    result = cuferry.pdist(x, metric, w=w * factor, device=device)
    metrics.assert_close(result, metrics.reference(x, None, metric, w=w), metric)


@pytest.mark.parametrize("metric", ["seuclidean", "mahalanobis"])
@pytest.mark.parametrize("scales", [1e155, 1e-160, 5e307, 1e-310, [1e200, 1e-200]])
def test_estimated_parameters_do_not_depend_on_the_columns_units(device, metric, scales):
    x = np.array([[0.0, 1], [1, 3], [3, 2]])
    expected = [2.104417, 2.203893, 1.647509] if metric == "seuclidean" else distance.pdist(x, metric)
    np.testing.assert_allclose(cuferry.pdist(x * scales, metric, device=device), expected, 1e-6)


def test_a_subnormal_variance(device):
    assert cuferry.pdist(np.ldexp([[0, 0], [3, 4]], -530), "seuclidean", V=[2.0**-1060] * 2, device=device) == 5


@pytest.mark.parametrize("few_first", [True, False])
def test_a_few_rows_against_many_with_an_outlier(device, rng, few_first):
    many = rng.standard_normal((20_000, 2), np.float32)
    many[[1, 9000]] *= 1e30
    sets = (many[:3], many)[:: 1 if few_first else -1]
    expected = np.hypot(*(sets[0][:, None].astype(np.float64) - sets[1]).transpose(2, 0, 1))
    np.testing.assert_allclose(cuferry.cdist(*sets, device=device, threads=1), expected, 1e-6)
