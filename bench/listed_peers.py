"""Times the peers that are each shown on a line of their own, with how often they are wrong."""

from __future__ import annotations

import dataclasses
import importlib.util
import multiprocessing
import statistics
import time
from collections.abc import Callable
from functools import partial
from multiprocessing.connection import Connection
from typing import Any

# A peer gets no further run once its timed runs have taken ENOUGH_SECONDS. A process of its own gets MOST_SECONDS in
# all, which leaves time to compile.
ENOUGH_SECONDS, MOST_SECONDS = 1, 90


@dataclasses.dataclass(frozen=True)
class Peer:
    """Another way to do a job.

    Attributes:
        target: How many times faster cuferry should be, if this peer has a target besides the row's.
        package: That of a peer which compiles kernels of its own. It runs in another process, so that a crash, a hang
            or a lost CUDA context costs only its own line.
    """

    name: str
    job: Callable[..., Any]
    target: float | None = None
    package: str | None = None

    def given(self, *arguments: object) -> Peer:
        """Return the peer with its job's arguments."""
        return dataclasses.replace(self, job=partial(self.job, *arguments))


@dataclasses.dataclass(frozen=True)
class PeerResult:
    """What was measured for a peer or, without seconds, why nothing was."""

    name: str
    target: float | None
    seconds: float | None = None
    wrong_share: float | None = None
    problem: str | None = None


def measure_peer(peer: Peer, repeats: int, wrong_share: Callable[[Any], float]) -> PeerResult:
    """Take the median of up to that many runs after a warm-up, and judge the last result."""
    if peer.package is None:
        outcome = _run(peer.job, repeats)
    elif importlib.util.find_spec(peer.package) is None:
        outcome = f"skipped: needs {peer.package}"
    else:
        outcome = _run_apart(peer.job, repeats)
    if isinstance(outcome, str):
        return PeerResult(peer.name, peer.target, problem=outcome)
    return PeerResult(peer.name, peer.target, outcome[0], wrong_share(outcome[1]))


def _run(job: Callable[[], Any], repeats: int) -> tuple[float, Any] | str:
    times: list[float] = []
    try:
        result = job()
        while len(times) < repeats and sum(times) < ENOUGH_SECONDS:
            del result
            start = time.perf_counter()
            result = job()
            times.append(time.perf_counter() - start)
    except ModuleNotFoundError as error:
        return f"skipped: needs {error.name}"
    except Exception as error:
        return f"failed: {error!r:.300}"
    return statistics.median(times), result


def _answer(job: Callable[[], Any], repeats: int, pipe: Connection) -> None:
    pipe.send(_run(job, repeats))


def _run_apart(job: Callable[[], Any], repeats: int) -> tuple[float, Any] | str:
    context = multiprocessing.get_context("spawn")
    receiver, sender = context.Pipe(duplex=False)
    process = context.Process(target=_answer, args=(job, repeats, sender))
    process.start()
    sender.close()
    try:
        return receiver.recv() if receiver.poll(MOST_SECONDS) else f"failed: not done after {MOST_SECONDS} s"
    except EOFError:
        return "failed: its process died"
    finally:
        process.kill()
        process.join()
