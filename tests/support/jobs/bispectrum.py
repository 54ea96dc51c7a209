import numpy as np

import cuferry
from support import bispectra
from support.jobs.job import Job


def _job(output, nfft, windows, dtype, signals=1, **options):
    def call(function):
        return lambda x, y=None, z=None, **run: function(x, nfft, output=output, y=y, z=z, **options, **run)

    return Job(
        f"bispectrum-{output}-{nfft}x{windows}-{dtype}",
        lambda rng: tuple(rng.standard_normal((signals, nfft * windows)).astype(dtype)),
        call(cuferry.bispectrum),
        call(bispectra.reference),
        atol=100 * np.finfo(dtype).eps,
    )


SMALL = [_job("stack", 24, 50, "float32"), _job("bicoherence", 16, 250, "float64")]
MEDIUM = [_job("stack", 100, 60, "float64", signals=3), _job("mean", 20, 2500, "float64", signals=3)]
SANITIZE = [
    _job("magnitude", 19, 3, "float32"),
    _job("magnitude", 19, 3, "float64", bins=(7, 12)),
    _job("stack", 19, 3, "float64", signals=3),
    _job("mean", 35, 70, "float32"),
]
