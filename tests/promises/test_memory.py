"""Memory stays within its limits, and a lack of it shrinks the job or is named."""

import concurrent.futures

import numpy as np
import pytest

import cuferry
from cuferry import Status
from support import jobs, sim
from support.checks import refused

CARD = 1 << 30


@pytest.mark.own_process("slow")
@jobs.each(jobs.MEDIUM)
def test_the_limit_holds_even_after_a_larger_call(job, monkeypatch):
    started = job.start()
    started.run(device="gpu")
    assert cuferry.last_report().peak_gpu_bytes >= sim.stat("peak_device_bytes") > 2 * jobs.MEDIUM_LIMIT
    monkeypatch.setenv("CUFERRY_MEMORY_LIMIT", "1 MiB")
    started.run(device="gpu", streams=64)
    assert 0 < cuferry.last_report().peak_gpu_bytes <= jobs.MEDIUM_LIMIT
    assert 0 < sim.stat("device_bytes") <= jobs.MEDIUM_LIMIT
    sim.assert_nothing_leaked()


@pytest.mark.own_process("slow")
@jobs.each(jobs.MEDIUM)
@pytest.mark.parametrize("hidden", [False, True], ids=["seen", "hidden"])
def test_a_card_that_is_nearly_full(job, hidden):
    sim.hold_memory(CARD - jobs.MEDIUM_LIMIT * 3 // 2, hidden)
    job.start().run(device="gpu")
    assert cuferry.last_report().replanned == hidden
    sim.assert_nothing_leaked()


@pytest.mark.own_process("fast", CUSIM_MEMORY=CARD)
@pytest.mark.parametrize("hidden", [False, True], ids=["seen", "hidden"])
def test_a_card_that_is_full(hidden):
    started = jobs.MEDIUM[0].start()
    started.run(device="gpu")
    cuferry.release_pools()
    sim.hold_memory(CARD - 100, hidden)
    with refused(Status.OUT_OF_GPU_MEMORY, "GPU 0 (Simulated H100)", " bytes"):
        started.run(device="gpu")
    started.run()
    assert (cuferry.last_report().device, cuferry.last_report().moved) == ("CPU", True)
    sim.hold_memory(0)
    started.run(device="gpu")
    sim.assert_nothing_leaked()


@pytest.mark.own_process("fast")
def test_32_threads_share_one_limit_and_the_pinned_cap():
    started = [job.start() for job in jobs.SMALL]
    expected = [each.run(device="gpu", memory_limit=jobs.SMALL_LIMIT) for each in started]
    cuferry.release_pools()
    sim.reset_stats()

    def call(turn):
        which = turn % len(started)
        assert started[which].run(device="gpu", memory_limit=jobs.SMALL_LIMIT, streams=16) == expected[which]

    with concurrent.futures.ThreadPoolExecutor(32) as pool:
        list(pool.map(call, range(128)))
    assert 0 < sim.stat("peak_device_bytes") <= jobs.SMALL_LIMIT
    assert 0 < sim.stat("peak_pinned_bytes") <= 256 << 20
    sim.assert_nothing_leaked()


@pytest.mark.own_process("fast")
def test_pinned_arrays_skip_staging_and_are_unpinned_when_dropped():
    x, out = cuferry.empty_pinned((1000, 30)), cuferry.empty_pinned((1000, 1000))
    assert sim.stat("pinned_bytes") == x.nbytes + out.nbytes
    x[...] = 1
    cuferry.distance_matrix(x, device="gpu", streams=1)
    staged = -sim.calls()
    cuferry.distance_matrix(x, device="gpu", streams=1)
    staged, direct = staged + sim.calls(), -sim.calls()
    out[...] = 5
    cuferry.distance_matrix(x, device="gpu", streams=1, out=out)
    assert direct + sim.calls() != staged
    assert not out.any()
    del x, out
    sim.assert_nothing_leaked()


@pytest.mark.own_process("fast")
def test_the_host_may_reset_the_device_between_calls():
    started = jobs.SMALL[0].start()
    pinned = cuferry.empty_pinned(1000)
    pinned[:] = 7
    before = started.run(device="gpu")
    sim.reset_device()
    assert started.run(device="gpu") == before
    assert pinned.sum() == 7000
    del pinned
    sim.reset_device()
    sim.assert_nothing_leaked()


@pytest.mark.own_process("fast")
def test_rows_that_a_gpu_prepares_need_no_copy_on_the_host(rng):
    points = rng.standard_normal((500, 520), np.float32)
    peaks = []
    for metric in ("sqeuclidean", "cosine"):
        cuferry.nearest(points[:2], points, 2, metric, device="gpu", streams=1)
        peaks.append(cuferry.last_report().peak_host_bytes)
    assert peaks[1] - peaks[0] < points.nbytes / 2


@pytest.mark.own_process("twins")
@pytest.mark.parametrize("metric", ["euclidean", "cosine"])
def test_bytes_cross_the_bus_as_bytes(rng, metric):
    points = rng.integers(0, 256, (600, 300), np.uint8)
    indices = cuferry.nearest(points, points, 1, metric, device="all")[1]
    np.testing.assert_array_equal(indices[:, 0], np.arange(600))
    for card in (0, 1):
        assert points.nbytes <= sim.stat("bytes_up", card) < 2 * points.nbytes
