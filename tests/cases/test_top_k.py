"""top_k against the start of NumPy's stable sort."""

import numpy as np
import pytest

import cuferry
from support.checks import assert_same_bits
from support.sort_cases import ALL_KEY_TYPES, SortCase


@pytest.mark.gpu_arrays_sample
def test_any_shape_axis_and_k(device, seeds):
    for seed in seeds(200, 100, 200):
        case = SortCase(seed, device=device)
        shape, axis = case.shape(4000)
        axis = case.pick(axis, axis, axis, None)
        length = np.prod(shape) if axis is None else shape[axis]
        case.check_top_k(shape, axis, case.pick(0, 1, length, *[int(length ** case.rng.random())] * 5))


@pytest.mark.parametrize("dtype", ALL_KEY_TYPES)
def test_the_extremes_of_every_type(device, dtype):
    SortCase(ALL_KEY_TYPES.index(dtype), [dtype], "few-valued", device=device).check_top_k((2, 900), 1, 50)


def test_nan_is_taken_only_when_nothing_else_is_left(device):
    keys = np.float32([np.nan, 0.0, -np.inf, -0.0, -np.nan])
    for largest, nan_first, expected in [(True, False, [1, 3, 2, 0]), (False, True, [0, 4, 2, 1])]:
        top, indices = cuferry.top_k(keys, 4, largest, nan_first=nan_first, device=device)
        assert indices.tolist() == expected
        assert_same_bits(top, keys[expected])


def test_no_lines_and_empty_lines(device):
    SortCase(0, device=device).check_top_k((0, 5), 1, 3)
    SortCase(1, device=device).check_top_k((5, 0), 1, 0)


@pytest.mark.parametrize("length", [256, 257, 5000, 65_536, 65_537])
def test_k_on_both_sides_of_each_change_of_method(device, length):
    for k in (1, length // 16 - 1, length // 16 + 1, length // 2, length // 2 + 1):
        case = SortCase([length, k], device=device)
        case.check_top_k((case.pick(1, 2), length), 1, k)


@pytest.mark.parametrize(
    ("spread", "arranged"),
    [("random", "shuffled"), ("random", "sorted"), ("random", "reversed"), ("constant", None), ("few-valued", None)],
)
def test_a_long_line(device, seeds, spread, arranged):
    for seed in seeds(3, 1, 9):
        case = SortCase([seed, len(spread), len(arranged or "")], spread=spread, arranged=arranged, device=device)
        case.check_top_k((70_001 + 60_000 * seed,), 0, case.pick(1, 100, 3000))


@pytest.mark.parametrize(("lines", "k", "method"), [(3, 5000, "threshold from a"), (1, 131_073, "threshold on the")])
def test_much_of_some_long_lines_on_the_cpu(seeds, lines, k, method):
    for seed in seeds(4, 1, 1):
        SortCase([seed, k], device="cpu", threads=2).check_top_k((lines, 140_000), 1, k)
        assert cuferry.last_report().method.startswith(method)


@pytest.mark.host_arrays
def test_all_of_a_line_that_is_in_order_is_only_copied(device):
    keys = np.arange(5000)
    top, indices = cuferry.top_k(keys, len(keys), device=device)
    assert top.tolist() == indices.tolist() == keys[::-1].tolist()
    assert cuferry.last_report().method.startswith("already in order")


def test_within_a_small_memory_limit(device, seeds):
    for seed in seeds(4, 4, 24):
        shape, axis, k = [((60_000,), 0, 70), ((200, 300), 1, 9), ((30_000, 2), 0, 600), ((40_000,), 0, 19_000)][
            seed % 4
        ]
        SortCase(seed, device=device, memory_limit=400 << 10, streams=2).check_top_k(shape, axis, k)
