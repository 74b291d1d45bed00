"""Beam search for a short decision list that paints every cell of a table right."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property

import numpy as np

from relattice.arc.search.bitsets import Bits
from relattice.arc.search.clauses import (
    BITS,
    CONDITION_BITS,
    CONDITIONS,
    FIELDS,
    FLAW_BITS,
    HARM,
    LENGTH,
    PAINT,
    REUSED_BITS,
    SCORE,
    Conditions,
    Goal,
    Scratch,
    best_clauses,
)
from relattice.arc.search.decision_lists import DecisionList, PackedClause, empty_lists, estimate
from relattice.arc.search.distinct import DistinctRows
from relattice.arc.search.effort import Budget
from relattice.arc.search.truth_table import TruthTable

CLAUSE_BITS, TURNS_BITS = 3.0, 1.0
LONE_BITS = 5.0
"""For a clause that one example alone calls for: leave that one out, and it would be missed."""
PATCH_BITS = 1.6 * FLAW_BITS
"""At least, for a clause that mends one last cell. Calling that an outlier explains it better."""
PARALLEL_BITS = -3.0
"""For a clause on the same subjects as the one before. Such cases are expected to be rare."""
LEAST_CLAUSE_BITS, MOST_CLAUSE_BITS = 8.0, 90.0
WIDE_CLAUSES = 3
"""The beam narrows by half after this many clauses."""
WORST_SCORE, WORST_SCORE_A_BIT = 400.0, 4.0
TIED_ALLOWANCE = 1.3
"""Tied clauses are kept if they score within this factor of the best plain one."""
MOST_TIED_CELLS = 20_000


class ListSearch:
    def __init__(self, table: TruthTable, budget: Budget) -> None:
        self.table, self.budget, self.effort = table, budget, budget.effort
        self.plain = DistinctRows(table, turns=False)
        budget.tabulated(len(table.parts), len(table.examples), table.cells)

    @cached_property
    def row_sets(self) -> list[DistinctRows]:
        if self.effort.turns and self.table.cells <= MOST_TIED_CELLS:
            return [self.plain, DistinctRows(self.table, turns=True)]
        return [self.plain]

    def run(
        self, cells: Bits, most_bits: float, tolerated: int
    ) -> tuple[list[DecisionList], list[DecisionList]]:
        """The lists that are right on all `cells` but `tolerated`, and the unfinished ones."""
        complete: list[DecisionList] = []
        unfinished: list[DecisionList] = []
        level = empty_lists(self.table, self.plain, cells, self.effort.rivals.defaults)
        least = min(draft.errors for draft in level)
        while level:
            for draft in level:
                if draft.errors + draft.flaws <= tolerated:
                    complete.append(replace(draft, bits=draft.bits + FLAW_BITS * draft.errors))
                    most_bits = min(most_bits, complete[-1].bits + self.effort.slack)
            width = (
                self.effort.lists
                if len(level[0].clauses) < WIDE_CLAUSES
                else -(-self.effort.lists // 2)
            )
            beam: dict[bytes, DecisionList] = {}
            for draft in sorted(level, key=lambda draft: estimate(draft.bits, draft.errors, least)):
                if draft.errors:
                    beam.setdefault(draft.wrong.tobytes(), draft)
            unfinished += beam.values()
            level = [
                child
                for draft in list(beam.values())[:width]
                if draft.bits + LEAST_CLAUSE_BITS <= most_bits and not self.budget.overdrawn
                for child in self._extend(draft, most_bits - draft.bits, tolerated - draft.flaws)
            ]
        return sorted(complete, key=lambda draft: draft.bits), unfinished

    def cross_validates(self, draft: DecisionList) -> bool:
        """Whether each example is got right by the best list found without it. One for which
        the work does not suffice counts as missed."""
        self.budget.renew()
        table, outliers = self.table, draft.flaws + draft.errors
        for example in table.examples:
            complete, _ = self.run(table.everything & ~example, draft.bits + 1, outliers)
            if not complete or complete[0].errors_on(table, example) > outliers:
                return False
        return True

    def _extend(self, draft: DecisionList, room: float, tolerated: int) -> Iterator[DecisionList]:
        table, effort = self.table, self.effort
        conditions = [row for clause in draft.clauses for row, _ in clause.conditions]
        paints = [draft.default, *(clause.paint for clause in draft.clauses)]
        used = [*table.subject[conditions], *table.painter[paints]]
        part_bits = table.part_bits.astype(np.float32)
        part_bits[used] = np.minimum(part_bits[used], REUSED_BITS)
        bar = np.float32(min(WORST_SCORE, WORST_SCORE_A_BIT * room))
        for distinct in self.row_sets:
            turns, predicate_bits = distinct.turns, distinct.predicate_bits.astype(np.float32)
            for row in conditions:
                predicate_bits[distinct.conditions == row] = 0
            opening, most_bits = CLAUSE_BITS + TURNS_BITS * (turns > 1), min(room, MOST_CLAUSE_BITS)
            found = np.full((effort.clauses, FIELDS), bar, np.float32)
            limits = opening, float(most_bits), tolerated, effort.paints, effort.conditions
            goal, holds, counter = (
                Goal(draft.errors, turns, *limits),
                distinct.holds,
                distinct.counter,
            )
            subject = distinct.subject
            work = best_clauses(
                Conditions(holds, counter, subject, part_bits[subject], predicate_bits),
                distinct.right & np.concatenate([draft.wrong] * turns),
                distinct.wrong & np.concatenate([draft.undecided] * turns),
                distinct.painter,
                part_bits,
                goal,
                Scratch.of(holds, counter, goal),
                found,
            )
            self.budget.scanned(work)
            for row in found[found[:, SCORE] < bar].tolist():
                if row[BITS] <= room:
                    yield self._append(draft, distinct, row, tolerated)
            bar = min(bar, np.float32(TIED_ALLOWANCE) * found[0, SCORE])

    def _append(
        self, draft: DecisionList, distinct: DistinctRows, found: list[float], tolerated: int
    ) -> DecisionList:
        table, bits = self.table, draft.bits + found[BITS]
        paint, length = int(found[PAINT]), int(found[LENGTH])
        numbers = [int(number) for number in found[CONDITIONS : CONDITIONS + length]]
        clause = PackedClause.of(distinct, paint, numbers)
        for number in numbers[:-1]:  # a later condition may have made an earlier one idle
            shorter = PackedClause.of(distinct, paint, [n for n in numbers if n != number])
            if not (shorter.spoils & ~clause.spoils & draft.undecided).any():
                clause, numbers = shorter, [n for n in numbers if n != number]
                bits -= CONDITION_BITS + distinct.predicate_bits[number % len(distinct.conditions)]
        subjects = [
            {table.subject[row] for row, _ in each.conditions}
            for each in (clause, *draft.clauses[-1:])
        ]
        supporting = (table.examples & clause.fires & draft.wrong).any(1)
        if clause.conditions and draft.clauses and subjects[0] == subjects[1]:
            bits += PARALLEL_BITS
        elif supporting.sum() == 1 < len(table.examples):
            bits += LONE_BITS
        if tolerated and draft.errors == 1:
            bits = max(bits, draft.bits + PATCH_BITS)
        undecided, wrong = draft.undecided & ~clause.fires, draft.wrong & ~clause.fires
        flaws = draft.flaws + int(found[HARM])
        return DecisionList(bits, draft.default, (*draft.clauses, clause), undecided, wrong, flaws)
