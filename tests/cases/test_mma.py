"""The wrappers of kernels/cuda/mma.cuh give NumPy's products, on real tensor cores and on simulated ones."""

import functools
from pathlib import Path

import numpy as np
import pytest

import cuferry
from cuferry import In, InOut, Out
from support import kernels

pytestmark = pytest.mark.usefixtures("device")


@functools.cache
def kernel(name, architecture=None):
    """With an architecture, the card runs the instructions that the wrappers choose for that older one."""
    source = f"#undef __CUDA_ARCH__\n#define __CUDA_ARCH__ {architecture}\n" if architecture else ""
    source += '#include "mma.cu"\n'
    folder = Path(__file__).parent
    return cuferry.Kernel(source, f"mma_test_{name}", compiler_options=[f"-I{folder}"], nvrtc=kernels.NVRTC)


def require_capability(*least):
    if any((gpu.compute_major, gpu.compute_minor) < least for gpu in cuferry.devices()):
        pytest.skip(f"needs a GPU of compute capability {least}")


@pytest.fixture(params=[None, 750], ids=["own", "7.5"])
def architecture(request):
    require_capability(7, 5)
    return request.param


def add_products(name, architecture, a, b, sums):
    steps = np.int32(a.shape[1])
    return kernel(name, architecture)(steps, In(a), In(b), InOut(sums.copy()), block=32, block_per_item=True)


def add_halves(architecture, a, b, sums):
    a, b = (x.astype(np.float16).view(np.uint32) for x in (a, b))
    return add_products("halves", architecture, a, b, sums.astype(np.float32))


def product(a, b):
    """The axes are item, step, row or column, and k."""
    return np.einsum("isrk,isck->irc", a.astype(np.float64), b.astype(np.float64))


def test_halves_that_are_small_integers_give_the_exact_product(rng, architecture):
    a, b, sums = (rng.integers(-99, 100, shape) for shape in [(20, 3, 16, 16), (20, 3, 8, 16), (20, 16, 8)])
    np.testing.assert_array_equal(add_halves(architecture, a, b, sums), sums + product(a, b))


@pytest.mark.parametrize("exponents", [(0, 1), (-4, 4), (-24, 15), (-24, -12)], ids=str)
@pytest.mark.parametrize("least", [-2, 1], ids=["signed", "positive"])
def test_halves_keep_the_stated_bound(rng, architecture, exponents, least):
    def draw(*shape):
        return np.ldexp(rng.uniform(least, 2, shape), rng.integers(*exponents, shape)).astype(np.float32)

    def size(x):
        return np.where(x == 0, 0, np.maximum(abs(x), 2.0**-14))

    a, b = draw(100, 1, 16, 16).astype(np.float16), draw(100, 1, 8, 16).astype(np.float16)
    sums = draw(100, 16, 8) * draw(100, 16, 8)
    error = add_halves(architecture, a, b, sums) - (sums + product(a, b))
    assert np.all(abs(error) <= 20 * 2.0**-23 * (abs(sums) + product(size(a), size(b))))


@pytest.mark.parametrize("sign", [1, -1])
def test_small_terms_are_cut_off_rather_than_rounded(architecture, sign):
    # The 16 products come to 0.875 of the last place of 1, so a rounded sum would be the next float.
    a, b = np.full((1, 1, 16, 16), sign * 0.875 * 2.0**-13), np.full((1, 1, 8, 16), 2.0**-14)
    np.testing.assert_array_equal(add_halves(architecture, a, b, np.full((1, 16, 8), sign)), sign)


def test_nan_and_infinity_reach_only_their_own_sums(architecture):
    a, b, sums = np.ones((1, 1, 16, 16)), np.ones((1, 1, 8, 16)), np.zeros((1, 16, 8))
    a[..., 2, 3], a[..., 9, 12], a[..., 5, :], b[..., 4, 12], b[..., 6, 0] = np.nan, np.inf, 0, 0, -np.inf
    sums[0, 0, 0], sums[0, 5, 1] = np.inf, 2.0**-120
    with np.errstate(invalid="ignore"):
        expected = sums + product(a, b)
    np.testing.assert_array_equal(add_halves(architecture, a, b, sums), expected)


def test_bits_give_the_exact_product(rng):
    require_capability(8, 0)
    a, b = (rng.random((20, 3, lines, 256)) < rng.random((20, 3, lines, 1)) for lines in (16, 8))
    a[0], b[0] = True, True
    sums = rng.integers(-(2**30), 2**30, (20, 16, 8), np.int32)
    words = (np.packbits(x, axis=-1, bitorder="little").view(np.uint32) for x in (a, b))
    np.testing.assert_array_equal(add_products("bits", None, *words, sums), sums + product(a, b))


@pytest.mark.parametrize("architecture", [None, 500], ids=["own", "5.0"])
def test_packing_rounds_as_numpy_does(rng, architecture):
    halves = np.append(np.arange(0x7C00, dtype=np.uint16).view(np.float16).astype(np.float32), np.float32(65536))
    ties = (halves[:-1] + halves[1:]) / 2
    extremes = np.float32([1e-45, 1e-30, 3e38, np.inf, np.nan])
    sizes = np.concatenate([halves, ties, np.nextafter(ties, 0), np.nextafter(ties, np.inf), extremes])
    pairs = rng.permutation(np.append(sizes, -sizes)).reshape(-1, 2)
    words = kernel("pack", architecture)(In(pairs), Out(np.empty((len(pairs), 1), np.uint32)))
    with np.errstate(over="ignore"):
        expected = pairs.astype(np.float16)
    np.testing.assert_array_equal(words.view(np.float16), expected)
    np.testing.assert_array_equal(np.signbit(words.view(np.float16))[expected == 0], np.signbit(pairs)[expected == 0])
