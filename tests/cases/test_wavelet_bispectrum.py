"""The wavelet bispectrum against its formula in higher precision, on every back end."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import cuferry
from support.checks import assert_same_bits
from support.wavelet_inputs import HARD_SIGNALS, Draw, hard_signal
from support.wavelets import OUTPUTS, PRECISIONS, WAVELETS, assert_bispectrum_within_bound, assert_cells_within_bound

each_output = pytest.mark.parametrize("output", OUTPUTS)
each_wavelet = pytest.mark.parametrize("wavelet", WAVELETS)
each_precision = pytest.mark.parametrize("precision", PRECISIONS)

FEW = np.array([0.21, 0.013, 0.08])
# A linear grid has few distinct sums, which share their transforms. The others have too many for that.
GRIDS = {
    "linear": np.arange(1, 41) / 128,
    "logarithmic": np.geomspace(0.004, 0.3, 40),
    "near half the sample rate": np.append(0.25 - np.geomspace(1e-9, 0.03, 36), [0.25, 0.5, 0.4999, 1e-4]),
}
SOME = [0, 1, 17, 35, 36, 38, 39]


def check(device, x, frequencies, **options):
    result = cuferry.wavelet_bispectrum(x, frequencies, device=device, **options)
    assert_bispectrum_within_bound(result, x, frequencies, **options)
    return result


def check_cells(device, rows, columns, x, frequencies, **options):
    result = cuferry.wavelet_bispectrum(x, frequencies, device=device, **options)
    assert_cells_within_bound(result, rows, columns, x, frequencies, **options)
    return result


def cosines(n):
    """Return unit cosines at 5, 12.5 and 17.5 Hz, sampled at 100 Hz, whose biphase is 0.3 + 1.1 - 0.5."""
    return np.cos(2 * np.pi * np.array([[5], [12.5], [17.5]]) * np.arange(n) / 100 + [[0.3], [1.1], [0.5]])


@pytest.mark.parametrize(("precision", "tolerance"), [("double", 1e-13), ("single", 1e-5)])
def test_three_cosines_give_an_eighth_and_their_phase(device, precision, tolerance):
    x, y, z = cosines(400)
    options = {"y": y, "z": z, "frequencies2": [12.5], "pad": 400, "precision": precision, "device": device}
    for output, expected in zip(OUTPUTS, [np.exp(0.9j) / 8, 1 / 8, 1], strict=True):
        result = cuferry.wavelet_bispectrum(x, [5], 100, 70, output=output, **options)
        np.testing.assert_allclose(result, np.full((5, 1, 1), expected), tolerance)


def test_three_cosines_in_one_padded_signal_give_the_same_away_from_its_ends(device):
    result = cuferry.wavelet_bispectrum(cosines(1500).sum(axis=0), [5, 12.5], 100, 500, f0=4, device=device)
    assert result[1, 0, 1] == pytest.approx(np.exp(0.9j) / 8, rel=1e-8)


def test_the_third_frequency_is_the_sum_and_not_the_nearest_of_the_grid(device):
    x, y, z = cosines(400)
    grid = np.array([5, 12.5, 17.4])
    result = cuferry.wavelet_bispectrum(x, grid, 100, y=y, z=z, f0=20, pad=400, device=device)
    assert abs(result[0, 0, 1]) == pytest.approx(1 / 8, rel=1e-12)


@pytest.mark.gpu_arrays_sample
@each_output
@each_precision
@pytest.mark.parametrize("cross", [False, True], ids=["auto", "cross"])
def test_every_output(device, rng, output, precision, cross):
    x, y, z = rng.standard_normal((3, 600))
    options = {"y": y, "z": z, "frequencies2": 50 * np.array([0.1, 0.3])} if cross else {}
    check(device, x, 50 * FEW, sample_rate=50, window=270, hop=110, output=output, precision=precision, **options)


@each_wavelet
@each_precision
@pytest.mark.parametrize("grid", GRIDS)
def test_every_grid(device, rng, grid, wavelet, precision):
    x, f = rng.standard_normal(250), GRIDS[grid]
    result = check_cells(device, SOME, SOME, x, f, window=100, wavelet=wavelet, precision=precision)
    assert (np.isnan(result) == (f[:, None] + f > 0.5)).all()
    assert_same_bits(result, result.swapaxes(-1, -2))


@each_output
def test_equal_values_in_other_arrays_are_exactly_symmetric(device, rng, output):
    (x, z), f = rng.integers(-99, 99, (2, 300)), rng.permutation(GRIDS["logarithmic"][::3])
    options = {"y": x.astype("f4"), "z": z, "frequencies2": f.copy(), "window": 128, "output": output}
    result = check_cells(device, [0, 9], [3, 13], x, f, **options)
    assert_same_bits(result, result.swapaxes(-1, -2))


@pytest.mark.parametrize(
    ("window", "hop"),
    [(1, None), (1, 97), (30, 1), (255, None), (256, None), (257, None), (256, 64), (300, 77), (50, 260), (513, 1)],
)
def test_windows_that_overlap_touch_or_leave_gaps(device, rng, window, hop):
    x = rng.standard_normal(530 if hop == 1 else 800)
    for output in ("stack", "bicoherence"):
        check(device, x, FEW[:2], window=window, hop=hop, output=output)


@pytest.mark.parametrize("n", [1, 2, 3, 7])
def test_a_few_samples(device, rng, n):
    for output, pad in zip(OUTPUTS, (None, n, 50), strict=True):
        check(device, rng.standard_normal(n), FEW, output=output, pad=pad)


@each_wavelet
@pytest.mark.parametrize("f0", [0.01, 0.3, 12, 1e6])
def test_any_resolution(device, rng, wavelet, f0):
    on_bins = np.sort(rng.choice(np.arange(1, 128), 40, replace=False)) / 512
    assert check_cells(device, SOME[::2], SOME, rng.standard_normal(200), on_bins, wavelet=wavelet, f0=f0).all()


def test_periods_longer_than_the_signal_and_frequencies_in_any_order_or_twice(device, rng):
    check(device, rng.standard_normal(300), np.array([0.1, 1e-3, 1e-9, 0.1, 3e-4, 1e-300]), window=100, pad=1001)


@each_output
def test_trimming_leaves_out_each_cells_own_cone(device, rng, output):
    # The cones are of 24, 100, 231 and 375 samples. The last leaves nothing, and the second ends with a window.
    f = np.array([0.125, 0.03, 0.013, 0.008])
    result = check(device, rng.standard_normal(730), f, window=100, output=output, trim_edges=True)
    assert [int(np.isfinite(result[:, j, 0]).sum()) for j in range(4)] == [7, 6, 3, 0]


@pytest.mark.parametrize("name", HARD_SIGNALS)
def test_the_bound_holds_for_hard_signals(device, rng, name):
    x, f = hard_signal(rng, name, 400), np.array([0.004, 0.111, 0.247])
    for output, precision in [("stack", "double"), ("bicoherence", "double"), ("magnitude", "single")]:
        check(device, x, f, window=90, output=output, precision=precision)


def test_the_bicoherence_of_silence_is_0_and_that_of_one_sample_1(device, rng):
    x = rng.standard_normal(60)
    assert not cuferry.wavelet_bispectrum(x, FEW, output="bicoherence", y=x, z=0 * x, device=device).any()
    assert not cuferry.wavelet_bispectrum(0 * x, FEW, output="bicoherence", device=device).any()
    assert check(device, x, FEW, window=1, output="bicoherence").min() > 1 - 1e-12


@pytest.mark.not_simulated
@pytest.mark.parametrize(("rows", "columns"), [(257, None), (1, 600), (300, 2), (258, 260)])
def test_grids_of_several_parts(device, rng, rows, columns):
    f, g = (None if count is None else rng.uniform(0.01, 0.25, count) for count in (rows, columns))
    ends = [np.unique(np.minimum([0, 127, 128, 255, 256, 999], count - 1)) for count in (rows, columns or rows)]
    result = check_cells(device, *ends, rng.standard_normal(120), f, window=50, frequencies2=g)
    assert np.isfinite(result).all()
    if columns is None:
        assert_same_bits(result, result.swapaxes(-1, -2))


@pytest.mark.not_simulated
@pytest.mark.parametrize(
    ("grid", "options"),
    [
        ("logarithmic", {"window": 1000}),
        ("logarithmic", {"window": 7001, "hop": 1999, "output": "bicoherence", "trim_edges": True, "f0": 3}),
        ("logarithmic", {"wavelet": "morlet", "pad": 16_001, "precision": "single"}),
        ("linear", {"window": 300, "hop": 5100, "output": "magnitude", "wavelet": "morlet"}),
        ("near half the sample rate", {"window": 4096, "pad": 16_001}),
        ("near half the sample rate", {"window": 3, "hop": 41, "precision": "single"}),
    ],
)
def test_signals_of_several_blocks(device, rng, grid, options):
    check_cells(device, [0, 17, 36], [1, 35, 39], rng.standard_normal(16_001), GRIDS[grid], **options)


@pytest.mark.not_simulated
@each_wavelet
@pytest.mark.parametrize("output", ["stack", "bicoherence"])
def test_single_precision_keeps_four_digits_of_a_long_signal(device, rng, wavelet, output):
    """The bound grows with the norm of the whole signal, and here it alone would let a wrong sample pass."""
    x, f = rng.standard_normal(30_000), GRIDS["logarithmic"][:-3]
    options = {"window": 700, "output": output, "wavelet": wavelet, "device": device}
    double, single = (cuferry.wavelet_bispectrum(x, f, precision=precision, **options) for precision in PRECISIONS)
    assert (abs(single - double).max(axis=0) < 1e-4 * abs(double).max(axis=0)).all()


@pytest.mark.parametrize(("samples", "window", "hop"), [(700, 301, 2), (330, 290, 1), (1500, 100, 3)])
def test_many_overlapping_windows_of_few_frequencies(device, rng, samples, window, hop):
    check(device, rng.standard_normal(samples), FEW[:2], window=window, hop=hop)


@pytest.mark.not_simulated
@pytest.mark.parametrize("window", [3001, 20_000])
def test_signals_whose_windows_take_several_runs(device, rng, window):
    x, f = rng.standard_normal((3, 100_000)), np.array([0.05, 0.1])
    result = cuferry.wavelet_bispectrum(x, f[:1], frequencies2=f[1:], window=window, hop=1, device=device)
    w = cuferry.wavelet_transform(x, [*f, f.sum()], device="cpu")
    sums = np.pad(np.cumsum(w[:, 0] * w[:, 1] * w[:, 2].conj(), -1, np.clongdouble), [(0, 0), (1, 0)])
    np.testing.assert_allclose(result[..., 0, 0], (sums[:, window:] - sums[:, :-window]) / window, 0, 1e-15)
    alone = cuferry.wavelet_bispectrum(x[2], f[:1], frequencies2=f[1:], window=window, hop=1, device=device, threads=1)
    assert_same_bits(result[2], alone)


def test_a_window_that_spans_two_blocks(device, rng):
    check(device, rng.standard_normal(8000), FEW[:1], frequencies2=FEW[1:], window=3000, hop=2400)


@settings(max_examples=40)
@given(seed=st.integers(0, 2**32))
def test_any_options(device, seed):
    check(device, **Draw(seed).bispectrum(longest=800, most_frequencies=4))


@pytest.mark.not_simulated
@settings(max_examples=15)
@given(seed=st.integers(0, 2**32))
def test_any_options_on_longer_signals_and_larger_grids(device, seed):
    draw = Draw(seed)
    arguments = draw.bispectrum(longest=12_000, most_frequencies=50)
    axes = arguments["frequencies"], arguments.get("frequencies2", arguments["frequencies"])
    check_cells(device, *(draw.rng.integers(len(axis), size=2) for axis in axes), **arguments)


@each_output
def test_the_bound_leaves_no_room_for_an_error_in_the_10th_digit(device, rng, output):
    x = rng.standard_normal(100)
    result = check(device, x, FEW, output=output)
    with pytest.raises(AssertionError, match="times its bound"):
        assert_bispectrum_within_bound(result * (1 - 1e-10), x, FEW, output=output)
