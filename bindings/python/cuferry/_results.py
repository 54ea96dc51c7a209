"""Asks the library for the shape and type of an operation's result.

Small calls would notice the asking, so each operation keeps the answers for the shapes and types that it saw last.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from ctypes import c_int64
from typing import Any

import numpy as np

from . import _native
from ._arrays import DTYPES, layout, nearest_dtype

Form = tuple[tuple[int, ...], np.dtype[Any]]
"""An array's shape and type."""

KEPT_ANSWERS = 256


def result_form(
    operation: str,
    function: str,
    inputs: Sequence[Form | None],
    *arguments: object,
    names: Mapping[str, str] | None = None,
) -> Form:
    """Call cuferry_<function>_result with the layout that each input has once it is converted, then the arguments."""
    layouts = [form and layout(nearest_dtype(form[1]), form[0], (0,) * len(form[0])) for form in inputs]
    result = _native.LayoutStruct(long_shape=(c_int64 * _native.MAX_LONG_DIMS)())
    _native.call(operation, f"{function}_result", *layouts, *arguments, result, names=names)
    lengths = result.shape if result.ndim <= _native.MAX_DIMS else result.long_shape
    return tuple(lengths[: result.ndim]), DTYPES[result.dtype]
