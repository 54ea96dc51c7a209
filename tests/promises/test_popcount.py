"""Cards whose tensor cores cannot multiply bits count them with their ordinary cores."""

import numpy as np
import pytest

import cuferry
from support.checks import assert_same_bits


@pytest.mark.own_process("maxwell")
def test_a_card_without_tensor_cores_gives_the_bits_of_the_cpu(rng):
    for rows, columns in [(70, 300), (3, 17_000)]:
        x, y = (rng.random((count, columns)) < 0.4 for count in (rows, 131))
        summed = cuferry.cdist(x, y, "yule", w=np.ones(columns), device="cpu")
        assert_same_bits(cuferry.cdist(x, y, "yule", device="gpu"), summed)
