"""Prints the time of the sort's kernels alone beside that of CUB's DeviceRadixSort. It needs a GPU and nvcc."""

from __future__ import annotations

import shutil
import statistics
import subprocess
import tempfile
from collections.abc import Callable
from pathlib import Path

import numpy as np

import cuferry
from harness import REPEATS

PAIRS = 63_961_153
TARGET = 0.8


def kernel_seconds(job: Callable[[], object]) -> float:
    """Return the median of the kernel time that the report gives."""
    times = []
    for _ in range(1 + REPEATS):
        job()
        times.append(cuferry.last_report().kernel_time)
    return statistics.median(times[1:])


def main() -> None:
    """Run the comparison, or say why not."""
    name = f"{f'sort {PAIRS} u32 pairs, kernels alone':<44}"
    if not shutil.which("nvcc") or not any(device.status == cuferry.Status.OK for device in cuferry.devices()):
        print(f"{name} skipped: needs a GPU and nvcc")
        return
    with tempfile.TemporaryDirectory() as folder:
        program, source = Path(folder) / "cub_sort", Path(__file__).with_name("cub_sort.cu")
        subprocess.run(["nvcc", "-O3", "-std=c++17", "-arch=native", source, "-o", program], check=True)
        cub = float(subprocess.check_output([program, str(PAIRS)]))
    keys, values = np.random.default_rng(0).integers(2**32, size=(2, PAIRS), dtype=np.uint32)
    # Sorting each key with its 32-bit position is the work that CUB does, plus numbering the rows.
    seconds = kernel_seconds(lambda: cuferry.argsort(keys, out=values, device="gpu"))
    verdict = "met" if cub / seconds >= TARGET else "MISSED"
    print(f"{name}{1e3 * seconds:9.2f} ms  CUB {1e3 * cub:.2f} ms  {cub / seconds:.2f}x  target {TARGET:g}x {verdict}")
    gathered = kernel_seconds(lambda: cuferry.sort_pairs(keys, values, device="gpu", streams=1))
    print(f"    {1e3 * gathered:.2f} ms with the gather that sort_pairs adds, and hides behind its transfers")


if __name__ == "__main__":
    main()
