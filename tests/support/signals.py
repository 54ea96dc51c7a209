"""Inputs and references for the tests of convolution."""

import numpy as np
import pytest
from scipy import signal

each_method = pytest.mark.parametrize("method", ["direct", "fft"])


def whole_numbers(rng, shape, dtype):
    """Return values from -9 to 9, in both parts if complex, so that their convolution is known exactly."""
    values = rng.integers(-9, 10, shape)
    return (values + 1j * rng.integers(-9, 10, shape) if np.dtype(dtype).kind == "c" else values).astype(dtype)


def with_nan_and_inf(rng, array, count):
    """Put that many each of NaN, Inf and -Inf among the real and imaginary parts of a dense array, and return it."""
    parts = array.reshape(-1).view(array.real.dtype)
    parts[rng.integers(len(parts), size=(count, 3))] = np.nan, np.inf, -np.inf
    return array


def exact(a, b):
    """Return the full convolution of whole numbers along the last axis."""
    a, b = (array.astype(np.result_type(array, np.float64)) for array in (a, b))
    return np.round(signal.fftconvolve(a, b.reshape((1,) * (a.ndim - 1) + (-1,)), axes=-1))
