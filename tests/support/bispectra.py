"""The bispectrum straight from its formula, in extended precision, with the error bounds of cuferry.h."""

import numpy as np
from scipy import fft, signal

U = 2.0**-53
OUTPUTS = ["stack", "magnitude", "mean", "bicoherence"]


def _spectra(x, nfft, hop, taper, remove_mean):
    windows = np.lib.stride_tricks.sliding_window_view(x, nfft)[:: hop or nfft]
    if isinstance(taper, str):
        taper = signal.get_window(taper, nfft)
    weights = np.ones(nfft) if taper is None else np.asarray(taper)
    norms = np.sqrt((windows**2).sum(axis=1, keepdims=True)) * np.abs(weights).max()
    spectra = fft.fft((windows - remove_mean * windows.mean(axis=1, keepdims=True)) * weights)
    if remove_mean and (weights == 1).all():
        spectra[:, 0] = 0
    return spectra, (8 * np.log2(nfft) + nfft / 16384 + 32) * U * np.sqrt(nfft) * norms[:, :, None]


def _factors(real, x, nfft, hop=None, *, y=None, z=None, taper=None, remove_mean=False, bins=None):
    """Return X[j], Y[k] and Z[j + k], ready to broadcast, each with how far off it may be."""
    j = np.arange(*(bins or (0, nfft)))[:, None]
    first = _spectra(x.astype(real), nfft, hop, taper, remove_mean)
    others = (first if s is None else _spectra(s.astype(real), nfft, hop, taper, remove_mean) for s in (y, z))
    (a, ea), (b, eb), (c, ec) = first, *others
    return (a[:, j % nfft], b[:, j.T % nfft], c[:, (j + j.T) % nfft]), (ea, eb, ec)


def _ratio(top, bottom):
    return np.divide(top, bottom, out=np.zeros_like(bottom), where=bottom != 0)


def _power(values):
    return (np.abs(values) ** 2).sum(axis=0)


def _result(output, a, b, c):
    stack = a * b * c.conj()
    if output == "bicoherence":
        return _ratio(np.abs(stack.sum(axis=0)) ** 2, _power(a * b) * _power(c))
    return {"stack": np.asarray, "magnitude": np.abs, "mean": lambda b: b.mean(axis=0)}[output](stack)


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
    return bound.mean(axis=0) if output == "mean" else bound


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
