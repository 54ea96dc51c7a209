"""The metrics and names that SciPy does not have."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial import distance
from sklearn.metrics.pairwise import haversine_distances

import cuferry
from cuferry import Status
from support import metrics
from support.checks import LAYOUTS, assert_same_bits, refused

both_types = pytest.mark.parametrize("dtype", [np.float32, np.float64])


def places(rng, count):
    return np.column_stack([np.arcsin(rng.uniform(-1, 1, count)), rng.uniform(-np.pi, np.pi, count)])


@both_types
@pytest.mark.parametrize("columns", [3, 600])
@pytest.mark.parametrize("weighted", [False, True])
def test_the_bound_of_dot(device, rng, dtype, columns, weighted):
    x, y = rng.standard_normal((2, 20, columns)).astype(dtype)
    w = 3 * rng.random(columns) if weighted else None
    terms = x.astype(np.longdouble)[:, None] * y * (w if weighted else 1)
    bound = (min(columns, 256) + 4 + 4 * weighted) * np.finfo(dtype).eps / 2 + columns / 256 * 2.0**-53
    result = cuferry.cdist(x, y, "dot", w=w, device=device)
    assert result.dtype == dtype
    assert np.all(np.abs(result + terms.sum(axis=2)) <= bound * np.abs(terms).sum(axis=2))


@both_types
def test_dot_at_its_edges(device, dtype):
    x = np.array([[1, 0], [0, -2], [0, 0], [np.inf, 1], [np.nan, 1]], dtype)
    result = cuferry.cdist(x[:2], x, "dot", device=device)
    np.testing.assert_array_equal(result, [[-1, 0, 0, -np.inf, np.nan], [0, -4, 0, np.nan, np.nan]])
    assert not np.signbit(result[result == 0]).any()
    assert cuferry.cdist(x[3:], x[3:], "dot", w=[0, 4], device=device).tolist() == [[-4, -4], [-4, -4]]
    assert cuferry.distance_matrix(x[:2] + 1, "dot", device=device).tolist() == [[0, -1], [-1, 0]]


def test_a_dot_product_too_small_for_float32_is_positive_zero(device):
    x = np.float32([[1e-10]])
    assert_same_bits(cuferry.cdist(x, x, "dot", w=[1e-40], device=device), np.float32([[0]]))


def test_haversine_is_that_of_scikit_learn(device, rng):
    x, y = places(rng, 50), places(rng, 70)
    np.testing.assert_allclose(cuferry.cdist(x, y, "haversine", device=device), haversine_distances(x, y), 1e-12)


@both_types
@pytest.mark.parametrize("turns", [0, 1, 1e10])
def test_the_bound_of_haversine(device, rng, dtype, turns):
    x = np.vstack([places(rng, 36), [[np.pi / 2, 1], [-np.pi / 2, 0], [0, np.pi], [0, -np.pi]]])
    x += 2 * np.pi * np.round(turns * rng.uniform(-1, 1, x.shape))
    nudges = np.logspace(-16, -1, len(x))[:, None] * rng.standard_normal(x.shape)
    opposite = x * [-1, 1] + [0, np.pi]
    x, y = x.astype(dtype), np.vstack([x, x + nudges, opposite, opposite + nudges]).astype(dtype)
    result, expected = cuferry.cdist(x, y, "haversine", device=device), metrics.extended_angles(x, y)
    bound = (np.finfo(dtype).eps / 2 + 2.0**-51) * expected + 2.0**-49 / np.maximum(np.cos(expected / 2), 2.0**-25)
    assert result.dtype == dtype
    assert np.all(np.abs(result - expected) <= bound)
    assert not result.diagonal().any()
    assert result.max() == dtype(np.pi) or turns > 0


@pytest.mark.parametrize("angle", [np.nan, np.inf, -(2.0**41)])
def test_what_is_no_angle_gives_nan(device, angle):
    result = cuferry.cdist([[0, 0]], [[angle, 0], [0, angle], [0, 1]], "haversine", device=device)
    np.testing.assert_allclose(result, [[np.nan, np.nan, 1]], 1e-15)


@pytest.mark.parametrize("columns", [0, 1, 3])
def test_haversine_takes_two_columns_and_no_weights(device, columns):
    x = np.ones((4, columns))
    with refused(Status.BAD_ARGUMENT, "haversine takes 2 columns, latitude and longitude", f"queries has {columns}"):
        cuferry.nearest(x, x, 1, "haversine", device=device)
    with refused(Status.BAD_ARGUMENT, "haversine does not take w"):
        cuferry.pdist(np.ones((4, 2)), "haversine", w=[1, 2], device=device)


@pytest.mark.parametrize(
    ("name", "metric"), [("manhattan", "cityblock"), ("L1", "cityblock"), ("l2", "euclidean"), ("tanimoto", "jaccard")]
)
def test_other_names(device, rng, name, metric):
    x = metrics.points(rng, metric, 9, 12)
    metrics.assert_close(cuferry.pdist(x, name, device=device), metrics.reference(x, None, metric), metric)


@pytest.mark.gpu_arrays_sample
@settings(max_examples=20)
@given(
    job=st.sampled_from([("haversine", 2, False), ("dot", 5, False), ("dot", 7, True), ("dot", 260, True)]),
    rows=st.integers(5, 300),
    dtype=st.sampled_from([np.float32, np.float64, np.int16]),
    layout=st.sampled_from(sorted(LAYOUTS)),
    limit=st.sampled_from([None, "48K"]),
)
def test_every_form_plan_and_device_gives_the_same_bits(device, job, rows, dtype, layout, limit):
    (metric, columns, weighted), rng = job, np.random.default_rng(rows)
    x = LAYOUTS[layout]((3 * rng.standard_normal((min(rows, 9000 // columns), columns))).astype(dtype))
    weights = {"w": np.arange(columns) % 4} if weighted else {}
    options = {"device": device, "memory_limit": limit, **weights}
    both = cuferry.cdist(x, x, metric, **options)
    assert_same_bits(both, np.ascontiguousarray(both.T))
    upper = both[np.triu_indices(len(x), 1)]
    assert_same_bits(cuferry.pdist(x, metric, **options), upper)
    assert_same_bits(cuferry.distance_matrix(x, metric, **options), distance.squareform(upper))
    for part, expected in zip(
        cuferry.nearest(x, x, 4, metric, **options), metrics.stable_nearest(both, 4), strict=True
    ):
        np.testing.assert_array_equal(part, expected)
    on_cpu = cuferry.pdist(x, metric, device="cpu", **weights)
    if "AVX" in cuferry.last_report().method:
        assert_same_bits(upper, on_cpu)
