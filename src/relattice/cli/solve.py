"""`relattice solve`: find a rule for each task and answer its tests."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import tyro

from relattice.cli.destinations import Destinations
from relattice.cli.output import complain, console, say
from relattice.cli.score import print_count, print_score, read_tasks, some_of
from relattice.files import collector_paused

if TYPE_CHECKING:
    from relattice.arc.batch.solving import Outcome, Settings
    from relattice.arc.hints.hint import Hint
    from relattice.arc.tasks.task import Task

MOST_SHOWN = 5
PICTURE_ENDINGS = (".png", ".svg", ".pdf", ".jpg", ".jpeg")


@dataclass(frozen=True)
class Solve:
    """Find a rule for each ARC task and answer its tests.

    With a file to write, the same command resumes after an interruption. Under torchrun, the
    processes share the tasks, and the first one reads and writes the files.
    """

    tasks: Annotated[tuple[str, ...], tyro.conf.Positional, tyro.conf.arg(metavar="TASKS...")]
    """Task files, folders, Kaggle challenges files, task ids, or sets: arc1-train, arc1-eval,
    arc2-train, arc2-eval, kaggle2025-eval, arc-validation."""
    out: Path | None = None
    """Write Kaggle's submission file here."""
    jobs: int | None = None
    """Processes. By default one a core for a large set, up to 8."""
    effort: Literal["low", "default", "high"] = "default"
    """low takes under a third of the time; high searches on while its answer is unsure."""
    method: Literal["exact", "gradient"] = "exact"
    """gradient trains a LatFormer on each task by descent, which takes longer."""
    hint: str | None = None
    """A sentence, such as "mirror it left to right", that chooses among the rules that fit."""
    time_limit: float | None = None
    """Seconds a task, after which the best rule so far is used."""
    picture: Path | None = None
    """Draw the rule at work. With several tasks, each one's id is added to the name."""
    save_rule: Path | None = None
    """Save the best rule as JSON. With several tasks, each one's id is added to the name."""
    show: bool = False
    """Print every task, also when there are more than 5."""
    digits: bool = False
    """Print grids as digits, not colours, and write each cell's digit in the picture."""

    def __call__(self) -> int:
        self._check_options()
        under_torchrun = "TORCHELASTIC_RUN_ID" in os.environ
        if under_torchrun and os.environ["RANK"] != "0":
            return self._assist()
        # Faults in the files are found before torch is imported, which takes a second or two.
        found = read_tasks(self.tasks)
        if not (tasks := list(found.tasks.values())):
            raise ValueError("these files hold solutions, and no task to solve")
        files = Destinations(tasks, self.out, self.picture, self.save_rule, self.digits)
        files.check(keep=found.files)
        with collector_paused():
            from relattice.arc.batch.distributed import Cluster
            from relattice.cli.solving import solve_tasks

        settings, cluster = self._settings(), Cluster.join() if under_torchrun else None
        outcomes = solve_tasks(tasks, settings, self.jobs, cluster, files.journal)
        solutions = {name: outcome.solution for name, outcome in outcomes.items()}
        submission = {name: solution.grids for name, solution in solutions.items()}
        # The files come first, as the terminal may be a pipe that has closed.
        written = list(files.write(submission, solutions))
        faulty = bool(found.faults) or any(outcome.failure for outcome in outcomes.values())
        if files.journal and not faulty:  # else the next run solves only what was mended
            files.journal.unlink(missing_ok=True)

        self._show(tasks, outcomes, settings.hint)
        _summarise(list(outcomes.values()), unreadable=len(found.faults))
        print_score(submission, tasks, found.sources)
        for path in written:
            say(f"Wrote {path}")
        if self.out and any(len(task.test_inputs) > 1 for task in tasks):
            first = "the first to hold it of " * (len(found.sources) > 1)
            say(f"Each task's answers are in the order of {first}{some_of(found.sources)}")
        return int(faulty)

    def _check_options(self) -> None:
        for name, value in (("jobs", self.jobs), ("time-limit", self.time_limit)):
            if value is not None and not value > 0:
                raise ValueError(f"--{name}: expected more than 0, received {value}")
        if self.picture and self.picture.suffix.lower() not in PICTURE_ENDINGS:
            raise ValueError(f"--picture: expected a name ending in {', '.join(PICTURE_ENDINGS)}")

    def _settings(self) -> "Settings":
        from relattice.arc.batch.solving import Settings

        if self.hint is None:
            return Settings(self.effort, self.time_limit, self.method)
        from relattice.arc.hints.reading import read_hint

        # Read here, once, so that no other process loads the language model.
        return Settings(self.effort, self.time_limit, self.method, read_hint(self.hint))

    def _assist(self) -> int:
        with collector_paused():
            from relattice.arc.batch.distributed import Cluster

        cluster = Cluster.join()
        solved = cluster.assist(self.jobs or 1)
        complain(f"process {cluster.rank} took {solved} of the tasks")
        return 0

    def _show(
        self, tasks: "list[Task]", outcomes: "dict[str, Outcome]", hint: "Hint | None"
    ) -> None:
        from relattice.cli.grids import show_solution

        if hint:
            console().print(f"Hint read as: {hint}")
        for task in tasks:
            if failure := outcomes[task.id].failure:
                complain(f"task {task.id}: {failure}")
            elif self.show or len(tasks) <= MOST_SHOWN:
                show_solution(console(), task, outcomes[task.id].solution, self.digits, hint)


def _summarise(outcomes: "list[Outcome]", unreadable: int) -> None:
    solutions = [outcome.solution for outcome in outcomes]
    unanswered = sum(solution.best is None or not all(solution.answers) for solution in solutions)
    console().print(
        f"Tasks: {len(solutions)}, unanswered: {unanswered}, "
        f"CPU seconds a task: {sum(outcome.seconds for outcome in outcomes) / len(outcomes):.2f}"
    )
    if checked := [solution.held_out for solution in solutions if solution.held_out]:
        right, tried = map(sum, zip(*checked, strict=True))
        say(f"Right on examples that were left out of the search: {right} of {tried}")
    print_count("Cut short by the time limit", sum(solution.cut_short for solution in solutions))
    print_count("Failed, and so unanswered", sum(bool(outcome.failure) for outcome in outcomes))
    print_count("Unreadable tasks or files, not counted", unreadable)
