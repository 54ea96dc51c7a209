"""No array argument is misread in silence: it gives the result of the clean array, or is refused by name."""

import collections
import contextlib
import ctypes
import subprocess
import sys
from decimal import Decimal
from fractions import Fraction

import dask.array as da
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

import cuferry
import cuferry.dask
from cuferry import In, InOut, Out, Status, Whole
from support.checks import assert_same_bits, refused

BIG = 2**60
V, M = np.array([3.0, 1, 4, 2]), np.array([[0.0, 0], [3, 1], [3, 4], [1, 5]])
PTX = """.version 7.0
.target sm_50
.address_size 64
.entry f(.param .u64 first, .param .u64 count, .param .u64 x) { ret; }
"""


def here(lazy):
    return lazy.compute(scheduler="synchronous")


# Each argument's operation and name, a clean value, and a call that takes it.
INPUTS = [
    ("cdist", "XA", M, lambda x: cuferry.cdist(x, M)),
    ("cdist", "XB", M, lambda x: cuferry.cdist(M, x)),
    ("pdist", "X", M, cuferry.pdist),
    ("distance_matrix", "X", M, cuferry.distance_matrix),
    ("nearest", "queries", M, lambda x: cuferry.nearest(x, M, 2)[0]),
    ("nearest", "points", M, lambda x: cuferry.nearest(M, x, 2)[0]),
    ("pdist", "w", V[:2], lambda x: cuferry.pdist(M, w=x)),
    ("pdist", "V", V[:2], lambda x: cuferry.pdist(M, "seuclidean", V=x)),
    ("pdist", "VI", np.eye(2), lambda x: cuferry.pdist(M, "mahalanobis", VI=x)),
    ("sort", "keys", V, cuferry.sort),
    ("argsort", "keys", V, cuferry.argsort),
    ("sort_pairs", "keys", V, lambda x: cuferry.sort_pairs(x, V)[1]),
    ("sort_pairs", "values", V, lambda x: cuferry.sort_pairs(V, x)[1]),
    ("top_k", "keys", M, lambda x: cuferry.top_k(x, 1)[1]),
    ("lexsort", "keys[1]", V, lambda x: cuferry.lexsort([V, x])),
    ("convolve", "a", M, lambda x: cuferry.convolve(x, V)),
    ("correlate", "b", V, lambda x: cuferry.correlate(V, x)),
    ("convolve_separable", "a", M, lambda x: cuferry.convolve_separable(x, [V, V])),
    ("convolve_separable", "filters[1]", V, lambda x: cuferry.convolve_separable(M, [V, x])),
    ("filter_bank", "bank", M, lambda x: cuferry.filter_bank(V, x)),
    ("bispectrum", "x", V, lambda x: cuferry.bispectrum(x, 4)),
    ("bispectrum", "y", V, lambda x: cuferry.bispectrum(V, 4, y=x, z=V)),
    ("bicoherence", "z", V, lambda x: cuferry.bicoherence(V, 2, y=V, z=x)),
    ("bispectrum", "taper", V, lambda x: cuferry.bispectrum(V, 4, taper=x)),
    ("wavelet_transform", "x", M, lambda x: cuferry.wavelet_transform(x, V, 20)),
    ("wavelet_transform", "frequencies", V, lambda x: cuferry.wavelet_transform(V, x, 20)),
    ("wavelet_bispectrum", "x", V, lambda x: cuferry.wavelet_bispectrum(x, V, 20)),
    ("wavelet_bispectrum", "y", V, lambda x: cuferry.wavelet_bispectrum(V, V, 20, y=x, z=V)),
    ("wavelet_bispectrum", "z", V, lambda x: cuferry.wavelet_bispectrum(V, V, 20, y=V, z=x)),
    ("wavelet_bispectrum", "frequencies", V, lambda x: cuferry.wavelet_bispectrum(V, x, 20)),
    ("wavelet_bispectrum", "frequencies2", V, lambda x: cuferry.wavelet_bispectrum(V, V, 20, frequencies2=x)),
    ("cdist", "XB", M, lambda x: here(cuferry.dask.cdist(M, x))),
    ("convolve", "a", V, lambda x: here(cuferry.dask.convolve(x, V))),
]
each_input = pytest.mark.parametrize(
    ("operation", "name", "clean", "call"), INPUTS, ids=[f"{row[0]}-{row[1]}" for row in INPUTS]
)


class Wrapper:
    """Like a netCDF variable."""

    def __init__(self, array):
        self.array = array

    def __array__(self, dtype=None, copy=None):
        return self.array


def masked(array, hide=True):
    mask = np.zeros(array.shape, bool)
    mask.flat[-1] = hide
    return np.ma.array(array.copy(), mask=mask)


CONTAINERS = [
    lambda array: array,
    list,
    collections.deque,
    Wrapper,
    lambda array: [Wrapper(array[i : i + 1].reshape(array.shape[1:])) for i in range(len(array))],
    lambda array: [list(row) for row in array] if array.ndim == 2 else tuple(array),
    lambda array: da.from_array(array, 1, asarray=False),
]


@each_input
def test_masked_elements_are_refused_and_an_empty_mask_is_not(operation, name, clean, call):
    for contain in CONTAINERS:
        with refused(Status.BAD_TYPE, f"{operation}: {name} has masked elements", "filled"):
            call(contain(masked(clean)))
        assert_same_bits(call(contain(masked(clean, hide=False))), call(clean))


def test_one_masked_field_of_a_value():
    values = np.ma.array(np.zeros(4, "i4, f4"), mask=[(0, 0), (0, 1), (0, 0), (0, 0)])
    with refused(Status.BAD_TYPE, "values has masked elements"):
        cuferry.sort_pairs(V, values)


def test_a_masked_constant_among_objects():
    objects = np.empty(2, object)
    objects[0], objects[1] = 1.0, Wrapper(np.ma.masked)
    with refused(Status.BAD_TYPE, "a holds something that is not a number"):
        cuferry.convolve(objects, V)
    with refused(Status.BAD_TYPE, "a has masked elements"):
        cuferry.convolve(pd.Series([masked(V), V]), V)


@pytest.mark.parametrize(
    ("name", "call"),
    [
        ("out", lambda out: cuferry.cdist(M, M, out=out)),
        ("out", lambda out: cuferry.pdist(M, out=out)),
        ("out[0]", lambda out: cuferry.nearest(M, M, 2, out=(out, None))[0]),
        ("out[1]", lambda out: cuferry.nearest(M, M, 2, out=(None, out))[1]),
        ("out", lambda out: cuferry.sort(V, out=out)),
        ("out", lambda out: cuferry.argsort(V, out=out)),
        ("out[1]", lambda out: cuferry.sort_pairs(V, V, out=(None, out))[1]),
        ("out", lambda out: cuferry.convolve(M, V, out=out)),
        ("out", lambda out: cuferry.convolve_separable(M, [V, V], out=out)),
        ("out", lambda out: cuferry.filter_bank(V, M, out=out)),
        ("out", lambda out: cuferry.bicoherence(V, 2, out=out)),
        ("out", lambda out: cuferry.wavelet_transform(V, V, 20, out=out)),
        ("out", lambda out: cuferry.wavelet_bispectrum(V, V, 20, out=out)),
    ],
)
def test_a_mask_may_not_hide_a_result(name, call):
    expected = call(None)
    with refused(Status.BAD_TYPE, f"{name} has masked elements", ".data"):
        call(masked(expected))
    out = masked(np.zeros_like(expected), hide=False)
    assert call(out) is out
    assert_same_bits(out.data, expected)


@pytest.mark.parametrize("role", [In, Whole, Out, InOut])
def test_a_kernels_masked_argument(role):
    with refused(Status.BAD_TYPE, "Kernel: argument 1 has masked elements"):
        cuferry.Kernel(PTX, "f")(role(masked(V)))


NULLABLE = {
    "Series": lambda items: pd.Series(items, dtype="Int64", index=[0.5, 2, -1]),
    "array": lambda items: pd.array(items, "UInt64"),
    "Index": lambda items: pd.Index(items, "Int64"),
    "Arrow Series": lambda items: pd.Series(items, dtype="int64[pyarrow]"),
    "Categorical": lambda items: pd.Categorical.from_codes([0, 1, -1], items[:2]),
    "categorical Series": lambda items: pd.Series(pd.Categorical.from_codes([0, 1, -1], items[:2])),
    "Arrow": pa.array,
    "chunked": lambda items: pa.chunked_array([items[:1], items[1:]]),
    "dictionary": lambda items: pa.array(items).dictionary_encode(),
    "Polars": pl.Series,
}


@pytest.mark.parametrize("column", NULLABLE.values(), ids=NULLABLE)
def test_integers_with_one_missing(column):
    rounded = column([BIG + 1, BIG, None])
    for call in (cuferry.argsort, lambda x: cuferry.sort_pairs(V[:3], x), lambda x: cuferry.convolve([x], [1, -1])):
        with refused(Status.BAD_TYPE, f"would round, such as {BIG + 1}", "nothing missing"):
            call(rounded)
    assert cuferry.argsort(column([BIG + 256, BIG, None])).tolist() == [1, 0, 2]
    assert_same_bits(cuferry.sort(column([5, 4, None]))[:2], np.array([4.0, 5]))
    with refused(Status.BAD_TYPE, "argument 1 has integers that would reach the kernel as floats"):
        cuferry.Kernel(PTX, "f")(In(column([5, 4, None])))


def test_nulls_that_arrow_fills_with_a_value():
    column = pa.chunked_array([pa.array([5, None, 4]).dictionary_encode()])
    with refused(Status.BAD_TYPE, "keys has nulls"):
        cuferry.sort(column)
    with refused(Status.BAD_TYPE, "X has nulls"):
        cuferry.pdist(pa.table({"a": column}))


TABLES = {
    "pandas": lambda a, b: pd.DataFrame({"a": a, "b": b}),
    "pandas nullable": lambda a, b: pd.DataFrame({"a": pd.array(a), "b": b}),
    "Polars": lambda a, b: pl.DataFrame({"a": a, "b": b}),
    "Polars decimals": lambda a, b: pl.DataFrame({"a": list(map(Decimal, a)), "b": b}),
    "Polars structs": lambda a, b: pl.DataFrame({"a": a, "b": b}).to_struct(),
    "Arrow": lambda a, b: pa.table({"a": a, "b": b}),
    "lists": lambda a, b: list(zip(a, b, strict=True)),
    "NumPy scalars": lambda a, b: list(zip(np.array(a), np.array(b), strict=True)),
    "objects": lambda a, b: np.array([a, b], object).T,
    "Decimals": lambda a, b: [[Decimal(i), Fraction(j)] for i, j in zip(a, b, strict=True)],
    "rows": lambda a, b: [np.array([a[0], 7]), np.array([a[1], b[1]])],
}


@pytest.mark.parametrize("table", TABLES.values(), ids=TABLES)
def test_large_integers_beside_floats(table):
    with refused(Status.BAD_TYPE, "pdist: X has numbers that float64 would round", str(BIG + 1)):
        cuferry.pdist(table([BIG + 1, BIG], [7.0, 7.0]))
    assert cuferry.pdist(table([BIG + 256, BIG], [7.0, 7.0]), "hamming").tolist() == [0.5]
    assert cuferry.pdist(table([1, 1], [7.0, 1e30]), "chebyshev").tolist() == [1e30]


@pytest.mark.parametrize(
    "rows",
    [
        pa.array([[BIG + 1, None], [BIG, 7]]),
        pl.Series([[BIG + 1, None], [BIG, 7]], dtype=pl.Array(pl.Int64, 2)),
        pd.DataFrame({"a": [BIG + 1, BIG], "b": np.uint64(7)}),
        [list(pa.array([BIG + 1, 7]))],
        [[2**70 + 1, 7], [2**70, 7]],
        [[2**63 + 1, -1], [2**63, -1]],
        [[10**400, 7], [1, 7]],
        [[Decimal("1e400"), 7], [1, 7]],
        [[Decimal("1e-400"), 7], [0, 7]],
    ],
)
def test_other_rows_that_would_change(rows):
    with refused(Status.BAD_TYPE, "XB has numbers that float64 would round"):
        cuferry.cdist(M, rows)


NUMBERS = st.one_of(
    st.integers(-9, 9),
    st.builds(int.__add__, st.sampled_from([2**53, -(2**53), BIG, 2**63, -(2**63), 2**64]), st.integers(-2, 2)),
    st.floats(allow_nan=False),
    st.integers(BIG - 2, BIG + 2).map(np.int64),
    st.integers(BIG - 2, BIG + 2).map(np.uint64),
    st.fractions(-2, 2, max_denominator=4),
)


@given(st.lists(NUMBERS, max_size=4), st.sampled_from([list, collections.deque, lambda x: np.array(x, object)]))
def test_any_numbers_are_sorted_exactly_and_refused_only_if_no_type_holds_them(items, contain):
    exact = [int(item) if isinstance(item, np.integer) else item for item in items]
    integers = all(isinstance(item, int) for item in exact)
    fits = [all(low <= item < low + 2**64 for item in exact) for low in (0, -(2**63))]
    if (integers and any(fits)) or all(float(item) == item for item in exact):
        assert cuferry.sort(contain(items)).tolist() == sorted(exact)
    else:
        with refused(Status.BAD_TYPE, "would round"):
            cuferry.sort(contain(items))


def test_integer_arrays_reach_the_library_unrounded():
    rows = np.array([[BIG, 7], [BIG + 1, 7]])
    assert cuferry.pdist(rows, "hamming").tolist() == cuferry.pdist(rows.tolist(), "hamming").tolist() == [0.5]
    assert here(cuferry.dask.cdist(da.from_array(rows, 1), rows, "hamming"))[0].tolist() == [0, 0.5]
    with refused(Status.BAD_ARGUMENT, "cdist: XB"):
        cuferry.cdist(M, rows)


def test_fractions_are_rounded_unless_they_are_compared():
    tenth, close = Decimal("0.1"), Decimal("0.1000000000000000000001")
    assert cuferry.pdist([[Fraction(1, 3)], [close]]).tolist() == [1 / 3 - 0.1]
    assert cuferry.pdist([[tenth, 1], [tenth, 2]], "hamming").tolist() == [0.5]
    for metric in ("hamming", "Matching", "valuejaccard", "spearman"):
        for rows in ([[tenth, 1], [close, 1]], np.longdouble([[1, 1], [1, 1]]) + np.eye(2) * 2.0**-60):
            with refused(Status.BAD_TYPE, "X has numbers that float64 would round"):
                cuferry.pdist(rows, metric)


def test_integers_may_be_rounded_where_that_does_no_harm():
    for metric in ("Jaccard", "cosine"):
        assert_same_bits(cuferry.pdist([[10**23, 0], [1, 0.5]], metric), cuferry.pdist([[1e23, 0], [1, 0.5]], metric))
    assert_same_bits(cuferry.pdist(M, w=[10**23, 0.5]), cuferry.pdist(M, w=[1e23, 0.5]))
    assert_same_bits(cuferry.bispectrum(V, 2, taper=[10**23, 0.5]), cuferry.bispectrum(V, 2, taper=[1e23, 0.5]))


@pytest.mark.parametrize("item", ["2", b"2", None, pd.NA, np.timedelta64(2, "ns"), np.datetime64(2, "ns")], ids=repr)
def test_objects_that_are_not_numbers(item):
    with refused(Status.BAD_TYPE, "a holds something that is not a number"):
        cuferry.convolve(np.array([Decimal(1), item], object), V)


def test_objects_keep_their_imaginary_parts_and_their_shape():
    assert cuferry.convolve([Decimal(1), np.complex64(2j)], [1]).tolist() == [1, 2j]
    assert cuferry.cdist(np.empty((0, 2), object), M).shape == (0, 4)
    assert_same_bits(cuferry.pdist(pd.Series(list(M))), cuferry.pdist(M))


def test_a_list_that_holds_itself():
    endless = [1]
    endless.append(endless)
    with refused(Status.BAD_ARGUMENT, "keys is not a rectangular array"):
        cuferry.sort(endless)


@pytest.mark.parametrize("contain", [lambda x: x, pd.Series, pd.Index, pa.array, lambda x: pa.chunked_array([x])])
def test_ordered_categories_as_keys(contain):
    with refused(Status.BAD_TYPE, "keys has ordered categories", "codes"):
        cuferry.argsort(contain(pd.Categorical([1, 3, 2], [3, 2, 1], ordered=True)))
    assert cuferry.argsort(contain(pd.Categorical([1, 3, 2], [1, 2, 3], ordered=True))).tolist() == [0, 2, 1]


@each_input
def test_long_doubles_beyond_float64(operation, name, clean, call):
    with refused(Status.BAD_TYPE, f"{operation}: {name} "):
        call(clean * np.longdouble("1e400"))


def test_long_doubles_that_underflow_are_refused_only_as_points():
    tiny = np.longdouble("1e-400")
    with refused(Status.BAD_TYPE, "X has numbers that float64 would round"):
        cuferry.pdist(M * tiny, "jaccard")
    assert cuferry.convolve(np.array([1, tiny, np.inf]), [2]).tolist() == [2, 0, np.inf]


def test_booleans_whose_bytes_are_not_0_or_1():
    def odd():
        return np.array([255, 0, 2, 1], np.uint8).view(bool)

    assert cuferry.argsort(odd()).tolist() == [1, 0, 2, 3]
    assert cuferry.convolve(odd(), odd()).tolist() == [1, 0, 2, 2, 1, 2, 1]
    assert cuferry.pdist(odd().reshape(2, 2), "hamming").tolist() == [0.5]
    assert_same_bits(cuferry.bispectrum(odd(), 4), cuferry.bispectrum([1, 0, 1, 1], 4))
    keys, values = odd(), np.arange(4)
    cuferry.sort_pairs(keys, values, out=(keys, values))
    assert (keys.view(np.uint8).tolist(), values.tolist()) == ([0, 1, 1, 1], [1, 0, 2, 3])
    with refused(Status.BAD_TYPE, "argument 1 has booleans whose bytes are not 0 or 1"):
        cuferry.Kernel(PTX, "f")(InOut(odd()))


@pytest.mark.parametrize("step", [2, -2, 3, -8, 9])
@pytest.mark.parametrize("order", ["C", "F"])
def test_any_byte_of_or_between_strided_booleans_may_be_odd(step, order):
    for place in np.ndindex(3, 19):
        raw = np.zeros((3, 19), np.uint8)
        raw[0], raw[place] = 1, 7
        view = raw[::-1, ::step] if order == "C" else raw[::-1, ::step].T
        assert_same_bits(cuferry.sort(view.view(bool)), np.sort(view != 0))


@contextlib.contextmanager
def float_mode(bits):
    """Set bits of MXCSR, and check that they are still set afterwards."""
    libm, before, mode = ctypes.CDLL("libm.so.6"), (ctypes.c_uint32 * 8)(), (ctypes.c_uint32 * 8)()
    libm.fegetenv(before)
    libm.fegetenv(mode)
    mode[7] |= bits
    libm.fesetenv(mode)
    try:
        yield
        libm.fegetenv(mode)
    finally:
        libm.fesetenv(before)
    assert mode[7] & bits == bits


SUBNORMAL = np.float32([3e-41, 1e-41, 2e-41])


@pytest.mark.parametrize("bits", [0x8040, 0x6000], ids=["flush to zero", "round towards zero"])
@pytest.mark.parametrize(
    "keys",
    [
        [*SUBNORMAL, 0.0],
        np.array([*SUBNORMAL, 0.0], object),
        [Fraction(3, 2**1070), Fraction(1, 2**1070)],
        SUBNORMAL.astype(">f4"),
    ],
    ids=["list", "objects", "fractions", "swapped"],
)
def test_conversions_ignore_the_floating_point_mode(keys, bits):
    expected = cuferry.sort(keys)
    assert expected[-1] > 0
    with float_mode(bits):
        found = cuferry.sort_pairs(keys, np.arange(len(keys)))[0]
    assert_same_bits(found, expected)


def test_a_frame_and_half_precision_under_flush_to_zero():
    for points in (pd.DataFrame({"a": SUBNORMAL, "b": 0.0}), np.float16([[6e-8], [0], [3e-7]])):
        expected = cuferry.pdist(points)
        with float_mode(0x8040):
            found = cuferry.pdist(points)
        assert expected.all()
        assert_same_bits(found, expected)


def test_no_library_of_arrays_is_imported():
    program = "import cuferry, sys; cuferry.pdist([[2**60, 0.5], [1, 2]]); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", program], text=True).split()
    assert {"pandas", "polars", "pyarrow", "dask", "tqdm"}.isdisjoint(loaded)
