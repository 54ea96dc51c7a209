from functools import partial

import cuferry
from support.jobs.job import Job
from support.signals import exact, whole_numbers


def _convolve(name, shape, taps, dtype, method):
    return Job(
        f"convolve-{name}",
        lambda rng: (whole_numbers(rng, shape, dtype), whole_numbers(rng, taps, dtype)),
        partial(cuferry.convolve, method=method),
        exact,
        atol=1e-13,
    )


SMALL = [_convolve("fft", 12_000, 200, "float32", "fft")]
MEDIUM = [_convolve("direct", 60_000, 2100, "float64", "direct"), _convolve("fft", 150_000, 5000, "float64", "fft")]
SANITIZE = [
    _convolve(f"{method}-{taps}-{dtype}", (2, 5000), taps, dtype, method)
    for method, taps in [("direct", 30), ("direct", 2100), ("fft", 100), ("fft", 5000)]
    for dtype in ("float32", "complex128", "int16")
]
