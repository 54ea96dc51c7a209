"""Searches for each query's nearest points, or for those within a radius."""

from __future__ import annotations

import functools
import math
from collections.abc import Callable, Sequence
from ctypes import byref, c_double, c_int64
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from ._arrays import Input, Operand, Output, Result
from ._call import Call
from ._errors import ArgumentError
from ._float_mode import default_float_mode
from ._lists import NeighborLists
from ._metric import DistanceStruct, MetricOptions, Sets, metric_call
from ._native import Struct
from ._options import flag, real_number, whole_number
from ._outputs import output_pair, result_array, returned
from ._prepared import preparable
from ._results import KEPT_ANSWERS, Form, result_form

if TYPE_CHECKING:
    from typing_extensions import Unpack

_INT64 = np.dtype(np.int64)


@preparable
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

    Each row of the result is exactly the start of a stable sort of the same row of `cdist(queries, points)`. So the
    distances ascend, the lower index wins a tie, and NaN comes last.

    Args:
        queries: m points of d coordinates, in any layout or byte order. A single query may be a vector of d values.
        points: n points of d coordinates.
        k: The number of neighbours to find for each query, from 0 to n.
        metric: As for `cdist`.
        exclude_self: When a set is searched against itself, this leaves point i out of the neighbours of query i.
            Duplicates of that point are still found. k may then be at most n - 1.
        packed: As for `cdist`.
        out: A pair of arrays for the distances and the indices, to fill and return. Either may be None.
        **options: See `MetricOptions`.

    Returns:
        The m x k distances, of the type that `cdist` gives, and the m x k int64 indices into `points`. If the query is
        a vector, each result is a vector of k values.
    """
    with metric_call("nearest", options) as call:
        return _search(call, queries, points, metric, exclude_self, packed, options).nearest(k, out)


def within(
    queries: Input,
    points: Input,
    radius: float,
    metric: str = "euclidean",
    *,
    exclude_self: bool = False,
    packed: bool = False,
    **options: Unpack[MetricOptions],
) -> tuple[Result, Result, Result]:
    """Return the points within a radius of each query, without forming the matrix of all distances.

    The result is exactly the pairs for which `cdist(queries, points) <= radius`. The neighbours of each query are in
    the order that `nearest` gives them.

    Args:
        queries: m points of d coordinates, in any layout or byte order. A single query may be a vector of d values.
        points: n points of d coordinates.
        radius: The greatest distance of a neighbour. It may be infinite, and it may be negative only for "dot". As in
            NumPy's comparisons, a Python number is first rounded to the type of the distances, but a `numpy.float64` is
            not.
        metric: As for `cdist`.
        exclude_self: As for `nearest`.
        packed: As for `cdist`.
        **options: See `MetricOptions`.

    Returns:
        The three arrays of a CSR matrix: the distances, their int64 indices into `points`, and m + 1 int64 offsets.
        The neighbours of query i are at `offsets[i]:offsets[i + 1]`. A query that is a vector counts as one row.
    """
    with metric_call("within", options) as call:
        return _search(call, queries, points, metric, exclude_self, packed, options).within(radius)


@preparable
def count_within(
    queries: Input,
    points: Input,
    radius: float,
    metric: str = "euclidean",
    *,
    exclude_self: bool = False,
    packed: bool = False,
    out: Output | None = None,
    **options: Unpack[MetricOptions],
) -> Result:
    """Return how many neighbours `within` would find for each query, without listing them.

    Args:
        queries: As for `within`.
        points: As for `within`.
        radius: As for `within`.
        metric: As for `cdist`.
        exclude_self: As for `within`.
        packed: As for `cdist`.
        out: A vector of m int64 values to fill and return.
        **options: See `MetricOptions`.

    Returns:
        A vector of m int64 counts, or one count for a query that is a vector.
    """
    with metric_call("count_within", options) as call:
        return _search(call, queries, points, metric, exclude_self, packed, options).count_within(radius, out)


class Search(NamedTuple):
    """The part of a search that the plain functions and an index share.

    Attributes:
        call: The call, all of whose inputs have been read.
        forms: The shape and type of the queries and of the points.
        metric: The metric's name.
        inputs: Gives the arrays for C. It may convert them, so it is called once all else has been checked.
        options: The options for C, which include `exclude_self`.
        first: The arguments that the C functions take before the arrays.
    """

    call: Call
    forms: tuple[Form, Form]
    metric: str
    inputs: Callable[[], list[Operand]]
    options: Struct
    first: Sequence[object] = ()

    def nearest(self, k: int, out: tuple[Output | None, Output | None] | None) -> tuple[Result, Result]:
        """Return the distances and indices."""
        shape, dtype = nearest_form(self.call.operation, *self.forms, k, self.options.exclude_self)
        given = output_pair(self.call.operation, out, "distances", "indices")
        distances = result_array(self.call, given[0], shape, dtype, "out[0]")
        indices = result_array(self.call, given[1], shape, _INT64, "out[1]")
        names = {"distances": "out[0]", "indices": "out[1]"} if out else None
        self._run([distances, indices], names)
        return returned(distances, given[0]), returned(indices, given[1])

    def within(self, radius: float) -> tuple[Result, Result, Result]:
        """Return the distances, indices and offsets."""
        _, dtype = counts_form(self.call.operation, *self.forms, self.options.exclude_self)
        limit, lists = self._limit(radius, dtype), NeighborLists(self.call)
        self._run([limit, byref(lists.struct)])
        return lists.arrays()

    def count_within(self, radius: float, out: Output | None) -> Result:
        """Return the counts."""
        shape, dtype = counts_form(self.call.operation, *self.forms, self.options.exclude_self)
        limit, counts = self._limit(radius, dtype), result_array(self.call, out, shape, _INT64)
        self._run([limit, counts], None if out is None else {"counts": "out"})
        return counts[()] if out is None and isinstance(counts, np.ndarray) and not shape else returned(counts, out)

    def _run(self, then: list[object], names: dict[str, str] | None = None) -> None:
        function = self.call.operation.replace("Index.", "index_")
        self.call.run(function, [*self.first, *self.inputs(), *then], self.options, names=names)

    def _limit(self, radius: object, dtype: np.dtype[Any]) -> c_double:
        """Return the radius for C, rounded so that the library finds what NumPy's `distances <= radius` does."""
        if type(radius) is np.ndarray and radius.ndim == 0:
            radius = radius[()]
        radius = real_number(self.call.operation, "radius", radius)
        if type(radius) is float and dtype.char == "d":
            return c_double(radius)  # nothing is rounded, so the floating-point mode does not matter
        with default_float_mode():
            try:
                limit = float(radius)
            except OverflowError:
                limit = -math.inf if radius < 0 else math.inf
            # A radius that the library will refuse must reach it as it is, and not as -0.
            if not isinstance(radius, np.generic) and (limit >= 0 or self.metric.lower() == "dot"):
                limit = float(dtype.type(limit))
        return c_double(limit)


def nearest_form(operation: str, queries: Form, points: Form, k: object, exclude_self: bool) -> Form:
    """Return the shape and type of the distances of `nearest`, or refuse a k or a shape that it cannot take."""
    if abs(count := whole_number(operation, "k", k)) >= 2**63:
        raise ArgumentError(f"{operation}: k is {k}, but it must be from 0 to the number of points.")
    return _nearest_result(operation, queries, points, count, bool(exclude_self))


def counts_form(operation: str, queries: Form, points: Form, exclude_self: bool) -> Form:
    """Return the shape of a radius search's counts and the type of its distances, or refuse the sets' shapes."""
    shape, dtype = _nearest_result(operation, queries, points, 0, bool(exclude_self))
    return shape[:-1], dtype


def _search(
    call: Call, queries: Input, points: Input, metric: str, exclude_self: bool, packed: bool, options: MetricOptions
) -> Search:
    sets = Sets(call, {"queries": queries, "points": points}, metric, options, packed=packed)
    sets.metric.struct.exclude_self = flag(call.operation, "exclude_self", exclude_self)
    return Search(call, sets.forms(), metric, sets.readable, sets.metric.struct)


@functools.lru_cache(KEPT_ANSWERS)
def _nearest_result(operation: str, queries: Form, points: Form, k: int, exclude_self: bool) -> Form:
    return result_form(operation, "nearest", [queries, points], c_int64(k), DistanceStruct(exclude_self=exclude_self))
