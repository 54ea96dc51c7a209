import numpy as np
import pytest

import cuferry


@pytest.mark.parametrize("limit", [None, 64 << 20])
def test_two_signals_of_16_million(device, rng, limit):
    n = 2**24
    a = rng.integers(-9, 10, n).astype(np.float32)
    result = cuferry.convolve(a, np.ones(n, np.float32), device=device, memory_limit=limit)
    assert cuferry.last_report().peak_gpu_bytes <= (limit or 1536 << 20)
    sums = np.cumsum(a, dtype=np.float64)
    assert np.abs(result - np.concatenate([sums, sums[-1] - sums[:-1]])).max() < 1e-6


def test_more_outputs_than_32_bits_count(device):
    n = 2**31 + 5
    a = np.zeros(n, np.int8)
    a[[0, 2**31 - 1, -1]] = 1, 2, 3
    result = cuferry.convolve(a, np.float32([1, 10]), device=device)
    assert {k: result[k] for k in np.flatnonzero(result)} == {0: 1, 1: 10, 2**31 - 1: 2, 2**31: 20, n - 1: 3, n: 30}
