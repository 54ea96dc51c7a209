from functools import partial

import numpy as np

import cuferry
from support.filter_cases import Case
from support.jobs.job import Job
from support.signals import exact, whole_numbers, with_nan_and_inf


def _convolve(name, shape, taps, dtype, method):
    return Job(
        f"convolve-{name}",
        lambda rng: (whole_numbers(rng, shape, dtype), whole_numbers(rng, taps, dtype)),
        partial(cuferry.convolve, method=method),
        exact,
        atol=1e-13,
    )


def _row_by_row(a, b):
    return np.array([np.convolve(row, b) for row in a])


_LIMBS = Job(
    "convolve-limbs-transposed",
    lambda rng: (rng.integers(-(2**27), 2**27, (900, 2)).T, rng.integers(-(2**27), 2**27, 20)),
    cuferry.convolve,
    _row_by_row,
)
_NOT_FINITE = Job(
    "convolve-not-finite",
    lambda rng: (with_nan_and_inf(rng, whole_numbers(rng, (2, 900), "float32"), 9), whole_numbers(rng, 7, "float32")),
    cuferry.convolve,
    _row_by_row,
)


def _filter(function, shape, taps, dtype, method, not_finite=False, **options):
    """The taps of a bank begin with its number of filters."""

    def make(rng):
        a = whole_numbers(rng, shape, dtype) * (99_999 if dtype == "int32" else 1)
        shapes = taps if function == "convolve_separable" else [taps]
        filters = [whole_numbers(rng, each, dtype) * (9999 if dtype == "int32" else 1) for each in shapes]
        return with_nan_and_inf(rng, a, 2) if not_finite else a, *filters

    def case(a, *filters):
        return Case(function, a, filters, {"method": method, **options})

    words = [function, "x".join(map(str, taps)), dtype, method, *options.values(), *["not-finite"] * not_finite]
    return Job(
        "-".join(map(str, words)).replace(" ", ""),
        make,
        lambda *arrays, **run: case(*arrays).run(**run),
        lambda *arrays: case(*arrays).term_by_term() if not_finite or dtype == "int32" else case(*arrays).exact(),
        atol=0 if not_finite or dtype.startswith("int") else 1e-5 if "precision" in options else 1e-12,
    )


_KINDS = [
    ("convolve", (2, 70, 90), (5, 4), {"boundary": "reflect"}),
    ("correlate", (90, 70, 2), (33, 40), {"axis": (1, 0), "mode": "same", "cval": 2}),
    ("convolve", (20, 30, 25), (3, 6, 5), {"boundary": "wrap", "step": (2, 1, 3)}),
    ("convolve", (9, 7), (150, 140), {"boundary": "mirror", "mode": "same"}),
    ("convolve", (3, 2000), (70,), {"boundary": "nearest", "step": 3}),
    ("convolve_separable", (100, 130), (9, 12), {"boundary": "nearest"}),
    ("convolve_separable", (20, 30, 25), (3, 6, 5), {"mode": "valid"}),
    ("filter_bank", (3000,), (5, 100), {}),
    ("filter_bank", (60, 50), (3, 9, 8), {"boundary": "mirror", "mode": "same"}),
]
_FILTERS = [
    _filter(function, shape, taps, dtype, method, **options, **more)
    for function, shape, taps, options in _KINDS
    for method in ("direct", "fft")
    for dtype, more in [("float64", {}), ("complex64", {}), ("int16", {}), ("float32", {"precision": "single"})]
]
_FILTERS += [
    _filter("convolve", (60, 70), (6, 7), "int32", "fft", boundary="wrap"),
    _filter("convolve", (60, 70), (6, 7), "complex64", "fft", precision="single"),
    _filter("convolve", (5000,), (2100,), "complex64", "direct", precision="single"),
    _filter("convolve", (60, 70), (6, 7), "float32", "direct", not_finite=True, boundary="reflect"),
    _filter("filter_bank", (12, 20, 30), (2, 3, 4, 5), "float32", "direct", not_finite=True),
]

GPU_ARRAYS = [_LIMBS, _NOT_FINITE]
SMALL = [_convolve("fft", 12_000, 200, "float32", "fft")]
SMALL += [_filter("convolve", (90, 90), (7, 6), "float64", "direct", boundary="reflect")]
SEPARABLE = _filter("convolve_separable", (60, 70), (9, 12), "float64", "direct", boundary="wrap")
# Without a memory limit, all the lanes share the copying of its one chunk.
BANK = _filter("filter_bank", (880,), (160, 3), "float64", "direct")
MEDIUM = [_convolve("direct", 110_000, 1100, "float64", "direct"), _convolve("fft", 150_000, 5000, "float64", "fft")]
SANITIZE = [
    _convolve(f"{method}-{taps}-{dtype}", (2, 5000), taps, dtype, method)
    for method, taps in [("direct", 30), ("direct", 2100), ("fft", 100), ("fft", 5000)]
    for dtype in ("float32", "complex128", "int16")
]
SANITIZE += _FILTERS
