"""Every error begins with the Python function's name, and calls arguments as Python does."""

import numpy as np
import pytest

import cuferry
from cuferry import Status
from support.checks import refused

V, M = np.arange(8.0), np.arange(16.0).reshape(4, 4)

# Each with its name in reports, which is that of the C function.
OPERATIONS = {
    "cdist": ("cdist", [M, M]),
    "pdist": ("pdist", [M]),
    "distance_matrix": ("distance_matrix", [M]),
    "nearest": ("nearest", [M, M, 1]),
    "within": ("within", [M, M, 1]),
    "count_within": ("count_within", [M, M, 1]),
    "Index": ("index_create", [M]),
    "sort": ("sort", [V]),
    "argsort": ("sort", [V]),
    "sort_pairs": ("sort", [V, V]),
    "top_k": ("top_k", [V, 2]),
    "lexsort": ("lexsort", [M]),
    "convolve": ("convolve", [V, V]),
    "correlate": ("correlate", [V, V]),
    "convolve_separable": ("convolve_separable", [M, [V, V]]),
    "filter_bank": ("filter_bank", [V, M]),
    "bispectrum": ("bispectrum", [V, 4]),
    "bicoherence": ("bispectrum", [V, 4]),
    "wavelet_transform": ("wavelet_transform", [V, [0.1]]),
    "wavelet_bispectrum": ("wavelet_bispectrum", [V, [0.1]]),
}


@pytest.mark.parametrize("name", OPERATIONS)
def test_an_operation_names_itself(name, capsys):
    reported, arguments = OPERATIONS[name]
    function = getattr(cuferry, name)
    for options in [
        {"streams": 0},
        {"memory_limit": "lots"},
        {"progress": 3},
        {"out": "x"},
        {"devise": "cpu"},
        {"time_limit": 1e-9},
        {"progress": lambda _: True},
        {"device": "no such card"},
    ]:
        with pytest.raises(cuferry.Error, match=rf"^{name}(: |\(\))"):
            function(*arguments, **options)
    assert cuferry.last_report().operation == reported
    function(*arguments, progress=True)
    assert f"{name}: 100%" in capsys.readouterr().err


@pytest.mark.parametrize("name", ["nearest", "within", "count_within"])
def test_a_method_of_an_index_names_its_class(name):
    with cuferry.Index(M) as index:
        for queries, last, options in [(M, 1, {"streams": 0}), (M, "x", {}), (M[:, :2], 1, {})]:
            with pytest.raises(cuferry.Error, match=rf"^Index\.{name}: "):
                getattr(index, name)(queries, last, **options)


def test_other_functions_name_themselves():
    with pytest.raises(cuferry.OutOfMemoryError, match=r"^empty_pinned: "):
        cuferry.empty_pinned(2**50)
    with pytest.raises(cuferry.ArgumentError, match=r"^Kernel: the code is empty"):
        cuferry.Kernel(b"", "f")


def test_the_librarys_errors_use_pythons_names_for_arguments():
    m, keys = M.copy(), np.arange(8)
    for phrase, call in {
        "cdist: out overlaps XA": lambda: cuferry.cdist(m, M, out=m),
        "cdist: out overlaps XB": lambda: cuferry.cdist(M, m, out=m),
        "nearest: out[0] overlaps queries": lambda: cuferry.nearest(m, M, 4, out=(m, None)),
        "sort: out overlaps keys": lambda: cuferry.sort(keys, out=keys[::-1]),
        "argsort: out overlaps keys": lambda: cuferry.argsort(keys, out=keys),
        "sort_pairs: out[1] overlaps values": lambda: cuferry.sort_pairs(V, keys, out=(None, keys[::-1])),
        "top_k: out[1] overlaps keys": lambda: cuferry.top_k(keys, 2, out=(None, keys[:2])),
        "lexsort: out overlaps keys[1]": lambda: cuferry.lexsort([V, keys], out=keys),
    }.items():
        with refused(Status.BAD_ARGUMENT, phrase):
            call()


def test_quotations_sizes_and_prose_are_left_alone():
    with refused(Status.BAD_ARGUMENT, 'the metric "x" is unknown'):
        cuferry.cdist(M, M, "x")
    with refused(Status.BAD_ARGUMENT, "VI is 2 x 2"):
        cuferry.cdist(M, M, "mahalanobis", VI=np.eye(2))
    with refused(Status.BAD_ARGUMENT, "some distances would not be real"):
        cuferry.nearest(M, M, 1, "mahalanobis", VI=-np.eye(4), out=(np.empty((4, 1)), None))
