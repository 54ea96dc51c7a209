"""Python's conversions and copies count towards the time limit, and can be stopped.

Promptness is shown by how little of a long job was done, not by the clock.
"""

import resource
import signal
import time
import tracemalloc

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import cuferry
from cuferry import Status, _pieces, _progress
from support.checks import LAYOUTS, assert_same_bits, refused

# Converting so many fills at least 1 GiB.
N = 2**28


def long(dtype, *shape):
    return np.broadcast_to(np.ones((), dtype), shape or N)


def nothing_masked():
    return np.ma.array(long("u1", 2**40), mask=np.broadcast_to(False, 2**40))


JOBS = {
    "byte order": ("sort", lambda **options: cuferry.argsort(long(">u4"), **options)),
    "float16": ("convolve", lambda **options: cuferry.convolve(long("f2"), [1], lags=range(1), **options)),
    "long double": ("bispectrum", lambda **options: cuferry.bicoherence(long("g"), 4, **options)),
    "wavelets": ("wavelet_bispectrum", lambda **options: cuferry.wavelet_bispectrum(long("f2"), [0.1], **options)),
    "booleans": ("convolve", lambda **options: cuferry.convolve(long("?", 2**40), [1], lags=range(1), **options)),
    "objects": ("correlate", lambda **options: cuferry.correlate(long("O", 2**40), [1], lags=range(1), **options)),
    "weights": ("pdist", lambda **options: cuferry.pdist(long("f4", 2, N), w=long("f2"), **options)),
    "mask": ("sort", lambda **options: cuferry.sort(nothing_masked(), **options)),
}
each_job = pytest.mark.parametrize(("reported", "job"), JOBS.values(), ids=JOBS)


def resident():
    with open("/proc/self/statm") as statm:
        return int(statm.read().split()[1]) * resource.getpagesize()


def assert_stopped_in_python(reported, status):
    report = cuferry.last_report()
    assert (report.operation, report.status, report.device) == (reported, status, "")
    assert cuferry.sort([2, 1]).tolist() == [1, 2]
    assert cuferry.last_report().status == Status.OK


@each_job
def test_the_time_limit(reported, job, monkeypatch):
    before = resident()
    with refused(Status.TIME_LIMIT, "the time limit of 0.005 s ran out") as caught:
        job(time_limit=0.005)
    assert resident() - before < 256 << 20  # the traceback holds what was converted
    assert caught.type is cuferry.TimeLimitError
    assert_stopped_in_python(reported, Status.TIME_LIMIT)
    monkeypatch.setenv("CUFERRY_TIME_LIMIT", "0.004")
    with refused(Status.TIME_LIMIT, "0.004 s"):
        job()
    assert cuferry.last_report().device == ""


@each_job
def test_the_callback_cancels(reported, job):
    before, seen = resident(), []
    with refused(Status.CANCELLED):
        job(progress=lambda fraction: seen.append((fraction, resident() - before < 256 << 20)) or True)
    assert seen == [(0, True)]
    assert_stopped_in_python(reported, Status.CANCELLED)


@pytest.mark.own_process
def test_ctrl_c():
    signal.signal(signal.SIGPROF, signal.default_int_handler)
    cuferry.sort([1])
    for reported, job in JOBS.values():
        before = resident()
        # Processor time makes it come once the job has begun. The system's share counts, as page faults take the most.
        signal.setitimer(signal.ITIMER_PROF, 0.01)
        with pytest.raises(KeyboardInterrupt) as caught:
            job()
        assert resident() - before < 512 << 20, caught
        assert_stopped_in_python(reported, Status.CANCELLED)


@pytest.mark.parametrize("dtype", ["u1", "?", "i8", "f4"])
def test_real_types_are_read_where_they_lie(dtype):
    points = np.ones((4000, 500), dtype)
    tracemalloc.start()
    try:
        distances, _ = cuferry.nearest(np.zeros((1, 500)), points, 1, "cityblock")
        spectrum = cuferry.bispectrum(points.ravel(), 4, 10**6, y=points.ravel(), z=long("f8", points.size))
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < points.size / 4
    assert_same_bits(distances, np.array([[500.0]]))
    assert_same_bits(spectrum[:, 0, 0], np.array([64 + 0j, 64]))


def test_an_error_of_the_callbacks_own_is_raised_as_it_is():
    with pytest.raises(ValueError, match=r"^invalid literal"):
        JOBS["objects"][1](progress=lambda _: int("x"))


class Slow:
    """An array-like that takes 50 ms to read."""

    def __array__(self, dtype=None, copy=None):
        time.sleep(0.05)
        return np.ones(3)


def test_time_that_cannot_be_interrupted_still_counts():
    with refused(Status.TIME_LIMIT, "sort: the time limit of 0.04 s"):
        cuferry.sort(Slow(), time_limit=0.04)


def test_the_library_gets_only_what_is_left(monkeypatch):
    clock = iter([0, 999.95])
    monkeypatch.setattr(time, "perf_counter", lambda: next(clock, 999.95))
    with refused(Status.TIME_LIMIT, "the time limit of 1000 s"):
        cuferry.pdist(long("f8", 300, 2**31), time_limit=1000, device="cpu", progress=lambda done: done > 0.001)
    assert cuferry.last_report().device == "CPU"


@pytest.fixture
def frequent_reports(monkeypatch):
    monkeypatch.setattr(_progress, "_INTERVAL", 0)


def swapped_keys():
    return np.random.default_rng(0).integers(1, 2**32, 3 * _pieces.NUMBERS_AT_ONCE).astype(">u4")


@pytest.mark.usefixtures("frequent_reports")
def test_the_copy_into_out_can_be_cancelled_and_success_is_reported_after_it():
    keys = swapped_keys()
    out, seen = np.zeros_like(keys), []
    with refused(Status.CANCELLED):
        cuferry.sort(keys, out=out, progress=lambda _: bool(out.any()))
    assert 0 < np.count_nonzero(out) < out.size
    cuferry.sort(keys, out=out, progress=lambda fraction: seen.append((fraction, bool(out.all()))))
    assert seen == sorted(seen)
    assert [report for report in seen if report[0] == 1] == [(1, True)]
    np.testing.assert_array_equal(out, np.sort(keys))


@pytest.mark.usefixtures("frequent_reports")
@pytest.mark.parametrize("as_keys", [np.copy, lambda keys: (keys % 3).astype("u1").view(bool)], ids=["swapped", "bool"])
def test_in_place_is_all_or_nothing_wherever_it_is_cancelled(as_keys):
    original = as_keys(swapped_keys())
    for allowed in range(1000):
        keys, values, reports = original.copy(), np.arange(len(original)), iter(range(allowed))
        try:
            cuferry.sort_pairs(keys, values, out=(keys, values), progress=lambda _, r=reports: next(r, None) is None)
            break
        except cuferry.CancelledError:
            assert_same_bits(keys, original)
            assert_same_bits(values, np.arange(len(original)))
    assert allowed > 3
    assert_same_bits(values, original.astype(np.int64).argsort(kind="stable"))
    np.testing.assert_array_equal(keys, original[values])


@given(
    st.lists(st.integers(1, 3), max_size=3),
    st.sampled_from(["f2", ">f4", "g", "O", "?", ">c16"]),
    st.sampled_from(["row-major", "column-major", "strided", "reversed"]),
    st.data(),
)
def test_pieces_cover_any_shape_and_layout(lengths, dtype, layout, data):
    most = _pieces.OBJECTS_AT_ONCE if dtype == "O" else _pieces.NUMBERS_AT_ONCE
    shape = data.draw(st.permutations([*lengths, most // int(np.prod(lengths)) + 7]))
    values = np.arange(np.prod(shape)).reshape(shape) % 251 > 100 if dtype == "?" else np.indices(shape).sum(0) % 251
    given = LAYOUTS[layout](values.astype(dtype))
    assert np.array_equal(cuferry.convolve(given, [1], axis=int(np.argmax(shape))), values)
