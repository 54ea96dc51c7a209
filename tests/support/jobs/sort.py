import numpy as np

import cuferry
from support.jobs.job import Job
from support.sorting import random_bits, stable_order


def _in_place(keys, values, **options):
    """Sort copies in place. Any error must leave both as they were."""
    pair = keys.copy(), values.copy()
    try:
        return cuferry.sort_pairs(*pair, out=pair, **options)
    except cuferry.Error:
        assert (pair[0].tobytes(), pair[1].tobytes()) == (keys.tobytes(), values.tobytes())
        raise


def _reference(keys, values):
    order = stable_order(keys)
    return keys[order], values[order]


def _pairs(name, n, key_type, value_type, compute=cuferry.sort_pairs):
    return Job(name, lambda rng: (random_bits(rng, n, key_type), random_bits(rng, n, value_type)), compute, _reference)


def _limited(compute):
    return lambda *arrays, **options: compute(*arrays, **{**options, "memory_limit": "300K"})


def _argsort(name, n, key_type):
    return Job(name, lambda rng: (random_bits(rng, n, key_type),), cuferry.argsort, stable_order)


SMALL = [
    _pairs("sort-in-place-pieces", 24_300, "u2", "u4", _in_place),
    _pairs("sort-in-place-whole", 3000, "u2", "u4", _in_place),
]
GPU_ARRAYS = [
    Job("argsort-strided", lambda rng: (random_bits(rng, 6000, "u2")[::-2],), cuferry.argsort, stable_order),
]
MEDIUM = [_pairs("sort-in-place", 140_000, "u4", "u4", _in_place), _argsort("argsort", 140_000, "i2")]
SANITIZE = [
    *(
        _pairs(f"sort-{keys}-{values}", 17_001, keys, values)
        for keys, values in [("i1", "u2"), ("i2", "u8"), ("u4", "u4"), ("i8", "u1"), ("f4", "u1"), ("f8", "u8")]
    ),
    _argsort("argsort-i1", 33_000, "i1"),
    _pairs("sort-partitioned", 60_001, "f4", "u2", _limited(cuferry.sort_pairs)),
    Job("argsort-partitioned", lambda rng: (random_bits(rng, 50_001, "i8"),), _limited(cuferry.argsort), stable_order),
    Job(
        "sort-values-gathered",
        lambda rng: (random_bits(rng, 2**22 + 1, "u1").astype(np.uint32), random_bits(rng, 2**22 + 1, "u4")),
        cuferry.sort_pairs,
        _reference,
    ),
]
