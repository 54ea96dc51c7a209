"""Measures how long cuferry takes to load, to start, and to stop when told to."""

from __future__ import annotations

import contextlib
import ctypes
import time

import numpy as np

import cuferry
from harness import timed


def cancel_seconds(device: str) -> float:
    """Return the time from the callback's cancelling a busy call to that call's return."""
    asked: list[float] = []

    def cancel_after_a_while(_fraction: float) -> bool:
        asked.append(time.perf_counter())
        return len(asked) > 5

    points = np.broadcast_to(np.arange(8192.0)[:, None], (8192, 2**30))
    with contextlib.suppress(cuferry.CancelledError):
        cuferry.distance_matrix(points, device=device, progress=cancel_after_a_while)
    return time.perf_counter() - asked[-1]


def create_context() -> None:
    """Start CUDA as any program must, without cuferry."""
    driver = ctypes.CDLL("libcuda.so.1")
    if driver.cuInit(0) or driver.cuDevicePrimaryCtxRetain(ctypes.byref(ctypes.c_void_p()), 0):
        raise OSError("no GPU")


def main() -> None:
    """Print the figures. This must be the process's first use of cuferry."""
    times = {"loading the library": timed(cuferry.last_report)}
    devices = ["cpu"]
    with contextlib.suppress(OSError):
        times["creating CUDA's context"] = timed(create_context)
        times["the first GPU call, beyond that"] = timed(lambda: cuferry.distance_matrix(np.ones((4096, 8)), device=0))
        devices.append("gpu")
    for device in devices:
        times[f"cancelling on the {device.upper()}, worst of 5"] = max(cancel_seconds(device) for _ in range(5))
    for name, seconds in times.items():
        print(f"{name:<44}{1e3 * seconds:9.2f} ms")


if __name__ == "__main__":
    main()
