"""The metrics, and what SciPy makes of them."""

import warnings

import numpy as np
from scipy import stats
from scipy.spatial import distance

BOOLEAN = ["dice", "jaccard", "rogerstanimoto", "russellrao", "sokalsneath", "yule"]
REAL = [
    *["braycurtis", "canberra", "chebyshev", "cityblock", "correlation", "cosine", "euclidean", "hamming"],
    *["jensenshannon", "mahalanobis", "minkowski", "seuclidean", "sqeuclidean", "spearman", "valuejaccard"],
]
ALL = BOOLEAN + REAL
WEIGHTED = [metric for metric in ALL if metric not in ("jensenshannon", "mahalanobis", "seuclidean", "spearman")]


def usual(metric):
    """Parameters that keep a metric from being another."""
    return {"p": 3.5} if metric == "minkowski" else {}


def points(rng, metric, rows, columns, dtype=np.float64):
    """Rows on which the metric is finite and takes many values."""
    if metric in (*BOOLEAN, "hamming", "valuejaccard"):
        return (rng.integers(1, 4, (rows, columns)) * (rng.random((rows, columns)) < 0.6)).astype(dtype)
    x = rng.standard_normal((rows, columns))
    return (np.abs(x) if metric == "jensenshannon" else x).astype(dtype)


def reference(x, y, metric, **parameters):
    """SciPy's cdist in float64 or, without y, its pdist."""
    sets = [np.asarray(rows, np.float64) for rows in (x, y) if rows is not None]
    if metric in BOOLEAN:
        sets = [rows != 0 for rows in sets]
    if metric == "spearman":
        metric, sets = "correlation", [stats.rankdata(rows, axis=1) for rows in sets]
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", RuntimeWarning)
        if metric == "valuejaccard":
            either = reference(x == 0, None if y is None else y == 0, "russellrao", **parameters)
            return reference(x, y, "hamming", **parameters) / either
        return (distance.pdist if y is None else distance.cdist)(*sets, metric, **parameters)


def extended_angles(x, y):
    """Vincenty's formula, which is well conditioned at every angle, in extended precision."""
    a, b = x.astype(np.longdouble)[:, None], y.astype(np.longdouble)
    (sin_a, sin_b), (cos_a, cos_b) = ([function(c[..., 0]) for c in (a, b)] for function in (np.sin, np.cos))
    # A difference of two large longitudes would be rounded.
    sine = np.sin(b[:, 1]) * np.cos(a[..., 1]) - np.cos(b[:, 1]) * np.sin(a[..., 1])
    cosine = np.cos(b[:, 1]) * np.cos(a[..., 1]) + np.sin(b[:, 1]) * np.sin(a[..., 1])
    across = np.hypot(cos_b * sine, cos_a * sin_b - sin_a * cos_b * cosine)
    return np.arctan2(across, sin_a * sin_b + cos_a * cos_b * cosine)


def assert_close(result, expected, metric):
    # SciPy's own error is absolute in these, and in the last a square root magnifies it.
    floor = {"cosine": 1e-14, "correlation": 1e-14, "spearman": 1e-14, "jensenshannon": 1e-11}.get(metric, 0)
    if result.dtype == np.float32:
        np.testing.assert_allclose(result, expected, 2e-5, 1e-6 if floor else 0)
    else:
        np.testing.assert_allclose(result, expected, 1e-9 if metric == "mahalanobis" else 1e-12, floor)


def stable_nearest(matrix, k):
    order = np.argsort(matrix, axis=1, kind="stable")[:, :k]
    return np.take_along_axis(matrix, order, axis=1), order


def thresholded(matrix, radius, exclude_self=False):
    """Return the lists of a radius search."""
    inside = matrix <= radius
    if exclude_self:
        np.fill_diagonal(inside, False)
    rows, columns = np.nonzero(inside)
    order = np.lexsort((matrix[inside], rows))
    return matrix[inside][order], columns[order], np.append(0, inside.sum(axis=1).cumsum())
