"""Convolution and correlation along one axis."""

from __future__ import annotations

import dataclasses
import operator
from ctypes import c_char_p, c_int32, c_int64
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ._arrays import as_array, converted, result_array
from ._call import RunOptions, encoded, run
from ._errors import ArgumentError, ArgumentTypeError
from ._native import Struct

if TYPE_CHECKING:
    from typing_extensions import Unpack


class ConvolveStruct(Struct):
    """cuferry_convolve_options."""

    _fields_ = (("method", c_char_p), ("start", c_int64), ("correlate", c_int32))


def convolve(
    a: ArrayLike,
    b: ArrayLike,
    mode: str = "full",
    method: str = "auto",
    axis: int = -1,
    *,
    lags: range | None = None,
    out: NDArray[Any] | None = None,
    **options: Unpack[RunOptions],
) -> NDArray[Any]:
    """Return the sum over j of `a[k - j] * b[j]` for each lag k, as `scipy.signal.convolve` does.

    Args:
        a: A signal or, with more dimensions, a batch of signals along `axis`.
        b: One filter.
        mode: "full" for every lag at which the two overlap, "same" for the middle `len(a)` of those, or "valid" for
            those at which the shorter lies wholly within the longer.
        method: "direct" bounds each output's error by its own terms, "fft" is faster for long filters, and "auto"
            takes the faster. With any of them, NaN and Inf reach only the outputs that the direct sum gives them.
        axis: The axis of `a` along which the signals lie.
        lags: In place of a mode, the lags to compute, such as `range(100, 200)`. The others cost nothing.
        out: An array of the result's shape and type to fill and return.
        **options: See `RunOptions`.

    Returns:
        An array of the type that NumPy gives `a * b`, in single or double precision. Integers and booleans give
        exact int64, or `ArgumentError` if that could overflow. It is empty if either input is.
    """
    return _Request("convolve", mode, method, axis, lags).compute(a, b, out, options)


def correlate(
    a: ArrayLike,
    b: ArrayLike,
    mode: str = "full",
    method: str = "auto",
    axis: int = -1,
    *,
    lags: range | None = None,
    out: NDArray[Any] | None = None,
    **options: Unpack[RunOptions],
) -> NDArray[Any]:
    """Return the sum over j of `a[k + j] * conj(b[j])` for each lag k, as `scipy.signal.correlate` does.

    The arguments and the result are as for `convolve`. The full result has the lags from `1 - len(b)` to
    `len(a) - 1`, so `lags=range(-10, 11)` gives the 21 around zero.
    """
    return _Request("correlate", mode, method, axis, lags).compute(a, b, out, options)


@dataclasses.dataclass
class _Request:
    operation: str
    mode: str
    method: str
    axis: int
    lags: range | None

    def compute(self, a: ArrayLike, b: ArrayLike, out: NDArray[Any] | None, options: RunOptions) -> NDArray[Any]:
        signal, taps = as_array(self.operation, "a", a), as_array(self.operation, "b", b)
        if taps.ndim > 1:
            raise ArgumentError(f"{self.operation}: b must be one filter, of 1 dimension, not {taps.ndim}.")
        dtype = _result_dtype(signal.dtype, taps.dtype)
        signal, taps = self._readable("a", signal), self._readable("b", taps)
        axis = self._axis(signal.ndim)
        start, length = self._wanted(signal.shape[axis], len(taps))
        out = result_array(self.operation, out, (*signal.shape[:axis], length, *signal.shape[axis + 1 :]), dtype)
        settings = ConvolveStruct(
            method=encoded(self.operation, "method", self.method), start=start, correlate=self.operation == "correlate"
        )
        if signal.ndim == 1:
            run("convolve", [signal, taps, out], settings, options)
            return out

        # The library takes a matrix of signals. Axes that no strides can merge into its rows cost a copy.
        signals, results = np.moveaxis(signal, axis, -1), np.moveaxis(np.asarray(out), axis, -1)
        rows = int(np.prod(signals.shape[:-1]))
        matrix = results.reshape(rows, length)
        run("convolve", [signals.reshape(rows, signals.shape[-1]), taps, matrix], settings, options)
        if not np.may_share_memory(matrix, results):
            results[...] = matrix.reshape(results.shape)
        return out

    def _readable(self, name: str, array: NDArray[Any]) -> NDArray[Any]:
        """Return the array with at least one dimension, in the nearest type that the library reads."""
        if array.ndim == 0:
            array = array.reshape(1)
        dtype = array.dtype.newbyteorder("=")
        if dtype.kind == "b":
            dtype = np.dtype(np.uint8)
        elif dtype.kind in "fc":
            dtype = _result_dtype(dtype, dtype)
        return converted(self.operation, name, array, dtype)

    def _axis(self, dimensions: int) -> int:
        try:
            axis = operator.index(self.axis)
        except TypeError:
            raise ArgumentTypeError(f"{self.operation}: axis must be an integer, not {self.axis!r}.") from None
        if not -dimensions <= axis < dimensions:
            raise ArgumentError(f"{self.operation}: axis is {axis}, but a has {dimensions} dimensions.")
        return axis % dimensions

    def _wanted(self, samples: int, taps: int) -> tuple[int, int]:
        """Return the start and length of the wanted range of the full result."""
        start, length = mode_range(self.operation, self.mode, samples, taps)
        if self.lags is None:
            return start, length
        if not isinstance(self.lags, range) or self.lags.step != 1:
            raise ArgumentTypeError(f"{self.operation}: lags must be a range with a step of 1, not {self.lags!r}.")
        if self.mode != "full":
            raise ArgumentError(f"{self.operation}: give lags or the mode {self.mode!r}, not both.")
        if not self.lags:
            return 0, 0
        lowest = 1 - taps if self.operation == "correlate" else 0
        if self.lags.start < lowest or self.lags.stop > lowest + length:
            raise ArgumentError(
                f"{self.operation}: lags is {self.lags}, but the result has only {range(lowest, lowest + length)}."
            )
        return self.lags.start - lowest, len(self.lags)


def mode_range(operation: str, mode: str, samples: int, taps: int) -> tuple[int, int]:
    """Return the start and length of a mode's part of the full result."""
    ranges = {
        "full": (0, samples + taps - 1),
        "same": ((taps - 1) // 2, samples),
        "valid": (min(samples, taps) - 1, abs(samples - taps) + 1),
    }
    if not isinstance(mode, str) or mode not in ranges:
        raise ArgumentError(f"{operation}: the mode {mode!r} is unknown. Choose full, same or valid.")
    return ranges[mode] if samples and taps else (0, 0)


def _result_dtype(a: np.dtype[Any], b: np.dtype[Any]) -> np.dtype[Any]:
    if a.kind in "biu" and b.kind in "biu":
        return np.dtype(np.int64)
    promoted = np.promote_types(a, b)
    if promoted.kind == "c":
        return np.dtype(np.complex64 if promoted.itemsize <= 8 else np.complex128)
    return np.dtype(np.float32 if promoted.itemsize <= 4 else np.float64)
