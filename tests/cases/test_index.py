"""An `Index` gives the results of the plain functions, from its own copy of the points."""

import copy
import pickle

import numpy as np
import pytest
from scipy.spatial import cKDTree

import cuferry
from cuferry import Status
from support import metrics
from support.checks import LAYOUTS, assert_same_bits, refused

large = pytest.mark.not_simulated
POINTS = np.arange(12.0).reshape(4, 3)


def assert_same_results(actual, expected):
    for result, right in zip(actual, expected, strict=True):
        np.testing.assert_array_equal(result, right, strict=True)


def check(index, queries, points, k=3, exclude_self=False, **options):
    """Compare each search with the plain one. The radius is one of the distances."""
    options |= {"metric": index.metric, "exclude_self": exclude_self}
    expected = cuferry.nearest(queries, points, k, **options)
    assert_same_results(index.nearest(queries, k, exclude_self=exclude_self), expected)
    radius = np.nanquantile(expected[0], 0.5, method="lower")
    expected = cuferry.within(queries, points, radius, **options)
    assert expected[2][-1] > 0
    assert_same_results(index.within(queries, radius, exclude_self=exclude_self), expected)
    counts = index.count_within(queries, radius, exclude_self=exclude_self)
    assert_same_bits(counts, np.diff(expected[2]).reshape(np.shape(queries)[:-1]))


def given_parameters(metric, columns):
    """Parameters that leave nothing to be estimated, which the plain functions would do from both sets."""
    variances = np.linspace(1, 2, columns)
    known = {"seuclidean": {"V": variances}, "mahalanobis": {"VI": np.diag(variances) + 0.1}}
    return known.get(metric, metrics.usual(metric))


@pytest.mark.parametrize("dtype", [np.float32, pytest.param(np.float64, marks=large)])
@pytest.mark.parametrize("metric", [*metrics.ALL, "dot", "haversine"])
def test_every_metric(device, rng, metric, dtype):
    x = metrics.points(rng, metric, 80, 2 if metric == "haversine" else 11, dtype)
    options = {"device": device, **given_parameters(metric, 11)}
    with cuferry.Index(x[9:], metric, **options) as index:
        check(index, x[:9], x[9:], **options)
        check(index, x[0], x[9:], **options)


@pytest.mark.parametrize("dtype", ["f2", ">f2", "f4", "i1", "u1", "i8", "?"])
@pytest.mark.parametrize("metric", ["euclidean", *(pytest.param(m, marks=large) for m in ("cosine", "hamming"))])
def test_points_keep_their_type_whatever_the_queries_are(device, rng, metric, dtype):
    x = (rng.integers(0, 4, (70, 10)) * 1.3).astype(dtype)
    with cuferry.Index(x, metric, device=device) as index:
        assert_same_bits(index.points, x.astype(x.dtype.newbyteorder("=")))
        assert index.dtype == index.points.dtype
        for queries in (x[:4], x[:4].astype("f4") + 0.1, x[:4].astype("f8") + 0.1, x[:4]):
            check(index, queries, x, device=device)


@pytest.mark.parametrize(("metric", "dtype"), [("euclidean", "f2"), ("correlation", "i2"), ("dot", "u1")])
@pytest.mark.parametrize("columns", [7, 257, *(pytest.param(d, marks=large) for d in (258, 259, 260, 3709))])
def test_narrow_points_of_any_width(device, rng, metric, dtype, columns):
    x = rng.uniform(0, 250, (2500, columns)).astype(dtype)
    with cuferry.Index(x[5:], metric, device=device) as index:
        check(index, x[:5], x[5:], device=device)


@pytest.mark.parametrize("metric", ["jaccard", "hamming", "yule"])
@pytest.mark.gpu_arrays_sample
def test_boolean_and_packed_points(device, rng, metric):
    x = rng.random((700, 72)) < 0.3
    for points, packed in [(x, False), (np.packbits(x, axis=1), True)]:
        with cuferry.Index(points, metric, packed=packed, device=device) as index:
            check(index, points[:33], points, packed=packed, device=device)


@pytest.mark.parametrize("metric", ["euclidean", "cosine", "dot", "cityblock"])
@pytest.mark.parametrize("dtype", [np.float16, pytest.param(np.float32, marks=large)])
def test_one_index_serves_few_queries_and_many(device, rng, metric, dtype):
    x = rng.standard_normal((1100, 19)).astype(dtype)
    x[7, 2] = np.nan
    with cuferry.Index(x, metric, device=device) as index:
        for queries, k in [(x[0], 40), (x[:65] * 1.1, 2), (x[:2] * 1000, 1)]:
            check(index, queries, x, k, device=device)


@pytest.mark.gpu_arrays_sample
def test_its_own_points_without_each_one_itself(device, rng):
    x = rng.integers(0, 3, (90, 4)).astype(np.float32)
    with cuferry.Index(x, w=[1, 0, 2, 3], device=device) as index:
        check(index, index.points, x, exclude_self=True, w=[1, 0, 2, 3], device=device)


@pytest.mark.parametrize("metric", ["euclidean", pytest.param("braycurtis", marks=large)])
def test_points_beyond_the_memory_limit(device, rng, metric):
    x = rng.random((4000, 12))
    with cuferry.Index(x, metric, device=device, memory_limit="256K") as index:
        check(index, x[:5], x, device=device)
        assert cuferry.last_report().peak_gpu_bytes <= 256 << 10


@large
@pytest.mark.parametrize(("columns", "dtype"), [(3, "f4"), (40, "f2"), (40, "i1")])
@pytest.mark.parametrize("limit", [None, "4M"])
def test_many_points(device, backend, rng, columns, dtype, limit):
    x = (20 * rng.standard_normal(({"cpu": 8000, "gpu": 300_000}[backend], columns))).astype(dtype)
    with cuferry.Index(x, device=device, memory_limit=limit) as index:
        for queries in (x[0], x[:7], x[: len(x) // (300 if limit else 20)]):
            check(index, queries, x, 10, device=device)


def test_against_scipy(device, rng):
    queries, points = rng.random((2, 200, 3))
    tree = cKDTree(points)
    with cuferry.Index(points, device=device) as index:
        distances, indices = index.nearest(queries, 4)
        _, near, offsets = index.within(queries, 0.15)
    np.testing.assert_allclose(distances, tree.query(queries, 4)[0], 1e-14)
    np.testing.assert_array_equal(indices, tree.query(queries, 4)[1])
    assert [sorted(row) for row in np.split(near, offsets[1:-1])] == list(tree.query_ball_point(queries, 0.15))


@pytest.mark.parametrize("metric", ["seuclidean", "mahalanobis"])
@pytest.mark.gpu_arrays_sample
def test_parameters_are_estimated_from_the_points_alone(device, rng, metric):
    points, queries = rng.standard_normal((60, 4)) @ rng.random((4, 4)), 50 * rng.standard_normal((9, 4))
    estimated = {"V": points.var(0, ddof=1)} if metric == "seuclidean" else {"VI": np.linalg.inv(np.cov(points.T))}
    expected, order = metrics.stable_nearest(metrics.reference(queries, points, metric, **estimated), 5)
    with cuferry.Index(points, metric, device=device) as index:
        distances, indices = index.nearest(queries, 5)
        assert_same_bits(index.nearest(queries[3], 5)[0], distances[3])
    np.testing.assert_array_equal(indices, order)
    np.testing.assert_allclose(distances, expected, 1e-9)


@pytest.mark.parametrize("layout", LAYOUTS)
def test_the_callers_arrays_may_change_afterwards(device, rng, layout):
    x, w = rng.standard_normal((50, 5), np.float32), np.arange(5.0)
    points, weights = LAYOUTS[layout](x), w.copy()
    with cuferry.Index(points, w=weights, device=device) as index:
        points[...], weights[...] = np.nan, -1
        cuferry.release_pools()
        check(index, x[:4].astype(np.float64), x, w=w, device=device)
        check(copy.copy(index), x[:4], x, w=w, device=device)


@pytest.mark.parametrize(("n", "d"), [(0, 3), (4, 0), (1, 1)])
def test_empty_sets(device, n, d):
    index = pickle.loads(pickle.dumps(cuferry.Index(np.ones((n, d)), device=device)))
    for m in (0, 2):
        distances, indices = index.nearest(np.ones((m, d)), n)
        assert (distances.shape, distances.any(), indices.tolist()) == ((m, n), False, [list(range(n))] * m)
        assert index.within(np.ones((m, d)), 0)[2].tolist() == [n * i for i in range(m + 1)]
        assert index.count_within(np.ones((m, d)), 0).tolist() == [n] * m


def test_results_fill_out(device):
    index, out = cuferry.Index(POINTS, "cityblock", device=device), (np.zeros((1, 4))[:, ::2], np.zeros((1, 2), "i8"))
    assert index.nearest(POINTS[3:], 2, out=out)[1] is out[1]
    assert (out[0].tolist(), out[1].tolist()) == ([[0, 9]], [[3, 2]])
    assert index.count_within(POINTS[:2], 9, out=out[1][0]).tolist() == out[1][0].tolist() == [2, 3]


@pytest.mark.parametrize(
    "duplicate", [copy.deepcopy, lambda index: pickle.loads(pickle.dumps(index))], ids=["copy", "pickle"]
)
@pytest.mark.gpu_arrays_sample
def test_a_copy_outlives_the_original(device, rng, duplicate):
    x = rng.integers(0, 200, (40, 6))
    for points, metric, options in [
        (x.astype(np.float16), "minkowski", {"p": 3, "w": np.arange(6.0)}),
        (x, "mahalanobis", {"VI": np.eye(6) + 1}),
        (x.astype(np.uint8), "dice", {"packed": True}),
        (x > 99, "jaccard", {}),
    ]:
        with cuferry.Index(points, metric, device=device, **options) as index:
            twin, described = duplicate(index), repr(index)
        assert repr(twin) == described
        check(twin, points[:3], points, device=device, **options)
        assert (cuferry.last_report().gpus > 0) == (device == "gpu")


def test_a_closed_index(device):
    with cuferry.Index(POINTS, "cityblock", device=device) as index:
        assert (len(index), index.shape, index.dtype, index.metric) == (4, (4, 3), np.float64, "cityblock")
        assert repr(index) == "<cuferry.Index of 4 x 3 float64, cityblock>"
        points = index.points
    index.close()
    assert repr(index) == "<cuferry.Index of 4 x 3 float64, cityblock, closed>"
    assert_same_bits(points, POINTS)
    assert not points.flags.writeable
    for use in (index.nearest, index.within, index.count_within, lambda *_: pickle.dumps(index)):
        with refused(Status.BAD_ARGUMENT, "the index has been closed"):
            use(POINTS, 1)


def test_closing_during_a_search(device):
    index = cuferry.Index(POINTS, device=device)
    assert index.nearest(POINTS, 1, progress=lambda _: index.close())[1].tolist() == [[0], [1], [2], [3]]
    with refused(Status.BAD_ARGUMENT, "has been closed"):
        index.nearest(POINTS, 1)


@pytest.mark.host_arrays
def test_refusals(device):
    for arguments, options, status, phrase in [
        ((POINTS[0],), {}, Status.BAD_ARGUMENT, "points must have 2 dimensions"),
        ((POINTS * 1j,), {}, Status.BAD_TYPE, "points is complex128"),
        ((POINTS, "nearness"), {}, Status.BAD_ARGUMENT, '"nearness" is unknown'),
        ((POINTS,), {"w": [1, 2]}, Status.BAD_ARGUMENT, "w "),
        ((POINTS, "mahalanobis"), {}, Status.BAD_ARGUMENT, "singular"),
        ((POINTS > 0, "dice"), {"packed": True}, Status.BAD_TYPE, "points is bool, but packed rows"),
        ((POINTS,), {"exclude_self": True}, Status.BAD_TYPE, "unexpected keyword argument 'exclude_self'"),
    ]:
        with refused(status, "Index", phrase):
            cuferry.Index(*arguments, **options, device=device)
    index = cuferry.Index(POINTS, device=device)
    for search, arguments, options, status, phrase in [
        ("nearest", (POINTS, 5), {}, Status.BAD_ARGUMENT, "k is 5"),
        ("nearest", (POINTS, 1.0), {}, Status.BAD_TYPE, "k must be an integer"),
        ("nearest", (POINTS, 1), {"p": 3}, Status.BAD_TYPE, "unexpected keyword argument 'p'"),
        ("nearest", (POINTS.T, 1), {}, Status.BAD_ARGUMENT, "queries has 4 columns and points has 3"),
        ("within", (POINTS, -1), {}, Status.BAD_ARGUMENT, "radius"),
        ("within", (POINTS[1:], 1), {"exclude_self": True}, Status.BAD_ARGUMENT, "3 queries and 4 points"),
        ("count_within", (POINTS, np.nan), {}, Status.BAD_ARGUMENT, "NaN"),
    ]:
        with refused(status, search, phrase):
            getattr(index, search)(*arguments, **options)
    check(index, POINTS, POINTS, device=device)
