"""The rows of the user's own kernel."""

from __future__ import annotations

from functools import cache, partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

import cuferry
from ceilings import Needs
from harness import Contest, Row, peer_module

SOURCE = """
extern "C" __global__ void affine(long long first, long long count, const float *x, float *y) {
    long long i = blockIdx.x * (long long)blockDim.x + threadIdx.x;
    if (i < count) y[i] = 2 * x[i] + 1;
}
"""
BLOCK = 256


@cache
def _peer_kernel() -> Any:  # noqa: ANN401
    return peer_module("cupy").RawKernel(SOURCE, "affine")


def _cupy(x: NDArray[Any], out: NDArray[Any] | None = None) -> object:
    cupy = peer_module("cupy")
    on_gpu, result = cupy.asarray(x), cupy.empty(x.shape, x.dtype)
    _peer_kernel()((len(x) // BLOCK + 1,), (BLOCK,), (np.int64(0), np.int64(len(x)), on_gpu, result))
    return result.get(out=out)


def _elementwise(length: int, *, pinned: bool) -> Contest:
    x = (cuferry.empty_pinned if pinned else np.empty)(length, np.float32)
    x[:] = np.resize(np.random.default_rng(length).standard_normal(1_000_003, np.float32), length)
    out = cuferry.empty_pinned(length, np.float32) if pinned else None
    affine = cuferry.Kernel(SOURCE, "affine")

    def ours() -> object:
        return affine(cuferry.In(x), cuferry.Out(np.empty_like(x) if out is None else out))

    def check(result: NDArray[Any]) -> None:
        np.testing.assert_array_equal(result[::-1009], 2 * x[::-1009] + 1)
        result[::-1009] = np.nan  # so that the next run cannot pass on this one's work

    return Contest(ours, {"CuPy": partial(_cupy, x, out)}, check, Needs(x.nbytes, x.nbytes, 0 if pinned else x.nbytes))


ROWS = [
    Row("own kernel f32 1 GiB", True, 5, partial(_elementwise, 1 << 28, pinned=False)),
    Row("own kernel f32 1 GiB, pinned", True, 1, partial(_elementwise, 1 << 28, pinned=True)),
    Row("own kernel f32 4 MiB", True, None, partial(_elementwise, 1 << 20, pinned=False)),
]
