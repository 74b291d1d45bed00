"""Fit corrections to the description lengths, and see whether they win any closed task.

python -m benchmarks.solver.prices --extra FOLDER

Each family, each option and each field that holds a number or a flag gets a correction in bits.
They maximise the share of the vote that right rules have on the open tasks' tests and on further
examples of ARC-Heavy's, which tell a true rule from a lucky one. To adopt a family's correction,
add it to the family's `BITS`; an option's goes beside its name.
"""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from math import log
from pathlib import Path

import numpy as np
import tyro
from scipy.optimize import minimize
from scipy.special import softmax

from benchmarks.solver.runs import record
from benchmarks.solver.searches import Search, Searches
from benchmarks.solver.task_sets import NOISE, development_sets, heavy_tasks, open_sets
from relattice.arc.grids import Pair
from relattice.arc.parts.base import Part
from relattice.arc.rule.direct import predict
from relattice.arc.scene.steps import Choice
from relattice.arc.search.candidates import Candidate, Price
from relattice.arc.search.solution import SHARPNESS
from relattice.arc.tasks.scoring import marks

FURTHER_EXAMPLES = 6
SPREAD = 1.5
"""Bits: the standard deviation of the prior on each correction."""
NATS_A_BIT = SHARPNESS * log(2)


@dataclass(frozen=True)
class Contest:
    """The rules of one task."""

    costs: np.ndarray
    terms: list[Counter[str]]
    right: np.ndarray
    """[pairs, rules], for the unseen pairs that some rule gets right."""


def main(extra: Path, searches: tyro.conf.OmitArgPrefixes[Searches]) -> None:
    """`extra` holds the folders `heavy` and `people`."""
    further = {task.id: task.pairs[-FURTHER_EXAMPLES:] for task in heavy_tasks(extra, closed=False)}
    contests = [
        contest(search, further[search.task.id] if name == "ARC-Heavy" else [])
        for name, tasks in open_sets(extra).items()
        if name != NOISE
        for search in searches.of(tasks, title=name)
        if search.rules
    ]
    prices = fitted([each for each in contests if each.right.any() and not each.right.all()])

    def corrected(rule: Candidate, broken: int) -> float:
        own = terms(rule.program).items()
        return rule.price(broken) + sum(count * prices.get(name, 0) for name, count in own)

    closed = searches.of(development_sets(extra)["closed"], title="closed")
    totals = {"by hand": solved(closed, Candidate.price), "fitted": solved(closed, corrected)}
    record("prices", {"closed tasks": len(closed), "solved": totals, "corrections": prices})


def solved(searches: list[Search], price: Price) -> dict[str, int]:
    answers = [(search.task, search.grids(price)) for search in searches]
    return {
        name: sum(all(marks(task, [each[:count] for each in grids])) for task, grids in answers)
        for count, name in enumerate(("one attempt", "two attempts"), 1)
    }


@cache
def terms(rule: Part) -> Counter[str]:
    """The family of each distinct part, its options, and its fields with a number or a flag."""
    counts: Counter[str] = Counter()
    for part in dict.fromkeys(_within(rule)):
        counts[family := type(part).__name__] += 1
        for name, field in vars(part).items():
            if isinstance(field, Choice):
                counts[f"{type(field).__name__}.{field.name}"] += 1
            elif isinstance(field, int) and field is not False:
                counts[f"{family}.{name}"] += 1
    return counts


def _within(value: object) -> Iterator[Part]:
    if isinstance(value, Part):
        yield value
        value = tuple(vars(value).values())
    for each in value if isinstance(value, tuple) else ():
        yield from _within(each)


def contest(search: Search, further: list[Pair]) -> Contest:
    rules = search.rules
    rows = [
        [np.array_equal(rule.predictions[test], truth) for rule in rules]
        for test, truth in enumerate(search.task.test_outputs)
    ]
    rows += [[np.array_equal(predict(rule.program, x), y) for rule in rules] for x, y in further]
    costs = np.array([rule.price(max(rule.broken)) for rule in rules])
    return Contest(costs, [terms(r.program) for r in rules], np.array([*filter(any, rows)]))


def fitted(contests: list[Contest]) -> dict[str, float]:
    names = sorted({name for each in contests for counts in each.terms for name in counts})
    counts = [np.array([[own[name] for name in names] for own in c.terms]) for c in contests]

    def loss(values: np.ndarray) -> tuple[float, np.ndarray]:
        total, slope = values @ values / 2 / SPREAD**2, values / SPREAD**2
        for each, own in zip(contests, counts, strict=True):
            votes = softmax(-NATS_A_BIT * (each.costs + own @ values))
            won = each.right @ votes
            total -= np.log(won).mean()
            slope += NATS_A_BIT * (votes * ((each.right / won[:, None]).mean(0) - 1)) @ own
        return total, slope

    values = minimize(loss, np.zeros(len(names)), jac=True, method="L-BFGS-B").x.round(1)
    return {name: value for name, value in zip(names, values.tolist(), strict=True) if value}


if __name__ == "__main__":
    tyro.cli(main)
