"""The rules found so far, judged on the test inputs as well as by their length."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import takewhile

import numpy as np

from relattice.arc.grids import Grid, Pair
from relattice.arc.rule.direct import predict
from relattice.arc.rule.program import Flaw, Program
from relattice.arc.rule.rule import Rule
from relattice.arc.search.arranging import Draft
from relattice.arc.search.beam import ListSearch
from relattice.arc.search.decision_lists import DecisionList
from relattice.arc.search.effort import Budget
from relattice.arc.search.invariants import Invariants

MOST_BITS = 130.0
"""Longer rules are almost never right."""
BITS_FOR_FREE, BITS_A_CELL = 45.0, 2.0
"""A rule longer than this allows would be a copy of the outputs, and no rule."""
INVARIANT_BITS = 3.0
"""For each invariant of the examples that a prediction breaks. A right answer to a busier test
often breaks a few, so at twice this price a longer rule that happens to keep them wins."""
UNAPPLIED_INVARIANTS = 10
SLACK_SHARE = 0.1
SURE_BITS, RIVAL_BITS = 14.0, 5.0
"""While all rules agree and the best is longer than the first, look the second further."""


@dataclass(frozen=True)
class LastLayer:
    """How a rule's last layer was found, so that it can be found again from fewer examples."""

    search: ListSearch
    draft: DecisionList

    @property
    def flawed(self) -> bool:
        return self.draft.flaws + self.draft.errors > 0

    @cached_property
    def cross_validates(self) -> bool:
        return self.search.cross_validates(self.draft)


@dataclass(frozen=True)
class Tested:
    """What is kept of a last layer once its search, which holds large tables, is let go."""

    flawed: bool
    cross_validates: bool


@dataclass(frozen=True)
class Check:
    """How a rule did on the examples that the search did not see."""

    tried: int
    missed: list[int]
    """Their numbers in the task."""

    @property
    def right(self) -> int:
        return self.tried - len(self.missed)

    @property
    def accuracy(self) -> float:
        return self.right / max(self.tried, 1)


@dataclass
class Candidate:
    program: Program
    bits: float
    last: LastLayer | Draft | Tested | None
    """None where frames alone give the outputs."""
    pool: "CandidatePool"
    searches: frozenset[int] = frozenset([0])
    """The numbers of the task's searches that found it."""

    @cached_property
    def predictions(self) -> list[Grid | None]:
        self.pool.budget.predicted(len(self.pool.inputs) * len(self.program.plans))
        return [predict(self.program, grid) for grid in self.pool.inputs]

    @property
    def outcome(self) -> Hashable:
        """Equal for rules that answer every test input alike."""
        return tuple(None if g is None else (g.shape, g.tobytes()) for g in self.predictions)

    @cached_property
    def broken(self) -> list[int]:
        return [
            UNAPPLIED_INVARIANTS if output is None else self.pool.invariants.broken(grid, output)
            for grid, output in zip(self.pool.inputs, self.predictions, strict=True)
        ]

    @property
    def flawed(self) -> bool:
        return bool(self.last and self.last.flawed)

    @cached_property
    def flaws(self) -> tuple[Flaw, ...]:
        """The cells of the searched examples that the rule gets wrong."""
        flaws = []
        for example in self.pool.fitted if self.flawed else ():
            grid, shown = self.pool.pairs[example]
            predicted = np.asarray(predict(self.program, grid))
            for row, column in np.argwhere(predicted != shown).tolist():
                colours = int(shown[row, column]), int(predicted[row, column])
                flaws.append(Flaw(example, row, column, *colours))
        return tuple(flaws)

    def misses(self, example: int) -> bool:
        grid, shown = self.pool.pairs[example]
        predicted = predict(self.program, grid)
        return predicted is None or not np.array_equal(predicted, shown)

    @cached_property
    def check(self) -> Check:
        in_time = takewhile(lambda _: not self.pool.budget.late, self.pool.held_out)
        wrong = {example: self.misses(example) for example in in_time}
        return Check(len(wrong), [example for example in wrong if wrong[example]])

    @cached_property
    def plainest(self) -> Program:
        """As far as that makes no difference on any input: without a pose, and with a
        fixed background if nothing else keeps the rule from being exported."""
        program = self.program
        if program.pose:
            program = self._if_alike(replace(program, pose=None), program)
        fixed = replace(program, background=0)
        if program.background is not None or Rule(fixed).unexportable():
            return program
        return self._if_alike(fixed, program)

    def _if_alike(self, plainer: Program, program: Program) -> Program:
        grids = [*(grid for grid, _ in self.pool.pairs), *self.pool.inputs]
        alike = all(np.array_equal(predict(plainer, x), predict(program, x)) for x in grids)  # type: ignore[arg-type]
        return plainer if alike else program

    @cached_property
    def cross_validates(self) -> bool:
        """Whether the last layer, found again without any one example, gets that example right."""
        return len(self.pool.fitted) > 1 and (not self.last or self.last.cross_validates)

    @property
    def cost(self) -> float:
        return self.price(max(self.broken, default=0))

    def price(self, broken: int) -> float:
        return self.bits + INVARIANT_BITS * broken


Price = Callable[[Candidate, int], float]
"""A rule's cost in bits, given how many invariants it breaks."""


class CandidatePool:
    """A task's rules. `fitted` numbers the examples that they were found from, if not all."""

    def __init__(
        self, pairs: list[Pair], inputs: list[Grid], budget: Budget, fitted: Sequence[int] = ()
    ) -> None:
        self.pairs, self.inputs, self.budget = pairs, inputs, budget
        self.fitted = fitted or range(len(pairs))
        self.found: dict[Program, Candidate] = {}
        cells = sum(output.size for _, output in pairs)
        self.longest = self.least_cost = min(MOST_BITS, BITS_FOR_FREE + BITS_A_CELL * cells)
        self.outcomes: set[Hashable] = set()

    @cached_property
    def invariants(self) -> Invariants:
        return Invariants(self.pairs)

    @cached_property
    def held_out(self) -> list[int]:
        """The other examples. One that repeats an earlier or a fitted one would prove nothing."""
        first: dict[object, int] = {}
        for number in (*self.fitted, *range(len(self.pairs))):
            first.setdefault(tuple((g.shape, g.tobytes()) for g in self.pairs[number]), number)
        return [number for number in first.values() if number not in self.fitted]

    @property
    def most_bits(self) -> float:
        """The length past which a rule is not worth finding."""
        bound = self.least_cost * (1 + SLACK_SHARE) + self.budget.effort.slack
        unrivalled = self.inputs and self.least_cost > SURE_BITS and len(self.outcomes) == 1
        return min(self.longest, bound + RIVAL_BITS * bool(unrivalled))

    def add(self, program: Program, bits: float, last: LastLayer | Draft | None) -> None:
        if (
            program in self.found
            or bits > self.longest
            or not self.budget.effort.allowed([program])
        ):
            return
        candidate = self.found[program] = Candidate(program, bits, last, self)
        if bits < self.least_cost:
            if candidate.cost < self.least_cost - 2 * RIVAL_BITS:
                self.outcomes.clear()
            self.least_cost = min(self.least_cost, candidate.cost)
        if bits < self.most_bits and len(self.outcomes) < 2:
            self.outcomes.add(candidate.outcome)

    def take_best(self) -> list[Candidate]:
        """Empties the pool: it and its members refer to each other, and they hold large tables."""
        shortest = sorted(self.found.values(), key=lambda candidate: candidate.bits)
        self.found.clear()
        return sorted(
            shortest[: self.budget.effort.rivals.rules], key=lambda candidate: candidate.cost
        )
