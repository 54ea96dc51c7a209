import numpy as np

import cuferry
from support import metrics
from support.jobs.job import Job


def sets(metric, m, n, d, dtype, copies=0):
    """Small integers, so that the distances are exact and many are equal. The first query has so many copies."""

    def make(rng):
        top = 2 if metric in metrics.BOOLEAN else 9
        queries, points = (rng.integers(0, top, (rows, d)).astype(dtype) for rows in (m, n))
        points[:copies] = queries[0]
        return queries, points

    return make


def table(queries, points, metric):
    return -queries.astype(float) @ points.T if metric == "dot" else metrics.reference(queries, points, metric)


def within(name, metric, m, n, d, dtype, radius, copies=0):
    return Job(
        name,
        sets(metric, m, n, d, dtype, copies),
        lambda queries, points, **options: cuferry.within(queries, points, radius, metric, **options),
        lambda queries, points: metrics.thresholded(table(queries, points, metric), radius),
    )


def _count(name, metric, m, n, d, dtype, radius):
    return Job(
        name,
        sets(metric, m, n, d, dtype),
        lambda queries, points, **options: cuferry.count_within(queries, points, radius, metric, **options),
        lambda queries, points: (table(queries, points, metric) <= radius).sum(axis=1),
    )


def index(name, metric, m, n, d, dtype, radius):
    """Make an index, and search it in all three ways."""

    def compute(queries, points, **options):
        with cuferry.Index(points, metric, **options) as made:
            nearest = made.nearest(queries, 2, **options)
            return *nearest, *made.within(queries, radius, **options), made.count_within(queries, radius, **options)

    def reference(queries, points):
        distances = table(queries, points, metric)
        lists = metrics.thresholded(distances, radius)
        return *metrics.stable_nearest(distances, 2), *lists, np.diff(lists[2])

    return Job(name, sets(metric, m, n, d, dtype), compute, reference)


def _cosine_index(name, dtype, d):
    """Narrow points, whose rows are made unit vectors whenever they are read."""

    def compute(queries, points, **options):
        with cuferry.Index(points, "correlation", **options) as made:
            return made.nearest(queries, 3, **options)[0]

    return Job(
        name,
        sets("correlation", 65, 1100, d, dtype),
        compute,
        lambda queries, points: np.sort(table(queries.astype(float), points.astype(float), "correlation"))[:, :3],
        rtol=1e-5,
    )


SMALL = [within("within", "sqeuclidean", 32, 520, 9, np.float32, 30)]
COUNTED = [_count("count_within", "sqeuclidean", 32, 520, 9, np.float32, 30)]
MEDIUM = [within("within-dense-rows", "sqeuclidean", 130, 2500, 40, np.float64, 350, copies=2000)]
# From arrays on a GPU, these neighbours are enough to be kept there.
LONG_LISTS = within("within-long-lists", "cityblock", 40, 1000, 9, np.float32, 40)
SANITIZE = [
    LONG_LISTS,
    _count("count_within-widened", "cityblock", 600, 3, 300, np.uint8, 900),
    *(
        job
        for dtype in ("float32", "float64")
        for job in [
            within(f"within-overflowing-{dtype}", "sqeuclidean", 70, 700, 9, dtype, 120, copies=300),
            within(f"within-dot-{dtype}", "dot", 130, 701, 70, dtype, -1400),
            within(f"within-cityblock-{dtype}", "cityblock", 70, 2100, 9, dtype, 14),
            _count(f"count_within-{dtype}", "chebyshev", 33, 777, 11, dtype, 6),
            index(f"index-boxes-{dtype}", "cityblock", 500, 3001, 3, dtype, 2),
            index(f"index-wide-boxes-{dtype}", "cityblock", 500, 20_001, 4, dtype, 1),
        ]
    ),
    within("within-bits", "jaccard", 70, 900, 530, np.uint8, 0.62),
    *(index(f"index-{m}", "sqeuclidean", m, 4100, 20, np.float32, 120) for m in (1, 65, 129)),
    index("index-narrow-cityblock", "cityblock", 70, 1500, 13, np.int16, 22),
    index("index-narrow-dot", "dot", 5, 1500, 16, np.int8, -400),
    _cosine_index("index-narrow-float16", np.float16, 20),
    _cosine_index("index-narrow-uint8", np.uint8, 301),
]
