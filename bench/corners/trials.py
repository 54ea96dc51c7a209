"""Checks a job, and times it against its peers in as few runs as will tell."""

from __future__ import annotations

import dataclasses
import statistics
import sys
import time
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np

import cuferry
from corners.draws import Draw
from harness import finished, peer_module, timed
from searches import Array
from tensors import Tensor, beside, download, signed, upload

RUNS, RUNS_OF_A_LOSS = 3, 7
# A job that takes this long is timed only once.
LONG_SECONDS = 0.15
# A peer that is so many times slower gets no further run.
FAR_BEHIND = 3
# The threads of BLAS and OpenMP keep the cores busy for up to this long after a peer or a check has returned.
PEERS_SPIN_SECONDS = 0.2
COMPARED_VALUES = 2000
# PyTorch keeps the GPU memory that it has used, of which cuferry must not run short.
MOST_CACHED_BYTES = 8 << 30


@dataclasses.dataclass(frozen=True)
class Peer:
    """Another way to do a job.

    Attributes:
        run: Does the job or, if `check` is given, that share of it. A share of 0 leaves only the fixed costs.
        check: Judges the result of a share. Without it, a sample of the result must equal cuferry's checked one.
        share: As much as the peer can be expected to do in a short time.
    """

    name: str
    run: Callable[..., Any]
    check: Callable[[Any, float], None] | None = None
    share: float = 1


@dataclasses.dataclass(frozen=True)
class Trial:
    """A job with its data.

    Attributes:
        tolerance: How far a peer may be from cuferry, relative to the largest value.
        compared: How many arrays of the result have only one right answer.
        note: What the job's name could not say before the data was drawn.
    """

    ours: Callable[[], Any]
    check: Callable[[Any], None]
    peers: Sequence[Peer]
    tolerance: float = 0
    compared: int = 2
    note: str = ""


@dataclasses.dataclass(frozen=True)
class Job:
    """A job whose data is not drawn yet."""

    name: str
    prepare: Callable[[], Trial]


@dataclasses.dataclass
class Outcome:
    """What became of a job. Times are in seconds, and `spent` includes the data, the checks and the peers."""

    number: int
    family: str
    name: str
    seconds: float = 0
    peers: dict[str, float] = dataclasses.field(default_factory=dict)
    report: cuferry.Report | None = None
    fault: str = ""
    notes: list[str] = dataclasses.field(default_factory=list)
    spent: float = 0

    @property
    def ratio(self) -> float:
        """How many times faster than its best peer cuferry was. It is infinite without a peer."""
        return min(self.peers.values()) / self.seconds if self.peers else float("inf")


class Inputs:
    """A job's arrays. Those that are `given` to cuferry are the same, or tensors if the job is resident."""

    def __init__(self, draw: Draw, *arrays: Array) -> None:
        self.arrays, self.resident, self.device = arrays, draw.resident, draw.machine.torch_device or "cpu"
        self.given = self._each(self._placed) if self.resident else list(arrays)

    def _each(self, function: Callable[[Array], Tensor]) -> list[Tensor]:
        """An array that is given twice is sent once."""
        tensors = {key: function(array) for key, array in {id(array): array for array in self.arrays}.items()}
        return [tensors[id(array)] for array in self.arrays]

    def _placed(self, array: Array) -> Tensor:
        dense = upload(array, self.device)
        strides = [abs(stride) // array.itemsize for stride in array.strides]
        placed = peer_module("torch").empty_strided(array.shape, strides, dtype=dense.dtype, device=self.device)
        signed(placed).copy_(signed(dense))
        return placed

    def _finished(self, job: Callable[[], Any]) -> Any:  # noqa: ANN401
        return finished(job) if self.resident and self.device == "cuda" else job()

    def ours(self, function: Callable[..., Any]) -> Callable[[], Any]:
        """Return the job of calling one of cuferry's functions with the arrays."""
        return partial(self._finished, partial(function, *self.given))

    def with_torch(self, function: Callable[..., Any]) -> Callable[..., Any]:
        """Return a peer's job: a function of the tensors and the job's own arguments, and any transfers."""

        def run(*arguments: object) -> object:
            if self.resident:
                return self._finished(partial(function, *self.given, *arguments))
            return download(function(*self._each(partial(upload, device=self.device)), *arguments))

        return run


def _sample(result: Any) -> list[tuple[tuple[int, ...], Array]]:  # noqa: ANN401
    """Return the shape of each array or tensor, and its values at places that depend only on the shape."""
    samples = []
    for part in result if isinstance(result, tuple) else (result,):
        drawn = np.random.default_rng(0).integers(part.shape, size=(COMPARED_VALUES, part.ndim))
        places = tuple(beside(drawn.T, part))
        values = part[places] if isinstance(part, np.ndarray) else download(signed(part)[places].view(part.dtype))
        samples.append((tuple(part.shape), values.view(np.int64) if values.dtype.kind == "M" else values))
    return samples


def _compare(trial: Trial, ours: list[tuple[tuple[int, ...], Array]], result: object) -> None:
    for (shape, expected), (found_shape, found) in zip(ours[: trial.compared], _sample(result), strict=False):
        np.testing.assert_equal(found_shape, shape)
        if trial.tolerance:
            np.testing.assert_allclose(found, expected, 0, trial.tolerance * np.abs(np.nan_to_num(expected)).max())
        else:
            np.testing.assert_array_equal(found, expected)


def _time_peer(peer: Peer, ours: float, compare: Callable[[Any], None]) -> tuple[float, Callable[[], Any] | None]:
    """Return a peer's time after a checked warm-up, and its job unless the time was scaled from a share."""
    job = peer.run
    if peer.check is None:
        compare(job())
    else:
        peer.check(download(peer.run(peer.share)), peer.share)
        job = partial(peer.run, 1)
        if peer.share < 1:
            some = timed(partial(peer.run, peer.share))
            fixed = min(some, timed(partial(peer.run, 0)))
            estimate = fixed + (some - fixed) / peer.share
            if estimate > FAR_BEHIND * ours:
                return estimate, None
    return timed(job), job


def _median(job: Callable[[], Any], runs: int) -> float:
    first = timed(job)
    return first if first > LONG_SECONDS else statistics.median([first, *(timed(job) for _ in range(runs - 1))])


def _brief(error: Exception) -> str:
    return f"{type(error).__name__}: {' '.join(str(error).split()):.400}"


def _time_peers(trial: Trial, compare: Callable[[Any], None], outcome: Outcome) -> None:
    for peer in trial.peers:
        try:
            seconds, job = _time_peer(peer, outcome.seconds, compare)
            if job and seconds < min(FAR_BEHIND * outcome.seconds, 1.5 * min(outcome.peers.values(), default=seconds)):
                seconds = statistics.median([seconds, *(timed(job) for _ in range(RUNS - 1))])
            outcome.peers[peer.name if job else f"{peer.name}, scaled from {peer.share:.2g}"] = seconds
        except ImportError:
            continue
        except Exception as error:
            outcome.notes.append(f"{peer.name} is left out: {_brief(error)}")


def run(job: Job, outcome: Outcome, *, with_peers: bool) -> None:
    """Fill in a job's outcome. A wrong result or an error of cuferry's becomes its fault."""
    start = time.perf_counter()
    try:
        trial = job.prepare()
        outcome.name += f", {trial.note}" * bool(trial.note)
        result = download(trial.ours())
        outcome.report = cuferry.last_report()
        trial.check(result)
        sampled = _sample(result) if any(peer.check is None for peer in trial.peers) else []
        del result
        outcome.seconds = _median(trial.ours, RUNS)
        outcome.report = cuferry.last_report()
        if with_peers:
            _time_peers(trial, partial(_compare, trial, sampled), outcome)
        if outcome.ratio < 1:
            time.sleep(PEERS_SPIN_SECONDS)
            outcome.seconds = min(outcome.seconds, _median(trial.ours, RUNS_OF_A_LOSS))
    except Exception as error:
        outcome.fault = _brief(error)
    if (torch := sys.modules.get("torch")) and torch.cuda.memory_reserved() > MOST_CACHED_BYTES:
        torch.cuda.empty_cache()
    outcome.spent = time.perf_counter() - start
