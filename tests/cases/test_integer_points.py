"""Points that are integers, or of two types, are read where they lie."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial import distance

import cuferry
from cuferry import Status
from support import metrics
from support.checks import LAYOUTS, assert_same_bits, refused

TYPES = st.sampled_from(["i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8", "f4", "f8"])
EXACT_OR_HARMLESS = [*metrics.BOOLEAN, "cosine", "jensenshannon", "hamming", "valuejaccard"]


@given(
    metric=st.sampled_from(metrics.ALL),
    types=st.tuples(TYPES.filter(lambda code: code != "f4"), TYPES),
    columns=st.sampled_from([2, 9, 300]),
    layout=st.sampled_from(sorted(LAYOUTS)),
    weighted=st.booleans(),
    limit=st.sampled_from([None, "64K"]),
)
def test_any_types_give_the_bits_of_float64(device, metric, types, columns, layout, weighted, limit):
    rng = np.random.default_rng(columns)
    x, y = (
        LAYOUTS[layout](rng.integers(0 if code[0] == "u" else -2, 9, (rows, columns)).astype(code))
        for code, rows in zip(types, (66, 40 if columns > 9 else 520), strict=True)
    )
    options = {"device": device, "memory_limit": limit, **metrics.usual(metric)}
    if metric == "mahalanobis":
        options["VI"] = np.eye(columns) + 1
    elif weighted and metric in metrics.WEIGHTED:
        options["w"] = np.arange(columns) % 3
    expected = cuferry.cdist(x.astype(float), y.astype(float), metric, **options)
    np.testing.assert_array_equal(cuferry.cdist(x, y, metric, **options), expected, strict=True)
    for part, right in zip(
        cuferry.nearest(x, y, 3, metric, **options), metrics.stable_nearest(expected, 3), strict=True
    ):
        np.testing.assert_array_equal(part, right)


@pytest.mark.parametrize(
    ("metric", "dtype", "layout", "weighted"),
    [
        ("euclidean", "u1", "column-major", False),
        ("cityblock", "i2", "reversed", True),
        ("cosine", "u1", "strided", False),
        ("correlation", "i1", "padded", True),
        ("jensenshannon", "u2", "padded", False),
        ("dot", "i1", "strided", True),
    ],
)
def test_small_integers_that_a_gpu_widens(device, rng, metric, dtype, layout, weighted):
    info = np.iinfo(dtype)
    x = LAYOUTS[layout](rng.integers(info.min, info.max, (450, 300), dtype, endpoint=True))
    options = {"device": device} | ({"w": 1 + np.arange(300) % 3} if weighted else {})
    expected = cuferry.cdist(x[:33].astype(float), x.astype(float), metric, **options)
    assert_same_bits(cuferry.cdist(x[:33], x, metric, streams=1, **options), expected)
    found = cuferry.nearest(x[:33], x, 2, metric, **options)
    for part, right in zip(found, metrics.stable_nearest(expected, 2), strict=True):
        np.testing.assert_array_equal(part, right)


@pytest.mark.parametrize(("metric", "dtype"), [("cityblock", "u1"), ("correlation", "i2"), ("cosine", "f2")])
def test_small_types_cross_the_bus_as_they_are_when_read_once(device, rng, metric, dtype):
    x = rng.integers(0, 99, (600, 300)).astype(dtype)[::-1]
    wide = x.astype("f4" if dtype == "f2" else "f8")
    expected = cuferry.cdist(wide, wide[:3], metric, device=device)
    counts = cuferry.count_within(x, x[:3], np.median(expected), metric, device=device, streams=1)
    assert cuferry.last_report().bytes_to_gpu < 1.2 * x.nbytes
    np.testing.assert_array_equal(counts, (expected <= np.median(expected)).sum(axis=1))
    assert_same_bits(cuferry.cdist(x, x[:3], metric, device=device), expected)


@pytest.mark.parametrize("metric", ["euclidean", "cityblock", "cosine", "correlation", "jaccard", "seuclidean"])
def test_no_copy_of_the_whole_is_made(device, rng, metric):
    points = rng.integers(0, 256, (12_000, 400), np.uint8)
    distances, indices = cuferry.nearest(points[:2], points, 2, metric, device=device, streams=1, threads=1)
    assert cuferry.last_report().peak_host_bytes < 2 * points.nbytes
    right = metrics.reference(points[:2], points, metric)
    metrics.assert_close(distances, np.take_along_axis(right, indices, 1), metric)
    metrics.assert_close(distances, np.sort(right)[:, :2], metric)


@pytest.mark.parametrize("dtype", [np.int64, np.uint64])
def test_equality_of_integers_past_float64_is_exact(device, rng, dtype):
    assert cuferry.pdist(np.array([[2**60, 7], [2**60 + 1, 7]], dtype), "hamming", device=device) == 0.5
    info = np.iinfo(dtype)
    x = rng.choice(np.array([0, 1, info.min, info.min + 1, info.max - 1, info.max], dtype), (30, 7))
    differ, either = x[:9, None] != x, (x[:9, None] != 0) | (x != 0)
    assert_same_bits(cuferry.cdist(x[:9], x, "hamming", device=device), differ.mean(axis=2))
    assert_same_bits(cuferry.cdist(x[:9], x, "valuejaccard", device=device), differ.sum(axis=2) / either.sum(axis=2))


@pytest.mark.parametrize("metric", metrics.ALL)
def test_integers_that_float64_would_round_are_refused_where_that_matters(device, rng, metric):
    x = rng.integers(0, 2**40, (9, 3)) << 20
    assert_same_bits(*(cuferry.pdist(rows, metric, device=device) for rows in (x, x.astype(float))))
    x[4, 1] = 2**60 + 1
    if metric in EXACT_OR_HARMLESS:
        metrics.assert_close(cuferry.pdist(x, metric, device=device), metrics.reference(x, None, metric), metric)
    else:
        with refused(Status.BAD_ARGUMENT, f"holds {2**60 + 1}, which float64 would round", "Subtract a common offset"):
            cuferry.pdist(x, metric, device=device)


def test_large_integers_of_two_types_are_refused(device):
    with refused(Status.BAD_ARGUMENT, f"holds {-(2**60) - 1}"):
        cuferry.cdist(np.int64([[-(2**60) - 1]]), np.float64([[-(2**60)]]), "hamming", device=device)
    assert cuferry.cdist(np.int64([[-(2**63)]]), np.uint64([[2**63]]), device=device) == distance.euclidean(
        [0], [2.0**64]
    )
