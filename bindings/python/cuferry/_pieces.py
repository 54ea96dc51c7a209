"""Scans, conversions and copies of arrays, in pieces between which a call can be stopped."""

from __future__ import annotations

import math
from collections.abc import Iterator
from typing import Any, TypeVar, cast

import numpy as np
from numpy.lib.stride_tricks import as_strided
from numpy.typing import DTypeLike, NDArray

from ._arrays import COMMON_DTYPES, Operand, float_dtype, nearest_dtype
from ._call import Call
from ._errors import OutOfMemoryError
from ._float_mode import default_float_mode
from ._gpu_arguments import gpu_converted
from ._gpu_view import GpuView
from ._memory import refuse_inherited
from ._rounding import FACTORS, Keep, lost_long_doubles, would_round

Array = NDArray[Any]
Placed = TypeVar("Placed", bound=Operand)

# The elements of a piece. The slowest conversions of so many take about 20 ms.
NUMBERS_AT_ONCE = 1 << 17
OBJECTS_AT_ONCE = 1 << 13
BYTES_AT_ONCE = 1 << 20
# Up to this step, it is quicker to scan the bytes between the elements too.
WIDEST_STEP = 8


def pieces(call: Call, *arrays: Array, most: int = NUMBERS_AT_ONCE) -> Iterator[tuple[Array, ...]]:
    """Yield matching views that cover arrays of one shape, in the order of the first one's memory."""
    first = arrays[0]
    if first.size <= most:
        yield arrays
        return
    slowest = max(range(first.ndim), key=lambda axis: (first.shape[axis] > 1, abs(first.strides[axis])))
    step = max(1, most * first.shape[slowest] // first.size)
    for start in range(0, first.shape[slowest], step):
        call.check()
        index = (slice(None),) * slowest + (slice(start, start + step),)
        yield from pieces(call, *(array[index] for array in arrays), most=most)


def allocated(call: Call, what: str, shape: tuple[int, ...], dtype: DTypeLike, like: Array | None = None) -> Array:
    """Return a new array, in C order or with its axes in the order of another's."""
    try:
        return np.empty(shape, dtype) if like is None else np.empty_like(like, dtype, shape=shape)
    except (MemoryError, ValueError):
        size = math.prod(shape) * np.dtype(dtype).itemsize
        raise OutOfMemoryError(
            f"{call.operation}: {what} needs {size} bytes ({size / 2**30:.4g} GiB) of host memory, which could not be "
            "allocated. Work in parts, or use a numpy.memmap."
        ) from None


def converted(call: Call, name: str, array: Placed, dtype: np.dtype[Any], keep: Keep) -> Placed:
    """Return an array in another type, with no copy if its bytes will do. Booleans become 0 and 1."""
    if array.dtype == dtype:
        return array
    if isinstance(array, GpuView):
        return cast(Placed, gpu_converted(call, name, array, dtype))
    return cast(Placed, _host_converted(call, name, array, dtype, keep))


def in_library_type(call: Call, name: str, array: Placed, keep: Keep) -> Placed:
    """Return an array in the nearest type that every operation can read."""
    return array if array.dtype in COMMON_DTYPES else converted(call, name, array, nearest_dtype(array.dtype), keep)


def as_floats(call: Call, name: str, array: Placed) -> Placed:
    """Return a parameter such as weights in float32 or float64."""
    return converted(call, name, array, float_dtype(call.operation, name, array), FACTORS)


def _host_converted(call: Call, name: str, array: Array, dtype: np.dtype[Any], keep: Keep) -> Array:
    if array.dtype == bool and dtype == np.uint8 and has_plain_booleans(call, name, array):
        return array.view(np.uint8)
    refuse_inherited(call.operation, name, array)
    result = allocated(call, f"converting {name}", array.shape, dtype, like=array)
    if dtype.kind in "iu" or array.dtype.char == dtype.char:  # no floating-point arithmetic
        copy(call, result, array)
        return result
    for target, source in pieces(call, result, array):
        with default_float_mode():
            target[...] = source
            if source.dtype.char in "gG" and (lost := lost_long_doubles(source, target, keep)).any():
                raise would_round(call.operation, name, source[lost][0], target[lost][0])
    return result


def has_plain_booleans(call: Call, name: str, array: Array) -> bool:
    """Return whether every byte of a boolean array is 0 or 1. NumPy takes any other for True."""
    refuse_inherited(call.operation, name, array)
    return all(
        _with_small_gaps(piece).max(initial=0) <= 1 or piece.max() <= 1
        for (piece,) in pieces(call, array.view(np.uint8), most=BYTES_AT_ONCE)
    )


def _with_small_gaps(values: Array) -> Array:
    """Widen a view of bytes to those between them, since NumPy has vector loops only for consecutive ones."""
    shape, strides = list(values.shape), list(values.strides)
    step, axis = min(((abs(s), axis) for axis, s in enumerate(strides) if shape[axis] > 1), default=(1, 0))
    if not 1 < step <= WIDEST_STEP:
        return values
    ascending = np.flip(values, axis) if strides[axis] < 0 else values
    shape[axis], strides[axis] = (shape[axis] - 1) * step + 1, 1
    return as_strided(ascending, shape, strides, writeable=False)


def copy(call: Call, target: Array, source: Array) -> None:
    """Fill an array from another of its shape."""
    for target_piece, source_piece in pieces(call, target, source):
        target_piece[...] = source_piece
