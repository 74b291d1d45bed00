"""Rivals that differ from the best rules in one option."""

import json
from dataclasses import replace

import numpy as np
import pytest

from relattice import arc
from relattice.arc.parts.frames.crop import Crop, Same
from relattice.arc.parts.frames.resize import Reorient
from relattice.arc.parts.heads.actions import Shift
from relattice.arc.parts.selection import Extreme
from relattice.arc.rule.direct import predict
from relattice.arc.rule.program import Clause, Condition, Plan, Program, Relation
from relattice.arc.rule.storage import decode, encode
from relattice.arc.scene.grouping import Grouping
from relattice.arc.scene.steps import LEFT
from relattice.arc.scene.traits import Trait
from relattice.arc.search.candidates import Candidate, CandidatePool
from relattice.arc.search.effort import DEFAULT, Budget, deadline_in
from relattice.arc.search.mutation import mutants, with_mutants
from relattice.lattice import Dihedral


def test_a_grouping_that_the_examples_cannot_tell_from_another_gives_a_second_answer():
    """Crop to the largest thing. In the examples each piece is a whole object."""

    def pair(*boxes):
        grid = np.zeros((10, 10), np.int64)
        for top, left, height, width, colour in boxes:
            grid[top : top + height, left : left + width] = colour
        top, left, height, width, _ = boxes[0]
        return grid, grid[top : top + height, left : left + width]

    pairs = [pair((1, 1, 3, 3, 1), (7, 6, 2, 2, 1)), pair((5, 5, 2, 4, 2), (0, 0, 2, 2, 3))]
    test, whole = pair((1, 1, 2, 4, 1), (1, 3, 2, 2, 2), (6, 5, 2, 3, 3))
    pool = CandidatePool(pairs, [test], Budget(DEFAULT, 0, deadline_in(None)))
    program = Program((Plan(Crop(Extreme(Grouping.PIECE, Trait.SIZE))),), 0)
    first, *others = with_mutants([Candidate(program, 8, None, pool)], 1)
    assert first.program == program and first.predictions[0].shape == (2, 3)
    assert any(np.array_equal(other.predictions[0], whole) for other in others)
    for other in others:
        assert other.outcome != first.outcome
        assert all(np.array_equal(arc.Rule(other.program).predict(x), y) for x, y in pairs)


@pytest.mark.parametrize(
    ("frame", "effort", "flags"),
    [
        (Same(), DEFAULT, {"repeats", "turns"}),
        (Same(), replace(DEFAULT, repeats=False), {"turns"}),
        (Same(), replace(DEFAULT, turns=False), {"repeats"}),
        (Reorient(Dihedral(flip_rows=True)), DEFAULT, {"turns"}),
    ],
)
def test_a_mutant_repeats_or_is_tied_only_where_the_search_allows_that(frame, effort, flags):
    """Red spreads by a cell. In the example it can go no further, and no other way."""
    pair, test = (np.array([[2, 0]]), np.array([[2, 2]])), np.array([[0, 2, 0, 0], [0, 0, 0, 0]])
    pool = CandidatePool([pair], [test], Budget(effort, 0, deadline_in(None)))
    plan = Plan(frame, (Clause((Condition(Shift(LEFT), Relation.IS, 2),), 2),))
    rules = with_mutants([Candidate(Program((plan,), 0), 8, None, pool)], 1)
    plans = [rule.program.plans[0] for rule in rules]
    assert any(plan.repeats for plan in plans) == ("repeats" in flags)
    assert any(plan.clauses[0].turns for plan in plans) == ("turns" in flags)
    assert all(np.array_equal(arc.Rule(r.program).predict(test), r.predictions[0]) for r in rules)


def test_every_mutant_of_a_real_rule_can_be_stored_run_and_explained(training):
    for task in list(training.values())[::40]:
        rule = arc.fit(task.pairs, effort=replace(DEFAULT, work=100))
        for mutant in mutants(rule.program) if rule else ():
            assert decode(json.loads(json.dumps(encode(mutant))), Program) == mutant
            predict(mutant, min((grid for grid, _ in task.pairs), key=np.size))
            assert arc.Rule(mutant).explain()
