"""Times a job against its peers, from host array to host array."""

from __future__ import annotations

import dataclasses
import importlib
import os
import statistics
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np
from numpy.typing import NDArray

import cuferry

REPEATS = 5
# Below this many bytes, Python's threads would be timed rather than the copy.
LEAST_FILL = 64 << 20


@dataclasses.dataclass(frozen=True)
class Contest:
    """One job with its data. Each contestant returns its result, which `check` must accept."""

    ours: Callable[[], Any]
    peers: dict[str, Callable[[], Any]]
    check: Callable[[Any], None]
    fresh_bytes: int = 0
    """The size of the result if it is a fresh array: the host cannot fill one faster than `fill_seconds`."""


@dataclasses.dataclass(frozen=True)
class Row:
    """A line of the table. `target` is how many times faster than the fastest peer cuferry should be."""

    name: str
    needs_gpu: bool
    target: float | None
    prepare: Callable[[], Contest]


@dataclasses.dataclass(frozen=True)
class Result:
    """What was measured for a row. Times are in seconds."""

    name: str
    target: float | None
    seconds: float
    spread: tuple[float, float]
    report: cuferry.Report
    peer: str | None
    peer_seconds: float | None
    ceiling_seconds: float | None


def timed(job: Callable[[], Any], check: Callable[[Any], None] | None = None) -> float:
    """Return the time of one run. Checking and freeing the result are not counted."""
    start = time.perf_counter()
    result = job()
    seconds = time.perf_counter() - start
    if check is not None:
        check(result)
    return seconds


def measure(row: Row, *, with_peers: bool) -> Result:
    """Take the median of `REPEATS` runs after a warm-up, checking every result of cuferry's."""
    contest = row.prepare()
    ours = [timed(contest.ours, contest.check) for _ in range(1 + REPEATS)][1:]
    report = cuferry.last_report()
    ceiling = fill_seconds(contest.fresh_bytes) if contest.fresh_bytes >= LEAST_FILL else None
    peer, peer_seconds = fastest(contest.peers if with_peers else {})
    return Result(
        row.name, row.target, statistics.median(ours), (min(ours), max(ours)), report, peer, peer_seconds, ceiling
    )


def fastest(peers: dict[str, Callable[[], Any]]) -> tuple[str | None, float | None]:
    """Return the fastest installed peer and its median. One that is twice as slow as another gets no more runs."""
    times: dict[str, list[float]] = {}
    for name, job in peers.items():
        try:
            timed(job)
        except ImportError:
            continue
        times[name] = [timed(job)]
    if not times:
        return None, None
    best = min(runs[0] for runs in times.values())
    medians = {
        name: statistics.median(runs + [timed(peers[name]) for _ in range(REPEATS - 1)])
        for name, runs in times.items()
        if runs[0] < 2 * best
    }
    return min(medians.items(), key=lambda item: item[1])


def fill_seconds(size: int) -> float:
    """Return the time that all cores take merely to copy that many bytes into a fresh array."""
    cores = len(os.sched_getaffinity(0))
    # As the staging memory is, each core's source is small and used again and again.
    sources = np.ones((cores, 4 << 20), np.uint8)

    def copy(part: NDArray[np.uint8], source: NDArray[np.uint8]) -> None:
        for start in range(0, len(part), len(source)):
            piece = part[start : start + len(source)]
            piece[:] = source[: len(piece)]

    with ThreadPoolExecutor(cores) as pool:

        def fill() -> object:
            fresh = np.empty(size, np.uint8)
            list(pool.map(copy, np.array_split(fresh, cores), sources))
            return fresh

        return statistics.median(timed(fill) for _ in range(REPEATS))


def peer_module(name: str) -> Any:  # noqa: ANN401
    """Import a peer when it first runs, so that one that is not installed is only left out."""
    return importlib.import_module(name)
