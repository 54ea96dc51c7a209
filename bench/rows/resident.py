"""The rows whose inputs and results are PyTorch tensors on the GPU. bench/resident.py times more such jobs."""

from __future__ import annotations

from functools import partial
from typing import Any

import numpy as np

import cuferry
from ceilings import Needs
from harness import Contest, Row, finished, normal_tensor, peer_module

KEYS = 50_000_000
# Less than a tenth of the smallest array here.
MOST_BUS_BYTES = 1 << 20


def _check_bus() -> None:
    report = cuferry.last_report()
    np.testing.assert_array_less(report.bytes_to_gpu + report.bytes_from_gpu, MOST_BUS_BYTES)


def _spoil(result: Any) -> None:  # noqa: ANN401
    """PyTorch gives the next run the same memory, which must not pass on this one's work."""
    finished(partial(result.fill_, -1))


def _cdist(rows: int, columns: int, *, to_itself: bool) -> Contest:
    torch = peer_module("torch")
    x = normal_tensor(rows, columns)
    y = x if to_itself else normal_tensor(rows, columns, seed=1)

    def check(result: Any) -> None:  # noqa: ANN401
        """Compare some whole rows with differences taken in float64, and see that every element was written."""
        _check_bus()
        sample = [0, *np.random.default_rng().integers(rows, size=30).tolist(), rows - 1]
        expected = torch.stack([(y.double() - x[i].double()).norm(dim=1) for i in sample])
        torch.testing.assert_close(result[sample].double(), expected, rtol=1e-5, atol=0)
        np.testing.assert_equal(bool(result.min() >= 0), True)
        _spoil(result)

    pairs = rows * (rows - 1) // 2 if to_itself else rows * rows
    needs = Needs(operations=2 * pairs * columns, dtype=np.float32, resident=4 * rows * rows)
    peers: dict[str, Any] = {"PyTorch": partial(finished, partial(torch.cdist, x, y))}
    return Contest(partial(cuferry.cdist, x, y), peers, check, needs)


def _sort(*, positions: bool) -> Contest:
    torch = peer_module("torch")
    keys = normal_tensor(KEYS)
    expected = finished(partial(torch.sort, keys, stable=True))[int(positions)]

    def check(result: Any) -> None:  # noqa: ANN401
        _check_bus()
        np.testing.assert_equal(torch.equal(result, expected), True)
        _spoil(result)

    ours = partial(cuferry.argsort if positions else cuferry.sort, keys)
    peers: dict[str, Any] = {"PyTorch": partial(finished, partial(torch.sort, keys))}
    return Contest(ours, peers, check, Needs(resident=KEYS * (4 + expected.element_size())))


ROWS = [
    Row("resident cdist f32 20000x128", True, 1, partial(_cdist, 20_000, 128, to_itself=False)),
    Row("resident cdist f32 20000x128, to itself", True, 1, partial(_cdist, 20_000, 128, to_itself=True)),
    Row(f"resident sort {KEYS} f32", True, 1, partial(_sort, positions=False), int(2.1 * 4 * KEYS) >> 20),
    Row(f"resident argsort {KEYS} f32", True, 1, partial(_sort, positions=True), int(2.1 * 12 * KEYS) >> 20),
]
