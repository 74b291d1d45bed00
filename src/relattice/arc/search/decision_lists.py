"""Decision lists under construction, as rows of a truth table. The first clause to fire decides."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from relattice.arc.rule.program import Clause, Plan
from relattice.arc.search.bitsets import Bits, sizes
from relattice.arc.search.distinct import DistinctRows
from relattice.arc.search.truth_table import HERE, TruthTable

DEFAULT_BITS = 1.5
"""For a default other than keeping the cell."""
REMAINDER_BITS, REMAINDER_POWER = 90.0, 0.8
"""What the errors of the best empty list would cost to mend, and how that falls with them."""
MOST_OTHER_DEFAULTS = 2
GUARD_BITS = 2.0
"""For a condition that changes nothing on the examples."""


@dataclass(frozen=True)
class PackedClause:
    """A clause as rows of the table, with the cells that it paints."""

    distinct: DistinctRows
    paint: int
    conditions: tuple[tuple[int, bool], ...]
    """Each condition's row, and whether it is negated."""
    fires: Bits
    """All cells that it would paint, decided or not, and left out or not."""
    spoils: Bits
    """Those that it would paint wrongly."""

    @classmethod
    def of(cls, distinct: DistinctRows, paint: int, numbers: list[int]) -> "PackedClause":
        """From a paint and conditions as `best_clauses` numbers them."""
        fires, conditions = distinct.fires[paint], []
        for number in numbers:
            negated, column = divmod(number, len(distinct.conditions))
            fires = fires & (~distinct.holds[column] if negated else distinct.holds[column])
            conditions.append((int(distinct.conditions[column]), bool(negated)))
        both = np.array([fires, fires & distinct.wrong[paint]]).reshape(2, distinct.turns, -1)
        return cls(
            distinct, distinct.paints[paint], tuple(conditions), *np.bitwise_or.reduce(both, 1)
        )


@dataclass(frozen=True)
class DecisionList:
    bits: float
    default: int
    clauses: tuple[PackedClause, ...]
    undecided: Bits
    """The cells that meet none of the clauses, and so get the default."""
    wrong: Bits
    """Those of them that the default gets wrong."""
    flaws: int = 0
    """Cells that a clause paints wrongly, on the view that the example has an outlier."""

    @cached_property
    def errors(self) -> int:
        return int(sizes(self.wrong))

    def plan(self, table: TruthTable) -> Plan:
        clauses = tuple(
            Clause(
                tuple(table.condition(*condition) for condition in clause.conditions),
                table.paints[clause.paint],
                clause.distinct.turns > 1,
            )
            for clause in self.clauses
        )
        return Plan(clauses=clauses, default=table.paints[self.default])

    def errors_on(self, table: TruthTable, cells: Bits) -> int:
        errors = 0
        for clause in self.clauses:
            errors += int(sizes(cells & clause.spoils))
            cells = cells & ~clause.fires
        return int(errors + sizes(cells & ~table.right_by_default[self.default]))


def estimate(bits: Any, errors: Any, least_errors: int) -> Any:
    """A guess at a list's final length, given the errors that the best empty list has."""
    return bits + REMAINDER_BITS * (errors / max(least_errors, 1)) ** REMAINDER_POWER


def empty_lists(
    table: TruthTable, distinct: DistinctRows, cells: Bits, most_exact: int
) -> list[DecisionList]:
    """The default keeps the cell, or is one of the best heads, or the best colour."""
    wrong = cells & ~table.right_by_default
    errors, bits = sizes(wrong), DEFAULT_BITS + table.part_bits[table.painter]
    bits[HERE] = 0
    ranked = estimate(bits, errors, errors.min()).argsort(kind="stable")
    chosen = [
        HERE,
        *ranked[errors[ranked] == 0][:most_exact],
        *ranked[np.isin(ranked, distinct.paints)][:MOST_OTHER_DEFAULTS],
        ranked[table.painter[ranked] >= len(table.parts)][0],
    ]
    return [
        DecisionList(bits[paint], paint, (), cells, wrong[paint]) for paint in dict.fromkeys(chosen)
    ]


def variants(table: TruthTable, draft: DecisionList, most: int) -> Iterator[tuple[Plan, float]]:
    """The list with one clause changed in a way that the examples cannot show, though a new input
    may, and its description length."""
    for number, clause in enumerate(draft.clauses):
        for changed, extra in _equivalents(table, clause, most):
            clauses = (*draft.clauses[:number], changed, *draft.clauses[number + 1 :])
            yield replace(draft, clauses=clauses).plan(table), draft.bits + max(extra, 0)


def _equivalents(
    table: TruthTable, clause: PackedClause, most: int
) -> Iterator[tuple[PackedClause, float]]:
    condition_bits = table.predicate_bits + table.part_bits[table.subject]
    paint_bits = table.part_bits[table.painter]
    for other in clause.distinct.equivalent_paints(clause.paint)[:most]:
        yield replace(clause, paint=other), paint_bits[other] - paint_bits[clause.paint]
    for place, (row, negated) in enumerate(clause.conditions):
        before, after = clause.conditions[:place], clause.conditions[place + 1 :]
        for other in clause.distinct.equivalent_conditions(row)[:most]:
            opposite = bool((table.holds[other, 0] ^ table.holds[row, 0]) & 1)
            changed = replace(clause, conditions=(*before, (other, negated != opposite), *after))
            yield changed, condition_bits[other] - condition_bits[row]
    # A clause that only ever painted background, or only foreground, may be meant to.
    for negated, others in ((True, table.holds[HERE]), (False, ~table.holds[HERE])):
        if (HERE, negated) not in clause.conditions and not (clause.fires & others).any():
            yield replace(clause, conditions=((HERE, negated), *clause.conditions)), GUARD_BITS
