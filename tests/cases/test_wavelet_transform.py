"""The wavelet transform against its formula in higher precision, on every back end."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import cuferry
from support.wavelet_inputs import HARD_SIGNALS, Draw, hard_signal
from support.wavelets import PRECISIONS, WAVELETS, assert_transform_within_bound

each_wavelet = pytest.mark.parametrize("wavelet", WAVELETS)
each_precision = pytest.mark.parametrize("precision", PRECISIONS)

# Unsorted, with one twice, from a period longer than any signal here to half the sample rate.
FREQUENCIES = np.array([0.11, 0.5, 1e-5, 0.003, 0.4999, 0.11, 0.03])


def check(device, x, frequencies, **options):
    result = cuferry.wavelet_transform(x, frequencies, device=device, **options)
    assert_transform_within_bound(result, x, frequencies, **options)
    return result


def test_a_unit_cosine_gives_a_half_and_its_phase(device):
    phases = 2 * np.pi * 12.5 * np.arange(200) / 100 + 0.4
    result = cuferry.wavelet_transform(np.cos(phases), [12.5], 100, pad=200, device=device)
    np.testing.assert_allclose(result[0], np.exp(1j * phases) / 2, rtol=0, atol=1e-13)


@pytest.mark.gpu_arrays_sample
@each_wavelet
@each_precision
@pytest.mark.parametrize("dtype", ["f4", "f8"])
def test_every_wavelet_and_precision(device, rng, wavelet, precision, dtype):
    x = rng.standard_normal(700).astype(dtype)
    check(device, x, 250 * FREQUENCIES, sample_rate=250, wavelet=wavelet, precision=precision)


@pytest.mark.parametrize("n", [1, 2, 3, 5])
def test_a_few_samples(device, rng, n):
    for pad in (None, n, n + 1, 64):
        check(device, rng.standard_normal(n), FREQUENCIES, pad=pad)


@pytest.mark.parametrize("pad", [301, 302, 512, 1009])
def test_any_pad(device, rng, pad):
    check(device, rng.standard_normal(301), FREQUENCIES, pad=pad)


@each_wavelet
@pytest.mark.parametrize("f0", [0.01, 0.2, 30, 1e6])
def test_any_resolution(device, rng, wavelet, f0):
    # The finest wavelets pass nothing unless they are at a bin, or within their own width of one.
    frequencies = np.append(FREQUENCIES, [100 / 1024, 100 / 1024 * (1 + 0.002 / (f0 + 1))])
    assert check(device, rng.standard_normal(400), frequencies, wavelet=wavelet, f0=f0)[-2:].all()


@each_precision
@pytest.mark.parametrize("name", HARD_SIGNALS)
def test_the_bound_holds_for_hard_signals(device, rng, name, precision):
    check(device, hard_signal(rng, name, 500), FREQUENCIES, precision=precision)


@pytest.mark.not_simulated
@each_wavelet
@each_precision
@pytest.mark.parametrize(("n", "pad"), [(16_385, None), (20_011, 20_011)])
def test_long_signals(device, rng, wavelet, precision, n, pad):
    check(device, rng.standard_normal(n), FREQUENCIES[:4], wavelet=wavelet, pad=pad, precision=precision)


@each_wavelet
@each_precision
def test_the_usual_error_is_far_within_the_bound(device, rng, wavelet, precision):
    x, options = rng.standard_normal(4500), {"wavelet": wavelet, "precision": precision}
    result = cuferry.wavelet_transform(x, FREQUENCIES, device=device, **options)
    share = assert_transform_within_bound(result, x, FREQUENCIES, **options)
    assert share * (16 * 14 + 64 + 64) < 8  # in units of u |x|, with a pad of 2^14


@settings(max_examples=30)
@given(seed=st.integers(0, 2**32))
def test_any_options(device, seed):
    check(device, **Draw(seed).transform(longest=1500, most_frequencies=6))


@pytest.mark.parametrize(("precision", "error"), [("double", 1e-12), ("single", 1e-3)])
def test_the_bound_leaves_no_room_for_a_small_error(device, rng, precision, error):
    x = rng.standard_normal(100)
    result = check(device, x, FREQUENCIES, precision=precision)
    with pytest.raises(AssertionError, match="times its bound"):
        assert_transform_within_bound(result * (1 + error), x, FREQUENCIES, precision=precision)
