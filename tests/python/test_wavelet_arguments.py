"""What the wavelet functions accept, and how they refuse the rest."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import cuferry
from cuferry import Status
from support.checks import assert_same_bits, refused

X, FREQUENCIES = np.arange(20.0) % 7, [1.0, 2.0]
BAD, BAD_TYPE = Status.BAD_ARGUMENT, Status.BAD_TYPE
each_function = pytest.mark.parametrize("function", [cuferry.wavelet_transform, cuferry.wavelet_bispectrum])


def call(function, **changes):
    return function(**{"x": X, "frequencies": FREQUENCIES, "sample_rate": 10, **changes})


@pytest.mark.parametrize(
    ("changes", "status", "phrases"),
    [
        ({"frequencies": [1, 5.001]}, BAD, ["frequencies", "5.001", "half the sample rate"]),
        ({"frequencies": [1, 0]}, BAD, ["frequencies", "above 0"]),
        ({"frequencies": [-2, 1]}, BAD, ["frequencies", "-2", "above 0"]),
        ({"frequencies": [np.nan]}, BAD, ["frequencies", "NaN"]),
        ({"frequencies": [np.inf]}, BAD, ["frequencies", "Inf"]),
        ({"frequencies": [[1, 2]]}, BAD, ["frequencies", "1 dimension"]),
        ({"frequencies": [1j]}, BAD_TYPE, ["frequencies", "real"]),
        ({"frequencies": None}, BAD_TYPE, ["frequencies"]),
        ({"frequencies": np.broadcast_to(1.0, 2**20 + 1)}, BAD, ["frequencies", "1048576"]),
        ({"sample_rate": 0}, BAD, ["sample", "rate is 0"]),
        ({"sample_rate": -10}, BAD, ["sample", "rate is -10"]),
        ({"sample_rate": np.nan}, BAD, ["sample", "rate is"]),
        ({"sample_rate": np.inf}, BAD, ["sample", "rate is"]),
        ({"sample_rate": "1k"}, BAD_TYPE, ["sample_rate must be a number"]),
        ({"pad": 19}, BAD, ["pad is 19", "20"]),
        ({"pad": 0}, BAD, ["pad is 0"]),
        ({"pad": -32}, BAD, ["pad is -32"]),
        ({"pad": 2**30 + 1}, BAD, ["pad", "1073741825", "at most 1073741824"]),
        ({"pad": 2**64 + 32}, BAD, ["pad"]),
        ({"pad": 32.0}, BAD_TYPE, ["pad must be an integer"]),
        ({"f0": 0}, BAD, ["f0 is 0"]),
        ({"f0": 0.009}, BAD, ["f0 is 0.009", "0.01"]),
        ({"f0": 1.1e6}, BAD, ["f0"]),
        ({"f0": np.nan}, BAD, ["f0"]),
        ({"wavelet": "%s"}, BAD, ['"%s"', "lognormal", "morlet"]),
        ({"wavelet": 3}, BAD_TYPE, ["wavelet"]),
        ({"precision": "half"}, BAD, ['"half"', "double", "single"]),
        ({"x": []}, BAD, ["samples"]),
        ({"x": 3.0}, BAD, ["x is a single number"]),
        ({"x": None}, BAD_TYPE, ["x must be a dense array of numbers"]),
        ({"x": np.broadcast_to(1.0, 2**30 + 1)}, BAD, ["1073741825"]),
        ({"out": np.empty(3, np.int8)}, BAD_TYPE, ["out is int8"]),
        ({"out": np.empty(3, complex)}, BAD, ["out"]),
    ],
)
@each_function
def test_refusals_of_both(function, changes, status, phrases):
    with refused(status, f"{function.__name__}: ", *phrases):
        call(function, **changes)


@pytest.mark.parametrize(
    ("changes", "status", "phrases"),
    [
        ({"window": 21}, BAD, ["window", "21", "20"]),
        ({"window": 0}, BAD, ["window is 0"]),
        ({"window": -4}, BAD, ["window is -4"]),
        ({"window": 2**64 + 4}, BAD, ["window"]),
        ({"window": 4.0}, BAD_TYPE, ["window must be an integer"]),
        ({"hop": 0}, BAD, ["hop is 0"]),
        ({"hop": -1}, BAD, ["hop is -1"]),
        ({"hop": True}, BAD_TYPE, ["hop must be an integer"]),
        ({"y": X}, BAD, ["y and z"]),
        ({"z": X}, BAD, ["y and z"]),
        ({"y": X[1:], "z": X}, BAD, ["y ", "19", "20"]),
        ({"y": X, "z": X[1:]}, BAD, ["z ", "19", "20"]),
        ({"y": X, "z": np.stack([X, X])}, BAD, ["z ", "2 x 20"]),
        ({"frequencies2": [1, 6]}, BAD, ["frequencies2", "6", "half the sample rate"]),
        ({"frequencies2": [0]}, BAD, ["frequencies2", "above 0"]),
        ({"output": "mean"}, BAD, ["mean"]),
        ({"output": "phase"}, BAD, ["phase", "stack", "magnitude", "bicoherence"]),
        ({"trim_edges": "no"}, BAD_TYPE, ["trim_edges must be True or False"]),
    ],
)
def test_refusals_of_the_bispectrum(changes, status, phrases):
    with refused(status, "wavelet_bispectrum: ", *phrases):
        call(cuferry.wavelet_bispectrum, **changes)


@each_function
def test_a_result_that_is_too_large_is_refused_with_the_remedy(function):
    with refused(Status.OUT_OF_HOST_MEMORY, "the result needs", "numpy.memmap"):
        call(function, x=np.broadcast_to(1.0, (2**20, 2**20)), frequencies=np.ones(2**12))


def test_a_refused_call_leaves_out_as_it_was():
    out = np.ones((1, 2, 2))
    with refused(BAD, "out overlaps frequencies"):
        call(cuferry.wavelet_bispectrum, frequencies=out[0, 1], output="magnitude", out=out)
    with refused(BAD, "half the sample rate"):
        call(cuferry.wavelet_bispectrum, frequencies=[1, 6], output="magnitude", out=out)
    assert (out == 1).all()


@each_function
def test_the_ends_of_each_range_are_accepted(function):
    for changes in ({"frequencies": [5, 5e-324]}, {"f0": 0.01}, {"f0": 1e6}, {"pad": 20}):
        assert not np.isinf(call(function, **changes)).any()


@each_function
def test_no_frequencies_give_an_empty_result(function):
    assert call(function, frequencies=[]).size == 0


@each_function
@pytest.mark.parametrize(("given", "computed"), [("f2", "f4"), (">f4", "f4"), (">c16", "c16"), (np.longdouble, "f8")])
def test_other_types_are_converted(function, given, computed):
    assert_same_bits(call(function, x=X.astype(given)), call(function, x=X.astype(computed)))


@each_function
def test_frequencies_of_any_real_type_and_names_in_any_case(function):
    expected = call(function, wavelet="morlet")
    for frequencies in (range(1, 3), np.uint8(FREQUENCIES), np.float32(FREQUENCIES), np.float16(FREQUENCIES)):
        assert_same_bits(call(function, frequencies=frequencies, wavelet="Morlet"), expected)


def test_logarithmic_grids():
    assert cuferry.log_frequencies(0.5, 4, 1).tolist() == [0.5, 1, 2, 4]
    assert cuferry.log_frequencies(1, 63.9, 0.5).tolist() == [1, 4, 16]
    assert cuferry.log_frequencies(3, 3).tolist() == [3]
    np.testing.assert_allclose(cuferry.log_frequencies(1, 2), 2 ** (np.arange(33) / 32), 1e-15)


@given(lowest=st.floats(1e-6, 1e6), steps=st.integers(1, 500), voices=st.integers(1, 64))
def test_a_grid_ends_at_highest_despite_rounding_and_never_beyond(lowest, steps, voices):
    highest = lowest * 2 ** (steps / voices)
    for end in (highest, np.nextafter(highest, 0)):
        grid = cuferry.log_frequencies(lowest, end, voices)
        np.testing.assert_allclose(grid, lowest * 2 ** (np.arange(steps + 1) / voices), 1e-13)
        assert (grid[0], grid.max() <= end) == (lowest, True)
    assert len(cuferry.log_frequencies(lowest, highest * (1 - 1e-7), voices)) == steps


@pytest.mark.parametrize(
    ("arguments", "status", "phrase"),
    [
        ((0, 1), BAD, "lowest"),
        ((np.nan, 1), BAD, "lowest"),
        ((2, 1), BAD, "highest"),
        ((1, np.inf), BAD, "highest"),
        ((1, 2, 0), BAD, "voices"),
        ((1, 2, -3), BAD, "voices"),
        ((1, 2, 1e300), BAD, "frequencies"),
        (("1", 2), BAD_TYPE, "lowest must be a number"),
    ],
)
def test_refusals_of_a_grid(arguments, status, phrase):
    with refused(status, "log_frequencies: ", phrase):
        cuferry.log_frequencies(*arguments)
