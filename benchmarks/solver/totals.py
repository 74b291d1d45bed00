"""The solver's totals. Nothing about single closed or evaluation tasks is shown.

python -m benchmarks.solver.totals [--effort high] [--sets arc1-eval geometric] [--extra FOLDER]

Totals of other sets stay as they are in results/solver.json.
"""

from dataclasses import asdict
from pathlib import Path

import tyro

from benchmarks.solver.runs import record, recorded
from benchmarks.solver.searches import Searches
from benchmarks.solver.task_sets import scored_sets
from relattice.arc.search.effort import EFFORTS
from relattice.arc.tasks.scoring import score


def main(
    searches: tyro.conf.OmitArgPrefixes[Searches],
    effort: str = "default",
    sets: tuple[str, ...] = (),
    extra: Path | None = None,
) -> None:
    """`extra` holds ARC-Heavy, as the folder `heavy`. With no `sets`, all of them are run."""
    section, known = f"totals, {effort} effort", scored_sets(extra)
    for name in sets or known:
        done = searches.of(known[name], EFFORTS[effort], name)
        total = asdict(score({each.task.id: each.grids() for each in done}, known[name]))
        seconds = round(sum(each.seconds for each in done) / len(done), 3)
        record(section, recorded().get(section, {}) | {name: total | {"cpu_seconds": seconds}})


if __name__ == "__main__":
    tyro.cli(main)
