"""For each class of part and each option of the search: the tasks that have a right rule with
it, and the tasks that are lost without it, in each group of tasks.

python -m benchmarks.solver.ablation --extra FOLDER [--enough 3] [--only Ray Stamp]

A task is searched again only if no rule already found would solve it without the class.
"""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import numpy as np
import tyro

from benchmarks.solver.runs import record, recorded
from benchmarks.solver.searches import Search, Searches
from benchmarks.solver.task_sets import development_sets
from relattice.arc.parts import retired
from relattice.arc.parts.base import ABSTRACT, FAMILIES, Part
from relattice.arc.parts.frames.crop import Same
from relattice.arc.parts.heads.actions import Here
from relattice.arc.parts.poses import Pose
from relattice.arc.rule.program import Plan, Program
from relattice.arc.search.effort import DEFAULT, Effort

Uses = Callable[[Program], bool]
SECTION = "ablation"
NEAR_BITS = 5


def ablations() -> dict[str, tuple[Effort, Uses]]:
    """The effort without each thing, and whether a rule uses it."""

    def without(family: type[Part]) -> tuple[Effort, Uses]:
        return replace(DEFAULT, without=frozenset({family})), lambda rule: rule.uses({family})

    return {
        name: without(family)
        for name, family in sorted(FAMILIES.items())
        if ".arc.parts." in family.__module__ and family.__module__ != retired.__name__
        if family not in {*ABSTRACT, Here, Same, Pose}
    } | {
        "clauses tied over turns": (
            replace(DEFAULT, turns=False),
            lambda rule: any(clause.turns for plan in rule.plans for clause in plan.clauses),
        ),
        "repeating to a fixed point": (
            replace(DEFAULT, repeats=False),
            lambda rule: any(plan.repeats for plan in rule.plans),
        ),
        "more than one painting layer": (
            replace(DEFAULT, layers=1),
            lambda rule: sum(plan != Plan(plan.frame) for plan in rule.plans) > 1,
        ),
    }


def right_rules(search: Search) -> list[Program]:
    """Those that get every test right, and are about as short as any that does."""
    truths = search.task.test_outputs
    right = [r for r in search.rules if all(map(np.array_equal, r.predictions, truths))]
    return [r.program for r in right if r.bits <= min(each.bits for each in right) + NEAR_BITS]


def main(
    extra: Path,
    searches: tyro.conf.OmitArgPrefixes[Searches],
    enough: int | None = None,
    only: tuple[str, ...] = (),
) -> None:
    """`extra` holds the folders `heavy` and `people`. With `enough`, a class's count of lost tasks
    stops at that number in each group, which saves most of the searches."""
    chosen = {name: each for name, each in ablations().items() if name in only or not only}
    figures = recorded().get(SECTION, {}).get("classes", {}) if only else {}
    figures |= {name: {} for name in chosen}
    counts = {}
    for group, tasks in development_sets(extra).items():
        done = [(s, right_rules(s), s.solved()) for s in searches.of(tasks, title=group)]
        counts[group] = {"tasks": len(tasks), "solved": sum(solved for *_, solved in done)}
        doubtful = {}
        for name, (_, uses) in chosen.items():
            users = [(search, solved) for search, rules, solved in done if any(map(uses, rules))]
            figures[name][group] = {"used": len(users), "needed": 0}
            doubtful[name] = [s.task for s, solved in users if solved and not _spared(s, uses)]
        while batch := _next_batch(doubtful, {n: figures[n][group] for n in chosen}, enough):
            again = searches.of_each([(task, chosen[name][0]) for name, task in batch], group)
            for (name, _), search in zip(batch, again, strict=True):
                figures[name][group]["needed"] += not search.solved()
    record(SECTION, {"enough": enough, "groups": counts, "classes": figures})


def _spared(search: Search, uses: Uses) -> bool:
    return replace(search, rules=[r for r in search.rules if not uses(r.program)]).solved()


def _next_batch(doubtful: dict[str, list], figures: dict[str, dict], enough: int | None) -> list:
    """Take from each class as many tasks as could still count."""
    batch = []
    for name, tasks in doubtful.items():
        room = len(tasks) if enough is None else enough - figures[name]["needed"]
        batch += [(name, task) for task in tasks[:room]]
        del tasks[:room]
    return batch


if __name__ == "__main__":
    tyro.cli(main)
