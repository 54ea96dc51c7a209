"""The wavelet transform and its bispectrum straight from their formulas, with the error bounds of cuferry.h."""

import dataclasses

import numpy as np
from scipy import fft

OUTPUTS = ["stack", "magnitude", "bicoherence"]
WAVELETS = ["lognormal", "morlet"]
UNIT_ROUNDOFF = {"double": 2.0**-53, "single": 2.0**-24}
PRECISIONS = list(UNIT_ROUNDOFF)
# The type that is precise enough to judge each precision.
_JUDGE = {"double": np.longdouble, "single": np.float64}


class _Transform:
    """W of one signal at any frequencies, computed in a real type, and `error`, which is the header's Ex."""

    def __init__(self, real, x, sample_rate, wavelet="lognormal", f0=1.0, pad=None, precision="double"):
        self.real, self.samples, self.wavelet = real, len(x), wavelet.lower()
        self.k = 8 * np.arctan(real(1)) * f0
        pad = pad or 1 << (2 * len(x) - 1).bit_length()
        is_finite = np.isfinite(x).all()
        x = np.where(is_finite, x, 0).astype(np.result_type(real, 1j))
        self.spectrum = fft.fft(x, pad) * (1 if is_finite else np.nan)
        self.passed = slice(1, (pad + 1) // 2)
        self.bins = np.arange(pad, dtype=real)[self.passed] / pad * sample_rate
        self.u = UNIT_ROUNDOFF[precision]
        self.error = (16 * np.log2(pad) + 64 * f0 + 64) * self.u * _norm(x)

    def at(self, frequencies):
        ratio, k = self.bins / np.asarray(frequencies, self.real)[:, None], self.k
        if self.wavelet == "lognormal":
            response = _gaussian(k * np.log(ratio))
        else:
            response = _gaussian(k * (ratio - 1)) - _gaussian(k * np.sqrt(ratio**2 + 1))
        filtered = np.zeros((len(ratio), len(self.spectrum)), self.spectrum.dtype)
        filtered[:, self.passed] = self.spectrum[self.passed] * response
        return fft.ifft(filtered)[:, : self.samples] + 0 * self.spectrum[0]  # a NaN counts even if no bin passes


def _gaussian(values):
    """Return exp(-values² / 2). Below 10^-195 it is 0, which spares the arithmetic of subnormal numbers."""
    return np.exp(-(values**2) / 2, out=np.zeros_like(values), where=np.abs(values) < 30)


def _power(values):
    return values.real**2 + values.imag**2


def _norm(values):
    return np.sqrt(_power(values).sum(axis=-1))


def _ratio(top, bottom, otherwise=0):
    return np.divide(top, bottom, out=np.full_like(bottom, otherwise), where=bottom != 0)


@dataclasses.dataclass(frozen=True)
class _Windows:
    """The samples that count in each window of some cells. `kept` is cells x samples."""

    window: int
    hop: int
    kept: np.ndarray

    def _of(self, values):
        return np.lib.stride_tricks.sliding_window_view(values * self.kept, self.window, -1)[:, :: self.hop]

    def sum(self, values):
        return self._of(values).sum(axis=-1)

    def peak(self, values):
        return np.sqrt(self._of(_power(values)).max(axis=-1))


def _mean(windows, factors, errors, u):
    """Return B and its bound."""
    (a, b, c), (ea, eb, ec) = factors, errors
    length, (pa, pb, pc) = np.maximum(windows.sum(1), 1), map(windows.peak, factors)
    p = (pa + ea) * (pb + eb) * (pc + ec)
    return windows.sum(a * b * c.conj()) / length, (p - pa * pb * pc) / np.sqrt(length) + 400 * u * p


def _bicoherence(windows, factors, errors, u):
    """Return the bicoherence, and how far the errors of the transforms can take it.

    It is the squared cosine of the angle between two vectors, which changes by no more than the angle does. An error
    turns a vector by at most the arcsine of its relative size.
    """
    (a, b, c), (ea, eb, ec) = factors, errors
    pair, third = windows.sum(_power(a * b)), windows.sum(_power(c))
    pair_error = ea * windows.peak(b) + eb * windows.peak(a) + ea * eb
    sines = _ratio(pair_error, np.sqrt(pair), 1), _ratio(ec, np.sqrt(third), 1)
    turned = sum(np.arcsin(np.minimum(sine, 1)) for sine in sines)
    return _ratio(_power(windows.sum(a * b * c.conj())), pair * third), turned + 1600 * u


def _one_bispectrum(real, signals, f, g, sample_rate, window, hop, output, trim_edges, options):
    """Return the result of one signal, or of one x, y and z, and its bound. Each is windows x F x G."""
    transforms = [_Transform(real, signal, sample_rate, **options) for signal in signals]
    x, y, z = transforms if len(transforms) == 3 else 3 * transforms
    errors = x.error, y.error, z.error
    t, second, rows = np.arange(x.samples), y.at(g), []
    for frequency, first in zip(f, x.at(f), strict=True):
        cone = np.zeros((len(g), 1))
        if trim_edges:
            cone[:, 0] = np.ceil(3 * options.get("f0", 1.0) * sample_rate / np.minimum(frequency, g))
        windows = _Windows(window or len(t), hop or window or len(t), (cone <= t) & (t < len(t) - cone))
        factors = first, second, z.at(real(frequency) + g.astype(real))
        values, bound = (_bicoherence if output == "bicoherence" else _mean)(windows, factors, errors, x.u)
        values[(windows.sum(1) == 0) | (frequency + g > sample_rate / 2)[:, None]] = np.nan
        rows.append((np.abs(values) if output == "magnitude" else values, bound))
    return [np.transpose(part, (2, 0, 1)) for part in zip(*rows, strict=True)]


def _bispectrum(real, x, frequencies, sample_rate=1.0, window=None, hop=None, output="stack", **options):
    y, z, g = (options.pop(name, None) for name in ("y", "z", "frequencies2"))
    signals, trim_edges = (x,) if y is None else (x, y, z), options.pop("trim_edges", False)
    f, g = np.asarray(frequencies, float), np.asarray(frequencies if g is None else g, float)
    each = [
        _one_bispectrum(real, [s[i] for s in signals], f, g, sample_rate, window, hop, output, trim_edges, options)
        for i in np.ndindex(x.shape[:-1])
    ]
    return [np.reshape(part, x.shape[:-1] + part[0].shape) for part in zip(*each, strict=True)]


def _transform(real, x, frequencies, sample_rate=1.0, **options):
    each = [_Transform(real, x[i], sample_rate, **options) for i in np.ndindex(x.shape[:-1])]
    values = np.reshape([transform.at(frequencies) for transform in each], (*x.shape[:-1], len(frequencies), -1))
    return values, np.reshape([transform.error for transform in each], (*x.shape[:-1], 1))


def transform(*arguments, **options):
    """Return the transform in float64, which is quicker."""
    return _transform(np.float64, *arguments, **options)[0]


def bispectrum(*arguments, **options):
    """Return the bispectrum in float64, which is quicker."""
    return _bispectrum(np.float64, *arguments, **options)[0]


def _errors(result, expected, x, options):
    """Check the shape, the type and where the NaNs are. Return the errors, less what the last rounding explains."""
    signals = [x, *(options[name] for name in "yz" if options.get(name) is not None)]
    single = options.get("precision") == "single" or all(signal.dtype.char in "fF" for signal in signals)
    assert result.shape == expected.shape
    assert result.real.dtype == (np.float32 if single else np.float64)
    assert np.iscomplexobj(result) == np.iscomplexobj(expected)
    missing = np.isnan(expected)
    np.testing.assert_array_equal(np.isnan(result), missing, "the NaNs are in other places")
    limits, result, expected = np.finfo(result.dtype), np.where(missing, 0, result), np.where(missing, 0, expected)
    assert np.isfinite(result).all()
    rounding = limits.eps / 2 * np.abs(result.astype(expected.dtype)) + limits.smallest_subnormal
    return np.maximum(np.abs(result - expected) - rounding, 0)


def _largest_share(errors, bounds):
    shares = np.where(errors == 0, 0, _ratio(errors, np.broadcast_to(bounds, errors.shape), np.inf))
    worst = tuple(map(int, np.unravel_index(shares.argmax(), shares.shape)))
    assert shares[worst] <= 1, f"at {worst} the error is {float(shares[worst]):.3g} times its bound"
    return float(shares[worst])


def assert_transform_within_bound(result, x, *arguments, **options):
    """Take a result and the arguments that gave it. Return the largest share of its bound that an error takes."""
    expected, bounds = _transform(_JUDGE[options.get("precision", "double")], x, *arguments, **options)
    return _largest_share(_norm(_errors(result, expected, x, options)), bounds)


def assert_bispectrum_within_bound(result, x, *arguments, output="stack", **options):
    """Take a result and the arguments that gave it. Return the largest share of its bound that an error takes."""
    expected, bounds = _bispectrum(_JUDGE[options.get("precision", "double")], x, *arguments, output=output, **options)
    errors = _errors(result, expected, x, options)
    if output != "stack":
        assert not (result < 0).any()
    if output == "bicoherence":
        assert not (result > 1).any()
    return _largest_share(errors, bounds)


def assert_cells_within_bound(result, rows, columns, x, frequencies, *arguments, **options):
    """Judge only some rows and columns of a grid that is too large for the reference."""
    second = options.get("frequencies2")
    options["frequencies2"] = (frequencies if second is None else second)[columns]
    cells = result[..., rows, :][..., columns]
    return assert_bispectrum_within_bound(cells, x, frequencies[rows], *arguments, **options)
