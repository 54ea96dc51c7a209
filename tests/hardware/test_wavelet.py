"""Hours of signal go through a small part of a real card."""

import numpy as np

import cuferry
from support.wavelets import assert_cells_within_bound, bispectrum

RATE, WINDOW = 100, 6000


def test_four_hours_within_64_mib_into_a_file_in_short_launches(rng, tmp_path):
    x, f = rng.standard_normal(4 * 3600 * RATE), cuferry.log_frequencies(0.1, 24, 20)
    out = np.lib.format.open_memmap(tmp_path / "stack.npy", "w+", complex, (len(x) // WINDOW, len(f), len(f)))
    cuferry.release_pools()
    cuferry.wavelet_bispectrum(x, f, RATE, WINDOW, out=out, device="gpu", memory_limit="64M")
    report = cuferry.last_report()
    assert 0 < report.peak_gpu_bytes <= 64 << 20 < out.nbytes
    assert 0 < report.longest_launch <= 0.05
    out.flush()
    result = np.load(out.filename, mmap_mode="r")
    assert np.isfinite(result).all()
    assert result.all()
    np.testing.assert_array_equal(result, result.swapaxes(1, 2))
    # The reference in extended precision takes seconds for each cell, so the corners get the one in float64.
    assert_cells_within_bound(result, [-20], [40], x, f, RATE, WINDOW)
    corners = bispectrum(x, f[[0, -1]], RATE, WINDOW)
    assert (abs(result[:, [0, -1]][:, :, [0, -1]] - corners) <= 1e-11 * abs(corners).max(axis=0)).all()
