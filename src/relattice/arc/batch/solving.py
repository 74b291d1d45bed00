"""Solving many tasks, in one process or several. One task's failure does not stop the others."""

import time
from collections.abc import Generator, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial

from relattice.arc.grids import Grid, Pair
from relattice.arc.hints.hint import Hint
from relattice.arc.search.effort import DEFAULT, Effort
from relattice.arc.search.solution import Solution
from relattice.arc.solver import Method, search
from relattice.arc.tasks.task import Task
from relattice.files import collector_paused
from relattice.workers import map_in_workers, use_one_thread

WARM_UP_PAIRS = [([[1, 2, 0]], [[0, 2, 1]]), ([[3, 0, 4, 4]], [[4, 4, 0, 3]])]
WARM_UP_TASKS = (
    WARM_UP_PAIRS,
    [([[0, 0, 0], [0, 1, 0], [0, 0, 0], [2, 0, 0]], [[0, 0, 0], [0, 1, 1], [0, 1, 0], [2, 1, 0]])],
    [([[1, 1, 0, 0, 0], [1, 0, 0, 0, 2], [0, 0, 0, 2, 2]], [[1, 1, 2], [1, 2, 2]])],
    [([[1, 1, 3, 0, 0], [0, 0, 0, 0, 0], [0, 0, 3, 2, 2]], [[1, 1, 3, 2, 2]])],
)
"""A mirror, lines, a jigsaw and a join, whose searches call every compiled kernel between them."""
WARM_UP_WORK = 40


@dataclass(frozen=True)
class Settings:
    """What determines an answer, besides the task and the solver's code."""

    effort: str | Effort = "default"
    time_limit: float | None = None
    method: Method = "exact"
    hint: Hint | None = None


@dataclass(frozen=True)
class Outcome:
    solution: Solution
    seconds: float
    """Of one core."""
    failure: str | None = None
    """Why the search did not end. The solution then has no answers."""

    @classmethod
    def failed(cls, tests: int, failure: str) -> "Outcome":
        return cls(Solution(None, [[] for _ in range(tests)], False), 0.0, failure)


Keyed = Generator[tuple[str, Outcome], None, None]
Question = tuple[list[Pair], list[Grid]]
"""Examples and test inputs."""


def solve_all(
    tasks: Sequence[Task], effort: str | Effort, jobs: int, time_limit: float | None = None
) -> Iterator[tuple[Solution, float]]:
    """Each task's solution and the CPU seconds it took, in order. A failure is raised."""
    keyed = {str(number): task for number, task in enumerate(tasks)}
    outcomes = solve_each(keyed.items(), Settings(effort, time_limit), min(jobs, len(tasks)))
    early: dict[str, Outcome] = {}
    for key, task in keyed.items():
        while key not in early:
            early.update([next(outcomes)])
        if (outcome := early.pop(key)).failure:
            raise RuntimeError(f"task {task.id}: {outcome.failure}")
        yield outcome.solution, outcome.seconds


def solve_each(tasks: Iterable[tuple[str, Task]], settings: Settings, jobs: int) -> Keyed:
    """Outcomes under their tasks' keys, as they finish. A task is drawn only when its turn is
    near, and no test output is passed on."""
    work = partial(_attempt, settings)
    questions = ((key, (task.pairs, task.test_inputs)) for key, task in tasks)
    if jobs > 1:
        yield from map_in_workers(work, questions, jobs, warm_up, if_fatal=_fatal)
    else:
        yield from ((key, work(question)) for key, question in questions)


@cache
def warm_up() -> None:
    """Load every kernel or, the first time ever, compile it, so that no later task pauses."""
    with collector_paused():
        for pairs in WARM_UP_TASKS:
            search(pairs, [], replace(DEFAULT, work=WARM_UP_WORK), None)
        use_one_thread()


def _fatal(question: Question) -> Outcome:
    return Outcome.failed(len(question[1]), "its worker died twice; memory may have run out")


def _attempt(settings: Settings, question: Question) -> Outcome:
    warm_up()
    start = time.process_time()
    try:
        solution = search(*question, **vars(settings))
    except Exception as error:
        if _interrupted(error):
            raise KeyboardInterrupt from None
        return Outcome.failed(len(question[1]), f"the solver failed with {error!r:.200}")
    return Outcome(solution, time.process_time() - start)


def _interrupted(error: BaseException | None) -> bool:
    """Ctrl-C inside a compiled kernel comes out wrapped in a SystemError."""
    return error is not None and (
        isinstance(error, KeyboardInterrupt) or _interrupted(error.__cause__)
    )
