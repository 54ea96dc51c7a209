"""The bispectrum rows."""

from __future__ import annotations

from functools import partial
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

import cuferry
from ceilings import Needs
from harness import Contest, Row, peer_module

NFFT, WINDOWS = 256, 2048
SUMS = (np.arange(NFFT)[:, None] + np.arange(NFFT)) % NFFT
Output = Literal["stack", "mean"]


def _signal() -> NDArray[Any]:
    return np.random.default_rng(NFFT).standard_normal(NFFT * WINDOWS, np.float32)


def _stack(spectra: Any, sums: Any) -> Any:  # noqa: ANN401
    return spectra[:, :, None] * spectra[:, None, :] * spectra.conj()[:, sums]


def _check(x: NDArray[Any], result: NDArray[Any]) -> None:
    """Compare with the formula in float64, in all windows, at 200 random pairs of bins and at the corners."""
    rng = np.random.default_rng()
    j, k = (np.append(rng.integers(NFFT, size=200), [0, NFFT - 1]) for _ in range(2))
    spectra = np.fft.fft(x.astype(np.float64).reshape(WINDOWS, NFFT))
    stack = spectra[:, j] * spectra[:, k] * spectra[:, SUMS[j, k]].conj()
    np.testing.assert_allclose(result[..., j, k], stack if result.ndim == 3 else stack.mean(axis=0), 1e-7, 1e-9)


def _on_torch(x: NDArray[Any]) -> Any:  # noqa: ANN401
    torch = peer_module("torch")
    spectra = torch.fft.fft(torch.from_numpy(x).cuda(non_blocking=True).reshape(WINDOWS, NFFT))
    bins = torch.arange(NFFT, device="cuda")
    return _stack(spectra, (bins[:, None] + bins) % NFFT)


def _torch(x: NDArray[Any], output: Output) -> object:
    stack = _on_torch(x)
    return (stack if output == "stack" else stack.mean(0)).cpu().numpy()


def _cupy(x: NDArray[Any], output: Output) -> object:
    cupy = peer_module("cupy")
    bins = cupy.arange(NFFT)
    stack = _stack(cupy.fft.fft(cupy.asarray(x).reshape(WINDOWS, NFFT)), (bins[:, None] + bins) % NFFT)
    return (stack if output == "stack" else stack.mean(0)).get()


def _numpy_mean(x: NDArray[Any]) -> object:
    """Sum a few windows at a time, which is faster than forming the whole stack."""
    spectra = np.fft.fft(x.reshape(WINDOWS, NFFT))
    return sum(_stack(some, SUMS).sum(axis=0) for some in np.split(spectra, WINDOWS // 8)) / WINDOWS


def _needs(output: Output, *, fresh: bool) -> Needs:
    """A real signal's bispectrum has twelve symmetries, and each value takes two complex products."""
    size = 8 * NFFT * NFFT * (WINDOWS if output == "stack" else 1)
    return Needs(4 * NFFT * WINDOWS, size // 12 if fresh else size, size * fresh, 8 * WINDOWS * NFFT * NFFT / 12)


def _plain(output: Output, device: str = "auto") -> Contest:
    x = _signal()
    peers: dict[str, Any] = {"PyTorch": partial(_torch, x, output), "CuPy": partial(_cupy, x, output)}
    return Contest(
        partial(cuferry.bispectrum, x, NFFT, output=output, device=device),
        {"auto": peers, "gpu": {}, "cpu": {"NumPy": partial(_numpy_mean, x)}}[device],
        partial(_check, x),
        _needs(output, fresh=True),
    )


def _pinned() -> Contest:
    x = cuferry.empty_pinned(NFFT * WINDOWS, np.float32)
    out = cuferry.empty_pinned((WINDOWS, NFFT, NFFT), np.complex64)
    x[...] = _signal()

    def with_torch() -> None:
        torch = peer_module("torch")
        torch.from_numpy(out).copy_(_on_torch(x), non_blocking=True)
        torch.cuda.synchronize()

    def check(result: NDArray[Any]) -> None:
        _check(x, result)
        result[::61] = np.nan  # so that the next run cannot pass on this one's work

    return Contest(
        partial(cuferry.bispectrum, x, NFFT, out=out, device="gpu"),
        {"PyTorch": with_torch},
        check,
        _needs("stack", fresh=False),
    )


def _bicoherence(spectra: Any, j: Any, k: Any) -> Any:  # noqa: ANN401
    """Sum over the second axis of results x windows x bins, in NumPy or PyTorch."""
    both, third = spectra[:, :, j] * spectra[:, :, k], spectra[:, :, (j + k) % spectra.shape[-1]]
    return abs((both * third.conj()).sum(1)) ** 2 / ((abs(both) ** 2).sum(1) * (abs(third) ** 2).sum(1))


def _trials(shape: tuple[int, ...], nfft: int, *, pooled: bool) -> Contest:
    """The bicoherence up to half the sample rate, of each row, or of each channel of channels x trials x samples."""
    x, bins = np.random.default_rng(nfft).standard_normal(shape, np.float32), nfft // 2 + 1

    def with_torch() -> object:
        torch = peer_module("torch")
        spectra = torch.fft.fft(torch.from_numpy(x).cuda(non_blocking=True).reshape(len(x), -1, nfft))
        j = torch.arange(bins, device="cuda")
        return _bicoherence(spectra, j[:, None], j[None]).cpu().numpy()

    def check(result: NDArray[Any]) -> None:
        j, k = np.random.default_rng().integers(bins, size=(2, 50))
        spectra = np.fft.fft(x.astype(np.float64).reshape(len(x), -1, nfft))
        np.testing.assert_allclose(result[:, j, k], _bicoherence(spectra, j, k), 1e-7, 1e-9)

    size = 4 * len(x) * bins * bins
    return Contest(
        partial(cuferry.bicoherence, x, nfft, bins=range(bins), pool=1 if pooled else None),
        {"PyTorch": with_torch},
        check,
        Needs(x.nbytes, size // 2, size, 10 * x.size // nfft * bins * bins / 2),
    )


ROWS = [
    Row("bispectrum stack 256x2048", True, 10, partial(_plain, "stack")),
    Row("bispectrum stack 256x2048, GPU forced", True, None, partial(_plain, "stack", "gpu")),
    Row("bispectrum stack 256x2048, pinned", True, 1.1, _pinned),
    Row("bispectrum mean 256x2048", True, 4, partial(_plain, "mean")),
    Row("bispectrum mean 256x2048, GPU forced", True, None, partial(_plain, "mean", "gpu")),
    Row("bispectrum mean 256x2048, CPU", False, 20, partial(_plain, "mean", "cpu")),
    Row("bicoherence 64x4, each of 10000 trials", True, None, partial(_trials, (10_000, 256), 64, pooled=False)),
    Row(
        "bicoherence 256x4, 100 trials pooled, 64 channels",
        True,
        None,
        partial(_trials, (64, 100, 1024), 256, pooled=True),
    ),
]
