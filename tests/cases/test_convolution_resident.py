"""Arrays in GPU memory give the bits of host arrays, within the memory limit, and stay off the bus."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import cuferry
from support.checks import LAYOUTS, assert_same_bits
from support.gpu_arrays import to_gpu, to_host
from support.signals import each_method, with_nan_and_inf

pytestmark = pytest.mark.host_arrays  # these move their arrays themselves

ROOT_TABLE = 16 * 1024
KINDS = {
    "float32": lambda rng, shape: rng.standard_normal(shape, np.float32),
    "complex": lambda rng, shape: rng.standard_normal(shape) + 1j * rng.standard_normal(shape),
    "extreme": lambda rng, shape: rng.standard_normal(shape) * 2.0**470,
    "limbs": lambda rng, shape: rng.integers(-(2**22), 2**22, shape, np.int32),
    "not finite": lambda rng, shape: with_nan_and_inf(rng, rng.standard_normal(shape), 1),
}


def halfway_aligned(array):
    """Return a copy whose numbers are aligned, but not its elements if they are complex."""
    parts = np.empty(2 * array.size + 1, array.real.dtype)
    result = parts[1:].view(array.dtype)[: array.size].reshape(array.shape)
    result[...] = array
    return result


VIEWS = [LAYOUTS[name] for name in ("row-major", "column-major", "padded", "strided", "reversed")] + [halfway_aligned]


def without_nan_bits(array):
    parts = np.array(array, order="C").view(array.real.dtype)
    return np.where(np.isnan(parts), np.nan, parts) if parts.dtype.kind == "f" else parts


def check_resident(a, b, limit=None, **options):
    """Correlate host arrays and then their copies on the GPU, and return the method."""
    expected = cuferry.correlate(a, b, device="gpu", memory_limit=limit, **options)
    method = cuferry.last_report().method
    result = cuferry.correlate(to_gpu(a), to_gpu(b), memory_limit=limit, **options)
    report = cuferry.last_report()
    assert report.method == method
    assert report.bytes_to_gpu <= ROOT_TABLE
    assert report.bytes_from_gpu <= 256
    assert limit is None or report.peak_gpu_bytes <= limit
    assert_same_bits(without_nan_bits(to_host(result)), without_nan_bits(expected))
    return method


@each_method
@pytest.mark.parametrize("limit", [None, 2**18])
@pytest.mark.parametrize("kind", KINDS)
def test_nothing_large_crosses_the_bus(rng, kind, limit, method):
    name = check_resident(KINDS[kind](rng, (2, 9000)), KINDS[kind](rng, 1100), limit, method=method)
    assert ("passes" in name, "scaled" in name) == (kind == "limbs", (kind, method) == ("extreme", "fft"))


@pytest.mark.parametrize(
    ("kind", "method"), [("complex", "fft"), ("limbs", "fft"), ("not finite", "fft"), ("float32", "direct")]
)
def test_the_sections_of_a_long_filter_are_added_in_the_same_order(rng, kind, method):
    check_resident(KINDS[kind](rng, 100_000), KINDS[kind](rng, 100_000), 2**18, method=method, lags=range(-9, 10))


@pytest.mark.parametrize("dtype", ["float32", "complex64"])
@pytest.mark.parametrize("taps", [5, 200])
def test_many_nans_and_infinities(rng, dtype, taps):
    a = with_nan_and_inf(rng, rng.standard_normal(20_000).astype(dtype), 5000 // taps)
    check_resident(a, rng.integers(0, 50, taps, np.int8), 2**18)


@pytest.mark.parametrize(("kind", "moved"), [("limbs", 1), ("not finite", 0)])
def test_a_large_result_on_the_host_whose_copies_all_lanes_share(rng, kind, moved):
    arrays = [KINDS[kind](rng, 2**17 + 1) for _ in "ab"]
    expected = cuferry.convolve(*arrays, device="gpu", streams=2)
    arrays[moved] = to_gpu(arrays[moved])
    out = cuferry.convolve(*arrays, out=np.ones_like(expected), streams=2)
    assert cuferry.last_report().streams == 2
    assert_same_bits(without_nan_bits(out), without_nan_bits(expected))


def test_a_batch_along_more_axes_than_a_launch_takes(rng):
    a = rng.integers(-99, 99, (2,) * 9 + (3,), np.int16).T
    check_resident(a, np.int8([1, -2]), axis=0)


@settings(max_examples=40)
@given(st.data())
def test_any_mix_of_views_in_either_memory(data):
    rng = np.random.default_rng(data.draw(st.integers(0, 99)))
    make, axis = KINDS[data.draw(st.sampled_from(list(KINDS)))], data.draw(st.integers(0, 2))
    shape = [data.draw(st.integers(1, 3000 if i == axis else 2)) for i in range(3)]
    a, b = make(rng, shape), make(rng, data.draw(st.integers(1, 1200)))
    options = {
        "mode": data.draw(st.sampled_from(["full", "same", "valid"])),
        "method": data.draw(st.sampled_from(["direct", "fft"])),
        "memory_limit": data.draw(st.none() | st.integers(2**18, 2**19)),
    }
    if data.draw(st.booleans()):
        b = np.broadcast_to(b[:1], b.shape)
    expected = cuferry.correlate(a, b, axis=axis, device="gpu", **options)
    views = [data.draw(st.sampled_from(VIEWS))(x) if x.flags.writeable else x for x in (a, b, np.ones_like(expected))]
    moved = data.draw(st.sets(st.integers(0, 2), min_size=1))
    a, b, out = (to_gpu(view) if i in moved else view for i, view in enumerate(views))
    cuferry.correlate(a, b, axis=axis, out=out, **options)
    assert_same_bits(without_nan_bits(to_host(out) if 2 in moved else out), without_nan_bits(expected))
