"""A single query, exclude_self, and what `nearest` refuses."""

import numpy as np
import pytest
from scipy.spatial import KDTree

import cuferry
from cuferry import Status
from support.checks import refused

POINTS, BYTES = np.arange(12.0).reshape(4, 3), np.ones((4, 3), np.uint8)


@pytest.mark.parametrize("k", [0, 1, 5])
@pytest.mark.gpu_arrays_sample
def test_a_vector_gives_vectors(device, rng, k):
    points, query = rng.standard_normal((300, 4)), rng.standard_normal(8)[::-2]
    expected, order = (part[:k] for part in KDTree(points).query(query, 5))
    for out in (None, (np.zeros(2 * k)[::2], np.zeros(k, np.int64)[::-1])):
        distances, indices = cuferry.nearest(query, points, k, out=out, device=device)
        np.testing.assert_array_equal(indices, order, strict=True)
        np.testing.assert_allclose(distances, expected, 1e-14)


def test_exclude_self_goes_by_position(device):
    x = np.float32([[0], [0], [3], [0]])
    distances, indices = cuferry.nearest(x, x, 3, exclude_self=True, device=device)
    assert indices.tolist() == [[1, 3, 2], [0, 3, 2], [0, 1, 3], [0, 1, 2]]
    assert distances.tolist() == [[0, 0, 3], [0, 0, 3], [3, 3, 3], [0, 0, 3]]


@pytest.mark.host_arrays
@pytest.mark.parametrize(
    ("arguments", "options", "status", "phrase"),
    [
        ((np.ones(2), POINTS, 1), {}, Status.BAD_ARGUMENT, "queries has 2 columns and points has 3"),
        ((np.ones((1, 1, 3)), POINTS, 1), {}, Status.BAD_ARGUMENT, "or 1 for a single point, not 3"),
        ((POINTS, POINTS[0], 1), {}, Status.BAD_ARGUMENT, "points must have 2 dimensions"),
        ((POINTS[0], POINTS, 1), {"out": (np.ones((1, 1)), None)}, Status.BAD_ARGUMENT, "out[0]"),
        ((POINTS[1:], POINTS, 1), {"exclude_self": True}, Status.BAD_ARGUMENT, "3 queries and 4 points"),
        ((POINTS, POINTS, 4), {"exclude_self": True}, Status.BAD_ARGUMENT, "only 3 other points"),
        ((POINTS, POINTS, 1), {"exclude_self": "no"}, Status.BAD_TYPE, "exclude_self must be True or False"),
        ((BYTES, BYTES, 1, "dice"), {"packed": 1}, Status.BAD_TYPE, "packed must be True or False"),
        ((BYTES, BYTES > 0, 1, "dice"), {"packed": True}, Status.BAD_TYPE, "points is bool, but packed rows"),
        ((POINTS, BYTES, 1, "dice"), {"packed": True}, Status.BAD_TYPE, "queries is float64, but packed rows"),
    ],
)
def test_refusals(device, arguments, options, status, phrase):
    with refused(status, phrase):
        cuferry.nearest(*arguments, **options, device=device)
