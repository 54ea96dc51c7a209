import numpy as np

import cuferry
from support import bispectra
from support.jobs.job import Job


def _job(output, nfft, windows, dtype, signals=1, step=1, limit=None, **options):
    """A limit takes the place of the one that a test gives."""

    def call(function):
        def with_inputs(x, y=None, z=None, **run):
            own = {"memory_limit": limit} if run and limit else {}
            return function(x, nfft, output=output, y=y, z=z, **options, **run | own)

        return with_inputs

    return Job(
        f"bispectrum-{output}-{nfft}x{windows}-{dtype}",
        lambda rng: tuple(rng.standard_normal((signals, nfft * windows * abs(step))).astype(dtype)[:, ::step]),
        call(cuferry.bispectrum),
        call(bispectra.reference),
        atol=100 * np.finfo(dtype).eps,
    )


SMALL = [_job("stack", 32, 36, "float32"), _job("bicoherence", 16, 70, "float64")]
MEDIUM = [_job("stack", 100, 60, "float64", signals=3), _job("mean", 20, 2500, "float64", signals=3)]
SANITIZE = [
    _job("magnitude", 19, 3, "float32"),
    _job("magnitude", 19, 3, "float64", bins=(7, 12)),
    _job("stack", 19, 3, "float64", signals=3),
    _job("mean", 35, 70, "float32"),
    # Transforms of two passes, and in blocks; then sums whose totals and runs do not fit.
    _job("stack", 4096, 2, "float64", bins=(7, 12), taper="hann", remove_mean=True),
    _job("stack", 2500, 2, "float64", bins=(7, 12)),
    _job("stack", 3001, 2, "float64", limit="64K", bins=(7, 12), remove_mean=True),
    _job("bicoherence", 70, 70, "float64", limit="100K"),
]
GPU_ARRAYS = [_job("bicoherence", 12, 5, "float64", step=-2, taper="hann", remove_mean=True)]
