"""Batches, pooling, a second range, zero padding and complex signals, against the formula on every back end."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import cuferry
from support.bispectra import OUTPUTS, assert_within_bound
from support.checks import LAYOUTS, assert_same_bits

SUMS = ["mean", "bicoherence"]
each_output = pytest.mark.parametrize("output", OUTPUTS)
each_sum = pytest.mark.parametrize("output", SUMS)


def noise(rng, shape, dtype="f8"):
    values = 3 + 9 * rng.standard_normal(shape)
    return (values + 9j * rng.standard_normal(shape) if np.dtype(dtype).kind == "c" else values).astype(dtype)


def check(device, x, nfft, hop=None, output="stack", memory_limit=None, **options):
    """Hold a result to the header's bound, and to the bits of the CPU."""
    result = cuferry.bispectrum(x, nfft, hop, output, device=device, memory_limit=memory_limit, **options)
    assert_within_bound(result, x, nfft, hop, output, **options)
    on_cpu = cuferry.bispectrum(x, nfft, hop, output, device="cpu", threads=1, **options)
    if "Go" not in cuferry.last_report().method:  # nothing is promised for a processor without AVX2
        assert_same_bits(result, on_cpu)
    return result


@st.composite
def ranges(draw, nfft):
    first = draw(st.integers(1 - nfft, nfft - 1))
    return first, nfft + min(first, 0) - draw(st.integers(0, nfft - max(first, 0) - 1))


@pytest.mark.gpu_arrays_sample
@given(st.data())
def test_any_batch_and_options(device, data):
    rng, output = np.random.default_rng(data.draw(st.integers(0, 99))), data.draw(st.sampled_from(OUTPUTS))
    nfft = data.draw(st.integers(1, 40) | st.sampled_from([16, 32]))
    window, hop = nfft - data.draw(st.integers(0, nfft - 1)), data.draw(st.none() | st.integers(1, 30))
    batch = data.draw(st.lists(st.integers(1, 3), max_size=3))
    shape = (*batch, window + data.draw(st.integers(0, 3 * (hop or window))))
    x, y, z = (noise(rng, shape, data.draw(st.sampled_from(["f4", "f8", "i2", "c8", "c16"]))) for _ in range(3))
    options = {
        "window": window,
        "bins": data.draw(ranges(nfft)),
        "bins2": data.draw(st.none() | ranges(nfft)),
        "taper": data.draw(st.sampled_from([None, "hann", rng.random(window)])),
        "remove_mean": data.draw(st.booleans()),
        "memory_limit": data.draw(st.sampled_from([None, "100K"])),
    } | data.draw(st.sampled_from([{}, {"y": np.asfortranarray(y), "z": z[..., ::-1]}]))
    if output in SUMS:
        options["pool"] = [axis for axis in range(len(batch)) if data.draw(st.booleans())]
    check(device, x, nfft, hop, output, **options)


@each_output
@pytest.mark.parametrize("dtype", ["f8", "c8"])
def test_each_signal_of_a_batch_has_the_bits_that_it_has_alone(device, rng, output, dtype):
    x, options = noise(rng, (2, 2, 50), dtype), {"taper": "hann", "remove_mean": True, "device": device}
    result = cuferry.bispectrum(x, 18, 7, output, **options)
    for index in np.ndindex(2, 2):
        assert_same_bits(result[index], cuferry.bispectrum(x[index], 18, 7, output, **options))


@each_sum
@pytest.mark.parametrize("limit", [None, "64K", "400K"])
def test_runs_of_windows_go_on_from_one_pooled_trial_to_the_next(device, rng, output, limit):
    x = noise(rng, (5, 3, 8 + 3 * 28))
    pooled = check(device, x, 8, 3, output, limit, pool=0)
    windows = np.lib.stride_tricks.sliding_window_view(x, 8, axis=-1)[:, :, ::3]
    assert_same_bits(pooled, cuferry.bispectrum(windows.swapaxes(0, 1).reshape(3, -1), 8, None, output, device=device))


@each_sum
@pytest.mark.parametrize("bins2", [None, (-9, 41)])
def test_results_whose_totals_are_larger_than_the_memory(device, rng, output, bins2):
    check(device, noise(rng, (2, 2, 75), "c16"), 70, 5, output, "100K", pool=1, bins=(3, 40), bins2=bins2)


@each_sum
@pytest.mark.parametrize("cross", [False, True], ids=["auto", "cross"])
def test_two_ranges_wide_enough_for_the_symmetries(device, rng, output, cross):
    x, y, z = noise(rng, (3, 2, 72))
    check(device, x, 36, None, output, bins=(-20, 12), bins2=(5, 36), **({"y": y, "z": z} if cross else {}))


@each_output
@pytest.mark.parametrize("layout", LAYOUTS)
def test_layouts_change_no_bit(device, rng, output, layout):
    x = noise(rng, (2, 3, 40), "c16")
    options = {"window": 15, "bins": (-3, 4), "bins2": (9, 19), "pool": 0 if output in SUMS else None, "device": device}
    expected = cuferry.bispectrum(x, 21, 9, output, **options)
    x, turned = LAYOUTS[layout](x), np.zeros_like(expected.swapaxes(-1, -2), order="C").swapaxes(-1, -2)
    for out in (LAYOUTS[layout](np.zeros_like(expected)), turned):  # the second has MATLAB's windows
        assert_same_bits(cuferry.bispectrum(x, 21, 9, output, y=x.copy(), z=x, out=out, **options), expected)


@pytest.mark.gpu_arrays_sample
@pytest.mark.parametrize(("output", "pool"), [("stack", None), ("bicoherence", None), ("bicoherence", range(9))])
def test_more_axes_than_a_launch_can_follow(device, rng, output, pool):
    x = np.asfortranarray(noise(rng, (2,) * 9 + (4,)))
    z = x.copy(order="F")
    z.flat[-1] += 1
    options = {"y": x, "z": z, "bins2": (1, 3), "pool": pool}
    expected = cuferry.bispectrum(x, 3, 1, output, device="cpu", **options)
    assert_within_bound(expected, x, 3, 1, output, **options)
    out = np.zeros_like(expected, order="F")
    np.testing.assert_allclose(cuferry.bispectrum(x, 3, 1, output, out=out, device=device, **options), expected, 1e-12)


@pytest.mark.parametrize("dtype", ["f8", "c16"])
@pytest.mark.parametrize(("nfft", "window"), [(16384, 900), (20_011, 5000)])
def test_padded_windows_whose_transforms_are_larger_than_the_memory(device, rng, dtype, nfft, window):
    x = noise(rng, (2, window), dtype)
    options = {"window": window, "taper": "hamming", "remove_mean": True, "bins": (-3, 4), "bins2": (900, 903)}
    result = cuferry.bispectrum(x, nfft, device=device, memory_limit="100K", **options)
    assert cuferry.last_report().peak_gpu_bytes <= 100 << 10
    assert_within_bound(result, x, nfft, **options)


@pytest.mark.parametrize("nfft", [4096, 70_001])
def test_a_range_about_zero_of_long_complex_windows(device, rng, nfft):
    check(device, noise(rng, nfft - 9, "c8"), nfft, window=nfft - 9, bins=(-3, 4), remove_mean=True)


@pytest.mark.parametrize("dtype", ["f4", "c16"])
def test_many_bicoherences_that_share_a_table_have_the_bits_of_each_alone(rng, dtype):
    x = rng.standard_normal((27, 400)).astype(dtype)
    alone = [cuferry.bicoherence(signal, 200, device="cpu") for signal in x]
    assert_same_bits(cuferry.bicoherence(x, 200, device="cpu", threads=2), np.stack(alone))


def test_complex_tones_couple_at_their_signed_frequencies_alone(device):
    x = sum(np.exp(2j * np.pi * k * np.arange(16) / 16) for k in (-2, 7, 5))
    expected = np.zeros((16, 16))
    expected[-2, 7] = expected[7, -2] = expected[7, 7] = 16**3  # bin 14 is bin -2
    np.testing.assert_allclose(cuferry.bispectrum(x, 16, output="mean", device=device), expected, atol=1e-9)


@pytest.mark.gpu_arrays_sample
@pytest.mark.parametrize("unit", [1, 1j])
def test_each_bicoherence_has_its_own_scale_and_its_own_nans(device, rng, unit):
    x = rng.integers(-8, 8, (2, 6, 30)) * (1.0 * unit)
    expected = cuferry.bicoherence(x, 6, 8, pool=0, device=device)
    x = x * np.ldexp(1.0, [-1060, 1020, 0, 0, 1019, -500])[:, None]
    x[1, 2, 0], x[0, 3, 9] = np.nan, np.inf
    x[0, 0, 7] = 1e300  # between two windows
    result = cuferry.bicoherence(x, 6, 8, pool=0, device=device)
    assert_same_bits(result[[0, 1, 4, 5]], expected[[0, 1, 4, 5]])
    assert not np.isfinite(result[2:4]).any()


@each_output
def test_an_empty_batch_has_an_empty_result(device, output):
    result = cuferry.bispectrum(np.zeros((3, 0, 9), "f4"), 4, None, output, bins2=(0, 3), device=device)
    assert result.shape == ((3, 0, 4, 3) if output in SUMS else (3, 0, 2, 4, 3))


@pytest.mark.gpu_arrays_sample
@pytest.mark.parametrize(("output", "pool"), [("magnitude", None), ("bicoherence", None), ("mean", 0)])
def test_many_short_trials_share_their_launches(device, rng, output, pool):
    x = noise(rng, (20, 15, 13))[:, :, :12]
    result = cuferry.bispectrum(x, 8, 3, output, pool=pool, remove_mean=True, bins=(0, 4), device=device)
    assert cuferry.last_report().launches < 60
    assert_within_bound(result, x, 8, 3, output, pool=pool, remove_mean=True, bins=(0, 4))


@pytest.mark.parametrize("pool", [None, 1])
def test_hours_of_trials_can_be_stopped(device, pool):
    x = np.broadcast_to(np.float32(1), (64, 2**10, 2**24))
    with pytest.raises(cuferry.TimeLimitError):
        cuferry.bicoherence(x, 64, bins=(0, 2), pool=pool, device=device, time_limit=0.03)
