import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from scipy.spatial import distance
from sklearn import datasets

import cuferry
from support import metrics
from support.checks import LAYOUTS, assert_same_bits
from support.metrics import assert_close, points, reference, usual

both_types = pytest.mark.parametrize("dtype", [np.float32, np.float64])
every_metric = pytest.mark.parametrize("metric", metrics.ALL)
# Between them, these sum each kind of term but weighted squares.
EACH_TERM = ["euclidean", "braycurtis", "chebyshev", "valuejaccard", "dot", "canberra", "minkowski", "jensenshannon"]


def assert_all_forms_match_scipy(x, metric, device, **parameters):
    options = {**usual(metric), **parameters}
    condensed = cuferry.pdist(x, metric, device=device, **options)
    assert condensed.dtype == x.dtype
    assert_close(condensed, reference(x, None, metric, **options), metric)
    square = cuferry.distance_matrix(x, metric, device=device, **options)
    np.testing.assert_array_equal(square, distance.squareform(condensed))
    a, b = x[: len(x) // 3], x[len(x) // 3 :]
    assert_close(cuferry.cdist(a, b, metric, device=device, **options), reference(a, b, metric, **options), metric)


def test_every_metric_of_scipy_is_covered():
    documented = {name for name in distance.__all__ if f"'{name}'" in distance.pdist.__doc__}
    assert len(documented & set(metrics.ALL)) == 19


@every_metric
@both_types
def test_real_data(device, metric, dtype):
    x = datasets.load_breast_cancer().data[:140]
    if metric in metrics.BOOLEAN:
        x = x > np.median(x, axis=0)
    elif metric in ("hamming", "valuejaccard"):
        x = datasets.load_digits().data[:140]
    assert_all_forms_match_scipy(x.astype(dtype), metric, device)


@pytest.mark.parametrize("metric", metrics.WEIGHTED)
@both_types
@pytest.mark.parametrize(("rows", "columns", "limit"), [(70, 19, None), (9, 600, None), (20, 530, "64K")])
def test_weights(device, rng, metric, dtype, rows, columns, limit):
    x, w = points(rng, metric, rows, columns, dtype), 3 * rng.random(columns) * (rng.random(columns) < 0.8)
    result = cuferry.pdist(x, metric, w=w, device=device, memory_limit=limit, **usual(metric))
    assert_close(result, reference(x, None, metric, w=w, **usual(metric)), metric)


@pytest.mark.parametrize("metric", [metric for metric in metrics.ALL if metric not in ("correlation", "spearman")])
@both_types
def test_zero_constant_and_duplicate_rows(device, rng, metric, dtype):
    x = points(rng, metric, 40, 8, dtype)
    x[[2, 30]], x[[3, 31]], x[4], x[32] = 0, 2, -1, x[5]
    assert_all_forms_match_scipy(x, metric, device)


@pytest.mark.parametrize("metric", ["correlation", "spearman"])
@both_types
def test_a_constant_row_correlates_with_nothing(device, rng, metric, dtype):
    # SciPy's answer for such a row is NaN only where its mean happens to be exact.
    x = points(rng, metric, 20, 7, dtype)
    x[0], x[1], x[3] = 0, 0.1, x[2]
    result = cuferry.cdist(x, x, metric, device=device)
    assert np.isnan(result[:2]).all()
    assert result[2, 3] == 0
    assert_close(result[2:, 2:], reference(x[2:], x[2:], metric), metric)


@pytest.mark.parametrize("metric", metrics.REAL)
@pytest.mark.parametrize(("dtype", "offset"), [(np.float32, 1e5), (np.float64, 1e12)])
def test_rows_far_from_the_origin(device, rng, metric, dtype, offset):
    x = (offset + rng.standard_normal((40, 6))).astype(dtype)
    result = cuferry.pdist(x, metric, device=device, **usual(metric))
    if metric == "jensenshannon":  # SciPy takes the root of its rounding error here
        assert np.all(result < 3 / offset)
    else:
        # Where a shift changes nothing, it is exact, and spares SciPy the cancellation.
        shifted = x - dtype(offset) if metric in ("correlation", "mahalanobis", "seuclidean") else x
        assert_close(result, reference(shifted, None, metric, **usual(metric)), metric)


@pytest.mark.parametrize("metric", metrics.REAL)
@pytest.mark.parametrize("columns", [3, 300])
def test_a_nan_coordinate_gives_nan(device, rng, metric, columns):
    x = points(rng, metric, 20, columns, np.float32) + np.arange(1, 5 * columns, 5, np.float32)
    x[3, 0] = x[11, -1] = np.nan
    fixed = {"seuclidean": {"V": np.ones(columns)}, "mahalanobis": {"VI": np.eye(columns)}}.get(metric, usual(metric))
    spoilt = np.isnan(x).any(axis=1)
    assert np.array_equal(np.isnan(cuferry.cdist(x, x, metric, device=device, **fixed)), spoilt | spoilt[:, None])


@pytest.mark.parametrize("metric", ["seuclidean", "mahalanobis"])
def test_a_nan_in_the_sample_spoils_every_distance(device, rng, metric):
    x = rng.standard_normal((20, 3))
    x[4, 1] = np.nan
    assert np.isnan(cuferry.pdist(x, metric, device=device)).all()


@both_types
@pytest.mark.parametrize("others", [0, 300])
def test_cosine_is_exact_at_its_ends(device, rng, dtype, others):
    y = np.vstack([[[1, 1, 1], [2, 2, 2], [-1, -1, -1]], rng.standard_normal((others, 3))]).astype(dtype)
    assert cuferry.cdist(y, y, "cosine", device=device)[0, :3].tolist() == [0, 0, 2]
    result = cuferry.cdist(y, np.vstack([3 * y, -3 * y]), "cosine", device=device)
    assert 0 <= result.min() < result.max() == 2
    x = np.vstack([[[0, 0], [1, 0], [0, 2]], rng.standard_normal((others, 2))]).astype(dtype)
    np.testing.assert_array_equal(cuferry.pdist(x, "cosine", device=device)[[0, 1, len(x) - 1]], [np.nan, np.nan, 1])


@pytest.mark.parametrize("metric", ["cosine", "correlation", "jensenshannon"])
@pytest.mark.parametrize("exponent", [-1000, 1020])
def test_the_length_of_a_row_does_not_matter(device, rng, metric, exponent):
    x = 1 + rng.random((9, 40))
    assert_same_bits(*(cuferry.pdist(rows, metric, device=device) for rows in (x, np.ldexp(x, exponent))))


@both_types
@pytest.mark.parametrize("p", [0.3, 1, 1.5, 2, 3, 4, 16, 17, 50, np.inf])
def test_minkowski(device, rng, dtype, p):
    x = rng.standard_normal((30, 11)).astype(dtype)
    assert_all_forms_match_scipy(x, "minkowski", device, p=p, w=np.arange(11) / 4)


@pytest.mark.parametrize(("dtype", "exponent"), [(np.float32, 100), (np.float32, -100), (np.float64, 1000)])
@pytest.mark.parametrize("p", [7, 5000, 1e300])
def test_minkowski_does_not_overflow(device, dtype, exponent, p):
    x = np.ldexp(dtype([[0, 0, 0], [3, -3, 0]]), exponent)
    assert_close(cuferry.pdist(x, "minkowski", p=p, device=device), np.ldexp(3 * 2 ** (1 / p), exponent), "minkowski")


@pytest.mark.parametrize(("dtype", "exponent"), [(np.float32, -100), (np.float32, 100), (np.float64, 500)])
def test_weighted_squares_out_of_range(device, rng, dtype, exponent):
    x, w = rng.standard_normal((12, 5)).astype(dtype), np.array([0, 1e-9, 1, 3, 1e9])
    far = np.ldexp(x, exponent)
    expected = np.ldexp(distance.pdist(x, w=w), exponent)
    assert_close(cuferry.pdist(far, w=w, device=device), expected, "euclidean")
    assert_close(cuferry.pdist(far, "seuclidean", device=device), reference(x, None, "seuclidean"), "seuclidean")


@both_types
@pytest.mark.gpu_arrays_sample
def test_given_variances_and_inverse_covariance(device, rng, dtype):
    x, root = rng.standard_normal((50, 9)).astype(dtype), rng.standard_normal((9, 9))
    assert_all_forms_match_scipy(x, "seuclidean", device, V=rng.random(9))
    assert_all_forms_match_scipy(x, "mahalanobis", device, VI=root @ root.T + (root - root.T))


def test_a_pseudo_inverse_serves_where_the_covariance_is_singular(device):
    x = datasets.load_digits().data
    assert_all_forms_match_scipy(x[:60], "mahalanobis", device, VI=np.linalg.pinv(np.cov(x.T)))


def test_a_constant_column_has_no_standardised_distance(device, rng):
    x = np.column_stack([rng.standard_normal(9), np.full(9, 0.1)])
    assert np.isnan(cuferry.pdist(x, "seuclidean", device=device)).all()


def extended(x, metric):
    """The square form in extended precision, from the definitions."""
    x = x.astype(np.longdouble)
    if metric == "correlation":
        x = x - x.mean(axis=1, keepdims=True)
    if metric in ("cosine", "correlation"):
        x = x / np.sqrt((x * x).sum(axis=1, keepdims=True))
    if metric == "jensenshannon":
        x = x / x.sum(axis=1, keepdims=True)
    a, b = x[:, None], x
    gap, size = np.abs(a - b), np.abs(a) + np.abs(b)
    if metric == "jensenshannon":
        t = gap / size
        return np.sqrt((size * (2 * t * np.arctanh(t) + np.log1p(-t * t))).sum(axis=2) / 4)
    return {
        "cityblock": lambda: gap.sum(axis=2),
        "chebyshev": lambda: gap.max(axis=2),
        "canberra": lambda: (gap / size).sum(axis=2),
        "braycurtis": lambda: gap.sum(axis=2) / np.abs(a + b).sum(axis=2),
        "minkowski": lambda: (gap**3.5).sum(axis=2) ** (1 / np.longdouble(3.5)),
    }.get(metric, lambda: (gap * gap).sum(axis=2) / 2)()


# From cuferry.h, in terms of E, u and the distance.
BOUNDS = {
    "cityblock": lambda e, u, d: e * d,
    "canberra": lambda e, u, d: e * d,
    "chebyshev": lambda e, u, d: u * d,
    "braycurtis": lambda e, u, d: 4 * e * d,
    "minkowski": lambda e, u, d: (e + 32 * u) * d,
    "cosine": lambda e, u, d: 4 * e * np.sqrt(d) + e * e,
    "correlation": lambda e, u, d: 4 * e * np.sqrt(d) + e * e,
    "jensenshannon": lambda e, u, d: 2 * e,
}


@pytest.mark.parametrize("metric", BOUNDS)
@both_types
@pytest.mark.parametrize("columns", [3, 600])
def test_the_stated_bounds(device, rng, metric, dtype, columns):
    x = np.abs(rng.standard_normal((16, columns))).astype(dtype)
    x[8:] = x[:8] * (1 + np.logspace(-7, -1, 8)[:, None] * rng.standard_normal((8, columns)))
    u, expected = np.finfo(dtype).eps / 2, extended(x, metric)
    error = np.abs(cuferry.cdist(x, x, metric, device=device, **usual(metric)) - expected)
    assert np.all(error <= BOUNDS[metric]((min(columns, 256) + 4) * u + columns / 256 * 2.0**-53, u, expected))


@every_metric
def test_empty_inputs(device, metric):
    assert cuferry.pdist(np.ones((4, 0)), metric, device=device).tolist() == [0] * 6
    assert cuferry.cdist(np.ones((0, 2)), np.eye(5, 2), metric, device=device).shape == (0, 5)


@pytest.mark.parametrize("rows", [0, 1, 2, 33, 257, 1100])
@pytest.mark.parametrize("limit", [None, "200K"])
@pytest.mark.gpu_arrays_sample
def test_condensed_order(device, rows, limit):
    x = np.arange(rows, dtype=np.float32)[:, None] ** 2
    table = np.full(rows * (rows - 1) // 2 + 2, -1, np.float32)
    cuferry.pdist(x, "cityblock", out=table[1:-1], device=device, memory_limit=limit)
    first, second = np.triu_indices(rows, 1)
    np.testing.assert_array_equal(table, np.concatenate([[-1], second**2 - first**2, [-1]]))


def test_condensed_form_of_read_only_columns_and_of_extreme_rows(device):
    x = np.asfortranarray([[0.0, 0], [3, 4], [6, 8]])
    x.flags.writeable = False
    assert cuferry.pdist(x, device=device).tolist() == [5, 10, 5]
    for far in np.float32([3e19, 1e-23]):
        assert cuferry.pdist(np.float32([[0], [far], [0]]), device=device).tolist() == [far, 0, far]


@given(
    metric=st.sampled_from(metrics.ALL),
    m=st.integers(8, 150),
    d=st.one_of(st.integers(2, 20), st.integers(255, 530)),
    dtype=st.sampled_from([np.float32, np.float64]),
    layouts=st.tuples(*[st.sampled_from(sorted(LAYOUTS))] * 2),
    limit=st.sampled_from([None, "48K", "400K"]),
    streams=st.integers(1, 4),
)
@example(metric="mahalanobis", m=8, d=530, dtype=np.float32, layouts=("column-major",) * 2, limit="48K", streams=4)
def test_any_plan_and_form_gives_the_same_bits(device, metric, m, d, dtype, layouts, limit, streams):
    rng = np.random.default_rng([m, d])
    x = points(rng, metric, min(m, 9000 // d), d, dtype)
    fixed = {"seuclidean": {"V": 1 + rng.random(d)}, "mahalanobis": {"VI": np.eye(d) + 1}}.get(metric, usual(metric))
    options = {"device": device, "memory_limit": limit, "streams": streams, **fixed}
    a, arrange = LAYOUTS[layouts[0]](x), LAYOUTS[layouts[1]]
    both = cuferry.cdist(a, x, metric, out=arrange(np.zeros((len(x), len(x)), dtype)), **options)
    upper = both[np.triu_indices(len(x), 1)]
    np.testing.assert_array_equal(cuferry.pdist(a, metric, out=arrange(np.zeros_like(upper)), **options), upper)
    np.testing.assert_array_equal(cuferry.distance_matrix(a, metric, **options), distance.squareform(upper))
    on_cpu = cuferry.pdist(x, metric, device="cpu", **fixed)
    if "AVX" in cuferry.last_report().method and metric not in ("minkowski", "jensenshannon"):
        np.testing.assert_array_equal(upper, on_cpu)
    assert_close(upper, on_cpu, metric)


@both_types
@pytest.mark.parametrize("metric", [*EACH_TERM, "weighted"])
def test_a_few_points_against_many_give_the_bits_of_a_larger_table(device, rng, metric, dtype):
    metric, options = ("euclidean", {"w": 1 + rng.random(259)}) if metric == "weighted" else (metric, usual(metric))
    few, many = (points(rng, metric, rows, 259, dtype) for rows in (16, 259))
    table = cuferry.cdist(few, many, metric, device=device, **options)
    if metric == "dot":
        np.testing.assert_allclose(table, -few.astype(float) @ many.T, atol=1e4 * np.finfo(dtype).eps)
    else:
        assert_close(table[:2], reference(few[:2], many, metric, **options), metric)
    assert_same_bits(cuferry.cdist(few[:2], many, metric, device=device, **options), table[:2])
    assert_same_bits(cuferry.cdist(many, few[:2], metric, device=device, **options), table[:2].T)
