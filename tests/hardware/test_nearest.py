"""Searches of sizes that only a real card finishes in time, against the CPU's."""

import numpy as np
import pytest

import cuferry


def assert_equals_the_cpu(queries, points, k, metric, engine, **parameters):
    distances, indices = cuferry.nearest(queries, points, k, metric, device="gpu", **parameters)
    assert cuferry.last_report().method.startswith(engine)
    expected = cuferry.nearest(queries[::25], points, k, metric, device="cpu", **parameters)
    np.testing.assert_array_equal(distances[::25], expected[0])
    np.testing.assert_array_equal(indices[::25], expected[1])


@pytest.mark.parametrize(
    ("metric", "k", "engine"),
    [
        *(("euclidean", k, "tensor") for k in (1, 40, 1500, 4000)),
        *((metric, 12, "tensor") for metric in ("cosine", "dot", "seuclidean")),
        *((metric, 12, "filter") for metric in ("cityblock", "chebyshev")),
        ("euclidean", 20_000, "direct"),
        ("braycurtis", 300, "direct"),
    ],
)
def test_clusters_with_copies_and_nans(rng, metric, k, engine):
    centres = rng.standard_normal((30, 70))
    x = (centres[rng.integers(0, 30, 150_000)] + 0.3 * rng.standard_normal((150_000, 70))).astype(np.float32)
    x[::100], x[25::40_000] = x[0], np.nan
    parameters = {"V": np.linspace(1, 9, 70)} if metric == "seuclidean" else {}
    assert_equals_the_cpu(x[: min(6000, 20_000_000 // k)], x, k, metric, engine, **parameters)


@pytest.mark.parametrize("metric", ["jaccard", "sokalsneath", "hamming", "russellrao"])
@pytest.mark.parametrize(("columns", "share"), [(64, 0.5), (1000, 0.03)])
def test_bits(rng, metric, columns, share):
    x = rng.random((60_000, columns), np.float32) < share
    assert_equals_the_cpu(x[:5000], x, 20, metric, "tensor")


@pytest.mark.parametrize("seed", range(24))
def test_any_shape_scale_and_spread(seed):
    rng = np.random.default_rng(seed)
    d, k = (int(np.exp(rng.uniform(np.log(least), np.log(most)))) for least, most in [(9, 3000), (1, 100)])
    n = max(100 * k, 5_000_000 // d)
    groups = rng.standard_normal((rng.integers(1, 200), d), np.float32)
    x = groups[rng.integers(0, len(groups), n)] + 2 ** -rng.uniform(0, 12) * rng.standard_normal((n, d), np.float32)
    x = np.ldexp(x, rng.integers(-30, 30)).astype(rng.choice(["f4", "f8"]))
    assert_equals_the_cpu(x[:1500], x, k, str(rng.choice(["euclidean", "correlation", "dot"])), "tensor")
