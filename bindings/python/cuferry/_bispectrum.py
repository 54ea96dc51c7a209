"""The bispectrum and bicoherence of a signal's windows."""

from __future__ import annotations

import functools
import numbers
from ctypes import POINTER, byref, c_char_p, c_double, c_int32, c_int64, c_void_p
from typing import TYPE_CHECKING, Literal

import numpy as np
from numpy.typing import NDArray

from . import _native
from ._arrays import Input, Output, Result, float_dtype, nearest_dtype
from ._call import Call
from ._errors import ArgumentError, ArgumentTypeError
from ._inputs import as_array
from ._options import RunOptions, encoded, flag
from ._outputs import result_array, returned
from ._pieces import converted
from ._results import KEPT_ANSWERS, Form, result_form
from ._rounding import FACTORS, SIGNALS

if TYPE_CHECKING:
    from typing_extensions import Unpack

Quantity = Literal["stack", "magnitude", "mean", "bicoherence"]
Bins = range | tuple[int, int] | None

# In the order of cuferry_bispectrum_output.
_OUTPUTS = ("stack", "magnitude", "mean", "bicoherence")


class BispectrumStruct(_native.Struct):
    """cuferry_bispectrum_options."""

    _fields_ = (
        ("nfft", c_int64),
        ("hop", c_int64),
        ("first_bin", c_int64),
        ("bins", c_int64),
        ("taper", c_char_p),
        ("output", c_int32),
        ("remove_mean", c_int32),
        ("window", c_int64),
        ("first_bin2", c_int64),
        ("bins2", c_int64),
        ("pool", POINTER(c_int64)),
        ("pool_count", c_int64),
    )


def bispectrum(
    x: Input,
    nfft: int,
    hop: int | None = None,
    output: Quantity = "stack",
    *,
    y: Input | None = None,
    z: Input | None = None,
    taper: str | Input | None = None,
    remove_mean: bool = False,
    bins: Bins = None,
    out: Output | None = None,
    **options: Unpack[RunOptions],
) -> Result:
    """Return B[w, j, k] = X[j] Y[k] conj(Z[(j + k) % nfft]), where X, Y and Z are the unscaled DFTs of window w.

    Args:
        x: A real signal. Window w is x[w * hop : w * hop + nfft]; a short tail is dropped.
        nfft: The samples in a window: any number.
        hop: The samples from one window to the next; nfft by default.
        output: "stack" for B, "magnitude" for abs(B), "mean" for B.mean(axis=0), or "bicoherence". The last two
            never form the stack.
        y: With z, the other signals of a cross-bispectrum, as long as x. By default both are x.
        z: See y.
        taper: "hann", "hamming" or "blackman" (periodic, as `scipy.signal.get_window` gives them), or nfft values.
        remove_mean: Whether each window loses its mean, before the taper.
        bins: The bins of j and k, as a range or (start, stop). A negative start gives negative frequencies.
        out: An array of the result's shape and type to fill and return. It may be strided, or a `numpy.memmap`.
        **options: See `RunOptions`.

    Returns:
        windows x bins x bins values, or bins x bins: of single precision if all signals are, else of double.
    """
    if not isinstance(output, str) or output not in _OUTPUTS:
        raise ArgumentError(f"bispectrum: the output {output!r} is unknown. Choose from {', '.join(_OUTPUTS)}.")
    with Call("bispectrum", options) as call:
        return _compute(call, {"x": x, "y": y, "z": z}, nfft, hop, output, taper, remove_mean, bins, out)


def bicoherence(
    x: Input,
    nfft: int,
    hop: int | None = None,
    *,
    y: Input | None = None,
    z: Input | None = None,
    taper: str | Input | None = None,
    remove_mean: bool = False,
    bins: Bins = None,
    out: Output | None = None,
    **options: Unpack[RunOptions],
) -> Result:
    """Return the squared bicoherence |sum B|^2 / (sum |X[j] Y[k]|^2 * sum |Z[j + k]|^2), summing over windows.

    It lies in [0, 1], and is 0 where the divisor is. The arguments are those of `bispectrum`.
    """
    with Call("bicoherence", options, reported="bispectrum") as call:
        return _compute(call, {"x": x, "y": y, "z": z}, nfft, hop, "bicoherence", taper, remove_mean, bins, out)


def bispectrum_windows(samples: int, nfft: int, hop: int | None = None) -> int:
    """Return the number of windows in a signal of that many samples."""
    name = "bispectrum_windows"
    return _shape(name, _integer(name, "samples", samples), _settings(name, nfft, hop, (0, 1)))[0]


def bispectrum_frequencies(nfft: int, sample_rate: float = 1.0, *, bins: Bins = None) -> NDArray[np.float64]:
    """Return the frequency, bin * sample_rate / nfft, of each row and column of a result."""
    name = "bispectrum_frequencies"
    if not isinstance(sample_rate, numbers.Real):
        raise ArgumentTypeError(f"{name}: sample_rate must be a number, not {sample_rate!r}.")
    settings = _settings(name, nfft, None, bins)
    axis = np.empty(_shape(name, settings.nfft, settings)[1])
    _native.call(name, name, c_double(float(sample_rate)), settings, c_void_p(axis.ctypes.data))
    return axis


def _compute(
    call: Call,
    given: dict[str, Input | None],
    nfft: int,
    hop: int | None,
    output: Quantity,
    taper: str | Input | None,
    remove_mean: bool,
    bins: Bins,
    out: Output | None,
) -> Result:
    operation = call.operation
    remove_mean = flag(operation, "remove_mean", remove_mean)
    settings = _settings(operation, nfft, hop, bins)
    settings.output, settings.remove_mean = _OUTPUTS.index(output), remove_mean
    signals = {
        name: as_array(call, name, value, SIGNALS) for name, value in given.items() if value is not None or name == "x"
    }
    weights = None
    if isinstance(taper, str):
        settings.taper = encoded(operation, "taper", taper)
    elif taper is not None:
        weights = as_array(call, "taper", taper, FACTORS)
        weights = converted(call, "taper", weights, float_dtype(operation, "taper", weights), FACTORS)
    forms = tuple((signals[name].shape, signals[name].dtype) if name in signals else None for name in given)
    form = _result(operation, forms, settings.nfft, settings.hop, settings.first_bin, settings.bins, settings.output)
    result = result_array(call, out, *form)
    signals = {
        name: converted(call, name, array, nearest_dtype(array.dtype), SIGNALS) for name, array in signals.items()
    }
    call.run("bispectrum", [*map(signals.get, given), weights, result], settings)
    return returned(result, out)


@functools.lru_cache(KEPT_ANSWERS)
def _result(
    operation: str, signals: tuple[Form | None, ...], nfft: int, hop: int, first_bin: int, bins: int, output: int
) -> Form:
    settings = BispectrumStruct(nfft=nfft, hop=hop, first_bin=first_bin, bins=bins, output=output)
    return result_form(operation, "bispectrum", signals, settings)


def _integer(operation: str, name: str, value: object) -> int:
    if not isinstance(value, numbers.Integral) or isinstance(value, bool):
        raise ArgumentTypeError(f"{operation}: {name} must be an integer, not {value!r}.")
    if abs(int(value)) >= 2**62:
        raise ArgumentError(f"{operation}: {name} is {value}, which is beyond any signal.")
    return int(value)


def _settings(operation: str, nfft: object, hop: object, bins: object) -> BispectrumStruct:
    settings = BispectrumStruct(nfft=_integer(operation, "nfft", nfft))
    if hop is not None:
        settings.hop = _integer(operation, "hop", hop)
        if settings.hop < 1:
            raise ArgumentError(f"{operation}: hop is {hop}; it must be positive, or None for nfft.")
    if bins is not None:
        ends = (bins.start, bins.stop) if isinstance(bins, range) and bins.step == 1 else bins
        if not isinstance(ends, tuple | list) or len(ends) != 2:
            raise ArgumentTypeError(f"{operation}: bins must be (start, stop) or a range of step 1, not {bins!r}.")
        start, stop = (_integer(operation, "an end of bins", end) for end in ends)
        if stop <= start:
            raise ArgumentError(f"{operation}: bins {bins!r} is empty.")
        settings.first_bin, settings.bins = start, stop - start
    return settings


def _shape(operation: str, samples: int, settings: BispectrumStruct) -> tuple[int, int]:
    windows, bins = c_int64(), c_int64()
    _native.call(operation, "bispectrum_shape", c_int64(samples), settings, byref(windows), byref(bins))
    return windows.value, bins.value
