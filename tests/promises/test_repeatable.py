"""The same bits, whatever the streams, threads or timing; and a report of what happened."""

import threading

import pytest

import cuferry
from cuferry import Status
from support import jobs, sim


@pytest.mark.own_process("slow", CUSIM_SLOWDOWN=10)
@jobs.each(jobs.MEDIUM)
def test_for_any_streams_and_a_jittered_clock(job):
    started = job.start()
    expected = started.run(device="gpu")
    for seed, streams in enumerate([1, 2, 3, 8, 33, 64]):
        sim.set_jitter(0.4, seed)
        assert started.run(device="gpu", streams=streams) == expected
    assert sim.stat("longest_launch") <= 0.05


@pytest.mark.own_process("fast")
def test_for_every_number_of_streams():
    started = jobs.SMALL[1].start()
    assert len({started.run(device="gpu", streams=streams) for streams in range(1, 65)}) == 1


@pytest.mark.own_process(GOMAXPROCS=7)
@jobs.each(jobs.MEDIUM)
def test_for_any_threads(job):
    started = job.start()
    assert len({started.run(device="cpu", threads=threads) for threads in (1, 2, 3, 7)}) == 1


@pytest.mark.own_process("slow")
@jobs.each(jobs.MEDIUM)
def test_the_report_agrees_with_the_driver(job):
    job.start().run(device="gpu", streams=3)
    report = cuferry.last_report()
    assert (report.status, report.device, report.gpus) == (Status.OK, "GPU 0 (Simulated Slow Card)", 1)
    assert report.reason == 'device "gpu" was asked for'
    assert report.method
    assert report.chunks >= 1
    assert 1 <= report.streams == sim.stat("streams") <= 3
    assert report.launches == sim.stat("launches")
    assert report.longest_launch == pytest.approx(sim.stat("longest_launch"), rel=0.01)
    assert report.kernel_time == pytest.approx(sim.stat("busy_time"), rel=0.01)
    assert report.peak_gpu_bytes >= sim.stat("peak_device_bytes") > 0
    assert report.peak_host_bytes >= sim.stat("peak_pinned_bytes") > 0
    assert report.total_time > 0


def test_each_thread_has_its_own_report():
    cuferry.distance_matrix([[1.0]])
    seen = []

    def other():
        seen.append(cuferry.last_report().operation)
        cuferry.cdist([[1.0]], [[2.0]])
        seen.append(cuferry.last_report().operation)

    thread = threading.Thread(target=other)
    thread.start()
    thread.join()
    assert [*seen, cuferry.last_report().operation] == ["", "cdist", "distance_matrix"]
