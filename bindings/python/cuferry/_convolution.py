"""Convolution and correlation along one axis."""

from __future__ import annotations

import functools
import operator
from ctypes import c_char_p, c_int32, c_int64
from typing import TYPE_CHECKING

import numpy as np

from ._arrays import Input, Operand, Output, Result, nearest_dtype
from ._call import Call
from ._errors import ArgumentError, ArgumentTypeError
from ._inputs import as_array
from ._native import Struct
from ._options import RunOptions, encoded
from ._outputs import deliver, overwrites_unseen, result_array, returned
from ._pieces import allocated, converted
from ._results import KEPT_ANSWERS, Form, result_form
from ._rounding import SIGNALS

if TYPE_CHECKING:
    from typing_extensions import Unpack

_MODES = ("full", "same", "valid")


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
        return _compute(call, a, b, mode, method, axis, lags, out)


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
        return _compute(call, a, b, mode, method, axis, lags, out)


def _compute(
    call: Call, a: Input, b: Input, mode: str, method: str, axis: int, lags: range | None, out: Output | None
) -> Result:
    operation = call.operation
    signal, taps = _with_an_axis(as_array(call, "a", a, SIGNALS)), _with_an_axis(as_array(call, "b", b, SIGNALS))
    if taps.ndim > 1:
        raise ArgumentError(f"{operation}: b must be one filter, of 1 dimension, not {taps.ndim}.")
    if not isinstance(mode, str) or mode not in _MODES:
        raise ArgumentError(f"{operation}: the mode {mode!r} is unknown. Choose full, same or valid.")
    if lags is not None and not (isinstance(lags, range) and lags.step == 1):
        raise ArgumentTypeError(f"{operation}: lags must be a range with a step of 1, not {lags!r}.")
    try:
        axis = operator.index(axis)
    except TypeError:
        raise ArgumentTypeError(f"{operation}: axis must be an integer, not {axis!r}.") from None
    forms = (signal.shape, signal.dtype), (taps.shape, taps.dtype)
    settings, form = request(operation, *forms, mode, encoded(operation, "method", method), axis, lags)
    result = result_array(call, out, *form)
    source = converted(call, "a", signal, nearest_dtype(signal.dtype), SIGNALS)
    inputs = [source, converted(call, "b", taps, nearest_dtype(taps.dtype), SIGNALS)]
    if source is not signal and isinstance(result, np.ndarray) and overwrites_unseen(signal, source, [result]):
        apart = allocated(call, "the result", *form)
        call.run("convolve", [*inputs, apart], settings, last=False)
        deliver(call, {"out": (result, apart)}, [signal])
    else:
        call.run("convolve", [*inputs, result], settings)
    return returned(result, out)


@functools.lru_cache(KEPT_ANSWERS)
def request(
    operation: str, a: Form, b: Form, mode: str, method: bytes, axis: int, lags: range | None
) -> tuple[ConvolveStruct, Form]:
    """Return the library's options, which must not be changed, and the shape and type of the result."""
    if abs(axis) >= 2**31:
        raise ArgumentError(f"{operation}: axis is {axis}, but a has {len(a[0])} dimensions.")
    settings = ConvolveStruct(
        method=method, correlate=operation == "correlate", mode=mode.encode(), has_axis=1, axis=axis
    )
    shape, dtype = result_form(operation, "convolve", [a, b], settings)
    if lags is None:
        return settings, (shape, dtype)
    if mode != "full":
        raise ArgumentError(f"{operation}: give lags or the mode {mode!r}, not both.")
    lowest = 1 - b[0][0] if settings.correlate else 0
    there = range(lowest, lowest + shape[axis])
    if lags and (lags.start < there.start or lags.stop > there.stop):
        raise ArgumentError(f"{operation}: lags is {lags}, but the result has only {there}.")
    settings.mode, settings.start = None, lags.start - lowest if lags else 0
    lengths = list(shape)
    lengths[axis] = len(lags)
    return settings, (tuple(lengths), dtype)


def _with_an_axis(array: Operand) -> Operand:
    return array if array.ndim else array.reshape(1)
