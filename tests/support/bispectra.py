"""The bispectrum straight from its formula, in extended precision, with the error bounds of cuferry.h."""

import numpy as np
from scipy import fft, signal

U = 2.0**-53
OUTPUTS = ["stack", "magnitude", "mean", "bicoherence"]


def _windows(x, window, hop, pool):
    """Return ... x windows x samples, where the windows of the pooled axes count as one signal's."""
    windows = np.lib.stride_tricks.sliding_window_view(x, window, axis=-1)[..., :: hop or window, :]
    pooled = [axis % x.ndim for axis in np.atleast_1d(() if pool is None else pool)]
    kept = [axis for axis in range(x.ndim - 1) if axis not in pooled]
    return windows.transpose(*kept, *pooled, -2, -1).reshape(*(x.shape[axis] for axis in kept), -1, window)


def _spectra(windows, nfft, taper, remove_mean):
    if isinstance(taper, str):
        taper = signal.get_window(taper, windows.shape[-1])
    weights = np.ones(windows.shape[-1]) if taper is None else np.asarray(taper)
    norms = np.sqrt((np.abs(windows) ** 2).sum(axis=-1, keepdims=True)) * np.abs(weights).max()
    spectra = fft.fft((windows - remove_mean * windows.mean(axis=-1, keepdims=True)) * weights, nfft)
    if remove_mean and (weights == 1).all():
        spectra[..., 0] = 0
    return spectra, (8 * np.log2(nfft) + nfft / 16384 + 32) * U * np.sqrt(nfft) * norms[..., None]


def _factors(
    real,
    x,
    nfft,
    hop=None,
    *,
    y=None,
    z=None,
    taper=None,
    remove_mean=False,
    window=None,
    bins=None,
    bins2=None,
    pool=None,
):
    """Return X[j], Y[k] and Z[j + k], ready to broadcast, each with how far off it may be."""

    def transformed(s):
        wide = s.astype(np.result_type(real, np.complex64) if np.iscomplexobj(s) else real)
        return _spectra(_windows(wide, window or nfft, hop, pool), nfft, taper, remove_mean)

    j, k = np.arange(*(bins or (0, nfft)))[:, None], np.arange(*(bins2 or bins or (0, nfft)))[None]
    first = transformed(x)
    (a, ea), (b, eb), (c, ec) = first, *(first if s is None else transformed(s) for s in (y, z))
    return (a[..., j % nfft], b[..., k % nfft], c[..., (j + k) % nfft]), (ea, eb, ec)


def _ratio(top, bottom):
    return np.divide(top, bottom, out=np.zeros_like(bottom), where=bottom != 0)


def _power(values):
    return (np.abs(values) ** 2).sum(axis=-3)


def _result(output, a, b, c):
    stack = a * b * c.conj()
    if output == "bicoherence":
        return _ratio(np.abs(stack.sum(axis=-3)) ** 2, _power(a * b) * _power(c))
    return {"stack": np.asarray, "magnitude": np.abs, "mean": lambda b: b.mean(axis=-3)}[output](stack)


def _bound(output, factors, errors):
    """Return how far off each value may be before it is rounded."""
    (a, b, c), (ea, eb, ec) = map(np.abs, factors), errors
    pair, pair_bound = a * b, a * eb + b * ea + ea * eb
    if output == "bicoherence":
        # It is the squared cosine between two vectors, and an error turns each by about its relative size.
        turned = np.sqrt(_ratio(_power(pair_bound), _power(pair))) + np.sqrt(_ratio(_power(ec), _power(c)))
        noise = (_power(pair) == 0) | (_power(c) == 0)  # where the exact value is 0/0, rounding may give anything
        return 2 * turned + 600 * U + noise
    bound = (pair + pair_bound) * (c + ec) * (1 + (200 if output == "mean" else 8) * U) - pair * c
    return bound.mean(axis=-3) if output == "mean" else bound


def reference(x, nfft, hop=None, output="stack", **options):
    """Return the result in float64, which is quicker."""
    return _result(output, *_factors(np.float64, x, nfft, hop, **options)[0])


def assert_within_bound(result, x, nfft, hop=None, output="stack", **options):
    factors, errors = _factors(np.longdouble, x, nfft, hop, **options)
    expected, bound = _result(output, *factors), _bound(output, factors, errors)
    assert result.shape == expected.shape
    assert np.iscomplexobj(result) == np.iscomplexobj(expected)
    limits = np.finfo(result.dtype)
    excess = np.abs(result - expected) - bound - limits.eps / 2 * np.abs(expected) - limits.smallest_subnormal
    assert (excess <= 0).all(), f"at {np.unravel_index(excess.argmax(), excess.shape)}, by {excess.max()}"
