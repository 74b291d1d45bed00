"""The command: `python -m benchmarks.speed [SECTION ...]`."""

from dataclasses import replace
from pathlib import Path
from typing import Literal

import torch
import tyro

from benchmarks.speed.limits import Limits
from benchmarks.speed.plot import plot
from benchmarks.speed.record import Machine, Record
from benchmarks.speed.sections import SECTIONS, Bench
from benchmarks.speed.tables import tables, write
from relattice.experiments.report.markdown import grid

ROOT = Path(__file__).parents[2]
RESULTS, PICTURE = ROOT / "results" / "speed.json", ROOT / "docs" / "speed.png"


def main(
    sections: tuple[str, ...] = tuple(SECTIONS),
    /,
    resume: bool = False,
    device: str = "cpu",
    dtype: Literal["float32", "bfloat16", "float16", "float64"] = "float32",
    threads: int = 2,
    seconds: float = 0.5,
    compiled: bool = True,
    out: Path = RESULTS,
) -> None:
    """Time every feature beside its alternatives. Run it on idle cores.

    Args:
        sections: Their earlier rows are replaced, and those of other sections stay.
        resume: Keep the cases that are finished, and measure only the rest.
        device: Where the ops and layers run.
        dtype: Of their inputs and weights.
        threads: CPU threads.
        seconds: The least time for the rivals of one case, in training and again in inference.
        compiled: Include torch.compile and FlexAttention, which take minutes to compile once.
        out: The results, saved after each case. Any but the default gets its plot beside it.
    """
    if unknown := [name for name in sections if name not in SECTIONS]:
        raise SystemExit(f"sections: expected some of {list(SECTIONS)}, received {unknown}")
    torch.set_num_threads(threads)
    where, kind = torch.device(device), getattr(torch, dtype)
    machine = Machine.of(where, kind)
    if out.exists() and (resume or set(sections) != set(SECTIONS)):
        record = Record.read(out)
        if record.machine != machine:
            raise SystemExit(f"{out} holds rows of {record.machine}, not {machine}: give --out")
        record = replace(
            record, rows=[r for r in record.rows if resume or r.section not in sections]
        )
    else:
        record = Record(machine, Limits.measure(where, kind))

    bench = Bench(where, kind, record.limits, seconds, compiled)
    for name in sections:
        done = {row.case for row in record.rows if row.section == name}
        for entry in SECTIONS[name].entries:
            if str(entry) not in done:
                print(f"{name}: {entry}", flush=True)
                record = replace(record, rows=[*record.rows, *bench.rows(name, entry)])
                write(record, out)
        print(grid(tables(record)[name]))
    plot(record, PICTURE if out == RESULTS else out.with_suffix(".png"))


if __name__ == "__main__":
    tyro.cli(main)
