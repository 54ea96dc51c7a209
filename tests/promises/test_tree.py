"""The promises of a search that walks a tree. On these small cards one pays from a few thousand points."""

import numpy as np
import pytest

import cuferry
from support import metrics, sim


def search(queries, points, **options):
    """Return the report of a search that has proved right."""
    indices = cuferry.nearest(queries, points, 3, "minkowski", p=3, **options)[1]
    report = cuferry.last_report()
    table = cuferry.cdist(queries[::97], points, "minkowski", p=3, device="gpu")
    np.testing.assert_array_equal(indices[::97], metrics.stable_nearest(table, 3)[1])
    return report


@pytest.mark.own_process("slow", CUSIM_SLOWDOWN=4)
def test_launches_stay_short_when_walks_turn_long(rng):
    points = rng.standard_normal((3000, 3)).astype(np.float32)
    points /= np.linalg.norm(points, 3, axis=1, keepdims=True)
    quick = search(points[:160], points, device="gpu")
    # From the centre of the sphere, no box can be ruled out.
    slow = search(np.zeros((160, 3), np.float32), points, device="gpu")
    assert quick.method == slow.method == "tree"
    assert slow.kernel_time > 2 * quick.kernel_time
    assert slow.longest_launch <= 0.05
    assert sim.stat("watchdog_kills") == 0


@pytest.mark.own_process("slow")
def test_ties_take_no_longer_than_distinct_distances(rng):
    points = rng.random((4000, 3), np.float32)
    usual = search(points[:300], points, device="gpu")
    for tied in (np.ones_like(points), np.full_like(points, np.nan)):
        report = search(points[:300], tied, device="gpu")
        assert report.method == "tree"
        assert report.kernel_time < usual.kernel_time


@pytest.mark.own_process("slow")
def test_a_tree_that_does_not_fit_is_left_out(rng):
    points = rng.random((2000, 3), np.float32)
    assert search(points[:300], points, device="gpu", memory_limit="1M").method == "tree"
    report = search(points[:300], points, device="gpu", memory_limit="100K")
    assert report.method == "direct"
    assert report.peak_gpu_bytes <= 100 * 1024


@pytest.mark.own_process("twins")
def test_each_gpu_builds_its_own_tree(rng):
    points = rng.integers(0, 40, (16_000, 3)).astype(np.float32)
    assert search(points[:2000] + np.float32(0.5), points, device="all").method == "tree"
    assert min(sim.stat("bytes_down", card) for card in (0, 1)) > 5000
