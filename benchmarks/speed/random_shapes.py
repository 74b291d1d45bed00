"""The headline ratios, on shapes drawn at random so that no fast path was tuned to them.

python -m benchmarks.speed.random_shapes [--seed N] [--avx2]
"""

import json
import secrets
import statistics
import time
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import asdict, replace
from itertools import product
from pathlib import Path

import numpy as np
import torch
import tyro
from scipy.stats import qmc

from benchmarks.speed.attention import AttentionShape, Kind
from benchmarks.speed.cases import LITERAL
from benchmarks.speed.indirection import IndirectionShape
from benchmarks.speed.machine import busy_cores, restart_with_avx2_only
from benchmarks.speed.measure import Figure, checked_steps, median_seconds, take_turns
from benchmarks.speed.record import FORMAT, Machine, Row
from benchmarks.speed.sections import Shape
from benchmarks.speed.tables import Table, cell, speed_ups
from relattice.experiments.report.markdown import grid
from relattice.files import write_whole

RESULTS = Path(__file__).parents[2] / "results" / "random_shapes.json"
CPU = torch.device("cpu")
# Each range holds the papers' sizes, and ends where the dense formulas take seconds a step.
INDIRECTION_RANGES = {"batch": (1, 128), "objects": (4, 256), "dim": (32, 768), "heads": (1, 32)}
ATTENTION_RANGES = {"batch": (1, 16), "side": (6, 32), "dim": (16, 128)}
# ARC's largest grids.
NEAR_30_RANGES = {"batch": (2, 8), "side": (28, 32), "dim": (32, 128)}
RANGES = {
    "`indirection`": INDIRECTION_RANGES,
    "attention": ATTENTION_RANGES,
    "near 30×30": NEAR_30_RANGES,
}
NEAR_30 = "tokens, near 30×30"
TIMED_BUSY = "`indirection`", NEAR_30
KINDS = (Kind.TOKENS, Kind.HARD, Kind.SOFT)
# About a minute and a half on two idle cores.
SHAPES_PER_OP, SECONDS_PER_CASE = 15, 0.15
# The slowest rows take only one in so many of that count.
FEWER = 3


def draw_sizes(
    ranges: Mapping[str, tuple[int, int]], count: int, random: np.random.Generator
) -> list[dict[str, int]]:
    """Log-uniform. A Latin hypercube covers each range evenly, which steadies a median."""
    lows, highs = np.log(list(ranges.values())).T
    points = qmc.scale(qmc.LatinHypercube(len(ranges), seed=random).random(count), lows, highs)
    return [dict(zip(ranges, map(round, np.exp(point)), strict=True)) for point in points]


def draw_shapes(seed: int, count: int) -> dict[str, Sequence[Shape]]:
    random = np.random.default_rng(seed)
    divisible = [
        sizes | {"dim": sizes["dim"] // sizes["heads"] * sizes["heads"]}
        for sizes in draw_sizes(INDIRECTION_RANGES, count, random)
    ]
    shapes = [IndirectionShape(**sizes) for sizes in divisible]
    lattices = draw_sizes(ATTENTION_RANGES, count, random)
    large = draw_sizes(NEAR_30_RANGES, -(-count // FEWER), random)
    return {
        "`indirection`": shapes,
        "`indirection`, one sample": [replace(shape, batch=1) for shape in shapes],
        **{kind.value: [AttentionShape(kind, **sizes) for sizes in lattices] for kind in KINDS},
        NEAR_30: [AttentionShape(Kind.TOKENS, **sizes) for sizes in large],
    }


def timed(op: str, shapes: Sequence[Shape], seconds: float, busy: bool = False) -> list[Row]:
    """Without the compiled rivals, which would take minutes to compile for so many shapes."""
    rows = []
    for shape, training in product(shapes, (True, False)):
        steps, _ = checked_steps(shape.case(CPU, torch.float32, compiled=False), training)
        if busy:  # The mean, since a median would leave out the waits for a core.
            turns = take_turns(steps, CPU, seconds, time.perf_counter)
            times = {name: statistics.mean(calls) for name, calls in turns.items()}
        else:
            times = median_seconds(steps, CPU, seconds)
        rows.append(Row(op, str(shape), training, {n: Figure(1e3 * t) for n, t in times.items()}))
    return rows


def summary(rows: Sequence[Row]) -> Table:
    """A line for each op. A cell holds training, and then inference."""

    def ratios(op: str, training: bool) -> list[float]:
        cases = [speed_ups(row) for row in rows if (row.section, row.training) == (op, training)]
        over_literal = [case[LITERAL] for case in cases]
        over_fastest = [min(case.values()) for case in cases]
        return [f(each) for each in (over_literal, over_fastest) for f in (statistics.median, min)]

    header = [
        "op",
        "shapes",
        "literal, median",
        "literal, worst",
        "fastest, median",
        "fastest, worst",
    ]
    ops = dict.fromkeys(row.section for row in rows)
    lines = {op: zip(ratios(op, True), ratios(op, False), strict=True) for op in ops}
    counts = Counter(row.section for row in rows if row.training)
    return [header, *([op, str(counts[op]), *map(cell, line)] for op, line in lines.items())]


def _spans(ranges: Mapping[str, tuple[int, int]]) -> str:
    return ", ".join(f"{axis} {low} to {high}" for axis, (low, high) in ranges.items())


def main(
    seed: int | None = None,
    shapes: int = SHAPES_PER_OP,
    seconds: float = SECONDS_PER_CASE,
    threads: int = 2,
    avx2: bool = False,
    out: Path = RESULTS,
) -> None:
    """Time the ops beside their alternatives on random shapes. Run it on idle cores.

    Args:
        seed: By default a new one, which no tuning can have seen.
        shapes: How many are drawn for each op.
        seconds: The least time for the rivals of one shape, in training and again in inference.
        threads: CPU threads. With one, CPU time is counted.
        avx2: Forbid all libraries any wider instructions.
        out: The results, with every shape's times.
    """
    if avx2:
        restart_with_avx2_only()
    torch.set_num_threads(threads)
    seed = secrets.randbelow(10**6) if seed is None else seed
    drawn = draw_shapes(seed, shapes)
    rows = [row for op in drawn for row in timed(op, drawn[op], seconds)]
    with busy_cores():
        for op in TIMED_BUSY:
            rows += timed(f"{op}, busy machine", drawn[op][: len(drawn[NEAR_30])], seconds, True)
    machine = asdict(Machine.of(CPU, torch.float32)) | {"seed": seed}
    document = {
        "format": FORMAT,
        "table": summary(rows),
        "tables": {
            "machine": [list(machine), list(machine.values())],
            "ranges": [["shapes for", "sizes"], *([op, _spans(RANGES[op])] for op in RANGES)],
        },
        "rows": [asdict(row) for row in rows],
    }
    write_whole(out, f"{json.dumps(document, indent=1, ensure_ascii=False)}\n".encode())
    print(grid(summary(rows)))


if __name__ == "__main__":
    tyro.cli(main)
