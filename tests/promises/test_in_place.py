"""A sort in place is all or nothing. Its jobs in support/jobs show that for a failure at every driver call."""

import numpy as np
import pytest

import cuferry
from cuferry import Status
from support import sim
from support.sorting import assert_pairs, random_bits, stable_order

ways = pytest.mark.parametrize(
    "options",
    [
        pytest.param({"device": "cpu"}, id="cpu"),
        pytest.param({"device": "gpu"}, marks=pytest.mark.own_process("fast"), id="whole"),
        pytest.param({"device": "gpu", "memory_limit": "1M"}, marks=pytest.mark.own_process("fast"), id="pieces"),
    ],
)


@ways
def test_a_sort_stopped_at_any_moment(rng, options):
    keys, values = random_bits(rng, 200_000, "u1"), random_bits(rng, 200_000, "u8")
    order, stopped = stable_order(keys), 0
    for seconds in 1e-6 * 1.25 ** np.arange(100):
        pair = keys.copy(), values.copy()
        try:
            cuferry.sort_pairs(*pair, out=pair, time_limit=seconds, **options)
            break
        except cuferry.TimeLimitError:
            stopped += 1
            assert_pairs(pair, keys, values, slice(None))
    assert stopped > 0
    assert_pairs(pair, keys, values, order)


@ways
def test_the_host_needs_one_more_copy_and_none_for_a_sort_into_new_arrays(rng, options):
    keys, values = random_bits(rng, 2_000_000, "u1"), np.zeros(2_000_000)
    staging = (4 << 20) + (1 << 19)  # one stream's, and the working space of one thread
    cuferry.sort_pairs(keys, values, streams=1, threads=1, **options)
    assert cuferry.last_report().peak_host_bytes <= staging
    cuferry.sort_pairs(keys, values, out=(keys, values), streams=1, threads=1, **options)
    assert cuferry.last_report().peak_host_bytes <= keys.nbytes + values.nbytes + staging


@pytest.mark.own_process("fast")
def test_a_sort_moves_to_the_cpu_with_its_input_whole(rng):
    keys, values = random_bits(rng, 400_000, "u2"), np.arange(400_000, dtype="u4")
    cuferry.sort(keys[:10], device="gpu")
    pair = keys.copy(), values.copy()
    sim.fail_launch(9, sim.ILLEGAL_ADDRESS)
    cuferry.sort_pairs(*pair, out=pair, memory_limit="1M", threads=1)
    report = cuferry.last_report()
    assert (report.status, report.device, report.moved) == (Status.OK, "CPU", True)
    assert_pairs(pair, keys, values, stable_order(keys))
