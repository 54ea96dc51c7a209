"""Prints cuferry's time for each job beside its fastest peer's. docs/performance.md gives the method."""

from __future__ import annotations

import argparse
import dataclasses
import importlib
import json
import os
import pkgutil
import re
from pathlib import Path

import ceilings
import cuferry
import rows
from harness import Result, Row, measure
from listed_peers import PeerResult

ROWS: list[Row] = [
    row for found in pkgutil.iter_modules(rows.__path__) for row in importlib.import_module(f"rows.{found.name}").ROWS
]

# A GPU row also counts as met at this share of its ceiling.
CEILING_SHARE = 0.85


def line(result: Result) -> str:
    """Return a result as a line of the table."""
    report = result.report
    text = (
        f"{result.name:<44}{1e3 * result.seconds:9.2f} ms ({1e3 * result.spread[0]:.2f}-{1e3 * result.spread[1]:.2f})"
    )
    share = result.ceiling_seconds / result.seconds
    if result.peer_seconds is not None:
        ratio = result.peer_seconds / result.seconds
        text += f"  {result.peer} {1e3 * result.peer_seconds:.2f} ms  {ratio:.2f}x"
        if result.target is not None:
            verdict = "met" if ratio >= result.target else "MISSED"
            if ratio < result.target and report.gpus and share >= CEILING_SHARE:
                verdict = "met by the ceiling"
            text += f"  target {result.target:g}x {verdict}"
    text += f"  {share:.0%} of ceiling ({result.ceiling})"
    text += f"\n    on {report.device}: {report.method}; {report.chunks} chunks, {report.threads} threads"
    if report.gpus:
        text += f", kernels {1e3 * report.kernel_time:.2f} ms, {report.peak_gpu_bytes / 2**20:.0f} MiB"
        if result.target is not None and report.peak_gpu_bytes > result.most_gpu_mib << 20:
            text += f", MISSED the limit of {result.most_gpu_mib} MiB"
    return "\n    ".join([text, *(peer_line(peer, result.seconds) for peer in result.listed)])


def peer_line(peer: PeerResult, ours: float) -> str:
    """Return what a listed peer took, beside cuferry's seconds."""
    if peer.seconds is None:
        return f"{peer.name} {peer.problem}"
    ratio = peer.seconds / ours
    text = f"{peer.name} {1e3 * peer.seconds:.2f} ms  {ratio:.2f}x  wrong in {peer.wrong_share:.2%} of rows"
    if peer.target is not None:
        text += f"  target {peer.target:g}x {'met' if ratio >= peer.target else 'MISSED'}"
    return text


def growth_line(result: Result, base: Result, most: float) -> str:
    """Return how many times as long as an earlier row a row took."""
    ratio = result.seconds / base.seconds
    return f'    {ratio:.2f} times as long as "{base.name}"  at most {most:g} {"met" if ratio <= most else "MISSED"}'


def main(table: list[Row], description: str | None) -> None:
    """Run the command line on some rows."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("pattern", nargs="?", default="", help="run only the rows whose names match this")
    parser.add_argument("--no-peers", action="store_true", help="time cuferry alone")
    parser.add_argument("--json", type=Path, help="also write the results to this file")
    args = parser.parse_args()

    gpus = [device.name for device in cuferry.devices() if device.status == cuferry.Status.OK]
    machine = f"cuferry {cuferry.__version__} on {len(os.sched_getaffinity(0))} cores and {', '.join(gpus) or 'no GPU'}"
    print(machine)
    if gpus:
        cuferry.distance_matrix([[0.0]], device="gpu")  # so that no row depends on which ran before it
        print(ceilings.summary())
    results: list[Result] = []
    for row in table:
        if not re.search(args.pattern, row.name):
            continue
        if row.needs_gpu and not gpus:
            print(f"{row.name:<44} skipped: needs a GPU")
            continue
        try:
            results.append(measure(row, with_peers=not args.no_peers))
        except ModuleNotFoundError as error:
            print(f"{row.name:<44} skipped: needs {error.name}")
            continue
        print(line(results[-1]), flush=True)
        for base in results:
            if row.at_most and base.name == row.at_most[0]:
                print(growth_line(results[-1], base, row.at_most[1]), flush=True)
        if args.json:
            rows_done = [dataclasses.asdict(result) for result in results]
            args.json.write_text(json.dumps({"machine": machine, "results": rows_done}, indent=1))


if __name__ == "__main__":
    main(ROWS, __doc__)
