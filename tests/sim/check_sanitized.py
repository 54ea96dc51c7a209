"""Fails if there is a kernel that tests/hardware/sanitize.py never launches on the simulated driver."""

import os
import re
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[2]
# From compute capability 8.0 on, tensor cores do the work of these.
FOR_OLDER_CARDS = {"bits_tile_popcount_float32", "bits_tile_popcount_float64"}


def launched_kernels():
    command = [sys.executable, ROOT / "tests/hardware/sanitize.py", "--few-pieces"]
    run = subprocess.run(command, env=os.environ | {"CUSIM_TRACE": "1"}, capture_output=True, text=True, check=False)
    if run.returncode:
        sys.exit(re.sub(r"(?m)^cusim: .*\n", "", run.stderr))
    return set(re.findall(r"(?m)^cusim: (\w+): CUDA_SUCCESS", run.stderr))


def main():
    launchers = "".join(path.read_text() for path in ROOT.glob("kernels/cuda/*_gen.go"))
    kernels = set(re.findall(r'choose\("\w+", "(\w+)"', launchers))
    assert kernels > FOR_OLDER_CARDS, "the launchers no longer name their kernels in this way"
    if missed := kernels - FOR_OLDER_CARDS - launched_kernels():
        sys.exit(f"Add jobs to SANITIZE in tests/support/jobs for these kernels: {', '.join(sorted(missed))}")
    print(f"The sanitizer's jobs launch all {len(kernels - FOR_OLDER_CARDS)} kernels that a recent card uses.")


if __name__ == "__main__":
    main()
