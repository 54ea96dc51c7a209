"""`cdist`, `nearest`, `within` and `convolve` on Dask arrays, for jobs that outgrow one machine.

Each returns lazy arrays, whose tasks call cuferry on their blocks. The options, `device` among them, apply on each
worker. Arguments are checked at once, before anything is computed.
"""

from __future__ import annotations

import math
from functools import partial
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

import cuferry

from ._call import Call
from ._convolution_options import MATLAB_MODES, Integers, settings
from ._errors import ArgumentError, ArgumentTypeError
from ._inputs import as_host_array
from ._metric import check_packable, kept_by
from ._neighbors import counts_form, nearest_form
from ._options import Precision, flag
from ._pieces import in_library_type
from ._rounding import SIGNALS, Keep

try:
    import dask
    import dask.array as da

    from ._dask_convolution import convolution
    from ._dask_estimates import Estimate, estimate
except ImportError as error:
    raise ImportError("cuferry.dask needs Dask 2025.1 or later: pip install 'dask[array,distributed]'") from error

__all__ = ["cdist", "convolve", "nearest", "within"]

Array = NDArray[Any]
Input: TypeAlias = da.Array | ArrayLike
Options = dict[str, Any]
# How many blocks of candidates one task of `nearest` merges.
_FAN_IN = 8
# The metrics that estimate a parameter from the data, under all their names.
_ESTIMATED = dict.fromkeys(["seuclidean", "se", "s"], "V") | dict.fromkeys(["mahalanobis", "mahal", "mah"], "VI")
_IN_PLACE_OF = {"V": "scale", "VI": "covariance"}


def cdist(XA: Input, XB: Input, metric: str = "euclidean", **options: object) -> da.Array:
    """Return `cuferry.cdist`, with a block for each pair of row blocks of XA and XB."""
    a, b = (_points("cdist", name, value, metric, options) for name, value in (("XA", XA), ("XB", XB)))
    for name, points in (("XA", a), ("XB", b)):
        if points.ndim != 2:
            raise ArgumentError(f"cdist: {name} must have 2 dimensions, a point in each row, not {points.ndim}.")
    stand_in = _stand_in("cdist", a, metric, options)
    dtype = _trial_run("cdist", [_like(a, 0), _like(b, 0), metric], options | stand_in).dtype
    estimated = _estimated("cdist", a, b, [metric], stand_in, options)
    compute = partial(_distances, metric=metric, options=options)
    result: da.Array = da.blockwise(
        *(compute, "ij", a, "id", b, "jd", estimated, None),
        concatenate=True,
        align_arrays=False,
        meta=np.empty((0, 0), dtype),
    )
    return result


def nearest(
    queries: Input, points: Input, k: int, metric: str = "euclidean", *, exclude_self: bool = False, **options: object
) -> tuple[da.Array, da.Array]:
    """Return the distances and indices of `cuferry.nearest`. Compute the two together, so that they share the work."""
    a, b = (
        _points("nearest", "queries", queries, metric, options),
        _points("nearest", "points", points, metric, options),
    )
    exclude_self = flag("nearest", "exclude_self", exclude_self)
    nearest_form("nearest", (a.shape, a.dtype), (b.shape, b.dtype), k, exclude_self)
    if a.ndim == 1:
        best = _search(a[None], b, k, metric, options)[0]  # with exclude_self, its k is 0
    elif exclude_self and k > 0:
        best = _search(a, b, k + 1, metric, options)
        own = da.arange(len(a), chunks=best.chunks[:1])[:, None]
        best = da.map_blocks(_others, best, own, chunks=(best.chunks[0], (k,)), meta=np.empty((0, 0), best.dtype))
    else:
        best = _search(a, b, k, metric, options)
    return best["distance"], best["index"]


def within(
    queries: Input,
    points: Input,
    radius: float,
    metric: str = "euclidean",
    *,
    exclude_self: bool = False,
    **options: object,
) -> tuple[da.Array, da.Array, da.Array]:
    """Return the distances, indices and offsets of `cuferry.within`. Compute the three together, to share the work.

    The distances and the indices have a block for each block of queries. The size of such a block is unknown until it
    has been computed.
    """
    a, b = _points("within", "queries", queries, metric, options), _points("within", "points", points, metric, options)
    counts_form("within", (a.shape, a.dtype), (b.shape, b.dtype), flag("within", "exclude_self", exclude_self))
    a, b = _without_empty_blocks(a[None] if a.ndim == 1 else a), _without_empty_blocks(b)
    stand_in = _stand_in("within", a, metric, options)
    distances, indices, _ = _trial_run("within", [_like(a, 0), _like(b, 0), radius, metric], options | stand_in)
    estimated = _estimated("within", a, b, [radius, metric], stand_in, options)
    meta = np.empty(0, [("query", np.int64), ("distance", distances.dtype), ("index", indices.dtype)])

    search = partial(_pairs, radius=radius, metric=metric, options=options, exclude_self=exclude_self, dtype=meta.dtype)
    pairs = da.blockwise(
        *(search, "ij", a, "id", _starts(a), "i", b, "jd", _starts(b), "j", estimated, None),
        concatenate=True,
        align_arrays=False,
        meta=meta[:, None],
    )
    # Without concatenate, a task gets the list of its row's blocks, which need not have the shapes that they claim.
    found = da.blockwise(_merged, "i", pairs, "ij", adjust_chunks={"i": lambda _: math.nan}, meta=meta)
    counts = da.blockwise(
        *(_counts, "i", pairs, "ij", da.arange(len(a), chunks=a.chunks[:1]), "i"), align_arrays=False, meta=indices
    )
    return found["distance"], found["index"], da.concatenate([np.zeros(1, np.int64), counts]).cumsum(axis=0)


def convolve(
    a: Input,
    b: Input,
    mode: str = "full",
    method: str = "auto",
    axis: Integers | None = None,
    boundary: str = "constant",
    cval: complex = 0,
    step: Integers = 1,
    precision: Precision = "double",
    **options: object,
) -> da.Array:
    """Return `cuferry.convolve` as a lazy array.

    The result is cut into blocks as `a` is, except that blocks shorter than the filter are joined. One task computes
    each block of the result. It holds only the parts of `a` and `b` that the block reads.
    """
    signal, taps = (da.atleast_1d(_known("convolve", name, value, SIGNALS)) for name, value in (("a", a), ("b", b)))
    if isinstance(mode, str) and mode in MATLAB_MODES:
        raise ArgumentError(f"convolve: Dask arrays do not have the mode {mode!r}. Choose full, same or valid.")
    given = settings("convolve", False, mode, method, axis, boundary, cval, step, precision, None)
    options |= {"method": method, "axis": given.axes, "boundary": boundary, "cval": cval}
    options |= {"step": given.steps, "precision": precision}
    _trial_run("convolve", [np.empty((0,) * array.ndim, array.dtype) for array in (signal, taps)], options)
    return convolution(signal, taps, given, options)


def _search(a: da.Array, b: da.Array, k: int, metric: str, options: Options) -> da.Array:
    """Return each query's k nearest, as records of a distance and an index, in blocks of whole rows."""
    stand_in = _stand_in("nearest", a, metric, options)
    distances, indices = _trial_run("nearest", [_like(a, 0), _like(b, k), k, metric], options | stand_in)
    estimated = _estimated("nearest", a, b, [min(k, 1), metric], stand_in, options, wanted=k > 0)
    meta = np.empty((0, 0), [("distance", distances.dtype), ("index", indices.dtype)])

    b = _without_empty_blocks(b)
    search = partial(_candidates, k=k, metric=metric, options=options, dtype=meta.dtype)
    widths = tuple(min(k, rows) for rows in b.chunks[0])
    best: da.Array = da.blockwise(
        *(search, "ij", a, "id", b, "jd", _starts(b), "j", estimated, None),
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
    return best


def _known(operation: str, name: str, value: Input, keep: Keep, packed: bool = False) -> da.Array:
    """Return a Dask array of known sizes, whose blocks are read as the plain functions read an argument."""
    if not isinstance(value, da.Array):
        return da.from_array(_plain(value, operation, name, keep, packed))
    if np.isnan(value.shape).any():
        raise ArgumentError(f"{operation}: the sizes of {name}'s blocks are unknown. Call compute_chunk_sizes() first.")
    meta = _plain(np.empty((0,) * value.ndim, value.dtype), operation, name, keep, packed)
    return value.map_blocks(partial(_plain, operation=operation, name=name, keep=keep), meta=meta)


def _plain(value: object, operation: str, name: str, keep: Keep, packed: bool = False) -> Array:
    """Return an argument, or a block of one, in a type that the library reads."""
    call = Call(operation, {"time_limit": math.inf})
    array = as_host_array(call, name, value, keep)
    if packed:
        check_packable(operation, name, array.dtype)
    return in_library_type(call, name, array, keep)


def _trial_run(operation: str, arguments: list[object], options: Options) -> Any:  # noqa: ANN401
    """Run an empty job here, for its errors and its result's type. Only the workers need have the device."""
    for name in options.keys() & {"out", "lags"}:
        raise ArgumentTypeError(f"{operation}: a Dask array takes no {name}. Slice the result, or use its store().")
    return getattr(cuferry, operation)(*arguments, **options | {"device": "cpu", "progress": None})


def _points(operation: str, name: str, value: Input, metric: object, options: Options) -> da.Array:
    """Return an array whose blocks are whole rows."""
    array = _known(operation, name, value, kept_by(metric), flag(operation, "packed", options.get("packed", False)))
    rows: da.Array = array.rechunk({-1: -1}) if array.ndim else array
    return rows


def _like(points: da.Array, rows: int) -> Array:
    return np.broadcast_to(np.ones((), points.dtype), (rows, points.shape[1]))


def _without_empty_blocks(points: da.Array) -> da.Array:
    return points.rechunk({0: tuple(rows for rows in points.chunks[0] if rows) or (0,)})


def _starts(points: da.Array) -> da.Array:
    """Return the first row of each block, in a block of its own."""
    return da.from_array(np.cumsum([0, *points.chunks[0][:-1]]), chunks=1)


def _stand_in(operation: str, points: da.Array, metric: object, options: Options) -> Options:
    """Return an arbitrary V or VI for the trial run, if the metric would otherwise estimate one."""
    name = _ESTIMATED.get(str(metric).lower())
    if name is None or options.get(name) is not None or options.get(_IN_PLACE_OF[name]) is not None:
        return {}
    if options.get("estimate") not in (None, "both") or options.get("omit_nan"):
        raise ArgumentError(
            f"{operation}: on Dask arrays, {name} is always estimated from all rows of both sets, so estimate and "
            f"omit_nan cannot be used. Work out {name} yourself, and pass it."
        )
    return {name: np.ones(points.shape[1]) if name == "V" else np.eye(points.shape[1])}


def _estimated(
    operation: str,
    a: da.Array,
    b: da.Array,
    arguments: list[object],
    stand_in: Options,
    options: Options,
    wanted: bool = True,
) -> object:
    """Return the lazy `Estimate` from all blocks that replaces `stand_in`. If it is not `wanted`, `stand_in` stays."""
    if "VI" in stand_in and len(a) + len(b) <= a.shape[1]:
        _trial_run(operation, [_like(a, len(a)), _like(b, len(b)), *arguments], options)  # it refuses so few rows
    if not (stand_in and wanted and a.size and b.size):
        return dask.delayed(Estimate)(stand_in)
    (parameter,) = stand_in
    return estimate([a, b], parameter, partial(_check, operation, arguments))


def _check(operation: str, arguments: list[object], points: Array, **parameters: object) -> None:
    _trial_run(operation, [points, points, *arguments], parameters)


def _distances(a: Array, b: Array, estimated: Estimate, metric: str, options: Options) -> Array:
    return cuferry.cdist(estimated.points(a), estimated.points(b), metric, **options | estimated.parameters)


def _candidates(
    a: Array, b: Array, start: Array, estimated: Estimate, k: int, metric: str, options: Options, dtype: np.dtype[Any]
) -> Array:
    found = np.empty((len(a), min(k, len(b))), dtype)
    found["distance"], found["index"] = cuferry.nearest(
        estimated.points(a), estimated.points(b), found.shape[1], metric, **options | estimated.parameters
    )
    found["index"] += start
    return found


def _least(candidates: Array, k: int) -> Array:
    """Keep the k nearest. Blocks of points lie in order, so a stable sort gives ties to the lower index."""
    return np.take_along_axis(candidates, np.argsort(candidates["distance"], axis=1, kind="stable")[:, :k], axis=1)


def _others(candidates: Array, own: Array) -> Array:
    """Drop from each row the query's own point or, if that is not among them, the farthest."""
    dropped = candidates["index"] == own
    dropped[:, -1] |= ~dropped.any(axis=1)
    kept: Array = candidates[~dropped]
    return kept.reshape(len(candidates), candidates.shape[1] - 1)


def _pairs(
    a: Array,
    a_start: Array,
    b: Array,
    b_start: Array,
    estimated: Estimate,
    *,
    radius: float,
    metric: str,
    options: Options,
    exclude_self: bool,
    dtype: np.dtype[Any],
) -> Array:
    """Return a record for each query of one block and point of another that lie within the radius."""
    distances, indices, offsets = cuferry.within(
        estimated.points(a), estimated.points(b), radius, metric, **options | estimated.parameters
    )
    pairs = np.empty(len(indices), dtype)
    pairs["query"] = np.repeat(a_start + np.arange(len(a)), np.diff(offsets))
    pairs["distance"], pairs["index"] = distances, b_start + indices
    return pairs[pairs["query"] != pairs["index"]] if exclude_self else pairs


def _merged(blocks: list[Array]) -> Array:
    """Order pairs by query, then by distance. Blocks of points lie in order, so ties go to the lower index."""
    pairs = np.concatenate(blocks)
    return pairs if len(blocks) == 1 else pairs[np.lexsort((pairs["distance"], pairs["query"]))]


def _counts(blocks: list[Array], queries: Array) -> Array:
    """Count the pairs of each query. Those of a block are in order of query."""
    counts = np.zeros(len(queries), np.int64)
    for pairs in blocks:
        counts += pairs["query"].searchsorted(queries, "right") - pairs["query"].searchsorted(queries)
    return counts
