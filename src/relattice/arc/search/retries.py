"""Further searches of a task whose answer is in doubt: wider, deeper, and turned or mirrored.

A beam breaks ties by the order of its candidates, and some parts read a grid from its top left,
so each orientation finds other rules. All of them vote together, which favours an answer that
does not depend on the orientation.
"""

from dataclasses import replace

from relattice.arc.grids import Grid, Pair
from relattice.arc.parts.frames.resize import Reorient
from relattice.arc.rule.program import Plan, Program
from relattice.arc.scene.motions import index_map
from relattice.arc.search.candidates import Candidate, CandidatePool
from relattice.arc.search.confidence import Confidence
from relattice.arc.search.effort import Budget
from relattice.arc.search.layers import LayerSearch
from relattice.arc.search.voting import vote
from relattice.files import collector_paused
from relattice.lattice import IDENTITY, Dihedral

SURE = 0.7
"""About nine in ten answers with this confidence are right, so more search has little to win."""
TURNED_BITS = 0.5
"""Of two like rules, the one that needs no turn is shown."""
MOST_RULES = 120


def search_until_sure(pairs: list[Pair], inputs: list[Grid], budget: Budget) -> list[Candidate]:
    """The rules of the effort's own search and of as many retries as it takes, best first."""
    with collector_paused():
        rules = LayerSearch(pairs, inputs, budget).run()
    pool = CandidatePool(pairs, inputs, budget)
    for action, effort in budget.effort.retries:
        if _sure(rules) or budget.late:
            break
        own = Budget(effort, sum(output.size for _, output in pairs), budget.deadline)
        turned = [(_turned(action, before), _turned(action, after)) for before, after in pairs]
        found = search_until_sure(turned, [_turned(action, grid) for grid in inputs], own)
        budget.timed_out |= own.timed_out
        extra = TURNED_BITS * (action != IDENTITY)
        more = [Candidate(_around(action, r.program), r.bits + extra, r.last, pool) for r in found]
        distinct = {rule.program: rule for rule in (*more, *rules)}
        shortest = sorted(distinct.values(), key=lambda rule: rule.bits)[:MOST_RULES]
        rules = sorted(shortest, key=lambda rule: rule.cost)
    return rules


def _sure(rules: list[Candidate]) -> bool:
    if not rules:
        return False
    confidence, tests = Confidence(rules[0]), range(len(rules[0].pool.inputs))
    if not tests:
        return confidence.of_rule(rules[0]) >= SURE
    votes = (vote(rules, test, Candidate.price) for test in tests)
    return all(camps and confidence.of_answer(camps[0]) >= SURE for camps in votes)


def _turned(action: Dihedral, grid: Grid) -> Grid:
    return grid.ravel()[index_map(action, (grid.shape[0], grid.shape[1]))]


def _around(action: Dihedral, program: Program) -> Program:
    """The rule for the task as given: turn the grid, run `program`, and turn the result back."""
    if action == IDENTITY:
        return program
    there, back = Plan(Reorient(action)), Plan(Reorient(action.inverse()))
    return replace(program, plans=(there, *program.plans, back))
