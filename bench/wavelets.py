"""Wavelet jobs: their data, their check, and the same formula with PyTorch and with SciPy."""

from __future__ import annotations

import dataclasses
import math
import os
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any, Literal, TypeAlias

import numpy as np
from numpy.typing import NDArray
from scipy import fft

import cuferry
from ceilings import Needs
from harness import Contest, peer_module
from listed_peers import Peer

Array: TypeAlias = NDArray[Any]
Tensor: TypeAlias = Any

RATE = 100.0
# The values in one of PyTorch's batches of transforms: enough that the time of its launches does not count.
TORCH_BATCH = 1 << 25
# The same for one of SciPy's threads: few enough to stay in the cache.
SCIPY_BATCH = 1 << 18
# Of an error, relative to the largest value that it is compared with.
TOLERANCE = {"double": 1e-10, "single": 1e-3}


def octaves(lowest: float, voices: int, count: int) -> Array:
    """Return a logarithmic grid of frequencies."""
    return lowest * 2 ** (np.arange(count) / voices)


def multiples(step: float, count: int) -> Array:
    """Return a linear grid of frequencies."""
    return step * np.arange(1, count + 1)


@dataclasses.dataclass(frozen=True)
class Job:
    """A wavelet bispectrum of noise or, without a window, its transform. With `frequencies2` it has three signals."""

    shape: tuple[int, ...]
    frequencies: Array
    window: int = 0
    hop: int | None = None
    output: Literal["stack", "magnitude", "bicoherence"] = "stack"
    frequencies2: Array | None = None
    wavelet: Literal["lognormal", "morlet"] = "lognormal"
    f0: float = 1.0
    precision: Literal["double", "single"] = "double"

    @property
    def samples(self) -> int:
        """The length of a signal."""
        return self.shape[-1]

    @property
    def pad(self) -> int:
        """The default length of the transforms."""
        return 1 << (2 * self.samples - 1).bit_length()

    @property
    def bins(self) -> Array:
        """The frequencies of the bins that a wavelet does not set to zero, from bin 1 on."""
        return np.arange(1, self.pad // 2) * (RATE / self.pad)

    @property
    def columns(self) -> Array:
        """The frequencies along the result's last axis."""
        return self.frequencies if self.frequencies2 is None else self.frequencies2

    @property
    def step(self) -> int:
        """The samples from one window to the next."""
        return self.hop or self.window

    @property
    def windows(self) -> int:
        """How many windows there are."""
        return (self.samples - self.window) // self.step + 1

    def signals(self) -> list[Array]:
        """Return x, or x, y and z, in the type of the precision."""
        rng, dtype = np.random.default_rng(self.samples), np.float32 if self.precision == "single" else np.float64
        return [rng.standard_normal(self.shape).astype(dtype) for _ in range(1 if self.frequencies2 is None else 3)]


def with_cuferry(job: Job, signals: list[Array], device: str) -> Any:  # noqa: ANN401
    """Return cuferry's result."""
    options: dict[str, Any] = {"wavelet": job.wavelet, "f0": job.f0, "precision": job.precision, "device": device}
    if not job.window:
        return cuferry.wavelet_transform(signals[0], job.frequencies, RATE, **options)
    options |= dict(zip("yz", signals[1:], strict=False), frequencies2=job.frequencies2)
    return cuferry.wavelet_bispectrum(signals[0], job.frequencies, RATE, job.window, job.hop, job.output, **options)


class _ScipyTransform:
    """The transforms of one signal."""

    def __init__(self, job: Job, signal: Array) -> None:
        self.job, self.bins, self.log_bins = job, job.bins, np.log(job.bins)
        self.spectrum = fft.rfft(signal.astype(np.float64), job.pad)[1:-1]

    def at(self, frequencies: Array, workers: int = 1) -> Array:
        job, k = self.job, 2 * np.pi * self.job.f0
        if job.wavelet == "lognormal":
            response = np.exp(-k * k / 2 * (self.log_bins - np.log(frequencies)[:, None]) ** 2)
        else:
            ratio = self.bins / frequencies[:, None]
            response = np.exp(-k * k / 2 * (ratio - 1) ** 2) * -np.expm1(-k * k * ratio)
        filtered = np.zeros((len(frequencies), job.pad), np.complex128)
        np.multiply(self.spectrum, response, out=filtered[:, 1 : job.pad // 2])
        return np.asarray(fft.ifft(filtered, overwrite_x=True, workers=workers)[:, : job.samples])


def _window_sums(job: Job, terms: Array) -> Array:
    return np.asarray(np.lib.stride_tricks.sliding_window_view(terms, job.window, -1)[..., :: job.step, :].sum(-1))


def with_scipy(job: Job, signals: list[Array]) -> Array:
    """Return the complex bispectrum of one signal. Each core takes rows of the upper triangle, which is mirrored."""
    transform, f = _ScipyTransform(job, signals[0]), job.frequencies
    first, batch = transform.at(f, workers=-1), max(1, SCIPY_BATCH // job.pad)
    result = np.empty((job.windows, len(f), len(f)), np.complex128)

    def fill_row(j: int) -> None:
        for start in range(j, len(f), batch):
            some = slice(start, start + batch)
            terms = transform.at(f[j] + f[some]).conj()
            terms *= first[j]
            terms *= first[some]
            result[:, j, some] = result[:, some, j] = _window_sums(job, terms).T / job.window

    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        list(pool.map(fill_row, range(len(f))))
    return result


class _TorchTransform:
    """The transforms of a batch of signals. They share one buffer, whose negative frequencies stay zero."""

    def __init__(self, job: Job, signals: Array) -> None:
        self.job, self.torch = job, peer_module("torch")
        batch = self.torch.from_numpy(signals.reshape(-1, job.samples)).cuda()
        # Dividing here spares each inverse transform a pass.
        self.spectra = self.torch.fft.rfft(batch, job.pad, norm="forward")[:, None, 1:-1]
        self.bins = self.torch.arange(1, job.pad // 2, dtype=batch.dtype, device=batch.device) * (RATE / job.pad)
        self.log_bins = self.bins.log()
        self.buffer = self.spectra.new_zeros((0, job.pad))

    def at(self, frequencies: Tensor) -> Tensor:
        """Return signals x frequencies x samples."""
        job, scale = self.job, -((2 * math.pi * self.job.f0) ** 2) / 2
        if job.wavelet == "lognormal":
            response = (self.log_bins - frequencies.log()[:, None]).square_().mul_(scale).exp_()
        else:
            ratio = self.bins / frequencies[:, None]
            response = (ratio - 1).square_().mul_(scale).exp_()
            response -= ratio.square_().add_(1).mul_(scale).exp_()
        count = len(self.spectra) * len(frequencies)
        if len(self.buffer) < count:
            self.buffer = self.spectra.new_zeros((count, job.pad))
        filtered = self.buffer[:count].view(len(self.spectra), len(frequencies), job.pad)
        self.torch.mul(self.spectra, response, out=filtered[..., 1 : job.pad // 2])
        return self.torch.fft.ifft(filtered, norm="forward")[..., : job.samples]


def _torch_window_sums(job: Job, terms: Tensor) -> Tensor:
    """Read each term once, however much the windows overlap."""
    shared = math.gcd(job.window, job.step)
    return terms.unfold(-1, shared, shared).sum(-1).unfold(-1, job.window // shared, job.step // shared).sum(-1)


def _torch_power(values: Tensor) -> Tensor:
    return values.real.square().addcmul_(values.imag, values.imag)


def _torch_cells(job: Job, first: Tensor, second: Tensor, third: Tensor) -> Tensor:
    """Return the output of some cells, from the conjugates of their first two transforms. The third is overwritten."""
    if job.output == "bicoherence":
        divisor = _torch_window_sums(job, _torch_power(first) * _torch_power(second))
        divisor *= _torch_window_sums(job, _torch_power(third))
        return _torch_power(_torch_window_sums(job, third.mul_(first).mul_(second))) / divisor
    mean = _torch_window_sums(job, third.mul_(first).mul_(second)) / job.window
    return mean.abs() if job.output == "magnitude" else mean.conj_physical()


def with_torch(job: Job, signals: list[Array]) -> Array:
    """Return the result of batched FFTs. Half of a symmetric grid is mirrored, and a linear one shares its sums."""
    torch, transforms = peer_module("torch"), [_TorchTransform(job, signal) for signal in signals]

    def on_gpu(frequencies: Array) -> Tensor:
        return torch.from_numpy(frequencies.astype(signals[0].dtype)).cuda()

    first = transforms[0].at(on_gpu(job.frequencies))
    if not job.window:
        return np.asarray(first.contiguous().cpu().numpy().reshape(*job.shape[:-1], -1, job.samples))
    symmetric, first = len(signals) == 1, first.conj_physical()
    second = first if symmetric else transforms[1].at(on_gpu(job.columns)).conj_physical()

    all_sums = job.frequencies[:, None] + job.columns
    (rows, columns), sums, shared = all_sums.shape, on_gpu(all_sums), None
    distinct, places = np.unique(all_sums, return_inverse=True)
    if len(distinct) <= rows + columns:
        shared, which = transforms[-1].at(on_gpu(distinct)), torch.from_numpy(places.reshape(rows, columns)).cuda()

    like = first if job.output == "stack" else sums
    result = like.new_empty((len(first), job.windows, rows, columns))
    batch = max(1, TORCH_BATCH // (len(first) * columns * job.pad))
    for top in range(0, rows, batch):
        j, k = slice(top, top + batch), slice(top if symmetric else 0, columns)
        if shared is None:
            third = transforms[-1].at(sums[j, k].flatten()).unflatten(1, sums[j, k].shape)
        else:
            third = shared[:, which[j, k]]
        cells = _torch_cells(job, first[:, j, None], second[:, None, k], third).permute(0, 3, 1, 2)
        result[:, :, j, k] = cells
        if symmetric:
            result[:, :, k, j] = cells.transpose(2, 3)
    return np.asarray(result.cpu().numpy().reshape(*job.shape[:-1], job.windows, rows, columns))


def _spots(job: Job, signals: list[Array]) -> list[tuple[tuple[Any, ...], Array]]:
    """Return places in the result of the last signal, and their values in float64: two corners, and cells at random."""
    rng, last = np.random.default_rng(), (-1,) * (len(job.shape) - 1)
    transforms = [_ScipyTransform(job, signal[last]) for signal in signals]
    j, k = (np.append(rng.integers(len(axis), size=4), [0, -1]) for axis in (job.frequencies, job.columns))
    first = transforms[0].at(job.frequencies[j], workers=-1)
    if not job.window:
        return [((*last, row), values) for row, values in zip(j, first, strict=True)]
    pair = first * transforms[len(signals) // 2].at(job.columns[k], workers=-1)
    third = transforms[-1].at(job.frequencies[j] + job.columns[k], workers=-1)
    cells = _window_sums(job, pair * third.conj())
    if job.output == "bicoherence":
        cells = abs(cells) ** 2 / (_window_sums(job, abs(pair) ** 2) * _window_sums(job, abs(third) ** 2))
    else:
        cells = (abs(cells) if job.output == "magnitude" else cells) / job.window
    return [((*last, slice(None), row, column), values) for row, column, values in zip(j, k, cells, strict=True)]


def contest(job: Job, device: str = "auto") -> Contest:
    """Return the job against PyTorch or, on the CPU, SciPy. All of the peer's result is compared with cuferry's."""
    signals, tolerance = job.signals(), TOLERANCE[job.precision]
    spots = _spots(job, signals)

    def check(result: Array) -> None:
        for place, values in spots:
            np.testing.assert_allclose(result[place], values, 0, tolerance * abs(values).max())

    def wrong_share(ours: Array, theirs: Array) -> float:
        return 1 - float(np.mean(abs(ours - theirs).max(-1) <= tolerance * abs(ours).max(-1)))

    values = len(job.frequencies) * (job.windows * len(job.columns) if job.window else job.samples)
    size = math.prod(job.shape[:-1]) * values * signals[0].itemsize * (2 if job.output == "stack" else 1)
    peer = Peer("SciPy", with_scipy) if device == "cpu" else Peer("PyTorch", with_torch)
    # The transforms are band-limited, so no amount of arithmetic is known to be unavoidable.
    needs = Needs(sum(signal.nbytes for signal in signals), size // 2, size)
    return Contest(
        partial(with_cuferry, job, signals, device), {}, check, needs, [peer.given(job, signals)], wrong_share
    )
