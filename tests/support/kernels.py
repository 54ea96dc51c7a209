"""The kernels of kernels.cu, as a user would make them."""

import functools
import os
import re
from pathlib import Path

import numpy as np

import cuferry
from cuferry._kernel import _wheel
from support import build

FILE = Path(__file__).with_name("kernels.cu")
# The build's own compiler. The GPU kit has none, and takes the machine's.
NVRTC = str(next((build.FOLDER / "sim").glob("libnvrtc.so.*"), os.environ.get("CUFERRY_NVRTC") or _wheel()))


@functools.cache
def kernel(name):
    """Leaving out the paragraphs of the other kernels saves three quarters of the compiler's time."""
    parts = FILE.read_text().split("\n\n")
    kept = [part for part in parts if "#define" in part or "(" not in part or re.search(rf"\b{name}[,(]", part)]
    return cuferry.Kernel("\n".join(kept), name, nvrtc=NVRTC)


def churned(state, steps):
    """What `churn` makes of an array of states."""
    state = state.copy()
    for step in range(np.max(steps)):
        np.copyto(state, state * state + np.uint32(1), where=step < steps)
    return state
