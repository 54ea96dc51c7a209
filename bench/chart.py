"""Draws docs/speed.svg from what `run.py --json` wrote: how many times faster cuferry is than each row's peer."""

from __future__ import annotations

import argparse
import json
from pathlib import Path

from matplotlib import rc_context
from matplotlib.figure import Figure

PINNED = ", pinned"
BAR = 0.4
TICKS = (0.5, 1, 2, 5, 10, 20, 50, 100, 200)


def draw(results: Path, picture: Path) -> None:
    """Give each GPU row on host arrays that has a target a bar, and another for the same job on pinned arrays."""
    run = json.loads(results.read_text())
    ratios = {
        row["name"]: row["peer_seconds"] / row["seconds"]
        for row in run["results"]
        if row["peer"]
        and row["target"]
        and not row["name"].endswith(", CPU")
        and not row["name"].startswith("resident")
    }
    jobs = sorted((name for name in ratios if not name.endswith(PINNED)), key=lambda name: -ratios[name])
    figure = Figure(figsize=(8, 1.2 + 0.3 * len(jobs)), layout="constrained")
    axes = figure.subplots()
    for suffix, label, shift in (("", "NumPy in, fresh NumPy out", -BAR / 2), (PINNED, "Both sides pinned", BAR / 2)):
        shown = {place: ratios[job + suffix] for place, job in enumerate(jobs) if job + suffix in ratios}
        bars = axes.barh([place + shift for place in shown], [r - 1 for r in shown.values()], BAR, 1, label=label)
        axes.bar_label(bars, [f"{ratio:.{2 if ratio < 2 else 1}f}" for ratio in shown.values()], padding=2, fontsize=8)
    axes.axvline(1, color="grey", linewidth=0.8, zorder=0)
    axes.set_xscale("log")
    axes.set_xticks(TICKS, map(str, TICKS))
    axes.set_xlim(TICKS[0], TICKS[-1])
    axes.set_yticks(range(len(jobs)), jobs)
    axes.set(
        xlabel="Times faster than PyTorch or CuPy; for 3-D points, SciPy", title=run["machine"], ylim=(len(jobs), -1)
    )
    axes.spines[["top", "right"]].set_visible(False)
    axes.legend(loc="best", frameon=False)
    with rc_context({"svg.fonttype": "none", "svg.hashsalt": "cuferry"}):
        figure.savefig(picture, metadata={"Date": None})


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("results", type=Path)
    parser.add_argument("picture", type=Path, nargs="?", default=Path(__file__).parents[1] / "docs" / "speed.svg")
    draw(**vars(parser.parse_args()))
