"""The search on tensor cores, at the edges of its proof. On the CPU the same data meets that device's filter."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from support.searches import assert_equals_stable_sort

both_types = pytest.mark.parametrize("dtype", [np.float32, np.float64])


def check(queries, points, k, metric="euclidean", **options):
    report = assert_equals_stable_sort(queries, points, k, metric, **options)
    assert ("tensor" in report.method) == (report.gpus > 0)
    return report


def assert_settled_at_once(report):
    """The rounds take dozens of launches, and the tensor cores about a dozen in all."""
    assert report.launches <= 25 * max(report.gpus, report.chunks)


@pytest.mark.parametrize("metric", ["euclidean", "sqeuclidean", "seuclidean", "cosine", "mahalanobis", "dot"])
@both_types
@pytest.mark.gpu_arrays_sample
def test_each_metric(device, rng, metric, dtype):
    x = (rng.standard_normal((900, 19)) * np.linspace(1, 3, 19) + 1).astype(dtype)
    check(x[:33] + dtype(0.1), x, 3, metric, device=device)


@pytest.mark.parametrize("metric", ["euclidean", "dot"])
def test_weights(device, rng, metric):
    x = rng.standard_normal((900, 12)).astype(np.float32)
    check(x[:33], x, 3, metric, w=np.append(0, 4.0 ** np.arange(-5, 6)), device=device)


@pytest.mark.parametrize("k", [1, 31, 33, 200])
def test_any_k(device, rng, k):
    x = rng.standard_normal((max(600, 80 * k), 9)).astype(np.float32)
    check(x[:32], x, k, device=device)


def test_the_set_itself_without_each_own_point(device, rng):
    x = rng.integers(0, 3, (700, 10)).astype(np.float32)
    x[5], x[100:400:2] = np.nan, x[0]
    check(x, x, 2, exclude_self=True, device=device)


@pytest.mark.parametrize("order", ["shuffled", "by cluster", "in turn"])
def test_the_order_of_the_points_does_not_mislead_the_sample(device, rng, order):
    labels = {
        "shuffled": rng.integers(0, 16, 2048),
        "by cluster": np.arange(2048) // 128,
        "in turn": np.arange(2048) % 16,
    }
    x = (rng.standard_normal((16, 20))[labels[order]] + 0.3 * rng.standard_normal((2048, 20))).astype(np.float32)
    assert_settled_at_once(check(x[::33], x, 5, device=device))


@pytest.mark.parametrize(
    ("dtype", "exponent"), [(np.float32, e) for e in (-100, -25, 45)] + [(np.float64, e) for e in (-900, -200, 300)]
)
@pytest.mark.parametrize("metric", ["euclidean", "sqeuclidean", "dot"])
def test_huge_and_tiny_scales(device, rng, dtype, exponent, metric):
    x = np.ldexp(rng.standard_normal((600, 9)), exponent).astype(dtype)
    check(x[:32], x, 2, metric, device=device)


@pytest.mark.parametrize("metric", ["euclidean", "dot"])
@pytest.mark.parametrize("size", [2e3, 1e10, 1e30, np.inf, np.nan])
def test_outliers_among_the_points_and_the_queries(device, rng, metric, size):
    x = rng.standard_normal((800, 9)).astype(np.float32)
    x[:6, 0] = size * np.array([1, 1.5, 2, 1.001, -1, -3])
    x[7] = 0
    check(x[:40], x, 3, metric, device=device)


def test_an_outlier_among_the_points_leaves_the_filter_sharp(device, rng):
    x = rng.standard_normal((1500, 9)).astype(np.float32)
    x[0] = 1e12
    assert_settled_at_once(check(x[1:40], x, 3, device=device))


@both_types
@pytest.mark.parametrize("spread", [2.0**-4, 2.0**-8, 2.0**-11, 2.0**-20])
def test_tight_groups_far_apart(device, rng, dtype, spread):
    sizes = [700, 300, 40, 10]
    x = np.repeat(rng.standard_normal((4, 12)), sizes, axis=0) + spread * rng.standard_normal((sum(sizes), 12))
    x = x.astype(dtype)
    check(x[-500::13], x, 4, device=device)


@pytest.mark.parametrize("metric", ["euclidean", "dot"])
def test_every_value_rounds_the_wrong_way(device, rng, metric):
    # Each query's true neighbour rounds away from it by nearly half a unit in every column. The many that are a little
    # farther, and that set its limit, do not round at all. Most rows are zero, which keeps the centre there.
    signs, unit, column = rng.choice([-1.0, 1.0], (32, 1, 16)), 2.0**-10, np.arange(16)
    if metric == "dot":
        query, nearest, others = 1.0, np.full(16, 1 + 0.49 * unit), 1 + unit * (column < 7)
    else:
        query, nearest, others = 1 + 0.49 * unit, 1.5 + unit * (0.51 - (column == 0)), 0.5 + column % 2
    points = np.vstack([(signs * np.vstack([*[others] * 15, nearest])).reshape(-1, 16), np.zeros((1000, 16))])
    assert_settled_at_once(check(signs[:, 0] * query, points, 1, metric, device=device))


def test_sums_that_tensor_cores_cut_short(device):
    # These are halves already, so only the sums err. Beside the last column, each product of the query with itself is
    # too small to count, which makes it seem farther than the rows that have no such products.
    x = np.zeros((600, 512))
    x[:40, -1], x[40] = 200, np.append(np.full(511, 7 / 128), 200)
    check(x[[40] * 32], x, 1, device=device)


def test_clamped_queries_are_not_trusted(device, rng):
    # In halves all of these lie at the edge of the range, where the rows at 5,000 seem to be their very copies.
    x = rng.standard_normal((800, 9)).astype(np.float32)
    x[:30], x[30:40] = 0, 50 * x[30:40]
    x[:30, 0], x[30:40, 0] = 5000, 1e6
    check(x[[0] * 32] * 200, x, 3, device=device)


@pytest.mark.parametrize("copies", [10, 100, 1000])
@pytest.mark.gpu_arrays_sample
def test_heavy_ties(device, rng, copies):
    x = rng.standard_normal((1200, 9)).astype(np.float32)
    x[rng.permutation(1200)[:copies]] = x[0]
    check(x[:40], x, 5, device=device)


@pytest.mark.parametrize("offset", [0, 0.5])
def test_nothing_but_copies(device, rng, offset):
    x = rng.standard_normal((2, 9)).astype(np.float32)[rng.integers(0, 2, 1100)]
    check(x + np.float32(offset), x, 3, device=device)


def test_fewer_finite_points_than_neighbours(device, rng):
    x = np.full((800, 9), np.nan)
    x[::300] = rng.standard_normal((3, 9))
    check(rng.standard_normal((32, 9)), x, 5, device=device)


@pytest.mark.parametrize("metric", ["jaccard", "dice", "sokalsneath", "hamming", "rogerstanimoto", "russellrao"])
@pytest.mark.parametrize(
    ("columns", "share", "dtype"), [(700, 0.1, np.bool_), (40, 0.5, np.float32), (200, 0.01, np.uint8)]
)
@pytest.mark.gpu_arrays_sample
def test_bits(device, rng, metric, columns, share, dtype):
    x = (rng.random((1001, columns)) < share * rng.uniform(0.5, 1.5, (1001, 1))).astype(dtype)
    x[3], x[600], x[4], x[5:9] = 0, 0, 1, x[999]
    check(x[:33], x, 3, metric, device=device)


@pytest.mark.parametrize("metric", ["jaccard", "dice", "sokalsneath", "hamming", "rogerstanimoto", "russellrao"])
def test_ties_among_bits_are_settled_at_once(device, rng, metric):
    x = np.packbits(rng.random((160, 256)) < 0.3, axis=1)[rng.integers(0, 160, 4000)]
    assert_settled_at_once(check(x[:32], x, 3, metric, packed=True, device=device))


@settings(max_examples=25)
@given(
    metric=st.sampled_from(["euclidean", "correlation", "dot", "seuclidean"]),
    shape=st.sampled_from([(32, 2100, 9), (65, 700, 33), (270, 520, 10), (33, 600, 259)]),
    k=st.integers(1, 6),
    dtype=st.sampled_from([np.float32, np.float64, np.int16]),
    tails=st.sampled_from([0, 1, 4]),
    offset=st.sampled_from([0, 1000]),
    limit=st.sampled_from([None, "3M"]),
    seed=st.integers(0, 99),
)
def test_any_data(device, metric, shape, k, dtype, tails, offset, limit, seed):
    rng, (m, n, d) = np.random.default_rng(seed), shape
    x = offset + 3 * rng.standard_normal((m + n, d)) * np.exp(tails * rng.standard_normal((m + n, 1)))
    x = (x.clip(-30_000, 30_000) if dtype == np.int16 else x).astype(dtype)
    assert_equals_stable_sort(x[:m], x[m:], k, metric, device=device, memory_limit=limit)
