"""The convolution rows."""

from __future__ import annotations

import math
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import fft, signal

import cuferry
from ceilings import Needs
from harness import Contest, Row, peer_module

SHORT_FILTER = 256  # up to which the GPU peers' direct sums are worth timing
LONG_SIGNAL = 2**20  # from which one FFT on the CPU is no contender


def _inputs(samples: int, taps: int) -> tuple[NDArray[Any], NDArray[Any]]:
    rng = np.random.default_rng(taps)
    return rng.standard_normal(samples, np.float32), rng.standard_normal(taps, np.float32)


def _check_samples(a: NDArray[Any], b: NDArray[Any], result: NDArray[Any]) -> None:
    """Compare both ends and some random outputs with sums in float64."""
    for k in [0, len(result) - 1, *np.random.default_rng().integers(len(result), size=min(200, 1 + 2**24 // len(b)))]:
        first, end = max(0, k + 1 - len(b)), min(k + 1, len(a))
        expected = np.einsum("i,i", a[first:end], b[k + 1 - end : k + 1 - first][::-1], dtype=np.float64)
        np.testing.assert_allclose(result[k], expected, 1e-7, 1e-8)


def _checker(a: NDArray[Any], b: NDArray[Any]) -> Callable[[NDArray[Any]], None]:
    """Return a check. That of a short job is quick, or it would empty the caches that the peers find warm."""
    if len(a) >= LONG_SIGNAL:
        return partial(_check_samples, a, b)
    expected = signal.fftconvolve(a.astype(np.float64), b.astype(np.float64))
    least, most = ((expected + side * (1e-7 * np.abs(expected) + 1e-8)).astype(np.float32) for side in (-1, 1))

    def check(result: NDArray[Any]) -> None:
        if not ((least <= result) & (result <= most)).all():
            raise AssertionError("the convolution is wrong")

    return check


def _torch_fft(a: Any, b: Any) -> Any:  # noqa: ANN401
    transforms, full = peer_module("torch").fft, len(a) + len(b) - 1
    length = fft.next_fast_len(full, real=True)
    return transforms.irfft(transforms.rfft(a, length) * transforms.rfft(b, length), length)[:full]


def _torch_direct(a: Any, b: Any) -> Any:  # noqa: ANN401
    return peer_module("torch").conv1d(a[None, None], b.flip(0)[None, None], padding=len(b) - 1)[0, 0]


def _torch_ways(taps: int) -> dict[str, Any]:
    return {"PyTorch FFT": _torch_fft} | ({"PyTorch conv1d": _torch_direct} if taps <= SHORT_FILTER else {})


def _on_host(a: NDArray[Any], b: NDArray[Any]) -> dict[str, Any]:
    ways = (
        [signal.oaconvolve] + [signal.fftconvolve] * (len(a) < LONG_SIGNAL) + [np.convolve] * (len(b) <= SHORT_FILTER)
    )
    return {f"{way.__module__.split('.')[0]} {way.__name__}": partial(way, a, b) for way in ways}


def _needs(samples: int, taps: int, *, fresh: bool) -> Needs:
    """Two real FFTs of n values take about 3 n log2(n) fused operations."""
    full = samples + taps - 1
    return Needs(4 * (samples + taps), 4 * full, 4 * full * fresh, full * min(taps, 3 * math.log2(2 * taps)))


def _plain(samples: int, taps: int) -> Contest:
    a, b = _inputs(samples, taps)

    def with_torch(way: Any) -> object:  # noqa: ANN401
        torch = peer_module("torch")
        return way(torch.from_numpy(a).cuda(), torch.from_numpy(b).cuda()).cpu().numpy()

    def with_cupy() -> object:
        cupy = peer_module("cupy")
        return cupy.convolve(cupy.asarray(a), cupy.asarray(b)).get()

    peers: dict[str, Any] = {name: partial(with_torch, way) for name, way in _torch_ways(taps).items()}
    peers |= {"CuPy": with_cupy} | (_on_host(a, b) if samples < LONG_SIGNAL else {})
    return Contest(partial(cuferry.convolve, a, b), peers, _checker(a, b), _needs(samples, taps, fresh=True))


def _pinned(samples: int, taps: int) -> Contest:
    a, b, out = (cuferry.empty_pinned(length, np.float32) for length in (samples, taps, samples + taps - 1))
    a[...], b[...] = _inputs(samples, taps)

    def with_torch(way: Any) -> None:  # noqa: ANN401
        torch = peer_module("torch")
        result = way(*(torch.from_numpy(array).cuda(non_blocking=True) for array in (a, b)))
        torch.from_numpy(out).copy_(result, non_blocking=True)
        torch.cuda.synchronize()

    def check(result: NDArray[Any]) -> None:
        _check_samples(a, b, result)
        result.fill(np.nan)  # so that the next run cannot pass on this one's work

    peers: dict[str, Any] = {name: partial(with_torch, way) for name, way in _torch_ways(taps).items()}
    return Contest(
        partial(cuferry.convolve, a, b, out=out, device="gpu"), peers, check, _needs(samples, taps, fresh=False)
    )


def _on_cpu(samples: int, taps: int) -> Contest:
    a, b = _inputs(samples, taps)
    ours = partial(cuferry.convolve, a, b, device="cpu")
    return Contest(ours, _on_host(a, b), _checker(a, b), _needs(samples, taps, fresh=True))


ROWS = [
    Row("convolve f32 10000*10000", True, 1.5, partial(_plain, 10_000, 10_000)),
    Row("convolve f32 2^26*31", True, 7, partial(_plain, 2**26, 31)),
    Row("convolve f32 2^26*4097", True, 7, partial(_plain, 2**26, 4097)),
    Row("convolve f32 2^24*2^24", True, 4, partial(_plain, 2**24, 2**24), 1536),
    Row("convolve f32 2^26*31, pinned", True, 1.3, partial(_pinned, 2**26, 31)),
    Row("convolve f32 2^26*4097, pinned", True, 1.3, partial(_pinned, 2**26, 4097)),
    Row("convolve f32 2^24*2^24, pinned", True, 1, partial(_pinned, 2**24, 2**24), 1536),
    Row("convolve f32 10000*10000, CPU", False, 1.5, partial(_on_cpu, 10_000, 10_000)),
    Row("convolve f32 2^24*31, CPU", False, 4, partial(_on_cpu, 2**24, 31)),
    Row("convolve f32 2^24*4097, CPU", False, 2, partial(_on_cpu, 2**24, 4097)),
]
