from functools import partial

import numpy as np
from scipy.spatial import KDTree, distance

import cuferry
from support import metrics
from support.jobs.job import Job


def _cdist(name, m, n, d, dtype):
    return Job(
        name,
        lambda rng: (rng.standard_normal((m, d)).astype(dtype), rng.standard_normal((n, d)).astype(dtype)),
        cuferry.cdist,
        distance.cdist,
        rtol=130 * np.finfo(dtype).eps,
    )


def _narrow(metric, m, n, dtype):
    """A table of one row or one column, for which each kind of term has kernels of its own."""
    parameters = metrics.usual(metric) | ({"w": np.linspace(1, 2, 19)} if metric in ("euclidean", "yule") else {})
    return Job(
        f"cdist-{metric}-{m}x{n}-{dtype}",
        lambda rng: tuple(metrics.points(rng, metric, rows, 19, dtype) for rows in (m, n)),
        partial(cuferry.cdist, metric=metric, **parameters),
        partial(metrics.reference, metric=metric, **parameters),
        rtol=1000 * np.finfo(dtype).eps,
    )


def _far_clusters(rng):
    """Two clusters that are too fine for the filters of products, and so are left to that of differences."""
    sets = [rng.integers(0, 99, (rows, 9)).astype(float) for rows in (300, 6000)]
    for points in sets:
        points[::2, 0] += 1e6
    return tuple(sets)


def _square(name, m, d, dtype=np.float64):
    return Job(
        name,
        lambda rng: (rng.standard_normal((m, d)).astype(dtype),),
        cuferry.distance_matrix,
        lambda x: distance.squareform(distance.pdist(x)),
        rtol=450 * np.finfo(dtype).eps,
    )


def _pdist(name, metric, m, d, dtype, weighted=False):
    parameters = metrics.usual(metric) | ({"w": np.linspace(0, 2, d)} if weighted else {})
    return Job(
        name,
        lambda rng: (metrics.points(rng, metric, m, d, dtype),),
        partial(cuferry.pdist, metric=metric, **parameters),
        lambda x: metrics.reference(x, None, metric, **parameters),
        rtol=1000 * np.finfo(dtype).eps,
    )


def _nearest(name, metric, m, n, d, dtype=np.float64, scale=1.0, k=3, copies=0):
    """On small integers times a power of two, so that the distances are exact and many are equal.

    With more copies of the first query among the points than a bin holds, the tensor cores leave it to the rounds.
    """

    def make(rng):
        top = 2 if metric in (*metrics.BOOLEAN, "hamming") else 9
        queries, points = ((scale * rng.integers(0, top, (rows, d))).astype(dtype) for rows in (m, n))
        points[:copies] = queries[0]
        return queries, points

    def reference(queries, points):
        distances = -queries @ points.T if metric == "dot" else metrics.reference(queries, points, metric)
        return metrics.stable_nearest(distances, k)

    return Job(name, make, partial(cuferry.nearest, k=k, metric=metric), reference)


def tree(name, m, n, d, dtype, k):
    """A metric so costly that a tree pays from a few thousand points."""

    def compute(queries, points, **options):
        distances = cuferry.nearest(queries, points, k, "minkowski", p=3, **options)[0]
        assert cuferry.last_report().method == "tree" or cuferry.last_report().device == "CPU"
        return distances

    return Job(
        name,
        lambda rng: tuple(rng.integers(0, 40, (rows, d)).astype(dtype) for rows in (m, n)),
        compute,
        lambda queries, points: KDTree(points).query(queries, k, p=3)[0],
        rtol=100 * np.finfo(dtype).eps,
    )


def _large_cosines(name, m, n, d):
    """Points that are enough to cross the bus as they are, and be made unit vectors on the GPU."""
    return Job(
        name,
        lambda rng: tuple(rng.standard_normal((rows, d)).astype(np.float32) for rows in (m, n)),
        partial(cuferry.cdist, metric="cosine"),
        partial(distance.cdist, metric="cosine"),
        rtol=1e-5,
    )


SMALL = [
    _cdist("cdist", 70, 45, 300, np.float32),
    _square("distance_matrix", 200, 5),
    _nearest("nearest", "cityblock", 64, 512, 9, np.float32),
    # Integers are converted as they are sent: the smaller set once, and the larger tile by tile.
    Job(
        "cdist-integers",
        lambda rng: tuple(rng.integers(0, 256, (rows, 100), np.uint8) for rows in (20, 300)),
        partial(cuferry.cdist, metric="sqeuclidean"),
        partial(distance.cdist, metric="sqeuclidean"),
    ),
    _nearest("nearest-tensor-cores", "sqeuclidean", 32, 400, 9, np.float32, k=2, copies=260),
    _nearest("nearest-bits", "jaccard", 32, 400, 60, np.uint8, k=1),
]
MEDIUM = [
    _square("distance_matrix-many-rows", 1500, 200),
    _cdist("cdist-long-rows", 5, 7, 100_000, np.float32),
    _pdist("pdist-braycurtis", "braycurtis", 520, 257, np.float64, weighted=True),
    _nearest("nearest-filtered", "sqeuclidean", 400, 2500, 64, copies=300),
    _large_cosines("cdist-cosine", 100, 3000, 130),
]
_PREPARED_ON_THE_GPU = _large_cosines("cdist-cosine-prepared-on-the-gpu", 3, 170, 101)
_OF_EACH_TERM = ["euclidean", "cityblock", "chebyshev", "hamming", "yule", "valuejaccard"]
_OF_EACH_TERM += ["canberra", "minkowski", "jensenshannon"]
SANITIZE = [
    job
    for dtype in ("float32", "float64")
    for job in [
        *(_cdist(f"cdist-{m}x{n}x{d}-{dtype}", m, n, d, dtype) for m, n, d in [(65, 129, 530), (3, 17, 1100)]),
        *(
            _pdist(f"pdist-{metric}-{m}x{d}-{dtype}", metric, m, d, dtype, weighted=True)
            for metric in ("euclidean", "braycurtis", "minkowski", "canberra", "valuejaccard", "yule")
            for m, d in [(70, 19), (9, 530)]
        ),
        *(_cdist(f"cdist-many-blocks-{n}x{d}-{dtype}", 1290, n, d, dtype) for n, d in [(1412, 28), (1411, 25)]),
        *(_cdist(f"cdist-{m}x{n}-{dtype}", m, n, 259, dtype) for m, n in [(2, 300), (300, 2)]),
        _nearest(f"nearest-of-one-{dtype}", "cityblock", 1, 300, 259, dtype),
        *(_narrow(metric, m, n, dtype) for metric in _OF_EACH_TERM for m, n in [(1, 300), (300, 1)]),
        _pdist(f"pdist-jensenshannon-{dtype}", "jensenshannon", 20, 19, dtype),
        *(
            _nearest(f"nearest-{metric}-{dtype}", metric, 70, 700, 9, dtype, copies=300)
            for metric in ("sqeuclidean", "dot", "cityblock", "chebyshev")
        ),
        *(_pdist(f"pdist-bits-{m}x{d}-{dtype}", "yule", m, d, dtype) for m, d in [(140, 70), (5, 16_500)]),
        _nearest(f"nearest-scaled-{dtype}", "euclidean", 70, 700, 1, dtype, 2.0 ** (np.finfo(dtype).maxexp // -2 - 9)),
    ]
] + [
    _cdist("cdist-many-blocks-two-runs", 1290, 1411, 259, np.float32),
    _nearest("nearest-widened", "sqeuclidean", 33, 450, 301, np.uint8),
    _PREPARED_ON_THE_GPU,
    *(_nearest(f"nearest-{metric}", metric, 300, 900, 530, np.uint8) for metric in ("jaccard", "hamming", "yule")),
    *(_nearest(f"nearest-{k}", "sqeuclidean", 32, n, 10, k=k) for n, k in [(9000, 200), (3000, 2500)]),
    _square("distance_matrix-mirrored", 3099, 49, np.float32),
    Job(
        "nearest-in-far-clusters",
        _far_clusters,
        partial(cuferry.nearest, k=3, metric="sqeuclidean"),
        lambda queries, points: metrics.stable_nearest(distance.cdist(queries, points, "sqeuclidean"), 3),
    ),
]


# For compute-sanitizer too, but a tree that pays on a large card does not fit SMALL_LIMIT.
TREES = [
    tree(f"nearest-tree-{d}-{k}-{dtype}", 4000, 50_001, d, dtype, k)
    for dtype, d, k in [("float32", 3, 3), ("float64", 2, 70), ("float32", 5, 2), ("float64", 4, 2)]
]


def _widened(points, **options):
    """The GPU must have room for the whole set in float64, whatever limit the test gives other jobs."""
    result = cuferry.pdist(points, "sqeuclidean", **options | {"memory_limit": None})
    assert cuferry.last_report().bytes_to_gpu < 2 * points.nbytes
    return result


def in_bands(rows, columns):
    """Wide rows, which reach a slow enough GPU in bands, while lanes take turns at the first tiles."""
    every = np.s_[:: rows // 9]

    def compute(x, **options):
        result = cuferry.distance_matrix(x, "cosine", **options | {"memory_limit": None, "streams": 16, "threads": 64})
        assert cuferry.last_report().method == "direct, mirrored, in bands"
        return 1 + result[every]

    return Job(
        "distance_matrix-in-bands",
        lambda rng: (rng.integers(0, 256, (rows, columns), np.uint8),),
        compute,
        lambda x: 1 + distance.cdist(x[every], x, "cosine"),
        rtol=1e-13,
    )


def _others_by_bits(points):
    bits = np.unpackbits(points, axis=1)
    return metrics.stable_nearest(distance.cdist(bits, bits, "jaccard") + 2 * np.eye(len(bits)), 2)


# The ways in which a host set reaches a GPU that none of SMALL takes.
SENT = [
    Job(
        "pdist-widened",
        lambda rng: (rng.integers(0, 256, (3, 44_000), np.uint8),),
        _widened,
        partial(distance.pdist, metric="sqeuclidean"),
    ),
    _PREPARED_ON_THE_GPU,
    Job(
        "nearest-packed-exclude-self",
        lambda rng: (rng.integers(0, 256, (12, 5), np.uint8),),
        lambda x, **options: cuferry.nearest(x, x, 2, "jaccard", packed=True, exclude_self=True, **options),
        _others_by_bits,
    ),
]


def _prepared(metric, dtype, d=7, scale=1.0, omit_nan=None, **parameters):
    """A transposed set, whose rows the GPU prepares, against a strided one."""
    words = [*parameters, *["extreme"] * (scale != 1), *["omit_nan"] * bool(omit_nan)]
    name = "-".join(["cdist", metric, np.dtype(dtype).name, *words])

    def make(rng):
        x, y = (metrics.points(rng, metric, rows, d, dtype) for rows in (19, 2 * 23))
        x[0] *= scale
        return np.asfortranarray(x), y[::2]

    compute = partial(cuferry.cdist, metric=metric, omit_nan=omit_nan, **parameters)
    return Job(name, make, compute, partial(metrics.reference, metric=metric, **parameters), 1000 * np.finfo(dtype).eps)


def _far_apart(rng):
    """Differences whose squares overflow, and others whose squares underflow."""
    return (rng.standard_normal((20, 1)) * np.repeat([1e200, 1e-200], 10)[:, None],)


GPU_ARRAYS = [
    _prepared("correlation", np.float64, w=np.linspace(0, 2, 7)),
    _prepared("spearman", np.float32),
    _prepared("seuclidean", np.float64),
    _prepared("mahalanobis", np.float32, d=3),
    _prepared("mahalanobis", np.float64, d=3, VI=np.diag([1.0, 2, 3])),
    _prepared("mahalanobis", np.float64, d=35, VI=np.eye(35) + 0.1),
    _prepared("euclidean", np.float32, scale=1e30),
    Job("pdist-float64-extreme", _far_apart, cuferry.pdist, partial(distance.pdist, metric="cityblock"), rtol=1e-15),
    _prepared("seuclidean", np.float64, scale=1e150),
    _prepared("mahalanobis", np.float64, d=3, omit_nan=True),
    _nearest("nearest-bits-of-int16", "jaccard", 20, 30, 19, np.int16),
    Job(
        "pdist-haversine",
        lambda rng: (rng.uniform(-1, 1, (20, 2)),),
        partial(cuferry.pdist, metric="haversine"),
        lambda x: metrics.extended_angles(x, x)[np.triu_indices(len(x), 1)],
        rtol=1e-12,
    ),
]
