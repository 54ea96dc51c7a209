from functools import partial

import numpy as np

import cuferry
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

GPU_ARRAYS = [_LIMBS, _NOT_FINITE]
SMALL = [_convolve("fft", 12_000, 200, "float32", "fft")]
MEDIUM = [_convolve("direct", 60_000, 2100, "float64", "direct"), _convolve("fft", 150_000, 5000, "float64", "fft")]
SANITIZE = [
    _convolve(f"{method}-{taps}-{dtype}", (2, 5000), taps, dtype, method)
    for method, taps in [("direct", 30), ("direct", 2100), ("fft", 100), ("fft", 5000)]
    for dtype in ("float32", "complex128", "int16")
]
