"""The kernels for packed bits, on old and on slow cards."""

import numpy as np
import pytest

import cuferry
from support import sim
from support.checks import assert_same_bits


@pytest.mark.own_process("maxwell")
def test_a_card_without_tensor_cores_gives_the_bits_of_the_cpu(rng):
    for rows, columns in [(70, 300), (3, 17_000)]:
        x, y = (rng.random((count, columns)) < 0.4 for count in (rows, 131))
        summed = cuferry.cdist(x, y, "yule", w=np.ones(columns), device="cpu")
        assert_same_bits(cuferry.cdist(x, y, "yule", device="gpu"), summed)


@pytest.mark.own_process("slow", CUSIM_SLOWDOWN=400)
def test_launches_stay_short_for_long_rows_and_for_many(rng):
    budget = 0.05
    for shape in [(2, 400_000), (700, 256)]:
        x, before = rng.integers(0, 256, shape, np.uint8), sim.stat("busy_time")
        distances = cuferry.pdist(x, "jaccard", packed=True, device="gpu")
        assert sim.stat("busy_time") - before > 2 * budget
        assert sim.stat("longest_launch") <= budget
        assert_same_bits(distances, cuferry.pdist(x, "jaccard", packed=True, device="cpu"))
