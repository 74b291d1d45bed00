"""Further searches of a task, turned or changed."""

from dataclasses import replace

import numpy as np
import pytest

from relattice import arc
from relattice.arc.parts.poses import Attitude, Pose
from relattice.arc.rule.program import Plan, Program
from relattice.arc.scene.motions import turned
from relattice.arc.scene.scene import Scene
from relattice.arc.search import retries
from relattice.arc.search.candidates import Candidate, CandidatePool
from relattice.arc.search.effort import DEFAULT, Budget, Change, deadline_in
from relattice.arc.search.rules import find_rules
from relattice.arc.search.voting import vote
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
    assert rule.program.pose is None


def test_only_an_unsure_answer_is_retried_and_an_unturned_rule_is_shown(monkeypatch):
    searches, run = [], retries.LayerSearch.run
    monkeypatch.setattr(retries.LayerSearch, "run", lambda *each: searches.append(1) or run(*each))
    effort = replace(QUICK, retries=((DIHEDRAL[1], QUICK),))
    arc.solve([(grid, rolled(grid)) for grid in GRIDS[:3]], GRIDS[3:], effort=effort)
    assert len(searches) == 1
    rule = arc.fit([([[1, 0], [0, 0]], [[5, 0], [0, 0]])], effort=effort)
    assert len(searches) == 3 and rule.program.pose is None


def test_an_answer_that_several_searches_give_outranks_a_slightly_shorter_rule():
    pool = CandidatePool([], GRIDS[:1], Budget(DEFAULT, 0, deadline_in(None)))

    def ranking(*searches):
        rules = [
            Candidate(Program((Plan(default=colour),), 0), 20 + colour, None, pool, frozenset(own))
            for colour, own in enumerate(searches)
        ]
        return [camp.grid[0, 0] for camp in vote(rules, 0, Candidate.price)]

    assert ranking([0], [0], [1]) == [0, 1, 2]
    assert ranking([0], [0], [0, 1]) == [2, 0, 1]


def posed_pair(action, seed):
    """A red dot on the left edge, and a pattern that rolls away from it, all turned."""
    before = np.zeros((7, 7), int)
    before[3, 0], before[2:5, 2:5] = 2, np.random.default_rng(seed).choice([1, 3], (3, 3))
    after = np.hstack([before[:, :2], rolled(before[:, 2:])])
    return turned(action, before), turned(action, after)


def test_examples_that_face_different_ways_are_posed_alike(tmp_path):
    pairs = [posed_pair(action, seed) for seed, action in enumerate(DIHEDRAL[:3])]
    rule = arc.fit(pairs, effort=replace(IDLE, retries=((Change.POSE, DEFAULT),)))
    assert "First turn or mirror the grid so that the " in rule.explain()
    rule.save(tmp_path / "rule.json")
    for action in DIHEDRAL:
        before, after = posed_pair(action, 9)
        assert arc.load(tmp_path / "rule.json").predict(before).tolist() == after.tolist()
    assert any(part.startswith("the turn") for part in rule.unexportable())


def test_a_posed_rule_fits_the_examples_even_if_a_mutation_changed_its_background():
    pairs = []
    for seed, action in enumerate(DIHEDRAL[:3]):
        before = posed_pair(DIHEDRAL[0], seed)[0]
        before[before == 0] = 5
        pairs.append((turned(action, before), turned(action, before[:, :4])))
    effort = replace(IDLE, retries=((Change.POSE, QUICK),))
    rules = [
        arc.Rule(rule.program) for rule in find_rules(pairs, [np.full((3, 3), 4)], effort).rules
    ]
    assert rules and all(np.array_equal(rule.predict(x), y) for rule in rules for x, y in pairs)


@pytest.mark.parametrize("attitude", Attitude)
def test_a_pose_gives_the_same_attitude_however_the_grid_was_turned(attitude):
    grid = np.zeros((6, 9), int)
    grid[0, 1:5] = grid[1, 1] = 2
    grid[3, 7] = 1
    for action in DIHEDRAL:
        shown = turned(action, grid)
        posed = turned(Pose(2, attitude, corner=True).action(Scene(shown, 0)), shown)
        rows, columns = np.nonzero(posed == 2)
        if attitude in (Attitude.LEVEL, Attitude.WIDE):
            assert np.ptp(columns) > np.ptp(rows)
        else:
            assert posed.tolist() in (grid[::-1, ::-1].tolist(), grid[::-1, ::-1].T.tolist())


def test_a_colour_that_is_neither_black_nor_commonest_is_tried_as_the_background():
    def pair(seed):
        after = np.random.default_rng(seed).choice([1, 1, 1, 2], (6 + seed % 2, 7))
        margins = (seed % 2, 1 - seed % 2), (seed % 3, 2 - seed % 3)
        return np.pad(after, margins, constant_values=8), after

    rule = arc.fit(map(pair, range(3)), effort=replace(IDLE, retries=((Change.BACKGROUND, QUICK),)))
    assert rule.program.background == 8
    assert rule.predict(pair(4)[0]).tolist() == pair(4)[1].tolist()


def test_a_rule_found_without_an_example_must_fit_that_one_too():
    effort = replace(IDLE, retries=((Change.LEAVE_ONE_OUT, QUICK),))
    pairs = [(grid, rolled(grid)) for grid in GRIDS[:3]]
    assert arc.fit(pairs, effort=effort).predict(GRIDS[3]).tolist() == rolled(GRIDS[3]).tolist()
    pairs[2] = GRIDS[2], GRIDS[3]
    rule = arc.fit(pairs, effort=effort)
    assert rule is None or all(rule.predict(x).tolist() == y.tolist() for x, y in pairs)


def test_a_retry_leaves_out_the_families_that_the_first_search_does():
    pairs = [(grid, rolled(grid)) for grid in GRIDS[:3]]
    effort = replace(IDLE, retries=((DIHEDRAL[1], QUICK),))
    usual = find_rules(pairs, [], effort).rules[0].program.families
    rules = find_rules(pairs, [], replace(effort, without=frozenset(usual))).rules
    assert usual and not any(rule.program.uses(frozenset(usual)) for rule in rules)


def test_answers_with_the_same_cells_in_another_shape_are_rivals():
    pool = CandidatePool([], GRIDS[:1], Budget(DEFAULT, 0, deadline_in(None)))
    blank = Program((Plan(default=0),), 0)
    wide, tall = (Candidate(blank, 20, None, pool) for _ in range(2))
    wide.predictions, tall.predictions = [np.zeros((1, 2), int)], [np.zeros((2, 1), int)]
    assert wide.outcome != tall.outcome
