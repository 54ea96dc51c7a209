"""Convolution and correlation along one axis."""

from __future__ import annotations

import dataclasses
import itertools
import math
import operator
from ctypes import c_char_p, c_int32, c_int64
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from ._arrays import Input, Operand, Output, Result, nearest_dtype
from ._call import Call
from ._errors import ArgumentError, ArgumentTypeError
from ._inputs import as_array
from ._memory import refuse_inherited
from ._native import Struct
from ._options import RunOptions, encoded
from ._outputs import deliver, result_array, returned
from ._pieces import allocated, converted, copy
from ._rounding import SIGNALS

if TYPE_CHECKING:
    from typing_extensions import Unpack


class ConvolveStruct(Struct):
    """cuferry_convolve_options."""

    _fields_ = (
        ("method", c_char_p),
        ("start", c_int64),
        ("correlate", c_int32),
        ("mode", c_char_p),
        ("has_axis", c_int32),
        ("axis", c_int32),
    )


def convolve(
    a: Input,
    b: Input,
    mode: str = "full",
    method: str = "auto",
    axis: int = -1,
    *,
    lags: range | None = None,
    out: Output | None = None,
    **options: Unpack[RunOptions],
) -> Result:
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
    with Call("convolve", options) as call:
        return _Request("convolve", mode, method, axis, lags).compute(call, a, b, out)


def correlate(
    a: Input,
    b: Input,
    mode: str = "full",
    method: str = "auto",
    axis: int = -1,
    *,
    lags: range | None = None,
    out: Output | None = None,
    **options: Unpack[RunOptions],
) -> Result:
    """Return the sum over j of `a[k + j] * conj(b[j])` for each lag k, as `scipy.signal.correlate` does.

    The arguments and the result are as for `convolve`. The full result has the lags from `1 - len(b)` to
    `len(a) - 1`, so `lags=range(-10, 11)` gives the 21 around zero.
    """
    with Call("correlate", options) as call:
        return _Request("correlate", mode, method, axis, lags).compute(call, a, b, out)


@dataclasses.dataclass
class _Request:
    operation: str
    mode: str
    method: str
    axis: int
    lags: range | None

    def compute(self, call: Call, a: Input, b: Input, out: Output | None) -> Result:
        signal, taps = as_array(call, "a", a, SIGNALS), as_array(call, "b", b, SIGNALS)
        if taps.ndim > 1:
            raise ArgumentError(f"{self.operation}: b must be one filter, of 1 dimension, not {taps.ndim}.")
        shape = signal.shape or (1,)
        axis = self._axis(len(shape))
        start, length = self._wanted(shape[axis], taps.size)
        dtype = _result_dtype(signal.dtype, taps.dtype)
        result = result_array(call, out, (*shape[:axis], length, *shape[axis + 1 :]), dtype)
        settings = ConvolveStruct(
            method=encoded(self.operation, "method", self.method), start=start, correlate=self.operation == "correlate"
        )
        if len(shape) == 1 or call.gpu_inputs or not isinstance(result, np.ndarray):
            settings.has_axis, settings.axis = 1, axis
            call.run("convolve", [_readable(call, "a", signal), _readable(call, "b", taps), result], settings)
        else:
            _run_batch(call, np.moveaxis(signal, axis, -1), taps, np.moveaxis(result, axis, -1), settings)
        return returned(result, out)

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


def _readable(call: Call, name: str, array: Operand) -> Operand:
    """Return the array with at least one dimension, in the nearest type that the library reads."""
    return converted(call, name, array if array.ndim else array.reshape(1), nearest_dtype(array.dtype), SIGNALS)


def _run_batch(call: Call, a: NDArray[Any], b: NDArray[Any], out: NDArray[Any], settings: ConvolveStruct) -> None:
    """Filter along the last axis. The library takes a matrix, so axes that no stride can merge cost a copy."""
    signals, taps = _readable(call, "a", a), _readable(call, "b", b)
    if not _rows_are_even(signals):
        refuse_inherited(call.operation, "a", signals)
        dense = allocated(call, "rearranging a", signals.shape, signals.dtype)
        copy(call, dense, signals)
        signals = dense
    # The library cannot keep an input safe that it knows only as a copy.
    direct = _rows_are_even(out) and (signals is a or not np.may_share_memory(a, out))
    results = out if direct else allocated(call, "rearranging the result", out.shape, out.dtype)
    rows = math.prod(out.shape[:-1])
    arrays = [signals.reshape(rows, a.shape[-1]), taps, results.reshape(rows, out.shape[-1])]
    call.run("convolve", arrays, settings, last=direct)
    if not direct:
        deliver(call, {"out": (out, results)}, [a, b])


def _rows_are_even(array: NDArray[Any]) -> bool:
    """Return whether one stride steps through all axes but the last, so that `reshape` gives a matrix with no copy."""
    axes = [(length, stride) for length, stride in zip(array.shape[:-1], array.strides, strict=False) if length > 1]
    return not array.size or all(outer == length * inner for (_, outer), (length, inner) in itertools.pairwise(axes))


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
    return nearest_dtype(np.promote_types(a, b))
