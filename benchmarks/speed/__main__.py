"""The command: `python -m benchmarks.speed [SECTION ...]`."""

from dataclasses import replace
from pathlib import Path
from typing import Literal

import torch
import tyro

from benchmarks.doc_tables import refreshed
from benchmarks.speed import random_shapes
from benchmarks.speed.limits import Limits
from benchmarks.speed.machine import restart_with_avx2_only
from benchmarks.speed.plot import plot
from benchmarks.speed.record import Machine, Record
from benchmarks.speed.sections import SECTIONS, Bench
from benchmarks.speed.tables import tables, write
from relattice.experiments.report.markdown import grid
from relattice.files import write_whole

ROOT = Path(__file__).parents[2]
RESULTS, PAGE = ROOT / "results" / "speed.json", ROOT / "docs" / "speed.md"
RANDOM = "random"
# All but "jobs", which takes four minutes alone.
USUAL = RANDOM, *(name for name in SECTIONS if name != "jobs")


def main(
    sections: tuple[str, ...] = USUAL,
    /,
    resume: bool = False,
    device: str = "cpu",
    dtype: Literal["float32", "bfloat16", "float16", "float64"] = "float32",
    threads: int = 2,
    seconds: float = 0.3,
    compiled: bool = False,
    avx2: bool = False,
    out: Path = RESULTS,
) -> None:
    """Time every feature beside its alternatives, and rewrite docs/speed.md. Run it on idle cores.

    Args:
        sections: Their earlier rows are replaced, and those of other sections stay.
        resume: Keep the cases that are finished, and measure only the rest.
        device: Where the ops and layers run. The random shapes are always float32 on the CPU.
        dtype: Of their inputs and weights.
        threads: CPU threads. With one, CPU time is counted, so the cores need not be idle.
        seconds: The least time for the rivals of one case, in training and again in inference.
        compiled: Include torch.compile and FlexAttention everywhere. They take minutes to compile.
        avx2: Forbid all libraries any wider instructions.
        out: The results, saved after each case. Any but the default gets the plot and the random
            shapes beside it, and leaves the page as it is.
    """
    if unknown := [name for name in sections if name not in (RANDOM, *SECTIONS)]:
        raise SystemExit(f"sections: expected some of {[RANDOM, *SECTIONS]}, received {unknown}")
    if avx2:
        restart_with_avx2_only()
    torch.set_num_threads(threads)
    where, kind = torch.device(device), getattr(torch, dtype)
    machine = Machine.of(where, kind)
    if out.exists() and (resume or not set(USUAL) <= set(sections)):
        record = Record.read(out)
        if record.machine != machine:
            raise SystemExit(f"{out} holds rows of {record.machine}, not {machine}: give --out")
        record = replace(
            record, rows=[r for r in record.rows if resume or r.section not in sections]
        )
    else:
        record = Record(machine, Limits.measure(where, kind))

    bench = Bench(where, kind, record.limits, seconds, compiled)
    if RANDOM in sections and not (resume and record.rows):
        beside = random_shapes.RESULTS if out == RESULTS else out.with_suffix(".random.json")
        random_shapes.main(threads=threads, out=beside)
    for name in filter(SECTIONS.__contains__, sections):
        done = {row.case for row in record.rows if row.section == name}
        for entry in SECTIONS[name].entries:
            if str(entry) not in done:
                print(f"{name}: {entry}", flush=True)
                record = replace(record, rows=[*record.rows, *bench.rows(name, entry)])
                write(record, out)
        print(grid(tables(record)[name]))
    plot(record, (PAGE if out == RESULTS else out).with_suffix(".png"))
    if out == RESULTS:
        write_whole(PAGE, refreshed(PAGE.read_text("utf-8")).encode())


if __name__ == "__main__":
    tyro.cli(main)
