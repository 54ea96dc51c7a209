"""Measures what the machine itself allows: its bus, its copies and its arithmetic."""

from __future__ import annotations

import ctypes
import dataclasses
import functools
import os
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

import cuferry

TRIES = 3
# Below this many bytes, Python's threads would be timed rather than the copy.
LEAST_FILL = 64 << 20
BUS_BYTES = 128 << 20
# So many copies within the GPU hide the time of starting and of waiting.
COPIES = 16


@dataclasses.dataclass(frozen=True)
class Needs:
    """What no way of doing a job can avoid.

    Attributes:
        up: The bytes that go to a GPU.
        down: The bytes that come back. Of a symmetric result, half would do.
        fresh: The bytes of the result, if it is a fresh array.
        operations: The additions and multiply-adds, in `dtype`.
        in_turn: Whether nothing can come back until everything has gone up.
        resident: The bytes that are read or written in GPU memory, if the arrays are there.
    """

    up: int = 0
    down: int = 0
    fresh: int = 0
    operations: float = 0
    dtype: DTypeLike = np.float64
    in_turn: bool = False
    resident: int = 0


def ceiling(needs: Needs, *, on_gpu: bool) -> tuple[str, float]:
    """Return the resource that takes longest over a job's needs, and those seconds."""
    seconds = {"host copy": _fill_seconds(needs.fresh) if needs.fresh >= LEAST_FILL else needs.fresh / _copy_rate()}
    if needs.operations:
        seconds["arithmetic"] = needs.operations / (_gpu_rate if on_gpu else _cpu_rate)(np.dtype(needs.dtype))
    if on_gpu:
        up, down, both, within = _bus_rates()
        seconds["GPU memory"] = needs.resident / within
        each_way = needs.up / up, needs.down / down
        seconds["bus"] = sum(each_way) if needs.in_turn else max(*each_way, (needs.up + needs.down) / both)
    return max(seconds.items(), key=lambda item: item[1])


def _best(job: Callable[[], object]) -> float:
    """Return the least time of a few runs, without that of freeing the result."""
    times = []
    for _ in range(TRIES):
        start = time.perf_counter()
        result = job()
        times.append(time.perf_counter() - start)
        del result
    return min(times)


def _fill_seconds(size: int) -> float:
    """Return the time that all cores take merely to copy that many bytes into a fresh array."""
    cores = len(os.sched_getaffinity(0))
    # As the staging memory is, each core's source is small and used again and again.
    sources = np.ones((cores, 4 << 20), np.uint8)

    def copy(part: NDArray[np.uint8], source: NDArray[np.uint8]) -> None:
        for start in range(0, len(part), len(source)):
            piece = part[start : start + len(source)]
            piece[:] = source[: len(piece)]

    with ThreadPoolExecutor(cores) as pool:

        def fill() -> object:
            fresh = np.empty(size, np.uint8)
            list(pool.map(copy, np.array_split(fresh, cores), sources))
            return fresh

        return _best(fill)


@functools.cache
def _copy_rate() -> float:
    return 4 * LEAST_FILL / _fill_seconds(4 * LEAST_FILL)


@functools.cache
def _bus_rates() -> tuple[float, float, float, float]:
    """Return GPU 0's bytes a second from pinned memory, to it, both at once, and read or written in its own memory."""
    driver = ctypes.CDLL("libcuda.so.1")

    def call(function: str, *arguments: object) -> None:
        if error := getattr(driver, function)(*arguments):
            raise OSError(f"{function} failed with CUDA error {error}")

    def made(function: str, argument: object) -> ctypes.c_void_p:
        handle = ctypes.c_void_p()
        call(function, ctypes.byref(handle), argument)
        return handle

    size, arrays = ctypes.c_size_t(BUS_BYTES), [cuferry.empty_pinned(BUS_BYTES, np.uint8) for _ in range(2)]
    hosts = [ctypes.c_void_p(array.ctypes.data) for array in arrays]
    call("cuCtxPushCurrent_v2", made("cuDevicePrimaryCtxRetain", 0))
    buffers = [made("cuMemAlloc_v2", size) for _ in hosts]
    streams = [made("cuStreamCreate", 1) for _ in hosts]

    def rate(*, up: bool, down: bool) -> float:
        def transfer() -> None:
            if up:
                call("cuMemcpyHtoDAsync_v2", buffers[0], hosts[0], size, streams[0])
            if down:
                call("cuMemcpyDtoHAsync_v2", hosts[1], buffers[1], size, streams[1])
            for stream in streams:
                call("cuStreamSynchronize", stream)

        return (up + down) * BUS_BYTES / _best(transfer)

    def copy_within() -> None:
        for _ in range(COPIES):
            call("cuMemcpyDtoDAsync_v2", buffers[1], buffers[0], size, streams[0])
        call("cuStreamSynchronize", streams[0])

    within = 2 * COPIES * BUS_BYTES / _best(copy_within)
    rates = rate(up=True, down=False), rate(up=False, down=True), rate(up=True, down=True), within
    for buffer, stream in zip(buffers, streams, strict=True):
        call("cuMemFree_v2", buffer)
        call("cuStreamDestroy_v2", stream)
    call("cuCtxPopCurrent_v2", ctypes.byref(ctypes.c_void_p()))
    return rates


@functools.cache
def _cpu_rate(dtype: np.dtype[Any]) -> float:
    """Return the multiply-adds a second of NumPy's matrix product, on all cores."""
    side = 3072
    a, product = np.ones((side, side), dtype), np.empty((side, side), dtype)
    seconds = _best(functools.partial(np.matmul, a, a.copy(), out=product))
    time.sleep(0.3)  # BLAS's threads go on spinning, and would slow whatever is timed next
    return side**3 / seconds


# In PTX, which needs no compiler. Each thread runs chains of multiply-adds that do not wait for each other.
_CHAINS, _STEPS, _TURNS = 8, 32, 1024
_SPIN = """
.version 7.0
.target sm_50
.address_size 64
.visible .entry spin(.param .u64 first, .param .u64 count, .param .u64 out) {{
    .reg .pred p; .reg .u32 turn, block, width, thread; .reg .u64 i, n; .reg .{real} v<{chains}>, k;
    mov.u32 block, %ctaid.x; mov.u32 width, %ntid.x; mov.u32 thread, %tid.x;
    mad.lo.u32 thread, block, width, thread; cvt.u64.u32 i, thread;
    ld.param.u64 n, [count]; setp.ge.u64 p, i, n; @p ret;
    {start}
    cvt.rn.{real}.u32 k, width; mov.u32 turn, 0;
again:
    {steps}
    add.u32 turn, turn, 1; setp.lt.u32 p, turn, {turns}; @p bra again;
    {total}
    ld.param.u64 n, [out]; mad.lo.u64 n, i, {size}, n; st.{real} [n], v0;
    ret;
}}
"""


def _spin_code(dtype: np.dtype[Any]) -> str:
    real, chains = f"f{8 * dtype.itemsize}", range(_CHAINS)
    return _SPIN.format(
        real=real,
        chains=_CHAINS,
        turns=_TURNS,
        size=dtype.itemsize,
        start=" ".join(f"add.u32 thread, thread, 1; cvt.rn.{real}.u32 v{c}, thread;" for c in chains),
        steps=" ".join(f"fma.rn.{real} v{c}, v{c}, k, k;" for c in chains) * _STEPS,
        total=" ".join(f"add.{real} v0, v0, v{c};" for c in chains[1:]),
    )


@functools.cache
def _gpu_rate(dtype: np.dtype[Any]) -> float:
    """Return the multiply-adds a second of a kernel that does nothing else, tensor cores aside."""
    spin, items = cuferry.Kernel(_spin_code(dtype), "spin"), 4096 * cuferry.devices()[0].multiprocessors

    def seconds(count: int) -> float:
        spin(cuferry.Out(np.empty(count, dtype)), device=0, streams=1)
        return cuferry.last_report().kernel_time

    # The difference leaves out the small launches with which every call starts.
    short, long = (min(seconds(count) for _ in range(TRIES)) for count in (items, 5 * items))
    return 4 * items * _CHAINS * _STEPS * _TURNS / (long - short)


def summary() -> str:
    """Return the GPU's ceilings as a line of text."""
    rates = (rate / 1e9 for rate in _bus_rates())
    bus = "{:.1f} GB/s up, {:.1f} down, {:.1f} both at once; memory {:.0f} GB/s".format(*rates)
    narrow, wide = (_gpu_rate(np.dtype(dtype)) / 1e12 for dtype in (np.float32, np.float64))
    return f"bus {bus}; {narrow:.1f} T float32 and {wide:.1f} T float64 multiply-adds a second"
