"""Distances between rows."""

from __future__ import annotations

import ctypes
import numbers
from ctypes import c_char_p, c_double, c_int32, c_void_p
from typing import TYPE_CHECKING, Any, cast

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ._arrays import as_array, converted, described, real_dtype, result_array
from ._call import RunOptions, encoded, run
from ._errors import ArgumentError, ArgumentTypeError
from ._native import LayoutStruct, Struct

if TYPE_CHECKING:
    from typing_extensions import Unpack

Distances = NDArray[np.floating[Any]]


class DistanceStruct(Struct):
    """cuferry_distance_options."""

    _fields_ = (
        ("metric", c_char_p),
        ("p", c_double),
        *(
            field
            for name in ("w", "V", "scale", "VI", "covariance")
            for field in ((name, c_void_p), (f"{name}_layout", ctypes.POINTER(LayoutStruct)))
        ),
        ("estimate", c_int32),
        ("omit_nan", c_int32),
    )


class MetricOptions(RunOptions, total=False):
    """The keywords of the distance functions: those of `RunOptions`, and SciPy's parameters of the metrics.

    Attributes:
        p: The power of "minkowski": above 0, and may be infinite (default 2).
        w: A weight for each column, none negative.
        V: The columns' variances, for "seuclidean". By default they are estimated from all rows given.
        VI: The inverse covariance, for "mahalanobis". By default it is estimated from all rows given.
    """

    p: float | None
    w: ArrayLike | None
    V: ArrayLike | None
    VI: ArrayLike | None


def cdist(
    XA: ArrayLike,
    XB: ArrayLike,
    metric: str = "euclidean",
    *,
    out: Distances | None = None,
    **options: Unpack[MetricOptions],
) -> Distances:
    """Return the distance from each row of XA to each row of XB, as `scipy.spatial.distance.cdist` does.

    Args:
        XA: m points of d coordinates, in any layout or byte order.
        XB: n points of d coordinates.
        metric: The name of any of SciPy's metrics, "spearman" or "valuejaccard".
        out: An m x n array of the result's type to fill and return. It may be strided, or a `numpy.memmap`.
        **options: See `MetricOptions`.

    Returns:
        An m x n array: float32 if both inputs are, else float64.
    """
    a, b = _points("cdist", XA=XA, XB=XB)
    out = result_array("cdist", out, (len(a), len(b)), a.dtype)
    _run("cdist", [a, b, out], metric, options)
    return out


def pdist(
    X: ArrayLike, metric: str = "euclidean", *, out: Distances | None = None, **options: Unpack[MetricOptions]
) -> Distances:
    """Return the distance of each pair of rows of X, in the order of `scipy.spatial.distance.pdist`.

    Args:
        X: m points of d coordinates, in any layout or byte order.
        metric: As for `cdist`.
        out: A vector of the result's length and type to fill and return.
        **options: See `MetricOptions`.

    Returns:
        A vector of m (m - 1) / 2 distances: float32 if X is, else float64.
    """
    (x,) = _points("pdist", X=X)
    out = result_array("pdist", out, (len(x) * (len(x) - 1) // 2,), x.dtype)
    _run("pdist", [x, out], metric, options)
    return out


def distance_matrix(
    X: ArrayLike, metric: str = "euclidean", *, out: Distances | None = None, **options: Unpack[MetricOptions]
) -> Distances:
    """Return `squareform(pdist(X))` in one step: exactly symmetric, with zeros on the diagonal.

    Args:
        X: m points of d coordinates, in any layout or byte order.
        metric: As for `cdist`.
        out: An m x m array of the result's type to fill and return.
        **options: See `MetricOptions`.

    Returns:
        An m x m array: float32 if X is, else float64.
    """
    (x,) = _points("distance_matrix", X=X)
    out = result_array("distance_matrix", out, (len(x), len(x)), x.dtype)
    _run("distance_matrix", [x, out], metric, options)
    return out


def nearest(
    queries: ArrayLike,
    points: ArrayLike,
    k: int,
    metric: str = "euclidean",
    *,
    out: tuple[Distances, NDArray[np.int64]] | None = None,
    **options: Unpack[MetricOptions],
) -> tuple[Distances, NDArray[np.int64]]:
    """Return the k nearest points to each query, without forming the matrix of all distances.

    Each row is exactly the start of a stable sort of that row of `cdist(queries, points)`: ascending, ties to the
    lower index, NaN last.

    Args:
        queries: m points of d coordinates, in any layout or byte order.
        points: n points of d coordinates.
        k: How many neighbours, from 0 to n.
        metric: As for `cdist`.
        out: The two results, to fill and return.
        **options: See `MetricOptions`.

    Returns:
        The m x k distances, float32 if both inputs are and else float64, and the m x k int64 indices into `points`.
    """
    a, b = _points("nearest", queries=queries, points=points)
    if not isinstance(k, numbers.Integral) or isinstance(k, bool):
        raise ArgumentTypeError(f"nearest: k must be an integer, not {k!r}.")
    if not 0 <= k <= len(b):
        raise ArgumentError(f"nearest: k is {k}, but it must be from 0 to the number of points, {len(b)}.")
    if out is not None and not (isinstance(out, tuple | list) and len(out) == 2):
        raise ArgumentTypeError("nearest: out must be a pair of arrays, for the distances and the indices.")
    distances = result_array("nearest", out[0] if out else None, (len(a), int(k)), a.dtype, "out[0]")
    indices = result_array("nearest", out[1] if out else None, (len(a), int(k)), np.int64, "out[1]")
    _run("nearest", [a, b, distances, indices], metric, options)
    return distances, indices


def _run(operation: str, arrays: list[NDArray[Any]], metric: str, options: MetricOptions) -> None:
    rest: dict[str, Any] = dict(options)
    struct = DistanceStruct(metric=encoded(operation, "metric", metric))
    if (p := rest.pop("p", None)) is not None:
        if not isinstance(p, numbers.Real) or isinstance(p, bool):
            raise ArgumentTypeError(f"{operation}: p must be a number, not {p!r}.")
        if not float(p) > 0:
            raise ArgumentError(f"{operation}: p is {p}; it must be above 0.")
        struct.p = float(p)
    # The struct holds only addresses, so the arrays must live here until the call returns.
    given = {name: rest.pop(name, None) for name in ("w", "V", "VI")}
    parameters = {name: _parameter(operation, name, value) for name, value in given.items() if value is not None}
    for name, array in parameters.items():
        address, layout = described(array)
        setattr(struct, name, address)
        setattr(struct, f"{name}_layout", ctypes.pointer(cast(LayoutStruct, layout)))
    run(operation, arrays, struct, cast(RunOptions, rest))


def _parameter(operation: str, name: str, value: ArrayLike) -> NDArray[Any]:
    array = as_array(operation, name, value)
    return converted(operation, name, array, real_dtype(operation, **{name: array}))


def _points(operation: str, **sets: ArrayLike) -> list[NDArray[Any]]:
    """Return the sets as matrices of one floating-point type."""
    arrays = {name: as_array(operation, name, value) for name, value in sets.items()}
    for name, array in arrays.items():
        if array.ndim != 2:
            raise ArgumentError(f"{operation}: {name} must have 2 dimensions, a point in each row, not {array.ndim}.")
    if len({array.shape[1] for array in arrays.values()}) > 1:
        (first, a), (second, b) = arrays.items()
        raise ArgumentError(
            f"{operation}: {first} has {a.shape[1]} columns and {second} has {b.shape[1]}; they must have the same "
            "number."
        )
    dtype = real_dtype(operation, **arrays)
    # A set given twice is converted once, so that the library sees the symmetry.
    distinct = {id(array): name for name, array in arrays.items()}
    done = {key: converted(operation, name, arrays[name], dtype) for key, name in distinct.items()}
    return [done[id(array)] for array in arrays.values()]
