"""The controls of the simulated driver; see tests/sim/cusim.h."""

import contextlib
import ctypes
import functools
import time
from ctypes import c_char_p, c_double, c_int, c_int64, c_uint64

import pytest

import cuferry
from support import build

PATH = build.FOLDER / "sim" / "libcuda.so.1"

OUT_OF_MEMORY, ILLEGAL_ADDRESS, LAUNCH_TIMEOUT, UNKNOWN = 2, 700, 702, 999


def require():
    if not PATH.exists():
        pytest.skip("needs the simulated driver, which a build for the CPU alone does not have")


def environment(profile):
    require()
    return {"LD_LIBRARY_PATH": str(PATH.parent), "CUSIM_PROFILE": profile}


@functools.cache
def library():
    loaded = ctypes.CDLL(str(PATH))
    loaded.cusim_stat.restype = c_double
    loaded.cusim_calls.restype = c_int64
    loaded.cusim_failed_call.restype = c_char_p
    return loaded


def stat(name, card=-1):
    return library().cusim_stat(c_int(card), name.encode())


def reset_stats():
    library().cusim_reset_stats()


def calls():
    return library().cusim_calls()


_armed = {}


def fail_at(nth, error=UNKNOWN, sticky=False):
    library().cusim_fail_at(c_int64(nth), error, sticky)
    _armed.update(call=calls() + nth, error=error, sticky=sticky)


@contextlib.contextmanager
def spared():
    """The test's own driver calls in here do not count towards the one that `fail_at` chose."""
    left = _armed["call"] - calls() if _armed else 0
    if left > 0:
        fail_at(0, _armed["error"], _armed["sticky"])
    try:
        yield
    finally:
        if left > 0:
            fail_at(left, _armed["error"], _armed["sticky"])


def failed_call():
    return library().cusim_failed_call().decode()


def fail_launch(nth, error):
    library().cusim_fail_launch(c_int64(nth), error)


def hold_memory(size, hidden=False, card=0):
    library().cusim_hold_memory(card, c_int64(size), hidden)


@contextlib.contextmanager
def holding(stream):
    """Nothing that is queued on a stream in here runs before the end. Its context must be current."""
    assert library().cusim_hold_stream(ctypes.c_void_p(stream)) == 0
    try:
        yield
    finally:
        library().cusim_release_streams()


def set_jitter(fraction, seed):
    library().cusim_set_jitter(c_double(fraction), c_uint64(seed))


def set_slowdown(factor, card=0):
    library().cusim_set_slowdown(card, c_double(factor))


def set_real_delay(seconds):
    library().cusim_set_real_delay(c_double(seconds))


def reset_device(card=0):
    """What a host does with cudaDeviceReset."""
    assert library().cuDevicePrimaryCtxReset_v2(card) == 0


def assert_every_context_is_left():
    """A kernel that was loading when its call failed goes on loading for a moment, on a thread of its own."""
    deadline = time.monotonic() + 20
    while stat("context_depth") != 0:
        assert time.monotonic() < deadline, "a thread has kept a context current"
        time.sleep(0.001)


def assert_nothing_leaked():
    cuferry.release_pools()
    assert_every_context_is_left()
    names = ["device_bytes", "allocations", "pinned_bytes", "streams", "events", "violations"]
    assert {name: stat(name) for name in names} == dict.fromkeys(names, 0)
    assert stat("retains") <= len(cuferry.devices())
