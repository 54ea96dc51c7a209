"""The wavelet operations on arrays of any type, layout, scale and size, on every back end."""

from functools import partial

import numpy as np
import pytest

import cuferry
from support.checks import LAYOUTS, assert_same_bits
from support.wavelet_inputs import noise
from support.wavelets import (
    PRECISIONS,
    assert_bispectrum_within_bound,
    assert_cells_within_bound,
    assert_transform_within_bound,
)

FEW = np.array([0.21, 0.013, 0.08])


def transform(x, frequencies=FEW, **options):
    return cuferry.wavelet_transform(x, frequencies, **options)


def bispectrum(x, frequencies=FEW, **options):
    return cuferry.wavelet_bispectrum(x, frequencies, window=40, **options)


bicoherence = partial(bispectrum, output="bicoherence")
each_operation = pytest.mark.parametrize(
    "operation", [transform, bispectrum, bicoherence], ids=["transform", "bispectrum", "bicoherence"]
)
each_precision = pytest.mark.parametrize("precision", PRECISIONS)


@pytest.mark.parametrize("dtype", ["?", "u1", "i2", "i8", "f4", "c8", "c16"])
def test_every_type_of_signal(device, rng, dtype):
    x = rng.random(100) < 0.5 if dtype == "?" else noise(rng, (100,), dtype)
    assert_transform_within_bound(transform(x, device=device), x, FEW)
    assert_bispectrum_within_bound(bispectrum(x, device=device), x, FEW, window=40)


@pytest.mark.parametrize("dtypes", [("f4", "c8", "f4"), ("f4", "f4", "i2"), ("c16", "u1", "f4")], ids="-".join)
def test_signals_of_three_types(device, rng, dtypes):
    x, y, z = (noise(rng, (100,), dtype) for dtype in dtypes)
    assert_bispectrum_within_bound(bispectrum(x, y=y, z=z, device=device), x, FEW, window=40, y=y, z=z)


@pytest.mark.parametrize("layout", LAYOUTS)
def test_layouts_change_no_bit(device, rng, layout):
    x, y, z = rng.standard_normal((3, 2, 90))
    cross = {"y": y, "z": z, "frequencies2": FEW[:2]}
    for operation, others in [(transform, {}), (bispectrum, cross), (bicoherence, {})]:
        arrays = {"x": x, "frequencies": FEW} | others
        expected = operation(**arrays, device=device)
        arrays = {name: LAYOUTS[layout](a) for name, a in (arrays | {"out": np.zeros_like(expected)}).items()}
        assert operation(**arrays, device=device) is arrays["out"]
        assert_same_bits(arrays["out"], expected)


@each_operation
def test_a_result_with_its_last_axes_swapped_has_the_same_bits(device, rng, operation):
    x, options = rng.standard_normal(130), {} if operation is transform else {"frequencies2": np.arange(1, 6) / 30}
    expected = operation(x, device=device, **options)
    out = np.zeros_like(expected.swapaxes(-1, -2), order="C").swapaxes(-1, -2)
    assert_same_bits(operation(x, out=out, device=device, **options), expected)


@pytest.mark.gpu_arrays_sample
def test_a_batch_of_signals_of_very_different_scales(device, rng):
    x = rng.standard_normal((3, 2, 90)).swapaxes(0, 1) * 10.0 ** np.array([[-60], [0], [60]])
    assert_transform_within_bound(transform(x, device=device), x, FEW)
    assert_bispectrum_within_bound(bispectrum(x, device=device), x, FEW, window=40)


@pytest.mark.parametrize(("window", "hop", "count"), [(14, 12, 2), (700, 900, 6)])
def test_each_signal_of_a_batch_has_the_bits_that_it_has_alone(device, rng, window, hop, count):
    x, frequencies = rng.standard_normal((3, 2500), np.float32), np.linspace(0.15, 0.2, count)
    call = partial(cuferry.wavelet_bispectrum, window=window, hop=hop, precision="single", device=device)
    assert_same_bits(call(x, frequencies), np.stack([call(signal, frequencies) for signal in x]))


@pytest.mark.not_simulated
def test_a_batch_of_many_short_trials(device, rng):
    x, some = rng.standard_normal((1100, 50)), [0, 255, 256, 1023, 1024, 1099]
    assert_transform_within_bound(transform(x, device=device)[some], x[some], FEW)
    assert_bispectrum_within_bound(bispectrum(x, device=device)[some], x[some], FEW, window=40)


@each_operation
def test_an_empty_batch(device, operation):
    assert operation(np.ones((2, 0, 90)), device=device).shape == (2, 0, *operation(np.ones(90), device=device).shape)


@each_operation
@pytest.mark.parametrize("bad", [np.nan, -np.inf])
def test_a_nan_spoils_all_of_its_own_signal_and_no_other(device, rng, operation, bad):
    x = rng.standard_normal((3, 90))
    clean = operation(x, device=device)
    x[1, -1] = bad  # it lies beyond the last window
    result = operation(x, device=device)
    assert np.isnan(result[1]).all()
    assert_same_bits(result[::2], clean[::2])


@pytest.mark.parametrize("name", ["y", "z"])
def test_a_nan_in_another_signal_spoils_the_result_too(device, rng, name):
    signals = dict(zip("xyz", rng.standard_normal((3, 2, 90)), strict=True))
    signals[name][0, 7] = np.nan
    result = bicoherence(**signals, device=device)
    assert np.isnan(result[0]).all()
    assert np.isfinite(result[1]).all()


@each_precision
@pytest.mark.parametrize(("dtype", "power"), [("f4", 120), ("f8", 1015)])
def test_only_an_output_can_overflow_or_underflow(device, rng, precision, dtype, power):
    x, y, z = rng.integers(-8, 8, (3, 90)).astype(dtype)
    options = {"precision": precision, "device": device}
    huge, tiny = np.ldexp(x, power), np.ldexp(y, -power)
    assert_same_bits(bispectrum(huge, y=tiny, z=z, **options), bispectrum(x, y=y, z=z, **options))
    for scaled in (huge, np.ldexp(x, -power - 20)):  # the second is subnormal
        assert_same_bits(bicoherence(scaled, **options), bicoherence(x, **options))
    assert np.isposinf(bispectrum(huge, output="magnitude", **options)).all()
    assert not bispectrum(tiny, **options).any()


@pytest.mark.parametrize("power", [-1060, 1020])
def test_the_transform_of_the_smallest_and_the_largest_numbers(device, rng, power):
    x = np.ldexp(rng.integers(-8, 8, 90).astype(float), power)
    assert_transform_within_bound(transform(x, device=device), x, FEW)


@pytest.mark.gpu_arrays_sample
def test_results_larger_than_the_limit_go_into_files(device, rng, tmp_path):
    x, f, run = rng.standard_normal(600), np.geomspace(0.01, 0.2, 30), {"device": device, "memory_limit": "256K"}
    out = np.lib.format.open_memmap(tmp_path / "transform.npy", "w+", complex, (30, 600))
    transform(x, f, out=out, **run)
    assert cuferry.last_report().peak_gpu_bytes <= 256 << 10 < out.nbytes
    out.flush()
    assert_transform_within_bound(np.load(out.filename), x, f)

    out = np.lib.format.open_memmap(tmp_path / "bispectrum.npy", "w+", complex, (29, 30, 30))
    bispectrum(x, f, hop=20, out=out, **run)
    assert cuferry.last_report().peak_gpu_bytes <= 256 << 10 < out.nbytes
    out.flush()
    assert_cells_within_bound(np.load(out.filename), [0, 14, 29], [0, 15, 29], x, f, window=40, hop=20)


@pytest.mark.gpu_arrays_sample
def test_a_signal_whose_spectrum_is_larger_than_the_limit(device, rng):
    x, f, run = rng.standard_normal(16_400), FEW[::2], {"device": device, "memory_limit": "1M"}
    assert_transform_within_bound(transform(x, f, **run), x, f)
    assert cuferry.last_report().peak_gpu_bytes <= 1 << 20
    assert_cells_within_bound(bispectrum(x, f, hop=1500, **run), [0], [1], x, f, window=40, hop=1500)
    assert cuferry.last_report().peak_gpu_bytes <= 1 << 20


@pytest.mark.not_simulated
def test_cells_times_samples_far_beyond_64_mib_go_through_it(device, rng):
    x, f = rng.standard_normal(60_000), cuferry.log_frequencies(0.5, 23, 12)
    result = cuferry.wavelet_bispectrum(x, f, 100, 2000, device=device, memory_limit="64M")
    assert cuferry.last_report().peak_gpu_bytes <= 64 << 20
    assert device == "gpu" or cuferry.last_report().peak_host_bytes < len(f) ** 2 * x.nbytes / 8
    assert_cells_within_bound(result, [0, -1], [20, -1], x, f, 100, 2000)


def test_a_long_job_can_be_stopped(device):
    x, f = np.broadcast_to(1.0, (2**12, 2**12)), np.geomspace(0.001, 0.2, 30)
    with pytest.raises(cuferry.TimeLimitError):
        cuferry.wavelet_bispectrum(x, f, device=device, time_limit=0.03)
    assert_bispectrum_within_bound(bispectrum(x[0, :90], device=device), x[0, :90], FEW, window=40)
