"""Rivals that differ from the best rules in one option."""

import json
from dataclasses import replace

import numpy as np

from relattice import arc
from relattice.arc.parts.frames.crop import Crop
from relattice.arc.parts.selection import Extreme
from relattice.arc.rule.direct import predict
from relattice.arc.rule.program import Plan, Program
from relattice.arc.rule.storage import decode, encode
from relattice.arc.scene.grouping import Grouping
from relattice.arc.scene.traits import Trait
from relattice.arc.search.candidates import Candidate, CandidatePool
from relattice.arc.search.effort import DEFAULT, Budget, deadline_in
from relattice.arc.search.mutation import mutants, with_mutants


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


def test_every_mutant_of_a_real_rule_can_be_stored_run_and_explained(training):
    for task in list(training.values())[::40]:
        rule = arc.fit(task.pairs, effort=replace(DEFAULT, work=100))
        for mutant in mutants(rule.program) if rule else ():
            assert decode(json.loads(json.dumps(encode(mutant))), Program) == mutant
            predict(mutant, min((grid for grid, _ in task.pairs), key=np.size))
            assert arc.Rule(mutant).explain()
