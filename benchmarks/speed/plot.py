"""One picture of the results: how many times as long each alternative takes to train."""

from pathlib import Path

from matplotlib.figure import Figure

from benchmarks.speed.cases import COMPILED, FLEX, LITERAL, REARRANGED, SDPA
from benchmarks.speed.record import Record
from benchmarks.speed.tables import speed_ups

PLOTTED = ("indirection", "attention", "layers", "compiled")
MARKERS = {LITERAL: "o", REARRANGED: "v", COMPILED: "s", SDPA: "D", FLEX: "^"}
INCHES_PER_ROW = 0.21


def plot(record: Record, path: Path) -> None:
    chosen = [row for name in PLOTTED for row in record.rows if row.section == name]
    rows = [row for row in chosen if row.training and speed_ups(row)]
    if not rows:
        return
    figure = Figure(figsize=(9, 1.2 + INCHES_PER_ROW * len(rows)), layout="constrained")
    axes = figure.subplots()
    for name, marker in MARKERS.items():
        points = [(speed_ups(r)[name], y) for y, r in enumerate(rows) if name in speed_ups(r)]
        if points:
            axes.scatter(*zip(*points, strict=True), s=24, marker=marker, label=name, zorder=2)
    axes.axvline(1, color="black", linewidth=1)
    axes.set_xscale("log")
    axes.xaxis.set_major_formatter("{x:g}×")
    axes.set_xlabel("time of the alternative over relattice's, forward and backward")
    axes.set_yticks(range(len(rows)), [row.case.replace("`", "") for row in rows], fontsize=8)
    axes.set_ylim(len(rows), -1)
    axes.grid(alpha=0.25)
    figure.legend(loc="outside upper right", ncols=len(MARKERS), frameon=False)
    figure.savefig(path, dpi=100)
