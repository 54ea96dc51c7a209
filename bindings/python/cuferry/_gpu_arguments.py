"""Reads a call's arguments that are on a GPU, and makes its results there."""

from __future__ import annotations

import dataclasses
import itertools
import math
from collections.abc import Callable
from typing import Any

import numpy as np

from ._call import Call
from ._errors import ArgumentError, ArgumentTypeError, Error, Status, error_for
from ._gpu_libraries import gpu_view
from ._gpu_view import GpuView, is_narrow_float, type_name
from ._rounding import Keep


def gpu_input(call: Call, name: str, value: object, keep: Keep) -> GpuView | None:
    """Return an input that is on a GPU, or None for any other."""
    if (view := _view(call, name, value)) is None:
        return None
    call.gpu_inputs += (view,)
    if is_narrow_float(view.dtype):
        return view if Keep.FLOAT_TYPE in keep else gpu_converted(call, name, view, np.dtype(np.float32))
    if view.dtype.kind not in "biufc" and Keep.ANY_TYPE not in keep:
        raise ArgumentTypeError(
            f"{call.operation}: {name} must be a dense array of plain numbers, not {type_name(view.dtype)}."
        )
    return view


def refuse_gpu_items(call: Call, name: str, value: object) -> None:
    """Name the cause if a list could not be read because it holds arrays on a GPU."""
    if isinstance(value, list | tuple):
        items = itertools.chain.from_iterable(row if isinstance(row, list | tuple) else [row] for row in value)
        if any(gpu_view(call.operation, name, item) is not None for item in items):
            raise ArgumentTypeError(
                f"{call.operation}: {name} is a {type(value).__name__} of arrays on a GPU. Stack them into one with "
                "their own library."
            ) from None


def gpu_output(call: Call, name: str, value: object) -> GpuView | None:
    """Return an argument to write that is on a GPU, or None for any other."""
    view = _view(call, name, value, written=True)
    if view is not None and view.read_only:
        raise ArgumentError(f"{call.operation}: {name} is read-only.")
    return view


def gpu_converted(call: Call, name: str, view: GpuView, dtype: np.dtype[Any]) -> GpuView:
    """Return an array in another type, converted on its GPU by its own library."""
    if view.dtype == bool and dtype == np.uint8:
        return view.view(dtype)
    try:
        return _made(call, f"converting {name}", view, view.shape, dtype, lambda: view.library.converted(view, dtype))
    except NotImplementedError:
        raise ArgumentTypeError(
            f"{call.operation}: {name} is {type_name(view.dtype)}. Convert it to {dtype} with its own library."
        ) from None


def gpu_result(call: Call, shape: tuple[int, ...], dtype: np.dtype[Any]) -> GpuView:
    """Return a new array of the kind of the call's first input on a GPU."""
    like = call.gpu_inputs[0]
    if like.gpu is None:
        like = dataclasses.replace(like, gpu=next((view.gpu for view in call.gpu_inputs if view.gpu), 0))
    try:
        return _made(call, "the result", like, shape, dtype, lambda: like.library.empty(like, shape, dtype))
    except NotImplementedError:
        raise ArgumentTypeError(
            f"{call.operation}: the result is {type_name(dtype)}, which the first input on a GPU has no type for. "
            "Pass an array to fill as out."
        ) from None


def _view(call: Call, name: str, value: object, *, written: bool = False) -> GpuView | None:
    try:
        return gpu_view(call.operation, name, value, written=written)
    except Error:
        call.fails_in_python()
        raise


def _made(
    call: Call, what: str, like: GpuView, shape: tuple[int, ...], dtype: np.dtype[Any], make: Callable[[], object]
) -> GpuView:
    size = math.prod(shape) * dtype.itemsize
    try:
        if size >= 2**48:  # some libraries abort when a size overflows
            raise MemoryError
        array = make()
    except MemoryError:
        call.fails_in_python()
        raise error_for(
            Status.OUT_OF_GPU_MEMORY,
            f"{call.operation}: {what} needs {size} bytes ({size / 2**30:.4g} GiB) on GPU {like.gpu}, which could not "
            "be allocated. Work in parts, free memory there, or pass a NumPy array as out.",
        ) from None
    except Error as error:
        call.fails_in_python()
        raise error_for(error.status, f"{call.operation}: {str(error).partition(': ')[2]}") from None
    view = _view(call, what, array)
    assert view is not None
    return view
