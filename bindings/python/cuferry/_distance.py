"""Distances between rows."""

from __future__ import annotations

from ctypes import c_char_p
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ._arrays import as_array, converted, real_dtype, result_array
from ._call import RunOptions, encoded, run
from ._errors import ArgumentError
from ._native import Struct

if TYPE_CHECKING:
    from typing_extensions import Unpack

Distances = NDArray[np.floating[Any]]


class DistanceStruct(Struct):
    """cuferry_distance_options."""

    _fields_ = (("metric", c_char_p),)


def cdist(
    XA: ArrayLike,
    XB: ArrayLike,
    metric: str = "euclidean",
    *,
    out: Distances | None = None,
    **options: Unpack[RunOptions],
) -> Distances:
    """Return the distance from each row of XA to each row of XB, as `scipy.spatial.distance.cdist` does.

    Args:
        XA: m points of d coordinates, in any layout or byte order.
        XB: n points of d coordinates.
        metric: "euclidean" or "sqeuclidean".
        out: An m x n array of the result's type to fill and return. It may be strided, or a `numpy.memmap`.
        **options: See `RunOptions`.

    Returns:
        An m x n array: float32 if both inputs are, else float64.
    """
    a, b = _points("cdist", XA=XA, XB=XB)
    if a.shape[1] != b.shape[1]:
        raise ArgumentError(
            f"cdist: XA has {a.shape[1]} columns and XB has {b.shape[1]}; they must have the same number."
        )
    out = result_array("cdist", out, (len(a), len(b)), a.dtype)
    run("cdist", [a, b, out], DistanceStruct(metric=encoded("cdist", "metric", metric)), options)
    return out


def distance_matrix(
    X: ArrayLike, metric: str = "euclidean", *, out: Distances | None = None, **options: Unpack[RunOptions]
) -> Distances:
    """Return the distances between all rows of X: exactly symmetric, with zeros on the diagonal.

    Args:
        X: m points of d coordinates, in any layout or byte order.
        metric: As for `cdist`.
        out: An m x m array of the result's type to fill and return.
        **options: See `RunOptions`.

    Returns:
        An m x m array: float32 if X is, else float64.
    """
    (x,) = _points("distance_matrix", X=X)
    out = result_array("distance_matrix", out, (len(x), len(x)), x.dtype)
    run("distance_matrix", [x, out], DistanceStruct(metric=encoded("distance_matrix", "metric", metric)), options)
    return out


def _points(operation: str, **sets: ArrayLike) -> list[NDArray[Any]]:
    """Return the sets as matrices of one floating-point type."""
    arrays = {name: as_array(operation, name, value) for name, value in sets.items()}
    for name, array in arrays.items():
        if array.ndim != 2:
            raise ArgumentError(f"{operation}: {name} must have 2 dimensions, a point in each row, not {array.ndim}.")
    dtype = real_dtype(operation, **arrays)
    # A set given twice is converted once, so that the library sees the symmetry.
    distinct = {id(array): name for name, array in arrays.items()}
    done = {key: converted(operation, name, arrays[name], dtype) for key, name in distinct.items()}
    return [done[id(array)] for array in arrays.values()]
