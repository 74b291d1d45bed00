"""The inner loop: the clauses that put right the most cells for their description length.

A clause is judged by its projected cost, `bits × wrong cells ÷ cells put right`: what a list of
clauses as good would take to finish. For each promising paint, conditions are added by a small
beam search until the clause paints no cell wrongly. Each step scores every condition at once.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from relattice.arc.scene.kernels import helper, in_place
from relattice.arc.scene.scene import Numbers
from relattice.arc.search.bitsets import Bits, Floats, size, union_size
from relattice.arc.search.counting import (
    LANE,
    Counter,
    Counts,
    count,
    list_cells,
)

MOST_CONDITIONS = 4
REUSED_BITS = 1.5
"""For a part, or a whole condition, that the rule already holds."""
CONDITION_BITS = 1.5
NEGATION_BITS = 0.7
SELECTIVITY_BITS, LAST_BITS = 13.0, 3.0
HOPELESS = 1.3
"""An unfinished clause is dropped when its guessed score is this many times the worst one kept."""
SCORING_CELLS = 100
"""Scoring a condition takes about as long as counting it on this many cells."""
FLAW_BITS = 20.0
"""For taking one cell of a demonstration for an outlier."""
LEAST_FLAWED_GAIN = 5
BLOCK, MARGIN = 128, 1.001
"""Conditions are screened this many at a time, against a bar raised to allow for rounding."""

# A clause is one row of floats, so that lists of them need no Python objects.
SCORE, BITS, GAIN, HARM, PAINT, LENGTH, CONDITIONS = range(7)
FIELDS = CONDITIONS + MOST_CONDITIONS
# What is counted for each condition: the cells helped in some turn, in every turn, and harmed.
SOME, EVERY, HARMED = range(3)


class Goal(NamedTuple):
    """What the next clause has to do, and how widely to look for it."""

    wrong: int
    """Cells still to put right."""
    turns: int
    opening_bits: float
    most_bits: float
    tolerated: int
    paints: int
    beam: int


class Conditions(NamedTuple):
    holds: Bits
    """[conditions, words]"""
    counter: Counter
    subject: NDArray[np.int32]
    part_bits: Floats
    predicate_bits: Floats


class Scratch(NamedTuple):
    levels: Floats
    """[conditions so far, rank, fields]: the unfinished clauses."""
    clause: Floats
    cells: Bits
    counts: Counts
    costs: Floats
    hopeful: Counts

    @classmethod
    def of(cls, holds: Bits, counter: Counter, goal: Goal) -> "Scratch":
        widest = max(goal.paints, 1 + goal.beam)
        return cls(
            np.full((MOST_CONDITIONS + 1, widest, FIELDS), np.inf, np.float32),
            np.zeros(FIELDS, np.float32),
            np.empty(holds.shape[1], np.uint64),
            np.empty((3, LANE * counter.by_cell.shape[1]), np.int32),
            np.empty(len(holds), np.float32),
            np.empty(BLOCK, np.int32),
        )


@in_place
def best_clauses(
    conditions: Conditions,
    helps: Bits,
    harms: Bits,
    painter: Numbers,
    part_bits: Floats,
    goal: Goal,
    scratch: Scratch,
    found: Floats,
) -> int:
    """Merge the best clauses into `found`, which is sorted by score, and return the work done.

    `helps` and `harms` are [paints, words]: the wrong cells that a paint would put right, and the
    undecided cells that it would get wrong. A condition is numbered `row`, and its negation
    `rows + row`.
    """
    clause, level, work = scratch.clause, scratch.levels[0, : goal.paints], 0
    for paint in range(len(helps)):
        gain, harm = union_size(helps[paint], goal.turns), size(harms[paint])
        if gain:
            bits = goal.opening_bits + part_bits[painter[paint]]
            clause[BITS], clause[GAIN], clause[HARM], clause[PAINT] = bits, gain, harm, paint
            _offer(clause, goal, level, found)

    holds, counter, cells = conditions.holds, conditions.counter, scratch.cells
    for length in range(MOST_CONDITIONS):
        following = scratch.levels[length + 1, : 1 + goal.beam // (1 + length)]
        for rank in range(len(level)):
            node = level[rank]
            cheapest = (node[BITS] + CONDITION_BITS + REUSED_BITS) * goal.wrong
            if node[SCORE] == np.inf or cheapest >= found[-1, SCORE] * node[GAIN]:
                continue
            if node[SCORE] > HOPELESS * found[-1, SCORE]:
                continue
            paint = int(node[PAINT])
            for side in range(3):
                turns, own = (goal.turns, helps[paint]) if side < HARMED else (1, harms[paint])
                if side != EVERY or turns > 1:
                    _narrow(holds, own, node, cells)
                    members = list_cells(counter, cells, turns, side == EVERY)
                    count(counter, members, scratch.counts[side])
                    work += len(holds) * (SCORING_CELLS + members)
            _price(conditions, node, painter[paint], scratch.costs)
            _offer_longer(node, goal, scratch, following, found)
        level = following
    return work


@helper
def _offer_longer(
    node: Floats, goal: Goal, scratch: Scratch, unfinished: Floats, finished: Floats
) -> None:
    """Offer `node` with each condition added, and then with each negation."""
    clause, hopeful, rows = scratch.clause, scratch.hopeful, len(scratch.costs)
    wrong, tolerated = np.float32(goal.wrong), np.float32(goal.tolerated)
    most_bits, most_harm = np.float32(goal.most_bits), node[HARM]
    for negated in range(2):
        gains, harms = (
            scratch.counts[EVERY if negated and goal.turns > 1 else SOME],
            scratch.counts[HARMED],
        )
        sign, extra = np.float32(1 - 2 * negated), np.float32(NEGATION_BITS * negated)
        all_gain, all_harm = np.float32(negated * node[GAIN]), np.float32(negated * node[HARM])
        for start in range(0, rows, BLOCK):
            costs, met, hit = scratch.costs[start : start + BLOCK], gains[start:], harms[start:]
            worst, hopes = finished[-1, SCORE], np.int32(0)
            bar = min(unfinished[-1, SCORE], HOPELESS * worst)
            going, done = (
                np.float32(MARGIN * bar / wrong),
                np.float32(MARGIN * max(bar, worst) / wrong),
            )
            for row in range(len(costs)):
                gain = all_gain + sign * np.float32(met[row])
                harm, cost = all_harm + sign * np.float32(hit[row]), costs[row] + extra
                room = (done if harm <= tolerated else going) * gain - cost
                hope = _may_beat(room, gain, harm) & (harm < most_harm) & (cost <= most_bits)
                hopeful[row], hopes = hope, np.int32(hopes | hope)
            for row in range(len(costs) if hopes else 0):
                if not hopeful[row]:
                    continue
                gain = all_gain + sign * np.float32(met[row])
                harm, cost = all_harm + sign * np.float32(hit[row]), costs[row] + extra
                worst = finished[-1, SCORE]
                bar = max(worst, min(unfinished[-1, SCORE], HOPELESS * worst))
                if (cost + _to_go(gain, harm)) * wrong / gain < bar:
                    for field in range(FIELDS):
                        clause[field] = node[field]
                    clause[CONDITIONS + int(node[LENGTH])] = negated * rows + start + row
                    clause[BITS], clause[GAIN], clause[HARM] = cost, gain, harm
                    clause[LENGTH] += 1
                    _offer(clause, goal, unfinished, finished)


@helper
def _may_beat(room: np.float32, gain: np.float32, harm: np.float32) -> np.bool_:
    """Whether `_to_go` is less than `room`, without its roots and its division."""
    root = (room + np.float32(SELECTIVITY_BITS - LAST_BITS)) * np.float32(1 / SELECTIVITY_BITS)
    return (room > 0) & ((harm == 0) | (gain + harm < root * root * root * root * gain))


@helper
def _to_go(gain: np.float32, harm: np.float32) -> np.float32:
    """A guess at the bits of the conditions still needed, growing like `log(1 + harm / gain)`."""
    root = np.sqrt(np.sqrt(np.float32(1) + np.float32(harm) / np.float32(gain)))
    return (
        np.float32(SELECTIVITY_BITS) * root - np.float32(SELECTIVITY_BITS - LAST_BITS)
        if harm
        else np.float32(0)
    )


@helper
def _offer(clause: Floats, goal: Goal, unfinished: Floats, finished: Floats) -> None:
    gain, harm = clause[GAIN], clause[HARM]
    if harm:
        clause[SCORE] = (clause[BITS] + _to_go(gain, harm)) * goal.wrong / gain
        _insert(unfinished, clause, np.False_)  # a literal would compile a second copy
    if not harm or (harm <= goal.tolerated and gain >= LEAST_FLAWED_GAIN):
        clause[BITS] += FLAW_BITS * harm
        clause[SCORE] = clause[BITS] * goal.wrong / gain
        _insert(finished, clause, gain == goal.wrong)


@helper
def _price(conditions: Conditions, clause: Floats, painter: int, costs: Floats) -> None:
    """The bits of `clause` with each condition added. Its own parts are cheap to use again."""
    subject, part_bits, predicate_bits = (
        conditions.subject,
        conditions.part_bits,
        conditions.predicate_bits,
    )
    rows = len(subject)
    first = subject[int(clause[CONDITIONS]) % rows] if clause[LENGTH] > 0 else np.int32(-1)
    second = subject[int(clause[CONDITIONS + 1]) % rows] if clause[LENGTH] > 1 else np.int32(-1)
    base = clause[BITS] + np.float32(CONDITION_BITS)
    for row in range(rows):
        own = (
            (subject[row] == np.int32(painter)) | (subject[row] == first) | (subject[row] == second)
        )
        part = min(part_bits[row], np.float32(REUSED_BITS)) if own else part_bits[row]
        costs[row] = base + part + predicate_bits[row]


@helper
def _narrow(holds: Bits, cells: Bits, clause: Floats, result: Bits) -> None:
    rows = len(holds)
    for word in range(len(cells)):
        kept = cells[word]
        for position in range(int(clause[LENGTH]) if kept else 0):
            condition = int(clause[CONDITIONS + position])
            kept &= holds[condition, word] if condition < rows else ~holds[condition - rows, word]
        result[word] = kept


@helper
def _insert(ranking: Floats, clause: Floats, rivals: np.bool_) -> None:
    """Keep the ranking sorted, with one clause for each gain and harm but for `rivals`."""
    place = len(ranking) - 1
    for row in range(len(ranking)):
        other = ranking[row]
        same = other[GAIN] == clause[GAIN] and other[HARM] == clause[HARM]
        if same and (not rivals or other[BITS] == clause[BITS]):
            place = row
            break
    if clause[SCORE] >= ranking[place, SCORE]:
        return
    while place and ranking[place - 1, SCORE] > clause[SCORE]:
        for field in range(FIELDS):
            ranking[place, field] = ranking[place - 1, field]
        place -= 1
    for field in range(FIELDS):
        ranking[place, field] = clause[field]
