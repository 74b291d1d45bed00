"""ARC-1 training tasks solved after changes that should not matter, and with one wrong pixel.

python -m benchmarks.solver.robustness
"""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
import tyro

from benchmarks.solver.runs import record
from benchmarks.solver.searches import Search, Searches
from relattice.arc import Task, load_tasks
from relattice.arc.grids import Grid
from relattice.arc.rule.direct import predict
from relattice.arc.search.candidates import Candidate
from relattice.arc.search.confidence import Confidence
from relattice.arc.search.voting import Camp, vote

CLEAR = 0.9
"""A rule counts as clear when it is right on the clean task with at least this confidence."""
random = np.random.default_rng(0)


def mapped(task: Task, change: Callable[[Grid], Grid]) -> Task:
    pairs = [(change(before), change(after)) for before, after in task.pairs]
    return Task(task.id, pairs, [*map(change, task.test_inputs)], [*map(change, task.test_outputs)])


def with_wrong_pixel(task: Task, seed: int) -> tuple[Task, tuple[int, ...]]:
    random = np.random.default_rng(seed)
    example = int(random.integers(len(task.pairs)))
    pairs = [(before, after.copy()) for before, after in task.pairs]
    cell = tuple(random.integers(pairs[example][1].shape).tolist())
    pairs[example][1][cell] = (pairs[example][1][cell] + random.integers(1, 10)) % 10
    return replace(task, pairs=pairs), (example, *cell)


CHANGES: dict[str, Callable[[Task], Task]] = {
    "transposed": lambda task: mapped(task, np.transpose),
    "mirrored": lambda task: mapped(task, np.fliplr),
    "colours permuted": lambda task: mapped(task, np.append(0, random.permutation(9) + 1).take),
    "examples reversed": lambda task: replace(task, pairs=task.pairs[::-1]),
}


def main(searches: tyro.conf.OmitArgPrefixes[Searches], every: int = 1) -> None:
    """`every` takes a sample of the tasks."""
    clean = searches.of(load_tasks("arc1-train")[::every])
    figures = {"unchanged": sum(search.solved() for search in clean)}
    for name, change in CHANGES.items():
        changed = searches.of([change(search.task) for search in clean], title=name)
        figures[name] = sum(search.solved() for search in changed)
    record("invariance", figures)

    clear = [
        search.task
        for search in clean
        if search.solved() and Confidence(search.rules[0]).of_answer(first(search)) >= CLEAR
    ]
    record("one wrong pixel", after_a_wrong_pixel(clear, searches))


def first(search: Search) -> Camp:
    return vote(search.rules, 0, Candidate.price)[0]


def after_a_wrong_pixel(clear: list[Task], searches: Searches) -> dict[str, int]:
    spoilt, cells = zip(*(with_wrong_pixel(task, n) for n, task in enumerate(clear)), strict=True)
    kept = pointed = 0
    for search, (example, *cell) in zip(searches.of(list(spoilt)), cells, strict=True):
        if search.solved():
            grid, shown = search.task.pairs[example]
            kept += 1
            pointed += bool((predict(first(search).rules[0].program, grid) != shown)[*cell])
    return {"tasks": len(clear), "still solved": kept, "cell named": pointed}


if __name__ == "__main__":
    tyro.cli(main)
