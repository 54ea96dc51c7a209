"""The kernels of kernels.cu, as a user would make them."""

import functools
from pathlib import Path

import numpy as np

import cuferry
from support import build

FILE = Path(__file__).with_name("kernels.cu")
# The build's own compiler. The GPU kit has none, and takes the machine's.
NVRTC = next((build.FOLDER / "sim").glob("libnvrtc.so.*"), None)


@functools.cache
def kernel(name):
    return cuferry.Kernel(FILE, name, nvrtc=NVRTC)


def churned(state, steps):
    """What `churn` makes of an array of states."""
    state = state.copy()
    for step in range(np.max(steps)):
        np.copyto(state, state * state + np.uint32(1), where=step < steps)
    return state
