"""The two distance examples give what SciPy and scikit-learn give alone."""

import runpy

import numpy as np
from scipy.cluster import hierarchy
from scipy.spatial import distance
from sklearn.metrics import adjusted_rand_score

from support import build


def run(name):
    return runpy.run_path(str(build.ROOT / "examples" / "python" / name), run_name="__main__")


def test_clustering_finds_the_cultivars(capsys):
    names = run("clustering.py")
    np.testing.assert_allclose(names["tree"], hierarchy.linkage(distance.pdist(names["wines"], "seuclidean"), "ward"))
    assert adjusted_rand_score(names["cultivars"], names["clusters"]) > 0.75
    assert capsys.readouterr().out.count("cluster") == 3


def test_neighbours_read_the_digits(capsys):
    names = run("digits.py")
    all_distances = distance.cdist(names["pixels"][1::2], names["pixels"][::2])
    np.testing.assert_array_equal(names["neighbours"], np.argsort(all_distances, kind="stable")[:, :3])
    right, _, tried, *_ = capsys.readouterr().out.split()
    assert int(right) > 0.97 * int(tried)
