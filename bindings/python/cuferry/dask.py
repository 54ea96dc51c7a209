"""`cdist`, `nearest` and `convolve` on Dask arrays, for jobs that outgrow one machine.

Each returns lazy arrays, whose tasks call cuferry on their blocks. The options, `device` among them, apply on each
worker. Arguments are checked at once, before anything is computed.
"""

from __future__ import annotations

import bisect
import itertools
import numbers
from collections.abc import Sequence
from functools import partial
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

import cuferry

from ._arrays import as_array
from ._convolution import mode_range
from ._errors import ArgumentError, ArgumentTypeError

try:
    import dask
    import dask.array as da
    from dask.highlevelgraph import HighLevelGraph
    from dask.task_spec import List, Task, TaskRef
except ImportError as error:
    raise ImportError("cuferry.dask needs Dask 2025.1 or later: pip install 'dask[array,distributed]'") from error

__all__ = ["cdist", "convolve", "nearest"]

Array = NDArray[Any]
Input: TypeAlias = da.Array | ArrayLike
Options = dict[str, Any]
# How many blocks of candidates one task of `nearest` merges.
_FAN_IN = 8
# The metrics that estimate a parameter from the data, under all their names.
_ESTIMATED = dict.fromkeys(["seuclidean", "se", "s"], "V") | dict.fromkeys(["mahalanobis", "mahal", "mah"], "VI")


def cdist(XA: Input, XB: Input, metric: str = "euclidean", **options: object) -> da.Array:
    """Return `cuferry.cdist`, with a block for each pair of row blocks of XA and XB."""
    a, b = _points("cdist", "XA", XA), _points("cdist", "XB", XB)
    stand_in, estimate = _default_parameter(a, b, metric, options)
    dtype = _rehearse("cdist", [_like(a, 0), _like(b, 0), metric], options | stand_in).dtype
    compute = partial(_distances, metric=metric, options=options)
    result: da.Array = da.blockwise(
        compute, "ij", a, "id", b, "jd", estimate, None, concatenate=True, meta=np.empty((0, 0), dtype)
    )
    return result


def nearest(
    queries: Input, points: Input, k: int, metric: str = "euclidean", **options: object
) -> tuple[da.Array, da.Array]:
    """Return the distances and indices of `cuferry.nearest`. Compute the two together, so that they share the work."""
    a, b = _points("nearest", "queries", queries), _points("nearest", "points", points)
    stand_in, estimate = _default_parameter(a, b, metric, options)
    enough = min(len(b), max(k, 0)) if isinstance(k, numbers.Integral) else 0
    distances, indices = _rehearse("nearest", [_like(a, 0), _like(b, enough), k, metric], options | stand_in)
    meta = np.empty((0, 0), [("distance", distances.dtype), ("index", indices.dtype)])

    b = b.rechunk({0: tuple(rows for rows in b.chunks[0] if rows) or (0,)})
    starts = da.from_array(np.cumsum([0, *b.chunks[0][:-1]]), chunks=1)
    search = partial(_candidates, k=k, metric=metric, options=options, dtype=meta.dtype)
    widths = tuple(min(k, rows) for rows in b.chunks[0])
    best = da.blockwise(
        *(search, "ij", a, "id", b, "jd", starts, "j", estimate, None),
        concatenate=True,
        align_arrays=False,
        adjust_chunks={"j": widths},
        meta=meta,
    )
    while best.numblocks[1] > 1:
        widths = best.chunks[1]
        merged = tuple(sum(widths[i : i + _FAN_IN]) for i in range(0, len(widths), _FAN_IN))
        chunks = (best.chunks[0], tuple(min(k, width) for width in merged))
        best = best.rechunk({1: merged}).map_blocks(_least, k, chunks=chunks, meta=meta)
    return best["distance"], best["index"]


def convolve(
    a: Input, b: Input, mode: str = "full", method: str = "auto", axis: int = -1, **options: object
) -> da.Array:
    """Return `cuferry.convolve`, in the blocks of `a` as far as those are no shorter than the filter.

    One task computes each output whole, so it holds a block and a stretch as long as the shorter input.
    """
    signal, taps = (da.atleast_1d(_known("convolve", name, value)) for name, value in (("a", a), ("b", b)))
    empty = [np.empty((0,) * array.ndim, array.dtype) for array in (signal, taps)]
    dtype = _rehearse("convolve", [*empty, mode, method, axis], options).dtype
    axis %= signal.ndim
    n, m = signal.shape[axis], len(taps)
    start, length = mode_range("convolve", mode, n, m)
    edges = _edges(signal.chunks[axis], length, least=min(n, m))
    chunks = (*signal.chunks[:axis], tuple(np.diff(edges).tolist()), *signal.chunks[axis + 1 :])
    if not length:
        return da.empty(tuple(map(sum, chunks)), dtype=dtype, chunks=chunks)

    name = f"convolve-{dask.base.tokenize(signal, taps, mode, method, axis, options)}"
    compute = partial(_convolved, method=method, axis=axis, options=options)
    signal_edges, tap_edges = ([0, *itertools.accumulate(sizes)] for sizes in (signal.chunks[axis], taps.chunks[0]))
    tasks = {}
    for block in itertools.product(*(range(len(sizes)) for sizes in chunks)):
        first, end = start + edges[block[axis]], start + edges[block[axis] + 1]
        samples, weights = range(max(0, first - m + 1), min(n, end)), range(max(0, first - n + 1), min(m, end))
        lags = range(first - samples.start - weights.start, end - samples.start - weights.start)
        stretches = _stretch(signal, block, axis, signal_edges, samples), _stretch(taps, (0,), 0, tap_edges, weights)
        key = (name, *block)
        tasks[key] = Task(key, compute, *stretches, lags)
    return da.Array(HighLevelGraph.from_collections(name, tasks, [signal, taps]), name, chunks, dtype)


def _known(operation: str, name: str, value: Input) -> da.Array:
    array: da.Array = value if isinstance(value, da.Array) else da.from_array(as_array(operation, name, value))
    if np.isnan(array.shape).any():
        raise ArgumentError(f"{operation}: the sizes of {name}'s blocks are unknown. Call compute_chunk_sizes() first.")
    return array


def _rehearse(operation: str, arguments: list[object], options: Options) -> Any:  # noqa: ANN401
    """Run an empty job here, for its errors and its result's type. Only the workers need have the device."""
    for name in options.keys() & {"out", "lags"}:
        raise ArgumentTypeError(f"{operation}: a Dask array takes no {name}. Slice the result, or use its store().")
    return getattr(cuferry, operation)(*arguments, **options | {"device": "cpu", "progress": None})


def _points(operation: str, name: str, value: Input) -> da.Array:
    """Return a matrix whose blocks are whole rows."""
    array = _known(operation, name, value)
    if array.ndim != 2:
        raise ArgumentError(f"{operation}: {name} must have 2 dimensions, a point in each row, not {array.ndim}.")
    rows: da.Array = array.rechunk({1: -1})
    return rows


def _like(points: da.Array, rows: int) -> Array:
    return np.broadcast_to(np.ones((), points.dtype), (rows, points.shape[1]))


def _default_parameter(a: da.Array, b: da.Array, metric: object, options: Options) -> tuple[Options, object]:
    """Return a stand-in for the V or VI that a metric would estimate, and the real one, from all blocks and lazy."""
    name = _ESTIMATED.get(str(metric).lower())
    if name is None or options.get(name) is not None or a.shape[1] != b.shape[1]:
        return {}, {}
    both = da.concatenate([a, b]).astype(np.float64)
    if name == "V":
        return {name: np.ones(a.shape[1])}, dask.delayed(dict)(V=both.var(axis=0, ddof=1))
    return {name: np.eye(a.shape[1])}, dask.delayed(_inverse)(da.cov(both, rowvar=False))


def _inverse(covariance: Array) -> Options:
    covariance = np.atleast_2d(covariance)
    scale = np.sqrt(covariance.diagonal())
    if not (scale > 0).all() or np.linalg.matrix_rank(covariance / np.outer(scale, scale)) < len(scale):
        raise ArgumentError("mahalanobis: the covariance of the points is singular or not finite. Give VI.")
    return {"VI": np.linalg.inv(covariance)}


def _distances(a: Array, b: Array, estimate: Options, metric: str, options: Options) -> Array:
    return cuferry.cdist(a, b, metric, **options | estimate)


def _candidates(
    a: Array, b: Array, start: Array, estimate: Options, k: int, metric: str, options: Options, dtype: np.dtype[Any]
) -> Array:
    found = np.empty((len(a), min(k, len(b))), dtype)
    found["distance"], found["index"] = cuferry.nearest(a, b, found.shape[1], metric, **options | estimate)
    found["index"] += start
    return found


def _least(candidates: Array, k: int) -> Array:
    """Keep the k nearest. Blocks of points lie in order, so a stable sort gives ties to the lower index."""
    return np.take_along_axis(candidates, np.argsort(candidates["distance"], axis=1, kind="stable")[:, :k], axis=1)


def _edges(sizes: Sequence[int], length: int, least: int) -> list[int]:
    """Cut a result as its signal is cut, but into no piece under `least`, which would repeat its neighbours' work."""
    edges = [0]
    for edge in itertools.accumulate(itertools.chain(sizes, itertools.repeat(max(1, least, *sizes)))):
        if edge > length - max(least, 1):
            break
        if edge - edges[-1] >= max(least, 1):
            edges.append(edge)
    return [*edges, length]


def _stretch(array: da.Array, block: tuple[int, ...], axis: int, edges: list[int], wanted: range) -> Task:
    """Return the task of joining a range along an axis, with the other axes' blocks as in `block`."""
    numbered = range(bisect.bisect_right(edges, wanted.start) - 1, bisect.bisect_left(edges, wanted.stop))
    blocks = List(*(TaskRef((array.name, *block[:axis], i, *block[axis + 1 :])) for i in numbered))
    parts = [slice(max(0, wanted.start - edges[i]), wanted.stop - edges[i]) for i in numbered]
    return Task(None, _joined, blocks, parts, axis)


def _joined(blocks: list[Array], parts: list[slice], axis: int) -> Array:
    pieces = [block[(slice(None),) * axis + (part,)] for block, part in zip(blocks, parts, strict=True)]
    return pieces[0] if len(pieces) == 1 else np.concatenate(pieces, axis)


def _convolved(a: Array, b: Array, lags: range, method: str, axis: int, options: Options) -> Array:
    return cuferry.convolve(a, b, method=method, axis=axis, lags=lags, **options)
