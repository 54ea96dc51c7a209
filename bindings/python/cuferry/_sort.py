"""Stable sorting."""

from __future__ import annotations

import numbers
from ctypes import c_int32
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ._arrays import as_array, converted, result_array
from ._call import RunOptions, run
from ._errors import ArgumentError, ArgumentTypeError
from ._native import Struct

if TYPE_CHECKING:
    from typing_extensions import Unpack

Array = NDArray[Any]

_POSITION_TYPES = tuple(map(np.dtype, ["i4", "u4", "i8", "u8"]))


class SortStruct(Struct):
    """cuferry_sort_options."""

    _fields_ = (("descending", c_int32), ("nan_first", c_int32), ("begin_bit", c_int32), ("end_bit", c_int32))


def sort(
    keys: ArrayLike,
    descending: bool = False,
    *,
    bits: tuple[int, int] | None = None,
    nan_first: bool = False,
    out: Array | None = None,
    **options: Unpack[RunOptions],
) -> Array:
    """Return the keys in order. Equal keys keep their order in both directions, and every bit is preserved.

    Args:
        keys: One dimension of booleans, integers, float32 or float64, with any stride or byte order.
        descending: Put the largest first.
        bits: (begin, end) to compare unsigned keys by bits begin to end - 1 alone; bit 0 is the lowest.
        nan_first: Put NaNs first. Otherwise they go last, in both directions.
        out: An array of the keys' type and length to fill and return. `out=keys` sorts in place, and then an error
            leaves the keys as they were.
        **options: See `RunOptions`.

    Returns:
        An array of the keys' type, in the machine's byte order unless it is `out`.
    """
    given = _keys("sort", keys)
    order = _order("sort", given, descending, nan_first, bits)
    out = _keys_result("sort", given, out, "out")
    if out.dtype.isnative:
        run("sort", [_native_keys("sort", given), None, _native_keys("sort", out), None, None], order, options)
    else:
        out[...] = sort(given, descending, bits=bits, nan_first=nan_first, **options)
    return out


def argsort(
    keys: ArrayLike,
    descending: bool = False,
    *,
    bits: tuple[int, int] | None = None,
    nan_first: bool = False,
    out: NDArray[np.integer[Any]] | None = None,
    **options: Unpack[RunOptions],
) -> NDArray[np.integer[Any]]:
    """Return the positions that put the keys in order, as `numpy.argsort` does with `kind="stable"`.

    Args:
        keys: As for `sort`.
        descending: Put the largest first. The positions of equal keys still rise.
        bits: As for `sort`.
        nan_first: As for `sort`.
        out: An array of int32, uint32, int64 or uint64 to fill and return. The narrow types are faster.
        **options: See `RunOptions`.

    Returns:
        An array of int64, unless it is `out`.
    """
    given = _keys("argsort", keys)
    order = _order("argsort", given, descending, nan_first, bits)
    dtype = out.dtype if isinstance(out, np.ndarray) else np.dtype(np.int64)
    if dtype not in _POSITION_TYPES:
        raise ArgumentTypeError(f"argsort: out is {dtype}; it must be int32, uint32, int64 or uint64.")
    out = result_array("argsort", out, given.shape, dtype)
    run("sort", [_native_keys("argsort", given), None, None, None, out], order, options)
    return out


def sort_pairs(
    keys: ArrayLike,
    values: ArrayLike,
    descending: bool = False,
    bits: tuple[int, int] | None = None,
    *,
    nan_first: bool = False,
    out: tuple[Array | None, Array | None] | None = None,
    **options: Unpack[RunOptions],
) -> tuple[Array, Array]:
    """Return the keys in order, and the values in the order of their keys.

    Args:
        keys: As for `sort`.
        values: One for each key, of any type of 1, 2, 4 or 8 bytes that holds no Python objects.
        descending: As for `sort`.
        bits: As for `sort`.
        nan_first: As for `sort`.
        out: Arrays for the keys and the values; None in place of either gives a new one. `out=(keys, values)` sorts
            in place, and then an error leaves both as they were.
        **options: See `RunOptions`.

    Returns:
        The keys, as from `sort`, and the values in their own type.
    """
    given, cargo = _keys("sort_pairs", keys), _values(values)
    if len(given) != len(cargo):
        raise ArgumentError(
            f"sort_pairs: keys has {len(given)} elements and values has {len(cargo)}; they must have the same number."
        )
    order = _order("sort_pairs", given, descending, nan_first, bits)
    if out is not None and not (isinstance(out, tuple | list) and len(out) == 2):
        raise ArgumentTypeError("sort_pairs: out must be a pair: an array for the keys and one for the values.")
    keys_out, values_out = out or (None, None)
    keys_out = _keys_result("sort_pairs", given, keys_out, "out[0]")
    values_out = result_array("sort_pairs", values_out, cargo.shape, cargo.dtype, "out[1]")
    if keys_out.dtype.isnative:
        source, target = _native_keys("sort_pairs", given), _native_keys("sort_pairs", keys_out)
        run("sort", [source, _raw(cargo), target, _raw(values_out), None], order, options)
        return keys_out, values_out

    # The library cannot write keys in the other byte order, so both results go through new arrays.
    if np.shares_memory(keys_out, values_out):
        raise ArgumentError("sort_pairs: out[0] overlaps out[1] in memory. Give each result an array of its own.")
    sorted_keys, sorted_values = sort_pairs(given, cargo, descending, bits, nan_first=nan_first, **options)
    try:
        keys_out[...] = sorted_keys
    finally:  # a Ctrl-C between the two must not part the values from their keys
        _raw(values_out)[...] = _raw(sorted_values)
    return keys_out, values_out


def _keys_result(operation: str, keys: Array, out: Array | None, name: str) -> Array:
    """Return a new array for the sorted keys, or `out`, which may have either byte order."""
    dtype = keys.dtype.newbyteorder("=")
    if isinstance(out, np.ndarray) and not out.dtype.isnative:
        dtype = dtype.newbyteorder()
    return result_array(operation, out, keys.shape, dtype, name)


def _keys(operation: str, keys: ArrayLike) -> Array:
    array = _flat(operation, "keys", keys, as_array(operation, "keys", keys))
    if array.dtype.kind == "c" or (array.dtype.kind == "f" and array.itemsize not in (4, 8)):
        raise ArgumentTypeError(
            f"{operation}: keys is {array.dtype.name}; keys are booleans, integers, float32 or float64."
        )
    from_objects = isinstance(keys, list | tuple) or getattr(keys, "dtype", None) == np.dtype(object)
    if from_objects and array.dtype.kind == "f" and np.any((array != np.array(keys, object)) & ~np.isnan(array)):
        raise ArgumentTypeError(
            f"{operation}: keys has numbers that float64 would round, which can change their order."
        )
    return array


def _values(values: ArrayLike) -> Array:
    try:
        array = np.asarray(values)
    except (TypeError, ValueError) as error:
        raise ArgumentTypeError(f"sort_pairs: values cannot be read as an array in host memory: {error}") from None
    if array.dtype.hasobject or array.itemsize not in (1, 2, 4, 8):
        raise ArgumentTypeError(
            f"sort_pairs: values is {array.dtype}; values have 1, 2, 4 or 8 bytes and hold no Python objects. "
            "For others, index them with argsort(keys)."
        )
    return _flat("sort_pairs", "values", values, array)


def _flat(operation: str, name: str, given: ArrayLike, array: Array) -> Array:
    if array.ndim != 1:
        raise ArgumentError(f"{operation}: {name} must have 1 dimension, not {array.ndim}.")
    if hasattr(given, "recordmask") and np.any(given.recordmask):  # naming numpy.ma would import it
        raise ArgumentTypeError(f"{operation}: {name} has masked elements. Pass {name}.filled(...) instead.")
    return array


def _native_keys(operation: str, keys: Array) -> Array:
    return _raw(keys) if keys.dtype == bool else converted(operation, "keys", keys, keys.dtype.newbyteorder("="))


def _raw(array: Array) -> Array:
    """Return the same memory as unsigned integers."""
    return np.asarray(array).view(f"u{array.itemsize}")


def _order(operation: str, keys: Array, descending: object, nan_first: object, bits: object) -> SortStruct:
    for name, flag in (("descending", descending), ("nan_first", nan_first)):
        if not isinstance(flag, bool | np.bool_):
            raise ArgumentTypeError(f"{operation}: {name} must be True or False, not {flag!r}.")
    begin, end = (0, 0) if bits is None else _bit_range(operation, keys, bits)
    return SortStruct(descending=bool(descending), nan_first=bool(nan_first), begin_bit=begin, end_bit=end)


def _bit_range(operation: str, keys: Array, bits: object) -> tuple[int, int]:
    if not (isinstance(bits, tuple | list) and len(bits) == 2 and all(isinstance(b, numbers.Integral) for b in bits)):
        raise ArgumentTypeError(f"{operation}: bits must be a pair of integers (begin, end), not {bits!r}.")
    begin, end = map(int, bits)
    if not 0 <= begin < end <= 8 * keys.itemsize:
        raise ArgumentError(
            f"{operation}: the bit range is {begin} to {end}; for {keys.dtype.name} keys it must have "
            f"0 <= begin < end <= {8 * keys.itemsize}."
        )
    return begin, end
