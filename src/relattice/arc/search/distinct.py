"""The distinct conditions and paints of a table, laid out for scanning."""

import numpy as np

from relattice.arc.rule.program import QUARTER_TURNS
from relattice.arc.scene.scene import Numbers
from relattice.arc.search.bitsets import Bits, digests
from relattice.arc.search.counting import Counter
from relattice.arc.search.truth_table import TruthTable


class DistinctRows:
    """Of rows that agree on every cell, only the one with the shortest description is scanned.

    With `turns`, a row is the cells of its four orientations side by side, so one scan scores
    a clause in all of them.
    """

    def __init__(self, table: TruthTable, turns: bool) -> None:
        self.turns = QUARTER_TURNS if turns else 1
        orbits = _orbits(table, self.turns)
        closed, moves = orbits.min(0) >= 0, orbits - orbits[0]
        everything = np.tile(table.everything, self.turns)

        conditions = np.flatnonzero(closed[table.subject] & table.varies)
        conditions = conditions[
            (table.predicate_bits + table.part_bits[table.subject])[conditions].argsort(
                kind="stable"
            )
        ]
        holds = _side_by_side(table.holds, conditions + moves[:, table.subject[conditions]])
        self._all_conditions, self._condition_digests = conditions, digests(holds, everything, True)
        first = _firsts(self._condition_digests)
        self.conditions = conditions[first]
        self.holds = holds[first]
        self.counter = Counter.of(self.holds, self.turns)
        self.subject, self.predicate_bits = (
            table.subject[self.conditions].astype(np.int32),
            table.predicate_bits[self.conditions],
        )

        paints = np.flatnonzero(closed[table.painter])
        paints = paints[table.part_bits[table.painter[paints]].argsort(kind="stable")]
        rows = paints + moves[:, table.painter[paints]]
        right, fires = _side_by_side(table.right, rows), _side_by_side(table.fires, rows)
        both = np.hstack([right, fires])
        self._all_paints = paints
        self._paint_digests = digests(both, both[0], False)
        first = _firsts(self._paint_digests)
        self.paints, self.right, self.fires = paints[first], right[first], fires[first]
        self.wrong = self.fires & ~self.right
        self.painter = table.painter[self.paints]

    def equivalent_conditions(self, row: int) -> Numbers:
        """The other conditions that the examples cannot tell from this one or its negation."""
        return _equivalents(self._all_conditions, self._condition_digests, row)

    def equivalent_paints(self, row: int) -> Numbers:
        return _equivalents(self._all_paints, self._paint_digests, row)


def _orbits(table: TruthTable, turns: int) -> Numbers:
    """[turns, parts]: what each part becomes, or -1 if that is not in the table."""
    orbits = [np.arange(len(table.part_bits))]
    if turns > 1:
        turned = [table.row.get(part.turned(), -1) for part in table.parts]
        step = np.array([*turned, *orbits[0][len(turned) :], -1])
        while len(orbits) < turns:
            orbits.append(step[orbits[-1]])
    return np.array(orbits)


def _side_by_side(sets: Bits, rows: Numbers) -> Bits:
    return sets.take(rows.T, 0).reshape(rows.shape[1], len(rows) * sets.shape[1])


def _firsts(keys: Bits) -> Numbers:
    """Where each key first occurs, in order. `np.unique` needs a stable sort, which is slower."""
    order = keys.argsort()
    opens = np.ones(len(keys), bool)
    opens[1:] = np.diff(keys[order]) != 0
    return np.sort(np.minimum.reduceat(order, opens.nonzero()[0]))


def _equivalents(rows: Numbers, keys: Bits, row: int) -> Numbers:
    return rows[(keys == keys[rows == row]) & (rows != row)]
