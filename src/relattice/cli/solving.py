"""The work behind `relattice solve`: starting the solver, resuming, and showing progress."""

import os
from pathlib import Path

from numba.core.event import Event, Listener, install_listener
from rich.console import Console
from rich.progress import Progress, track

from relattice.arc.batch.distributed import Cluster
from relattice.arc.batch.outcomes import dump_outcome, key_of, load_outcome
from relattice.arc.batch.solving import Outcome, Settings, solve_each, warm_up
from relattice.arc.scene.kernels import KERNELS
from relattice.arc.tasks.task import Task
from relattice.cli.output import complain, console
from relattice.journal import Journal

TASKS_A_JOB = {"exact": 20, "gradient": 2}
"""Fewer than this do not repay starting a process."""
MOST_DEFAULT_JOBS = 8


class CompileProgress(Listener):
    """Counts the solver's kernels as they are compiled. It shows nothing if all are on disk."""

    def __init__(self, progress: Progress) -> None:
        self.progress = progress
        self.bar = progress.add_task("Compiling", total=len(KERNELS))
        self.told = False

    def on_start(self, event: Event) -> None:
        if not self.told:
            complain("compiling the solver's kernels; later runs start at once")
            self.progress.start()
        self.told = True

    def on_end(self, event: Event) -> None:
        self.progress.update(self.bar, completed=sum(bool(each.signatures) for each in KERNELS))


def solve_tasks(
    tasks: list[Task],
    settings: Settings,
    jobs: int | None,
    cluster: Cluster | None,
    kept: Path | None,
) -> dict[str, Outcome]:
    """Outcomes by task id. Those in the journal at `kept` are reused, and new ones are added."""
    keys = {task.id: key_of(task, settings) for task in tasks}
    distinct = {keys[task.id]: task for task in tasks}
    journal = Journal(kept)
    outcomes = {key: load_outcome(each) for key, each in journal.read().items() if key in distinct}
    if outcomes:
        complain(f"resuming: {len(outcomes)} of {len(distinct)} tasks are finished in {kept}")
    waiting = {key: task for key, task in distinct.items() if key not in outcomes}
    status = console(stderr=True)
    if waiting:
        _compile(status)
    if cluster:
        arriving = cluster.lead(waiting, settings, jobs or 1)
    else:
        arriving = solve_each(waiting.items(), settings, _jobs(jobs, len(waiting), settings))
    try:
        for key, outcome in track(
            arriving,
            "Solving",
            total=len(distinct),
            completed=len(outcomes),
            console=status,
            transient=True,
            disable=not status.is_terminal,
        ):
            if kept and not outcome.failure:
                journal.add(key, dump_outcome(outcome))
            outcomes[key] = outcome
    except (KeyboardInterrupt, OSError):
        if kept and outcomes:
            complain(f"finished tasks are kept in {kept}; the same command resumes")
        raise
    finally:
        arriving.close()
    return {name: outcomes[key] for name, key in keys.items()}


def _compile(status: Console) -> None:
    progress = Progress(console=status, transient=True, disable=not status.is_terminal)
    try:
        with install_listener("numba:compile", CompileProgress(progress)):
            warm_up()
    finally:
        progress.live.stop()


def _jobs(asked: int | None, tasks: int, settings: Settings) -> int:
    worthwhile = min(os.cpu_count() or 1, MOST_DEFAULT_JOBS, tasks // TASKS_A_JOB[settings.method])
    return min(asked or worthwhile, tasks)
