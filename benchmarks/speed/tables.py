"""The results as tables, and the file that holds both. A cell gives training / inference.

ms              Our median time.
NAME, ×         That alternative's time over ours. "compiled" is torch.compile, for the one shape,
                of the literal equation or of the rearranged attention.
limit, ms       Our matrix products at the machine's best rate, or one copy of the results if that
                takes longer.
MB, others' MB  The peak of torch's allocator beyond the inputs: ours, and the leanest rival's.
"""

import json
import statistics
from dataclasses import asdict
from itertools import chain
from pathlib import Path

from benchmarks.speed.cases import OURS
from benchmarks.speed.commands import Command
from benchmarks.speed.measure import Figure
from benchmarks.speed.record import FORMAT, Record, Row
from benchmarks.speed.sections import SECTIONS
from relattice.files import write_whole

Table = list[list[str]]
MISSING = "–"
# The shapes of this section belong together, so their speed-ups have a mean.
WITH_MEAN = "indirection"


def write(record: Record, path: Path) -> None:
    document = {"format": FORMAT, **asdict(record), "tables": tables(record)}
    text = json.dumps(document, indent=1, ensure_ascii=False)
    write_whole(path, f"{text}\n".encode())


def tables(record: Record) -> dict[str, Table]:
    found = {"limits": _limits(record), "slower": _slower(record)}
    for name, section in SECTIONS.items():
        if rows := [row for row in record.rows if row.section == name]:
            whole = isinstance(section.entries[0], Command)
            table = _processes(rows) if whole else _speed_ups(rows, name == WITH_MEAN)
            found[name] = [[section.heading, *table[0]], *table[1:]]
    return found


def speed_ups(row: Row) -> dict[str, float]:
    """Each alternative's time as a multiple of ours."""
    times = {name: f.milliseconds for name, f in row.figures.items() if f.milliseconds}
    return {name: time / times[OURS] for name, time in times.items() if name != OURS}


def _speed_ups(rows: list[Row], with_mean: bool) -> Table:
    """A line for each case. A cell holds training, and then inference."""
    rivals = list(dict.fromkeys(name for row in rows for name in speed_ups(row)))
    in_torch = any(row.least_milliseconds for row in rows)
    header = [
        "ms",
        *[f"{name}, ×" for name in rivals],
        *["limit, ms", "MB", "others' MB"] * in_torch,
    ]

    def numbers(row: Row) -> list[float | None]:
        ours, ratios = row.figures[OURS], speed_ups(row)
        others = min((row.figures[name].megabytes or 0 for name in ratios), default=None)
        memory = [row.least_milliseconds, ours.megabytes, others] * in_torch
        return [ours.milliseconds, *map(ratios.get, rivals), *memory]

    cases = dict.fromkeys(row.case for row in rows)
    lines = {case: [numbers(row) for row in rows if row.case == case] for case in cases}
    if with_mean:
        modes = [[speed_ups(row) for row in rows if row.training == mode] for mode in (True, False)]
        lines["geometric mean"] = [
            [None, *[_mean(ratios, name) for name in rivals], None, None, None] for ratios in modes
        ]
    body = [[case, *map(cell, zip(*line, strict=True))] for case, line in lines.items()]
    return [header, *body]


def _slower(record: Record) -> Table:
    """Every op and layer that loses to an alternative, in training or in inference."""
    modes: dict[str, list[dict[str, float]]] = {}
    for row in record.rows:
        if row.least_milliseconds and speed_ups(row):
            modes.setdefault(row.case, []).append(speed_ups(row))
    table = [["case", "fastest alternative", "its time over ours"]]
    for case, ratios in modes.items():
        fastest = [min(each, key=each.__getitem__) for each in ratios]
        least = tuple(min(each.values()) for each in ratios)
        if min(least) < 1:
            table.append([case, " / ".join(dict.fromkeys(fastest)), cell(least)])
    return table


def _processes(rows: list[Row]) -> Table:
    def cells(figure: Figure) -> list[str]:
        seconds = figure.milliseconds and figure.milliseconds / 1000
        return [_number(seconds), _number(figure.megabytes)]

    names = list(dict.fromkeys(name for row in rows for name in row.figures))
    columns = [[f"{name}, seconds", f"{name}, MB"] for name in names[1:]]
    lines = [[r.case, *chain(*(cells(r.figures.get(n, Figure())) for n in names))] for r in rows]
    return [["seconds", "peak MB", *chain(*columns)], *lines]


def _limits(record: Record) -> Table:
    machine, limits = record.machine, record.limits
    rates = limits.flops, limits.convolution_flops, limits.bytes_per_second
    return [
        [*asdict(machine), "`mm`, GFLOP/s", "1×1 convolution, GFLOP/s", "copy, GB/s"],
        [*map(str, asdict(machine).values()), *[_number(rate / 1e9) for rate in rates]],
    ]


def _mean(ratios: list[dict[str, float]], name: str) -> float | None:
    known = [each[name] for each in ratios if name in each]
    return statistics.geometric_mean(known) if known else None


def cell(values: tuple[float | None, ...]) -> str:
    return " / ".join(map(_number, values)) if any(values) else MISSING


def _number(value: float | None) -> str:
    """Two digits, which is all that repeats, or the whole number."""
    if value is None:
        return MISSING
    return f"{value:,.0f}" if value >= 9.95 else f"{value:#.2g}"
