"""The unweighted boolean metrics, and "hamming" of zeros and ones, which work on rows packed into bits."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import cuferry
from cuferry import Status
from support import metrics
from support.checks import LAYOUTS, assert_same_bits, refused

BITWISE = [*metrics.BOOLEAN, "hamming"]
TYPES = ["?", "i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8", "f4", "f8"]
# Around a byte, a word, a quad, and what a warp loads at once.
COLUMNS = [1, 7, 31, 32, 33, 64, 100, 127, 128, 129, 511, 513, 1100]
# Around the blocks of both devices.
ROWS = st.sampled_from([1, 2, 9, 17, 33, 65, 130])


def booleans(rng, rows, columns):
    """Rows of every density, of which many are empty or full."""
    return rng.random((rows, columns)) < rng.uniform(-0.2, 1.2, (rows, 1))


def assert_used_bits(used=True):
    assert ("packed bits" in cuferry.last_report().method) == used


def assert_same(actual, expected):
    np.testing.assert_array_equal(actual, expected, strict=True)
    assert not np.signbit(actual[actual == 0]).any()


def summed(x, y, metric, **options):
    """The distances that the floating-point kernels give."""
    distances = cuferry.cdist(x, y, metric, w=np.ones(x.shape[1]), **options)
    assert_used_bits(False)
    return distances


@settings(max_examples=50)
@given(
    metric=st.sampled_from(BITWISE),
    types=st.just(("f4", "f4")) | st.tuples(st.sampled_from(TYPES), st.sampled_from(TYPES)),
    rows=st.tuples(ROWS, ROWS),
    columns=st.sampled_from(COLUMNS),
    layouts=st.tuples(*[st.sampled_from(sorted(LAYOUTS))] * 2),
    limit=st.sampled_from([None, "64K"]),
)
def test_any_rows_give_the_bits_of_floating_point_sums(device, metric, types, rows, columns, layouts, limit):
    rng = np.random.default_rng([*rows, columns])
    truths = [booleans(rng, count, columns) for count in rows]
    x, y = (LAYOUTS[layout](t.astype(code)) for t, code, layout in zip(truths, types, layouts, strict=True))
    distances = cuferry.cdist(x, y, metric, device=device, memory_limit=limit)
    assert_used_bits()
    assert_same(distances, summed(x, y, metric, device="cpu"))
    metrics.assert_close(distances, metrics.reference(*truths, metric), metric)


@settings(max_examples=25)
@given(
    metric=st.sampled_from(BITWISE),
    rows=ROWS,
    width=st.sampled_from([1, 3, 4, 8, 15, 16, 17, 32, 111]),
    layout=st.sampled_from(sorted(LAYOUTS)),
    limit=st.sampled_from([None, "64K"]),
)
def test_packed_rows_are_their_unpacked_columns_in_every_operation(device, metric, rows, width, layout, limit):
    truths = booleans(np.random.default_rng([rows, width]), rows + 2, 8 * width)
    x, expected = LAYOUTS[layout](np.packbits(truths, axis=1)), summed(truths, truths, metric, device="cpu")
    options = {"packed": True, "device": device, "memory_limit": limit}
    assert_same(cuferry.cdist(x[1:], x[:2], metric, **options), expected[1:, :2])
    assert_same(cuferry.pdist(x, metric, **options), expected[np.triu_indices(len(x), 1)])
    for part, right in zip(
        cuferry.nearest(x, x, 3, metric, **options), metrics.stable_nearest(expected, 3), strict=True
    ):
        assert_same(part, right)
    np.fill_diagonal(expected, 0)
    assert_same(cuferry.distance_matrix(x, metric, **options), expected)


@pytest.mark.gpu_arrays_sample
@pytest.mark.parametrize(
    ("metric", "dtype", "columns", "limit"),
    [
        ("jaccard", "?", 16_384, None),
        ("yule", "?", 16_385, None),
        ("russellrao", "f4", 8_193, "64K"),
        ("dice", "packed", 50_008, "64K"),
        ("hamming", "packed", 65_536 + 128, None),
    ],
)
def test_rows_of_several_runs(device, rng, metric, dtype, columns, limit):
    truths = booleans(rng, 9, columns)
    truths[0], truths[1] = True, False
    x = np.packbits(truths, axis=1) if dtype == "packed" else truths.astype(dtype)
    distances = cuferry.cdist(x[:5], x, metric, packed=dtype == "packed", device=device, memory_limit=limit)
    unpacked = truths.astype(distances.dtype)
    assert_same(distances, summed(unpacked[:5], unpacked, metric, device="cpu"))


@pytest.mark.parametrize(("metric", "order"), [("jaccard", "C"), ("yule", "F")])
def test_sets_of_many_tiles(device, backend, rng, metric, order):
    x = np.array(booleans(rng, 5000 if backend == "gpu" else 300, 200), order=order)
    expected = summed(x, x, metric, device="cpu")
    np.fill_diagonal(expected, np.inf)
    found = cuferry.nearest(x, x, 4, metric, exclude_self=True, device=device)
    for part, right in zip(found, metrics.stable_nearest(expected, 4), strict=True):
        assert_same(part, right)
    np.fill_diagonal(expected, 0)
    assert_same(cuferry.distance_matrix(x, metric, device=device), expected)


@pytest.mark.parametrize("order", "CF")
@pytest.mark.not_simulated
def test_a_set_that_is_packed_in_several_pieces(device, rng, order):
    x = np.array(booleans(rng, 1100, 1300), order=order)
    assert_same(cuferry.cdist(x[:65], x, "dice", device=device), summed(x[:65], x, "dice", device="cpu"))


@pytest.mark.parametrize(
    ("metric", "formula"),
    [
        ("jaccard", lambda both, only_x, only_y, neither: (only_x + only_y) / (only_x + only_y + both)),
        ("yule", lambda both, only_x, only_y, neither: 2 * only_x * only_y / (only_x * only_y + both * neither)),
    ],
)
@pytest.mark.not_simulated
def test_counts_are_rounded_to_float32_as_sums_are(device, metric, formula):
    counts = np.array([2**24 + 1, 3, 4, 1])
    x = np.repeat(np.float32([[1, 1, 0, 0], [1, 0, 1, 0]]), counts, axis=1)
    expected = np.float32(formula(*counts.astype(np.float32).astype(float)))
    assert expected != np.float32(formula(*counts))
    assert cuferry.pdist(x, metric, device=device) == expected


@pytest.mark.gpu_arrays_sample
@pytest.mark.parametrize("dtype", ["i1", "u2", "i4", "u8", "f4", "f8"])
def test_any_value_but_zero_is_true(device, rng, dtype):
    size = np.dtype(dtype).itemsize
    values = (np.uint64(1) << np.arange(8 * size, dtype=np.uint64)).astype(f"u{size}").view(dtype)  # floats get -0
    values = np.concatenate([values, np.array([np.nan, -np.inf] if dtype[0] == "f" else [], dtype)])
    x = np.where(rng.random((len(values), 70)) < 0.5, values[:, None], 0).astype(dtype)
    expected = metrics.reference(x != 0, None, "jaccard")
    for rows in (x, np.asfortranarray(x)):
        metrics.assert_close(cuferry.pdist(rows, "jaccard", device=device), expected, "jaccard")


@pytest.mark.gpu_arrays_sample
@pytest.mark.parametrize(
    ("dtype", "other"), [("u1", 2), ("i1", -1), ("u2", 256), ("i4", 2**16), ("i8", 2**32), ("f4", 0.5), ("f8", 5e-324)]
)
def test_hamming_compares_values_once_any_is_not_a_boolean(device, rng, dtype, other):
    for row, column in [(0, 0), (4, 17), (8, 40)]:
        x, y = np.ones((2, 41), dtype), booleans(rng, 9, 41).astype(dtype)
        x[1], y[row, column] = 0, other
        for first, second in [(x, y), (y, x)]:
            distances = cuferry.cdist(first, second, "hamming", device=device)
            assert_used_bits(False)
            assert_same_bits(distances, (first[:, None] != second).mean(axis=2).astype(distances.dtype))


@pytest.mark.host_arrays
@pytest.mark.parametrize("dtype", ["?", "f4"])
@pytest.mark.parametrize("weighted", [False, pytest.param(True, marks=pytest.mark.not_simulated)])
def test_no_floating_point_copy_is_made(device, dtype, weighted):
    points = np.broadcast_to(np.arange(4096) % 3 == 0, (1500, 4096)).astype(dtype, order="C")
    options = {"w": np.ones(4096)} if weighted else {}
    cuferry.cdist(points[: 2 if weighted else 70], points, "jaccard", device=device, streams=1, threads=1, **options)
    report = cuferry.last_report()
    assert report.peak_host_bytes < points.size
    assert weighted or max(report.peak_gpu_bytes, report.bytes_to_gpu) < points.size / 2


def test_refusals_of_packed_rows(device):
    x = np.zeros((3, 4), np.uint8)
    for dtype in ("int8", "uint32", "float64"):
        with refused(Status.BAD_TYPE, f"XB is {dtype}", "packed rows must be uint8"):
            cuferry.cdist(x, x.astype(dtype), "jaccard", packed=True, device=device)
    for metric in ("euclidean", "valuejaccard"):
        with refused(Status.BAD_ARGUMENT, "packed rows are for hamming and the boolean metrics", metric):
            cuferry.pdist(x, metric, packed=True, device=device)
    for columns in (4, 32):
        with refused(Status.BAD_ARGUMENT, "packed rows take no weights"):
            cuferry.nearest(x, x, 1, "hamming", packed=True, w=np.ones(columns), device=device)
    with refused(Status.BAD_ARGUMENT, "4 columns", "3"):
        cuferry.cdist(x, x[:, :3], "jaccard", packed=True, device=device)


def test_no_rows_or_no_columns(device):
    x = np.zeros((3, 4), np.uint8)
    assert cuferry.cdist(x[:0], x, "dice", packed=True, device=device).shape == (0, 3)
    assert_same_bits(cuferry.pdist(x[:, :0], "dice", packed=True, device=device), np.zeros(3))


@pytest.mark.host_arrays
@pytest.mark.parametrize("metric", ["jaccard", "Dice", "hamming"])
def test_booleans_whose_bytes_are_not_0_or_1(device, rng, metric):
    raw = (rng.integers(1, 256, (9, 70)) * (rng.random((9, 70)) < 0.5)).astype(np.uint8)
    assert_same(cuferry.pdist(raw.view(bool), metric, device=device), cuferry.pdist(raw != 0, metric, device=device))
