"""A set of points that is prepared once and searched many times."""

from __future__ import annotations

import copy
import weakref
from ctypes import byref, c_int32, c_void_p
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from . import _native
from ._arrays import DTYPES, Input, Operand, Output, Result, point_dtype
from ._call import Call
from ._convolution import convolve
from ._errors import ArgumentError
from ._metric import Metric, MetricOptions, metric_call
from ._neighbors import Search
from ._options import RunOptions, flag
from ._prepared import preparable

if TYPE_CHECKING:
    from typing_extensions import Self, Unpack

_NAME = "Index"
# The options that outlast an index's creation, besides the metric's arrays.
_LASTING = ("p", "estimate", "omit_nan", "device", "memory_limit")


class QueryStruct(_native.Struct):
    """cuferry_query_options."""

    _fields_ = (("exclude_self", c_int32),)


# Without and with exclude_self.
_QUERY_OPTIONS = QueryStruct(), QueryStruct(exclude_self=True)


class Index:
    """A set of points that is copied and prepared once, for any number of searches.

    As much of it as fits stays on the GPU between searches. The methods give the same results as the functions of the
    same names, and any number of threads may call them at once::

        with cuferry.Index(points, "cosine") as index:
            distances, indices = index.nearest(query, 10)

    Args:
        points: n points of d coordinates, in host memory or on a GPU. The copy keeps their type.
        metric: As for `cdist`. A `V` or `VI` that is left out is estimated from the points alone.
        packed: As for `cdist`. The queries are then packed too.
        **options: See `MetricOptions`. `device` and `memory_limit` also become the defaults of the searches. The other
            run options apply only to the preparation.
    """

    def __init__(
        self, points: Input, metric: str = "euclidean", *, packed: bool = False, **options: Unpack[MetricOptions]
    ) -> None:
        with metric_call(_NAME, options, reported="index_create") as call:
            self._metric = Metric(_NAME, metric, packed)
            given = self._metric.read(call, "points", points)
            self._metric.read_parameters(call, options)
            for name, array in self._metric.parameters.items():
                self._metric.set_parameter(name, _host_copy(array))
            self._handle: _Handle | None = _Handle(call, self._metric.readable(call, "points", given), self._metric)
        self._form = given.shape, given.dtype if given.dtype == bool else point_dtype(given.dtype)
        self._arguments: dict[str, Any] = {"packed": packed, **self._metric.parameters}
        self._arguments |= {name: copy.copy(value) for name, value in options.items() if name in _LASTING}

    @preparable
    def nearest(
        self,
        queries: Input,
        k: int,
        *,
        exclude_self: bool = False,
        out: tuple[Output | None, Output | None] | None = None,
        **options: Unpack[RunOptions],
    ) -> tuple[Result, Result]:
        """Return the distances and indices of the k nearest points to each query, as `cuferry.nearest` does."""
        with Call("Index.nearest", options, "index_nearest") as call:
            return self._search(call, queries, exclude_self).nearest(k, out)

    def within(
        self, queries: Input, radius: float, *, exclude_self: bool = False, **options: Unpack[RunOptions]
    ) -> tuple[Result, Result, Result]:
        """Return the distances, indices and offsets of the points within a radius, as `cuferry.within` does."""
        with Call("Index.within", options, "index_within") as call:
            return self._search(call, queries, exclude_self).within(radius)

    @preparable
    def count_within(
        self,
        queries: Input,
        radius: float,
        *,
        exclude_self: bool = False,
        out: Output | None = None,
        **options: Unpack[RunOptions],
    ) -> Result:
        """Return the number of points within a radius of each query, as `cuferry.count_within` does."""
        with Call("Index.count_within", options, "index_count_within") as call:
            return self._search(call, queries, exclude_self).count_within(radius, out)

    @property
    def points(self) -> NDArray[Any]:
        """A read-only view of the index's copy, in host memory. The copy lives as long as any such view."""
        return np.asarray(self._open(_NAME)).view(self.dtype)

    @property
    def shape(self) -> tuple[int, ...]:
        """The shape of the points."""
        return self._form[0]

    @property
    def dtype(self) -> np.dtype[Any]:
        """The type of the index's copy of the points."""
        return self._form[1]

    @property
    def metric(self) -> str:
        """The metric's name, as it was given."""
        return self._metric.name

    def close(self) -> None:
        """Free the index now, rather than when it is collected. Searches that have begun still finish."""
        self._handle = None

    def __len__(self) -> int:
        return self.shape[0]

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __reduce__(self) -> tuple[object, ...]:
        # The handle means nothing in another process, and a copy must not share it.
        return _remake, (self.points, self.metric, self._arguments)

    def __deepcopy__(self, _memo: object) -> Self:
        return copy.copy(self)  # the library copies the points

    def __repr__(self) -> str:
        rows, columns = self.shape
        state = "" if self._handle else ", closed"
        return f"<cuferry.Index of {rows} x {columns} {self.dtype}, {self.metric}{state}>"

    def _call_key(self) -> object:
        """Identify the handle for prepared calls, without keeping it alive."""
        return None if (handle := self._handle) is None else handle.identity

    def _search(self, call: Call, queries: Input, exclude_self: bool) -> Search:
        metric, pointer = self._metric, self._pointer(call.operation)
        given = metric.read(call, "queries", queries)
        options = _QUERY_OPTIONS[flag(call.operation, "exclude_self", exclude_self)]
        forms = (given.shape, given.dtype), self._form
        return Search(call, forms, metric.name, lambda: [metric.readable(call, "queries", given)], options, (pointer,))

    def _open(self, operation: str) -> _Handle:
        if (handle := self._handle) is None:
            raise ArgumentError(f"{operation}: the index has been closed. Make a new one.")
        return handle

    def _pointer(self, operation: str) -> c_void_p:
        """Return the pointer of a handle that this process's library made: in a forked child, a new one.

        A search does not hold the handle, which its traceback would keep from being freed. The library itself keeps
        an index for the searches that have begun, and refuses those that come too late.
        """
        handle = self._open(operation)
        if not _native.is_current(handle.library):
            remade = _remake(self.points, self.metric, self._arguments)._handle
            if self._handle is handle:  # unless another thread has closed or remade it meanwhile
                self._handle = remade
            handle = self._open(operation)
        return handle.pointer


class _Handle:
    """A cuferry_index, destroyed with the last reference. NumPy sees it as the library's copy of the points."""

    def __init__(self, call: Call, points: Operand, metric: Metric) -> None:
        self.pointer, self.library = c_void_p(), _native.library(_NAME)
        self.identity = object()
        # In a forked child this goes to the parent's library, which does nothing there.
        weakref.finalize(self, self.library.cuferry_index_destroy, self.pointer).atexit = False
        call.run("index_create", [points], metric.struct, after=(byref(self.pointer),))
        # A forked child inherits the points, but could not ask the parent's library where they are.
        address, layout = c_void_p(), _native.LayoutStruct()
        _native.call(_NAME, "index_points", self.pointer, byref(address), layout)
        self.__array_interface__ = {
            "version": 3,
            "shape": tuple(layout.shape[: layout.ndim]),
            "typestr": DTYPES[layout.dtype].str,
            "data": (address.value or id(self), True),  # NumPy takes no NULL, even for an empty array
        }


def _remake(points: NDArray[Any], metric: str, arguments: dict[str, Any]) -> Index:
    return Index(points, metric, **arguments)


def _host_copy(parameter: Operand) -> NDArray[Any]:
    """Return a copy of a parameter, from which the index can be made again."""
    if isinstance(parameter, np.ndarray):
        return parameter.copy()
    fetched = np.zeros(parameter.shape, parameter.dtype)
    if parameter.ndim and parameter.size:
        # No protocol copies from a GPU, but a filter of one tap does, whichever library owns the array.
        convolve(parameter.source, np.ones(1, parameter.dtype), method="direct", out=fetched)
    return fetched
