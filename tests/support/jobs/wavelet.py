import dataclasses

import numpy as np

import cuferry
from support import wavelets
from support.jobs.job import Job
from support.wavelet_inputs import noise


def _job(output, shape, frequencies, dtype="float64", signals=1, step=1, limit=None, **options):
    """The output "transform" stands for the transform alone. A limit takes the place of one that a test gives."""
    functions = cuferry.wavelet_transform, wavelets.transform
    if output != "transform":
        functions, options["output"] = (cuferry.wavelet_bispectrum, wavelets.bispectrum), output

    def call(function):
        def with_inputs(*inputs, **run):
            run |= {"memory_limit": limit} if limit and run.get("memory_limit") else {}
            return function(**dict(zip("xyz", inputs, strict=False)), frequencies=frequencies, **options, **run)

        return with_inputs

    single = dtype in ("float32", "complex64") or options.get("precision") == "single"
    return Job(
        f"wavelet-{output}-{'x'.join(map(str, shape))}-{len(frequencies)}-{dtype}",
        lambda rng: tuple(noise(rng, (signals, *shape[:-1], shape[-1] * abs(step)), dtype)[..., ::step]),
        *map(call, functions),
        atol=1e-4 if single else 1e-11,
    )


def _octaves(count):
    return np.geomspace(0.01, 0.24, count)


SMALL = [_job("bicoherence", (2, 150), _octaves(2), window=50), _job("transform", (2, 150), _octaves(2))]
MEDIUM = [_job("stack", (24, 500), _octaves(2), window=100)]
SANITIZE = [
    *(
        _job(output, (2, 700), frequencies, dtype, precision=precision, **options)
        for dtype, precision in [("float64", "double"), ("float32", "single")]
        for output, frequencies, options in [
            ("transform", _octaves(5), {}),
            ("stack", _octaves(37), {"window": 300, "hop": 70}),
            ("magnitude", np.arange(1, 20) / 80, {"window": 30, "hop": 100, "wavelet": "morlet"}),
            ("bicoherence", _octaves(35), {"signals": 3, "frequencies2": _octaves(21)}),
            ("stack", _octaves(2), {"window": 100, "pad": 701}),
            ("bicoherence", _octaves(2), {"window": 100, "hop": 1}),
        ]
    ),
    # Stretches of one sample, in windows of many; then tiles that are two of the FFT's, at the full rate and below it.
    _job("bicoherence", (2, 90), _octaves(3), window=37, hop=1),
    _job("bicoherence", (2, 90), np.arange(1, 9) / 64, window=37, hop=1),
    _job("transform", (2500,), np.array([0.04, 0.1, 0.2]), limit="1M"),
    _job("transform", (2500,), np.array([0.005, 0.01, 0.2]), "float32", precision="single"),
    # A pad that is no power of two, and then several blocks of a signal whose FFT exceeds the limit.
    _job("transform", (301,), _octaves(3), "complex64", pad=301),
    _job("transform", (303,), _octaves(3), "complex64", pad=303, precision="single"),
    _job("stack", (12_000,), _octaves(3), "int16", limit="1M", window=5000, hop=3000, trim_edges=True),
    _job("stack", (12_000,), _octaves(3), "float32", limit="2M", window=5000, f0=20, precision="single"),
]
GPU_ARRAYS = [
    _job("transform", (2, 100), _octaves(3), "float32", step=-2),
    dataclasses.replace(
        _job("transform", (40, 90), _octaves(2), "complex128"), make=lambda rng: (noise(rng, (90, 40), "complex128").T,)
    ),
]
