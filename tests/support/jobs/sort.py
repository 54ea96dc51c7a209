from functools import partial

import numpy as np

import cuferry
from support.jobs.job import Job
from support.sorting import DISTRIBUTIONS, MERGED_LINE, lexical_order, random_bits, segment_numbers, stable_order

_SWEPT_TYPES = ["i1", "i2", "u4", "i8", "f2", "f4", "f8", "M8[s]"]


def _in_place(keys, values, **options):
    """Sort copies in place. Any error must leave both as they were."""
    pair = keys.copy(), values.copy()
    try:
        return cuferry.sort_pairs(*pair, out=pair, **options)
    except cuferry.Error:
        assert (pair[0].tobytes(), pair[1].tobytes()) == (keys.tobytes(), values.tobytes())
        raise


def _reference(keys, values):
    order = lexical_order([keys])
    return keys[order], values[order]


def _pairs(name, n, key_type, value_type, compute=cuferry.sort_pairs):
    return Job(name, lambda rng: (random_bits(rng, n, key_type), random_bits(rng, n, value_type)), compute, _reference)


def _limited(compute):
    return lambda *arrays, **options: compute(*arrays, **{**options, "memory_limit": "300K"})


def _argsort(name, n, key_type):
    return Job(name, lambda rng: (random_bits(rng, n, key_type),), cuferry.argsort, stable_order)


def _columns(key_type):
    def make(rng):
        return (_keys(rng, (70, 45), key_type),)

    return Job(f"sort-columns-{key_type}", make, partial(cuferry.sort, axis=0), partial(np.sort, axis=0))


def _keys(rng, shape, key_type, spread="random"):
    stored = "i8" if np.dtype(key_type).kind == "M" else key_type
    return DISTRIBUTIONS[spread](rng, np.prod(shape), stored).view(key_type).reshape(shape)


def _in_order(name, spread):
    """Reach the GPU's own shortcuts: the host copies a line only if it is in order to its very end."""

    def make(rng):
        keys = _keys(rng, 60_001, "i2", spread)
        keys[-1] = keys[0]
        return (keys,)

    return Job(name, make, _limited(cuferry.argsort), stable_order)


def _lines(name, shape, key_type, spread="random"):
    def reference(keys, values):
        return tuple(np.take_along_axis(array, lexical_order([keys]), -1) for array in (keys, values))

    return Job(name, lambda rng: (_keys(rng, shape, key_type, spread), _keys(rng, shape, "u2")), _in_place, reference)


def _segments(name, lengths, key_type):
    return Job(
        name,
        lambda rng: (_keys(rng, sum(lengths), key_type), np.cumsum([0, *lengths])),
        lambda keys, offsets, **options: cuferry.argsort(keys, segments=offsets, **options),
        lambda keys, offsets: lexical_order([keys, segment_numbers(offsets)]),
    )


def _top_k(name, shape, key_type, k, spread="random"):
    def reference(keys):
        indices = lexical_order([keys], descending=True)[..., :k]
        return np.take_along_axis(keys, indices, -1), indices

    return Job(name, lambda rng: (_keys(rng, shape, key_type, spread),), partial(cuferry.top_k, k=k), reference)


def _lexsort(name, shape, *key_types):
    return Job(
        name,
        lambda rng: tuple(_keys(rng, shape, key_type, "few-valued") for key_type in key_types),
        lambda *keys, **options: cuferry.lexsort(keys, **options),
        lambda *keys: lexical_order(keys),
    )


SMALL = [
    _pairs("sort-in-place-pieces", 24_300, "u2", "u4", _in_place),
    _pairs("sort-in-place-whole", 3000, "u2", "u4", _in_place),
    _segments("sort-segments", [3, 0, 200, 40], "i2"),
    _top_k("top_k", (2, 600), "f4", 5),
    _lexsort("lexsort", 300, "f4", "u1"),
]
# About the least line that two lanes send and fetch together. Its keys take one sweep.
SHARED = Job(
    "sort-shared",
    lambda rng: (rng.integers(256, size=44_000, dtype="u4"), random_bits(rng, 44_000, "u8")),
    _in_place,
    _reference,
)
GPU_ARRAYS = [
    Job("argsort-strided", lambda rng: (random_bits(rng, 6000, "u2")[::-2],), cuferry.argsort, stable_order),
    *map(_columns, ["u1", "i2", "u4", "i8"]),
]
MEDIUM = [_pairs("sort-in-place", 140_000, "u4", "u4", _in_place), _argsort("argsort", 140_000, "i2")]
# Several chunks and launches within MEDIUM_LIMIT, for the tests that stop a job half way.
STOPPED = [
    _segments("sort-segments-of-all-lengths", [7, 300, 5000] * 12, "i2"),
    _top_k("top_k-rows", (300, 1000), "f4", 10),
    _lexsort("lexsort-rows", (120, 500), "f4", "u1"),
]
SANITIZE = [
    *(
        job
        for keys in ("i1", "f2", "f4", "f8", "M8[s]")
        for job in [
            _lines(f"sort-short-lines-{keys}", (71, 67), keys),
            _lines(f"sort-merged-lines-{keys}", (2, 18_001), keys),
            _segments(f"sort-segments-{keys}", [0, 3, 4353, 0, 1, *[37] * 130, 18_001, 2], keys),
            _top_k(f"top_k-short-lines-{keys}", (33, 101), keys, 7),
            _top_k(f"top_k-lines-{keys}", (3, 5001), keys, 70),
            _top_k(f"top_k-long-line-{keys}", 70_001, keys, 4400),
            _lexsort(f"lexsort-{keys}", (2, 4501), "u2", keys, "f4"),
        ]
    ),
    # A short line is merged, so the radix passes need a longer one, or its pieces.
    *(
        job
        for keys, values in zip(_SWEPT_TYPES, ["u8", "u2", "u4", "u1", "u4", "u1", "u8", "u2"], strict=True)
        for job in [
            _pairs(f"sort-{keys}-{values}", 17_001, keys, values),
            _pairs(f"sort-swept-{keys}-{values}", 60_001, keys, values, _limited(cuferry.sort_pairs)),
        ]
    ),
    *(_in_order(f"argsort-{spread}", spread) for spread in ("sorted", "reversed")),
    _lexsort("lexsort-many-keys", 4501, *["u1", "f8", "i2"] * 6),
    _lexsort("lexsort-swept", MERGED_LINE + 1, "u1", "i2"),
    _top_k("top_k-swept", MERGED_LINE + 9, "u1", MERGED_LINE + 1),
    _argsort("argsort-i1", 33_000, "i1"),
    Job("argsort-partitioned", lambda rng: (random_bits(rng, 50_001, "i8"),), _limited(cuferry.argsort), stable_order),
    Job(
        "sort-values-gathered",
        lambda rng: (random_bits(rng, 2**22 + 1, "u1").astype(np.uint32), random_bits(rng, 2**22 + 1, "u4")),
        cuferry.sort_pairs,
        _reference,
    ),
]
