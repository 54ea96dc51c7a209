"""The wavelet bispectrum rows: 200 frequencies from 0.5 Hz at 36 an octave, of a signal sampled at 100 Hz."""

from __future__ import annotations

from dataclasses import replace
from functools import partial

from harness import Row
from wavelets import Job, contest, octaves

SHORT = Job((30_000,), octaves(0.5, 36, 200), 1000)
LONG = replace(SHORT, shape=(500_000,), window=5000)

ROWS = [
    Row("wavelet bispectrum f64 30000", True, 3, partial(contest, SHORT)),
    Row("wavelet bispectrum f32 30000", True, 3, partial(contest, replace(SHORT, precision="single"))),
    Row("wavelet bispectrum f64 500000", True, 5, partial(contest, LONG)),
    Row("wavelet bispectrum f32 500000", True, 5, partial(contest, replace(LONG, precision="single"))),
    Row("wavelet bispectrum f64 30000, CPU", False, 10, partial(contest, SHORT, "cpu")),
]
