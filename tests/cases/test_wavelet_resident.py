"""The wavelet operations with some or all of their arrays on a GPU."""

import numpy as np
import pytest

import cuferry
from support.checks import assert_same_bits
from support.gpu_arrays import on_host, to_gpu, to_host
from support.wavelet_inputs import noise

pytestmark = pytest.mark.host_arrays  # these move their arrays themselves

FEW = np.array([0.21, 0.013, 0.08])


@pytest.mark.parametrize(
    ("operation", "options"),
    [(cuferry.wavelet_transform, {}), (cuferry.wavelet_bispectrum, {"window": 10})],
    ids=["transform", "bispectrum"],
)
def test_neither_the_signals_nor_the_result_cross_the_bus(device, rng, operation, options):
    x = rng.standard_normal((3, 4000))[:, ::2]
    expected = operation(x, FEW, device=device, **options)
    from_host = cuferry.last_report()
    result = operation(to_gpu(x), FEW, **options)
    report = cuferry.last_report()
    assert report.bytes_to_gpu <= from_host.bytes_to_gpu - x.nbytes
    assert report.bytes_from_gpu < 1000
    assert_same_bits(to_host(result), expected)


@pytest.mark.parametrize("resident", ["x", "y", "z", "frequencies", "frequencies2", "out", "x y z frequencies out"])
def test_any_mix_of_memories_gives_the_same_bits(device, rng, resident):
    arrays = {name: noise(rng, (2, 90), dtype) for name, dtype in zip("xyz", ["f8", "u1", "c8"], strict=True)}
    arrays |= {"frequencies": FEW, "frequencies2": FEW.astype("f4")[:0:-1]}
    options = {"window": 40, "hop": 25, "device": device}
    expected = cuferry.wavelet_bispectrum(**arrays, **options)
    arrays["out"] = np.zeros_like(expected)
    arrays |= {name: to_gpu(arrays[name]) for name in resident.split()}
    assert_same_bits(on_host(cuferry.wavelet_bispectrum(**arrays, **options)), expected)


@pytest.mark.parametrize("place", [to_gpu, np.array], ids=["gpu", "host"])
def test_a_copy_of_x_is_exactly_symmetric_and_one_that_differs_at_its_end_is_not_x(device, rng, place):
    x, z = rng.standard_normal((2, 300))
    result = to_host(cuferry.wavelet_bispectrum(to_gpu(x), FEW, y=place(x), z=z))
    assert_same_bits(result, result.swapaxes(-1, -2))
    y = np.append(x[:-1], 7)
    result = to_host(cuferry.wavelet_bispectrum(to_gpu(x), FEW, y=place(y), z=z))
    assert_same_bits(result, cuferry.wavelet_bispectrum(x, FEW, y=y, z=z, device=device))
    assert result[0, 0, 1] != result[0, 1, 0]
