"""An index keeps its points on the GPU, and yet holds up no call, survives every failure and leaks nothing."""

import concurrent.futures
import contextlib
import threading
from functools import partial

import numpy as np
import pytest

import cuferry
from cuferry import Status
from support import jobs, metrics, sim
from support.checks import refused
from support.failures import fail_each_call

K = 3


class Searched:
    """An index with some queries, and their right answers."""

    def __init__(self, n, d, dtype="f4", metric="sqeuclidean", m=2, **options):
        self.queries, self.points = jobs.within.sets(metric, m, n, d, dtype)(np.random.default_rng(n))
        table = metrics.reference(self.queries, self.points, metric)
        self.expected = metrics.stable_nearest(table, K)
        self.radius = self.expected[0][0, -1]
        self.lists = metrics.thresholded(table, self.radius)
        self.index = cuferry.Index(self.points, metric, **options)

    def nearest(self, **options):
        """Search, check the answer, and return the report."""
        np.testing.assert_equal(self.index.nearest(self.queries, K, **options), self.expected)
        return cuferry.last_report()

    def within(self, **options):
        np.testing.assert_equal(self.index.within(self.queries, self.radius, **options), self.lists)
        return cuferry.last_report()

    def count(self, **options):
        np.testing.assert_equal(self.index.count_within(self.queries, self.radius, **options), np.diff(self.lists[2]))

    def both(self, **options):
        self.nearest(**options)
        self.within(**options)

    def sends_its_points(self, **options):
        return self.nearest(**options).bytes_to_gpu > self.points.nbytes // 8


@pytest.mark.own_process("fast")
@pytest.mark.parametrize(("d", "metric"), [(40, "sqeuclidean"), (40, "cityblock"), (3, "cityblock"), (512, "jaccard")])
def test_only_the_queries_cross_the_bus_until_the_points_are_evicted(d, metric):
    case = Searched(5000, d, "u1" if metric == "jaccard" else "f4", metric, device="gpu")
    assert max(case.nearest().bytes_to_gpu, case.within().bytes_to_gpu) < 2000
    other = jobs.SMALL[0].start()
    for evict in (cuferry.release_pools, partial(other.run, device="gpu", memory_limit="48K")):
        evict()
        assert sim.stat("device_bytes") <= 48 << 10
        assert case.sends_its_points()
        assert not case.sends_its_points()
    held = sim.stat("device_bytes")
    case.index.close()
    assert held - sim.stat("device_bytes") >= case.points.nbytes // 8
    sim.assert_nothing_leaked()


@pytest.mark.own_process("fast")
@pytest.mark.parametrize("dtype", ["f2", "u1"])
def test_narrow_points_stay_narrow_on_both_sides(dtype):
    case = Searched(6000, 256, dtype, device="gpu", memory_limit="10M")
    assert cuferry.last_report().peak_host_bytes < case.points.nbytes + (16 << 20)
    assert case.nearest().method.startswith("tensor")
    assert case.nearest().bytes_to_gpu < case.points.nbytes / 50  # in a wider type they would not fit


@pytest.mark.own_process("fast")
def test_hundreds_of_ties_do_not_make_narrow_points_be_prepared_again(rng):
    points = rng.integers(-999, 999, (12_000, 67), np.int16)
    points[::24] = points[0]
    table = metrics.reference(points[:17], points, "sqeuclidean")
    launches = []
    with cuferry.Index(points, "sqeuclidean", device="gpu") as index:
        for rows in (slice(1, 17), slice(16)):  # only the first point has copies
            sim.reset_stats()
            np.testing.assert_equal(index.nearest(points[rows], K), metrics.stable_nearest(table[rows], K))
            launches.append(sim.stat("launches"))
    assert launches[1] == launches[0]


@pytest.mark.own_process("fast")
def test_an_index_beyond_the_limit_keeps_what_fits():
    limit = 2 << 20
    case = Searched(12_000, 48, device="gpu", memory_limit=limit)
    for search in (case.nearest, case.within, case.nearest):
        assert 0.2 < search().bytes_to_gpu / case.points.nbytes < 0.7
    assert limit / 2 < sim.stat("peak_device_bytes") <= limit
    case.index.close()
    sim.assert_nothing_leaked()


@pytest.mark.own_process("twins")
def test_two_gpus_share_what_one_cannot_hold():
    limit = 2 << 20
    case = Searched(7000, 48, device="all", memory_limit=limit)
    assert max(case.nearest().bytes_to_gpu, case.within().bytes_to_gpu) < 4000
    assert case.nearest().gpus == 2
    assert all(case.points.nbytes / 2 < sim.stat("device_bytes", card) <= limit for card in (0, 1))
    assert case.sends_its_points(device=0)
    case.index.close()
    sim.assert_nothing_leaked()


@pytest.mark.own_process("fast", CUSIM_MEMORY=8 << 20)
def test_an_index_gives_way_to_an_array_that_needs_its_room():
    case = Searched(12_000, 48, device="gpu")
    array = cuferry.GpuArray(6 << 20, np.uint8)
    case.both()
    del array
    case.both()


@pytest.mark.own_process("fast")
@pytest.mark.parametrize(
    ("n", "d", "dtype", "limit"),
    [(600, 9, "f4", None), (1050, 16, "u1", None), (900, 2, "f4", None), (600, 64, "f8", "512K")],
    ids=["tensor cores", "narrow", "tree", "parts"],
)
def test_an_index_survives_a_failure_at_every_call(n, d, dtype, limit):
    """Each failure strikes while the points are being sent again, or in the search that follows."""
    case = Searched(n, d, dtype, device="gpu", memory_limit=limit)
    assert fail_each_call(partial(case.both, streams=1)) > 30


@pytest.mark.own_process("fast")
@pytest.mark.parametrize("d", [9, 2], ids=["tiles", "tree"])
def test_a_count_survives_a_failure_at_every_call(d):
    assert fail_each_call(partial(Searched(900, d, device="gpu").count, streams=1)) > 20


@pytest.mark.own_process("fast")
def test_a_search_after_any_failure_finds_only_what_was_wholly_sent():
    case = Searched(600, 9, device="gpu")

    def search_and_evict():
        case.nearest()
        sim.assert_nothing_leaked()

    assert fail_each_call(lambda: case.nearest() and None, between=search_and_evict) > 30


@pytest.mark.own_process("fast")
def test_a_failure_at_every_call_of_creating_and_closing():
    points = np.random.default_rng(0).standard_normal((600, 9))
    assert fail_each_call(lambda: cuferry.Index(points, device="gpu").close()) > 30


@pytest.mark.own_process("twins")
def test_under_auto_an_index_outlives_its_gpus():
    case = Searched(3000, 64, metric="canberra", m=200, device=0)
    case.expected = case.index.nearest(case.queries, K, device="cpu")
    for device in ("GPU 1 (Simulated H100)", "CPU"):
        sim.fail_launch(2, sim.ILLEGAL_ADDRESS)
        report = case.nearest(device="auto")
        assert (report.device, report.moved) == (device, True)
    with refused(Status.DEVICE_LOST):
        case.nearest()
    case.index.close()
    sim.assert_every_context_is_left()
    assert sim.stat("violations") == 0


@pytest.mark.own_process("fast")
@pytest.mark.parametrize("limit", [None, 1 << 20])
def test_32_threads_search_while_others_evict(limit):
    case, other = Searched(3000, 64, device="gpu", memory_limit=limit), jobs.SMALL[0].start()
    on_cpu, small = partial(case.both, device="cpu"), partial(other.run, device="gpu", memory_limit="256K")
    calls = [case.nearest, case.within, on_cpu, case.nearest, small, case.within, cuferry.release_pools]
    with concurrent.futures.ThreadPoolExecutor(32) as pool:
        list(pool.map(lambda call: call(), calls * 14))
    assert limit is None or sim.stat("peak_device_bytes") <= limit
    case.index.close()
    sim.assert_nothing_leaked()


@pytest.mark.own_process("fast")
def test_closing_while_32_threads_search():
    case, all_searching = Searched(2000, 12, device="gpu"), threading.Barrier(33)

    def search_until_closed():
        case.nearest()
        all_searching.wait()
        with refused(Status.BAD_ARGUMENT, "the index", "has been"):  # closed, or destroyed if the library notices
            while True:
                case.both()

    with concurrent.futures.ThreadPoolExecutor(32) as pool, contextlib.closing(case.index):
        searches = [pool.submit(search_until_closed) for _ in range(32)]
        all_searching.wait()
    for search in searches:
        search.result()
    sim.assert_nothing_leaked()
