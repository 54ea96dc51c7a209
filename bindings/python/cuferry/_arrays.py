"""Turns what users pass into arrays that the library can read and write."""

from __future__ import annotations

import functools
import math
from ctypes import c_void_p
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from ._errors import ArgumentError, ArgumentTypeError, OutOfMemoryError
from ._native import MAX_DIMS, LayoutStruct

_STRIDED = 2
# In the order of cuferry_dtype.
_CODES = ["f8", "f4", "i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8", "c8", "c16"]
_DTYPES = {np.dtype(code): number for number, code in enumerate(_CODES)}


def as_array(operation: str, name: str, value: ArrayLike) -> NDArray[Any]:
    """Return `value` as an array of numbers or booleans, without a copy if it is one."""
    try:
        array = np.asarray(value)
    except ValueError as error:
        raise ArgumentError(f"{operation}: {name} is not a rectangular array: {error}") from None
    except TypeError as error:
        raise ArgumentTypeError(f"{operation}: {name} cannot be read as an array in host memory: {error}") from None
    if array.dtype == object and array.ndim > 0:
        array = _numbers_in(operation, name, array)
    if array.dtype.kind not in "biufc":
        kind = type(value).__name__ if array.dtype == object else array.dtype
        raise ArgumentTypeError(f"{operation}: {name} must be a dense array of numbers, not {kind}.")
    return array


def _numbers_in(operation: str, name: str, array: NDArray[Any]) -> NDArray[Any]:
    """Return the numbers in an object array, such as a data frame of mixed columns gives."""
    try:
        natural = np.array(array.tolist())
        return (
            np.array([float(item) for item in array.flat]).reshape(array.shape) if natural.dtype == object else natural
        )
    except (TypeError, ValueError, OverflowError) as error:
        raise ArgumentTypeError(f"{operation}: {name} holds something that is not a number: {error}") from None


def real_dtype(operation: str, **arrays: NDArray[Any]) -> np.dtype[Any]:
    """Return float32 if that holds every array's floats, and float64 for all other real numbers."""
    for name, array in arrays.items():
        if array.dtype.kind == "c":
            raise ArgumentTypeError(f"{operation}: {name} is {array.dtype.name}; it must be real.")
    narrow = all(array.dtype.kind == "f" and array.dtype.itemsize <= 4 for array in arrays.values())
    return np.dtype(np.float32 if narrow else np.float64)


def converted(operation: str, name: str, array: NDArray[Any], dtype: DTypeLike) -> NDArray[Any]:
    """Return the array in a type and the machine's byte order, without a copy if it has both."""
    try:
        return array.astype(dtype, copy=False)
    except MemoryError:
        raise _too_large(operation, f"converting {name}", array.shape, dtype) from None


def result_array(
    operation: str, out: NDArray[Any] | None, shape: tuple[int, ...], dtype: DTypeLike, name: str = "out"
) -> NDArray[Any]:
    """Return a fresh array for a result, or `out` once it is known to suit."""
    if out is None:
        try:
            return np.empty(shape, dtype)
        except (MemoryError, ValueError):
            raise _too_large(operation, "the result", shape, dtype) from None
    if not isinstance(out, np.ndarray):
        raise ArgumentTypeError(f"{operation}: {name} must be a NumPy array, not {type(out).__name__}.")
    if out.dtype != dtype:
        raise ArgumentTypeError(f"{operation}: {name} is {out.dtype}, but the result is {np.dtype(dtype)}.")
    if out.shape != shape:
        raise ArgumentError(f"{operation}: {name} has shape {out.shape}, but the result has shape {shape}.")
    if not out.flags.writeable:
        raise ArgumentError(f"{operation}: {name} is read-only.")
    return out


def _too_large(operation: str, what: str, shape: tuple[int, ...], dtype: DTypeLike) -> OutOfMemoryError:
    size = math.prod(shape) * np.dtype(dtype).itemsize
    return OutOfMemoryError(
        f"{operation}: {what} needs {size} bytes ({size / 2**30:.4g} GiB) of host memory, which could not be "
        "allocated. Work in parts, or use a numpy.memmap."
    )


def described(array: NDArray[Any] | None) -> tuple[c_void_p | None, LayoutStruct | None]:
    """Return the pointer and layout that stand for an array in C; None gives two NULLs."""
    if array is None:
        return None, None
    return c_void_p(array.ctypes.data), _layout(array.dtype, array.shape, array.strides)


@functools.lru_cache(64)
def _layout(dtype: np.dtype[Any], shape: tuple[int, ...], strides: tuple[int, ...]) -> LayoutStruct:
    """Return a layout that must not be changed. Small calls that repeat would notice making it anew."""
    return LayoutStruct(
        dtype=_DTYPES[dtype], order=_STRIDED, ndim=len(shape), shape=shape[:MAX_DIMS], byte_strides=strides[:MAX_DIMS]
    )
