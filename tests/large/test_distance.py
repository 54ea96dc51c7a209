import numpy as np

import cuferry
from support.installed import run_c_test


def test_over_2_to_the_31_entries_from_c(device, tmp_path):
    printed = run_c_test("large_distance", device, tmp_path)
    print(printed)
    assert f" on {device.upper()}" in printed


def test_over_2_to_the_32_entries(device):
    n = 65537
    result = cuferry.distance_matrix(np.arange(n, dtype=np.float32)[:, None], device=device)
    ramp = np.abs(np.arange(1 - n, n, dtype=np.float32))
    assert [i for i in range(n) if not np.array_equal(result[i], ramp[n - 1 - i :][:n])] == []
