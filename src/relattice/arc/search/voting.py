"""From many rules to a few answers: rules that give the same grid pool their weight."""

from dataclasses import dataclass

import numpy as np

from relattice.arc.grids import Grid
from relattice.arc.search.candidates import Candidate, Price
from relattice.arc.search.solution import MOST_ANSWERS, SHARPNESS

BROAD_SHARPNESS = 0.15
"""A rival that is too long to win the vote still shows that the examples leave the answer open."""
AGREEMENT = 5
"""Answers are ranked by their weight, times this power of the number of searches that give them:
an accident seldom recurs in another view of the task. From 4 to 10 did as well on open tasks."""


@dataclass(frozen=True)
class Camp:
    """The rules that give one answer to one test input."""

    test: int
    rules: list[Candidate]
    """Best first."""
    share: float
    """Of the vote."""
    broad_share: float
    """Of a flatter vote, which ignores invariants and counts the rules that do not apply."""

    @property
    def grid(self) -> Grid:
        return np.asarray(self.rules[0].predictions[self.test])


def vote(ranked: list[Candidate], test: int, price: Price) -> list[Camp]:
    """The largest camps, in order."""

    def cost(candidate: Candidate) -> float:
        return price(candidate, candidate.broken[test])

    def broad_weight(rules: list[Candidate]) -> float:
        return sum(2 ** (-BROAD_SHARPNESS * price(rule, 0)) for rule in rules)

    alike: dict[object, list[Candidate]] = {}
    for candidate in sorted(ranked, key=cost):
        if (grid := candidate.predictions[test]) is not None:
            alike.setdefault((grid.shape, grid.tobytes()), []).append(candidate)
    weighed = [
        (sum(2 ** (-SHARPNESS * cost(rule)) for rule in rules), rules) for rules in alike.values()
    ]
    total, broad_total = sum(weight for weight, _ in weighed), broad_weight(ranked)
    weighed.sort(key=lambda item: -item[0] * _searches(item[1]) ** AGREEMENT)
    return [
        Camp(test, rules, weight / total, broad_weight(rules) / broad_total)
        for weight, rules in weighed[:MOST_ANSWERS]
    ]


def _searches(rules: list[Candidate]) -> int:
    return len(frozenset().union(*(rule.searches for rule in rules)))
