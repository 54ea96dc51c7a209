"""Distances between rows."""

from __future__ import annotations

import ctypes
import dataclasses
import functools
import numbers
from ctypes import c_char_p, c_double, c_int32, c_int64, c_void_p
from typing import TYPE_CHECKING, Any, cast

import numpy as np
from numpy.typing import NDArray

from ._arrays import Input, Operand, Output, Result, described, float_dtype, nearest_dtype
from ._call import Call
from ._errors import ArgumentError, ArgumentTypeError
from ._inputs import as_array
from ._native import LayoutStruct, Struct
from ._options import RunOptions, encoded, flag
from ._outputs import result_array, returned
from ._pieces import converted
from ._results import KEPT_ANSWERS, Form, result_form
from ._rounding import COMPARED_POINTS, FACTORS, POINTS, Keep

if TYPE_CHECKING:
    from typing_extensions import Unpack

_SET_NAMES = {"cdist": ["XA", "XB"], "pdist": ["X"], "distance_matrix": ["X"], "nearest": ["queries", "points"]}
_PARAMETERS = ("p", "w", "V", "VI")
_BOOLEAN = {"jaccard", "jacc", "ja", "j", "tanimoto", "dice", "rogerstanimoto", "russellrao", "sokalsneath", "yule"}
# The metrics, under all their names, whose points must keep more than most, or less.
_KEPT = {
    **dict.fromkeys(["hamming", "matching", "hamm", "ha", "h", "valuejaccard", "spearman"], COMPARED_POINTS),
    **dict.fromkeys([*_BOOLEAN, "cosine", "cos", "jensenshannon", "js"], Keep.NONZERO),
}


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
        ("exclude_self", c_int32),
        ("packed", c_int32),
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
    w: Input | None
    V: Input | None
    VI: Input | None


@dataclasses.dataclass(frozen=True)
class Covariance:
    """Given as VI, a matrix that the library is to invert."""

    matrix: NDArray[np.float64]


def cdist(
    XA: Input,
    XB: Input,
    metric: str = "euclidean",
    *,
    packed: bool = False,
    out: Output | None = None,
    **options: Unpack[MetricOptions],
) -> Result:
    """Return the distance from each row of XA to each row of XB, as `scipy.spatial.distance.cdist` does.

    Args:
        XA: m points of d coordinates, in any layout or byte order.
        XB: n points of d coordinates.
        metric: The name of any of SciPy's metrics, "dot", "haversine", "spearman" or "valuejaccard".
        packed: The rows are uint8, with 8 boolean columns in each byte as `numpy.packbits` writes them. It is for the
            boolean metrics and "hamming", without weights.
        out: An m x n array of the result's type to fill and return. It may be strided, or a `numpy.memmap`.
        **options: See `MetricOptions`.

    Returns:
        An m x n array: float32 if both inputs are, else float64.
    """
    with _call("cdist", options) as call:
        job = _Job(call, metric, options, XA, XB, packed=packed)
        result = result_array(call, out, *job.result())
        job.run([result], {"x": "XA", "y": "XB"})
    return returned(result, out)


def pdist(
    X: Input,
    metric: str = "euclidean",
    *,
    packed: bool = False,
    out: Output | None = None,
    **options: Unpack[MetricOptions],
) -> Result:
    """Return the distance of each pair of rows of X, in the order of `scipy.spatial.distance.pdist`.

    Args:
        X: m points of d coordinates, in any layout or byte order.
        metric: As for `cdist`.
        packed: As for `cdist`.
        out: A vector of the result's length and type to fill and return.
        **options: See `MetricOptions`.

    Returns:
        A vector of m (m - 1) / 2 distances: float32 if X is, else float64.
    """
    with _call("pdist", options) as call:
        job = _Job(call, metric, options, X, packed=packed)
        result = result_array(call, out, *job.result())
        job.run([result], {"x": "X"})
    return returned(result, out)


def distance_matrix(
    X: Input,
    metric: str = "euclidean",
    *,
    packed: bool = False,
    out: Output | None = None,
    **options: Unpack[MetricOptions],
) -> Result:
    """Return `squareform(pdist(X))` in one step: exactly symmetric, with zeros on the diagonal.

    Args:
        X: m points of d coordinates, in any layout or byte order.
        metric: As for `cdist`.
        packed: As for `cdist`.
        out: An m x m array of the result's type to fill and return.
        **options: See `MetricOptions`.

    Returns:
        An m x m array: float32 if X is, else float64.
    """
    with _call("distance_matrix", options) as call:
        job = _Job(call, metric, options, X, packed=packed)
        result = result_array(call, out, *job.result())
        job.run([result], {"x": "X"})
    return returned(result, out)


def nearest(
    queries: Input,
    points: Input,
    k: int,
    metric: str = "euclidean",
    *,
    exclude_self: bool = False,
    packed: bool = False,
    out: tuple[Output | None, Output | None] | None = None,
    **options: Unpack[MetricOptions],
) -> tuple[Result, Result]:
    """Return the k nearest points to each query, without forming the matrix of all distances.

    Each row is exactly the start of a stable sort of that row of `cdist(queries, points)`: ascending, ties to the
    lower index, NaN last.

    Args:
        queries: m points of d coordinates, in any layout or byte order; or one point, as a vector of d.
        points: n points of d coordinates.
        k: How many neighbours, from 0 to n.
        metric: As for `cdist`.
        exclude_self: For a set against itself, leave point i out of the neighbours of query i. Its duplicates stay,
            and k is at most n - 1.
        packed: As for `cdist`.
        out: The two results, to fill and return.
        **options: See `MetricOptions`.

    Returns:
        The m x k distances, float32 if both inputs are and else float64, and the m x k int64 indices into `points`.
        For a vector, each is a vector of k.
    """
    with _call("nearest", options) as call:
        job = _Job(call, metric, options, queries, points, packed=packed, exclude_self=exclude_self)
        shape, dtype = nearest_form(*job.forms(), k, exclude_self)
        if out is not None and not (isinstance(out, tuple | list) and len(out) == 2):
            raise ArgumentTypeError("nearest: out must be a pair of arrays, for the distances and the indices.")
        given = out or (None, None)
        distances = result_array(call, given[0], shape, dtype, "out[0]")
        indices = result_array(call, given[1], shape, np.dtype(np.int64), "out[1]")
        job.run([distances, indices], {"distances": "out[0]", "indices": "out[1]"} if out else {})
    return returned(distances, given[0]), returned(indices, given[1])


def nearest_form(queries: Form, points: Form, k: object, exclude_self: bool) -> Form:
    """Return the shape and type of the distances of `nearest`, or refuse a k or a shape that it cannot take."""
    if not isinstance(k, numbers.Integral) or isinstance(k, bool):
        raise ArgumentTypeError(f"nearest: k must be an integer, not {k!r}.")
    if abs(int(k)) >= 2**63:
        raise ArgumentError(f"nearest: k is {k}, but it must be from 0 to the number of points.")
    return _nearest_result(queries, points, int(k), bool(exclude_self))


def kept_by(metric: object) -> Keep:
    """Return what the points of a metric may not lose."""
    return _KEPT.get(str(metric).lower(), POINTS)


def check_packable(operation: str, name: str, dtype: np.dtype[Any]) -> None:
    """Refuse booleans as packed rows, which the library would take for bytes."""
    if dtype.kind == "b":
        raise ArgumentTypeError(
            f"{operation}: {name} is bool, but packed rows must be uint8. Use numpy.packbits, or leave packed out."
        )


def _call(operation: str, options: MetricOptions) -> Call:
    rest = {name: value for name, value in options.items() if name not in _PARAMETERS} if options else options
    return Call(operation, cast(RunOptions, rest))


class _Job:
    """The sets and the metric of a call. A set given twice is read and converted once, and so stays one array."""

    def __init__(
        self, call: Call, metric: str, options: MetricOptions, *sets: Input, packed: bool, exclude_self: bool = False
    ) -> None:
        self._call, self._keep, self._names = call, kept_by(metric), _SET_NAMES[call.operation]
        first = as_array(call, self._names[0], sets[0], self._keep)
        self._sets = first, first if sets[-1] is sets[0] else as_array(call, self._names[1], sets[1], self._keep)
        self._struct = DistanceStruct(metric=encoded(call.operation, "metric", metric))
        self._is_boolean = metric.lower() in _BOOLEAN
        self._struct.exclude_self = flag(call.operation, "exclude_self", exclude_self)
        if flag(call.operation, "packed", packed):
            self._struct.packed = True
            for name, points in zip(self._names, self._sets, strict=False):
                check_packable(call.operation, name, points.dtype)
        if options:
            self._read_parameters(options)

    def forms(self) -> tuple[Form, Form]:
        x, y = self._sets
        return (x.shape, x.dtype), (y.shape, y.dtype)

    def result(self) -> Form:
        return _result(self._call.operation, *self.forms())

    def run(self, results: list[Operand], names: dict[str, str]) -> None:
        x, y = self._sets
        sets = [self._readable(self._names[0], x)]
        if len(self._names) == 2:
            sets.append(sets[0] if y is x else self._readable(self._names[1], y))
        self._call.run(self._call.operation, sets + results, self._struct, names=names)

    def _readable(self, name: str, points: Operand) -> Operand:
        if self._is_boolean and isinstance(points, np.ndarray) and points.dtype == bool:
            return points.view(np.uint8)  # these metrics take any byte but zero as true, as NumPy does
        return converted(self._call, name, points, nearest_dtype(points.dtype), self._keep)

    def _read_parameters(self, options: MetricOptions) -> None:
        call = self._call
        if (p := options.get("p")) is not None:
            if not isinstance(p, numbers.Real) or isinstance(p, bool):
                raise ArgumentTypeError(f"{call.operation}: p must be a number, not {p!r}.")
            if not float(p) > 0:
                raise ArgumentError(f"{call.operation}: p is {p}; it must be above 0.")
            self._struct.p = float(p)
        # The struct holds only addresses, so the arrays must live here until the call returns.
        self._parameters: dict[str, Operand] = {}
        for name, value in options.items():
            if isinstance(value, Covariance):
                self._parameters["covariance"] = value.matrix
            elif name in ("w", "V", "VI") and value is not None:
                array = as_array(call, name, value, FACTORS)
                dtype = float_dtype(call.operation, name, array)
                self._parameters[name] = converted(call, name, array, dtype, FACTORS)
        for name, array in self._parameters.items():
            address, layout = described(array)
            setattr(self._struct, name, address)
            setattr(self._struct, f"{name}_layout", layout)


@functools.lru_cache(KEPT_ANSWERS)
def _nearest_result(queries: Form, points: Form, k: int, exclude_self: bool) -> Form:
    return result_form("nearest", "nearest", [queries, points], c_int64(k), DistanceStruct(exclude_self=exclude_self))


@functools.lru_cache(KEPT_ANSWERS)
def _result(operation: str, x: Form, y: Form) -> Form:
    names = {"x": _SET_NAMES[operation][0], "y": _SET_NAMES[operation][-1]}
    if operation == "pdist":
        return result_form(operation, "pdist", [x], None, names=names)
    return result_form(operation, "cdist", [x, y], None, names=names)
