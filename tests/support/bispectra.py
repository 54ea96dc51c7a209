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


def _with_bound(real, x, nfft, hop=None, output="stack", *, y=None, z=None, taper=None, remove_mean=False, bins=None):
    """Return the result, and how far off each value may be before it is rounded."""
    j = np.arange(*(bins or (0, nfft)))[:, None]
    first = _spectra(x.astype(real), nfft, hop, taper, remove_mean)
    others = (first if s is None else _spectra(s.astype(real), nfft, hop, taper, remove_mean) for s in (y, z))
    (a, ea), (b, eb), (c, ec) = first, *others
    a, b, c = a[:, j % nfft], b[:, j.T % nfft], c[:, (j + j.T) % nfft]
    stack, pair = a * b * c.conj(), np.abs(a) * np.abs(b)
    pair_bound = (np.abs(a) + ea) * (np.abs(b) + eb) - pair
    bound = (pair + pair_bound) * (np.abs(c) + ec) * (1 + (200 if output == "mean" else 8) * U) - np.abs(stack)
    if output != "bicoherence":
        results = {"stack": stack, "magnitude": np.abs(stack), "mean": stack.mean(axis=0)}
        return results[output], bound.mean(axis=0) if output == "mean" else bound

    def ratio(top, bottom):
        return np.divide(top, bottom, out=np.zeros_like(bottom), where=bottom != 0)

    def power(values):
        return (np.abs(values) ** 2).sum(axis=0)

    # It is the squared cosine between two vectors, and an error turns each by about its relative size.
    turned = np.sqrt(ratio(power(pair_bound), power(pair))) + np.sqrt(ratio(power(ec), power(c)))
    noise = (power(pair) == 0) | (power(c) == 0)  # where the exact value is 0/0, rounding may give anything
    return ratio(np.abs(stack.sum(axis=0)) ** 2, power(pair) * power(c)), 2 * turned + 600 * U + noise


def reference(*arguments, **options):
    """Return the result in float64, which is quicker."""
    return _with_bound(np.float64, *arguments, **options)[0]


def assert_within_bound(result, *arguments, **options):
    expected, bound = _with_bound(np.longdouble, *arguments, **options)
    assert result.shape == expected.shape
    assert np.iscomplexobj(result) == np.iscomplexobj(expected)
    limits = np.finfo(result.dtype)
    excess = np.abs(result - expected) - bound - limits.eps / 2 * np.abs(expected) - limits.smallest_subnormal
    assert (excess <= 0).all(), f"at {np.unravel_index(excess.argmax(), excess.shape)}, by {excess.max()}"
