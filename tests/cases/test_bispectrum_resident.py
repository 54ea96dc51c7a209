"""The bispectrum with some or all of its arrays on a GPU."""

import itertools

import numpy as np
import pytest

import cuferry
from support.bispectra import OUTPUTS
from support.checks import assert_same_bits
from support.gpu_arrays import to_gpu, to_host

pytestmark = pytest.mark.host_arrays  # these move their arrays themselves


@pytest.mark.parametrize("limit", [None, "100K"])
@pytest.mark.parametrize("output", OUTPUTS)
def test_no_large_array_crosses_the_bus(device, rng, output, limit):
    nfft, windows = (24, 150) if output in OUTPUTS[:2] else (100, 66)
    x, taper = rng.standard_normal(2 * nfft * windows)[::2], rng.random(nfft)
    expected = cuferry.bispectrum(x, nfft, None, output, taper=taper, remove_mean=True, device=device)
    out = to_gpu(np.zeros_like(expected))
    arrays = {"y": to_gpu(x.copy()), "z": to_gpu(x.copy()), "taper": to_gpu(taper), "out": out}
    cuferry.bispectrum(to_gpu(x), nfft, None, output, remove_mean=True, memory_limit=limit, **arrays)
    report = cuferry.last_report()
    assert report.bytes_to_gpu < 2200  # the roots, unless they are still there
    assert report.bytes_from_gpu < 64
    assert limit is None or (report.peak_gpu_bytes <= 100 << 10 and report.chunks > 1)
    assert_same_bits(to_host(out), expected)


@pytest.mark.parametrize("output", ["stack", "bicoherence"])
@pytest.mark.parametrize("equal", [False, True], ids=["cross", "copies"])
def test_any_mix_of_memories_gives_the_same_bits(device, rng, output, equal):
    x, y, z = np.tile(rng.integers(0, 99, 60), (3, 1)) if equal else rng.integers(0, 99, (3, 60))
    arrays = {"x": x.astype("f8"), "y": y.astype("u1")[::-1].copy()[::-1], "z": z, "taper": rng.random(12)}
    options = {"nfft": 12, "hop": 7, "output": output, "device": device}
    expected = cuferry.bispectrum(**arrays, **options)
    for resident in itertools.product([False, True], repeat=5):
        given = arrays | {"out": np.zeros_like(expected)}
        given = {name: to_gpu(a) if moved else a for (name, a), moved in zip(given.items(), resident, strict=True)}
        out = cuferry.bispectrum(**given, **options)
        assert_same_bits(to_host(out) if resident[-1] else out, expected)


@pytest.mark.parametrize("z_on_gpu", [False, True])
def test_signals_that_differ_only_in_their_last_sample_are_not_one(device, rng, z_on_gpu):
    x = rng.standard_normal(40_008)
    z = np.append(x[:-1], 7)
    options = {"nfft": 8, "hop": 20_000, "device": device, "memory_limit": "64K"}
    result = cuferry.bispectrum(to_gpu(x), y=to_gpu(x), z=to_gpu(z) if z_on_gpu else z, **options)
    assert_same_bits(to_host(result), cuferry.bispectrum(x, y=x, z=z, **options))
