"""Further searches of a task in other orientations."""

from dataclasses import replace

import numpy as np
import pytest

from relattice import arc
from relattice.arc.search import retries
from relattice.arc.search.effort import DEFAULT
from relattice.lattice import DIHEDRAL

QUICK = replace(DEFAULT, work=20)
IDLE = replace(DEFAULT, work=0)
GRIDS = list(np.random.default_rng(0).integers(1, 6, (4, 4, 6)))


def rolled(grid):
    return np.roll(grid, 1, axis=1)


@pytest.mark.parametrize("action", DIHEDRAL)
def test_a_rule_found_in_any_orientation_runs_on_the_task_as_given(action):
    pairs = [(grid, rolled(grid)) for grid in GRIDS[:3]]
    pairs[1][1][0, 4] = 8
    effort = replace(IDLE, retries=((action, QUICK),))
    answer = arc.solve(pairs, GRIDS[3:], effort=effort)[0][0]
    assert answer.grid.tolist() == answer.rule.predict(GRIDS[3]).tolist()
    assert answer.grid.tolist() == rolled(GRIDS[3]).tolist()
    assert "Example 2 seems to have a wrong cell at row 1, column 5" in answer.rule.explain()


def test_a_rule_that_needs_no_turn_is_shown_without_one():
    effort = replace(IDLE, retries=((DIHEDRAL[1], QUICK),))
    rule = arc.fit([(grid, grid.repeat(2, 0).repeat(2, 1)) for grid in GRIDS], effort=effort)
    assert len(rule.program.plans) == 1


def test_only_an_unsure_answer_is_retried_and_an_unturned_rule_is_shown(monkeypatch):
    searches, run = [], retries.LayerSearch.run
    monkeypatch.setattr(retries.LayerSearch, "run", lambda self: searches.append(1) or run(self))
    effort = replace(QUICK, retries=((DIHEDRAL[1], QUICK),))
    arc.solve([(grid, rolled(grid)) for grid in GRIDS[:3]], GRIDS[3:], effort=effort)
    assert len(searches) == 1
    rule = arc.fit([([[1, 0], [0, 0]], [[5, 0], [0, 0]])], effort=effort)
    assert len(searches) == 3 and len(rule.program.plans) == 1
