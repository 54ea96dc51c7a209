"""A radius search takes memory for its result alone, and refuses one that is too large with its count."""

import itertools

import numpy as np
import pytest

import cuferry
from cuferry import Status
from support import jobs, moved, sim
from support.checks import refused, sweep_stride
from support.gpu_arrays import to_gpu, to_host
from support.limits import cap_address_space


def test_memory_follows_the_result_and_not_the_pairs():
    x = np.arange(30_000, dtype=np.float32)[:, None] * np.ones(10, np.float32)
    _, indices, _ = cuferry.within(x, x, 4, device="cpu", threads=2)
    assert len(indices) == 3 * len(x) - 2
    assert cuferry.last_report().peak_host_bytes < 16 << 20


@pytest.mark.own_process
def test_a_result_too_large_for_the_host():
    x = np.zeros((10_000, 1), np.float32)
    cuferry.within(x[:9], x, 0, device="cpu")
    cap_address_space(300 << 20)
    with refused(Status.OUT_OF_HOST_MEMORY, "within: there are 100000000 neighbours", "smaller radius"):
        cuferry.within(x, x, 0, device="cpu")
    assert cuferry.within(x[:500], x, 0, device="cpu")[2][-1] == 5_000_000


@pytest.mark.own_process("fast", CUSIM_MEMORY=1 << 20)
def test_a_result_too_large_for_the_gpu_that_its_points_are_on():
    x = np.zeros((400, 1), np.float32)
    with refused(Status.OUT_OF_GPU_MEMORY, "within: there are 160000 neighbours"):
        moved.moving(cuferry.within)(x, x, 0)
    assert cuferry.within(x, x, 0, device="gpu")[2][-1] == 160_000


@pytest.mark.own_process("fast")
def test_the_neighbours_of_arrays_on_a_gpu_stay_there_unless_memory_is_limited():
    started = jobs.within.LONG_LISTS.on_gpu().start()
    started.run()
    assert cuferry.last_report().bytes_from_gpu < 10_000
    started.run(memory_limit="64M")
    assert cuferry.last_report().bytes_from_gpu > 12 * started.expected[2][-1]
    sim.assert_nothing_leaked()


@pytest.mark.own_process("fast")
def test_a_failure_while_the_neighbours_are_kept_on_the_gpu():
    queries, points = np.zeros((33, 1), np.float32), to_gpu(np.zeros((1000, 1), np.float32))

    def outcome(nth):
        sim.fail_at(nth, sim.UNKNOWN, False)
        try:
            indices = cuferry.within(queries, points, 0)[1]
        except cuferry.DeviceError as failure:
            return failure.status
        failed = sim.failed_call()
        sim.fail_at(0)
        np.testing.assert_array_equal(to_host(indices), np.tile(np.arange(1000), 33))
        return failed

    seen = list(itertools.takewhile(bool, map(outcome, itertools.count(1, sweep_stride(9)))))
    assert seen.count(Status.DRIVER_ERROR) > 4
    points = None
    sim.assert_nothing_leaked()
