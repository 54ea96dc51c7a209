import numpy as np
from scipy.spatial import distance

import cuferry
from support.jobs.job import Job


def _cdist(name, m, n, d, dtype):
    return Job(
        name,
        lambda rng: (rng.standard_normal((m, d)).astype(dtype), rng.standard_normal((n, d)).astype(dtype)),
        cuferry.cdist,
        distance.cdist,
        rtol=130 * np.finfo(dtype).eps,
    )


def _square(name, m, d):
    return Job(
        name,
        lambda rng: (rng.standard_normal((m, d)),),
        cuferry.distance_matrix,
        lambda x: distance.squareform(distance.pdist(x)),
        rtol=1e-13,
    )


SMALL = [_cdist("cdist", 70, 45, 300, np.float32), _square("distance_matrix", 200, 5)]
MEDIUM = [_square("distance_matrix-many-rows", 1500, 200), _cdist("cdist-long-rows", 5, 7, 100_000, np.float32)]
SANITIZE = [
    _cdist(f"cdist-{m}x{n}x{d}-{dtype}", m, n, d, dtype)
    for m, n, d in [(65, 129, 530), (3, 17, 1100)]
    for dtype in ("float32", "float64")
]
