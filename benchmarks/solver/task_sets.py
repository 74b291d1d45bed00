"""The tasks that the solver is scored and fitted on. Closed ones give totals only."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cache
from itertools import product
from pathlib import Path

import numpy as np

from benchmarks.solver.concepts import concept_tasks, elaborated_tasks
from relattice.arc import Task, load_tasks
from relattice.arc.tasks.sets import SETS
from relattice.experiments.arc.categories import GEOMETRIC

HEAVY_TASKS = {3: 200, 1: 80, 2: 100, 6: 40}
"""How many of ARC-Heavy's tasks are shown with each number of examples."""
USUAL_EXAMPLES = 3
SHIFTED_TASKS, TESTS = 120, 3
NOISE = "noise"


def scored_sets(extra: Path | None) -> dict[str, list[Task]]:
    sets = {name: load_tasks(name) for name in SETS if not name.startswith("kaggle")}
    sets["arc-validation, closed half"] = validation_half(1)
    sets["geometric"] = [task for task in sets["arc1-train"] if task.id in GEOMETRIC]
    return sets | ({"ARC-Heavy, closed quarter": closed_heavy(extra)} if extra else {})


def development_sets(extra: Path) -> dict[str, list[Task]]:
    """Real tasks, each once. `extra` holds the folders `heavy` and `people`. The further ones
    are the rest of ARC-Heavy's open tasks."""
    heavy = [cut(task, USUAL_EXAMPLES) for task in heavy_tasks(extra, closed=False)]
    studied = [*load_tasks("arc1-train"), *validation_half(0), *load_tasks(extra / "people")]
    return {
        "open": studied + heavy[: HEAVY_TASKS[USUAL_EXAMPLES]],
        "further": heavy[HEAVY_TASKS[USUAL_EXAMPLES] :],
        "closed": validation_half(1) + closed_heavy(extra),
    }


def open_sets(extra: Path) -> dict[str, list[Task]]:
    """What the prices and the confidence are fitted on, with all their examples and with fewer."""
    heavy = heavy_tasks(extra, closed=False)
    counts = [count for count, tasks in HEAVY_TASKS.items() for _ in range(tasks)]
    return {
        "arc1-train": with_cuts(load_tasks("arc1-train")),
        "arc-validation, open half": with_cuts(validation_half(0)),
        "community": with_cuts(load_tasks(extra / "people")),
        "ARC-Heavy": [cut(task, count) for task, count in zip(heavy, counts, strict=False)],
        "ARC-Heavy, far tests": [shifted(task) for task in heavy[-SHIFTED_TASKS:]],
        "concepts": [task for seed in range(4) for task in concept_tasks(seed, (1, 2, 3, 4))],
        "concepts, busier tests": list(elaborated_tasks(4, (1, 2, 2, 3, 3, 3, 4))),
        NOISE: list(noise_tasks(0)),
    }


def validation_half(parity: int) -> list[Task]:
    """Those at even places may be studied and fitted on. The others give totals only."""
    return sorted(load_tasks("arc-validation"), key=lambda task: task.id)[parity::2]


def closed_heavy(extra: Path) -> list[Task]:
    return [cut(task, USUAL_EXAMPLES) for task in heavy_tasks(extra, closed=True)]


@cache
def heavy_tasks(extra: Path, closed: bool) -> list[Task]:
    """Every fourth in the order of their ids is closed, and gives totals only."""
    tasks = sorted(load_tasks(extra / "heavy"), key=lambda task: task.id)
    return [task for place, task in enumerate(tasks) if closed == (place % 4 == 3)]


def cut(task: Task, examples: int) -> Task:
    return replace(task, pairs=task.pairs[:examples])


def with_cuts(tasks: list[Task]) -> list[Task]:
    """Each task whole, and again with one example or, by turns, with two."""
    counts = (min(1 + number % 2, len(task.pairs) - 1) for number, task in enumerate(tasks))
    return tasks + [cut(task, count) for task, count in zip(tasks, counts, strict=True) if count]


def shifted(task: Task) -> Task:
    """Its three plainest pairs as the examples, and its busiest as the tests."""

    def edges(grid: np.ndarray) -> int:
        return sum(np.count_nonzero(np.diff(grid, axis=axis)) for axis in (0, 1))

    pairs = sorted(task.pairs, key=lambda pair: edges(pair[0]))
    inputs, outputs = zip(*pairs[-TESTS:], strict=True)
    return Task(task.id, pairs[:3], list(inputs), list(outputs))


def noise_tasks(seed: int) -> Iterator[Task]:
    """Outputs drawn without regard to the inputs, and inputs copied but for one random cell."""
    random = np.random.default_rng(seed)

    def task(name: str, inputs: np.ndarray, outputs: np.ndarray) -> Task:
        pairs = list(zip(inputs, outputs, strict=True))
        return Task(name, pairs[:-TESTS], list(inputs[-TESTS:]), list(outputs[-TESTS:]))

    shapes = [(1, 1)] * 3 + [(1, 2), (2, 2), (3, 3)]
    for shape, colours, examples, side in product(shapes, (2, 3, 4, 10), (1, 2, 3, 5), (3, 5, 8)):
        count, palette = examples + TESTS, random.choice([colours, 10])
        inputs = random.integers(palette, size=(count, side, side))
        outputs = random.integers(colours, size=(count, *shape))
        yield task(f"{shape[0]}×{shape[1]} in {colours} colours", inputs, outputs)
    for colours, examples, side in product((2, 4, 10), (1, 2, 3), (2, 3, 6)):
        inputs = random.integers(colours, size=(examples + TESTS, side, side))
        for name, outputs in (("one cell changed", inputs.copy()), ("one dot", 0 * inputs)):
            cells = np.arange(len(inputs)), *random.integers(side, size=(2, len(inputs)))
            outputs[cells] = (outputs[cells] + 1) % colours
            yield task(name, inputs, outputs)
