"""The definition of `nearest`, as a check."""

import numpy as np

import cuferry
from support import metrics
from support.checks import assert_same_bits


def assert_equals_stable_sort(queries, points, k, metric="euclidean", exclude_self=False, **options):
    """Return the report of the search."""
    distances, indices = cuferry.nearest(queries, points, k, metric, exclude_self=exclude_self, **options)
    report = cuferry.last_report()
    # Only the logarithms differ between devices, and the CPU is far quicker than the simulator.
    if metric not in ("minkowski", "jensenshannon") and has_vector_kernels():
        options["device"] = "cpu"
    expected, order = metrics.stable_nearest(cuferry.cdist(queries, points, metric, **options), k + exclude_self)
    if exclude_self:
        others = np.argsort(order == np.arange(len(order))[:, None], axis=1, kind="stable")[:, :k]
        expected, order = (np.take_along_axis(found, others, 1) for found in (expected, order))
    assert_same_bits(indices, np.ascontiguousarray(order))
    assert distances.dtype == expected.dtype
    np.testing.assert_array_equal(distances, expected)
    return report


def has_vector_kernels():
    cuferry.pdist([[0], [1]], device="cpu")
    return "AVX" in cuferry.last_report().method
