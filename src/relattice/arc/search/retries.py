"""Further searches of a task whose answer is in doubt, each of the task seen in another way.

A beam breaks ties by the order of its candidates, and some parts read a grid from its top left,
so each view finds other rules. Those that fit the task as given all vote together.
"""

from collections.abc import Hashable, Iterator
from dataclasses import dataclass, replace
from itertools import count

from relattice.arc.grids import Grid, Pair
from relattice.arc.parts.poses import Pose
from relattice.arc.rule.program import Program
from relattice.arc.scene.motions import turned
from relattice.arc.scene.scene import background_of
from relattice.arc.search.backgrounds import likely_backgrounds, unlikely_backgrounds
from relattice.arc.search.candidates import Candidate, CandidatePool, Tested
from relattice.arc.search.confidence import Confidence
from relattice.arc.search.effort import Budget, Change, Effort
from relattice.arc.search.layers import LayerSearch
from relattice.arc.search.posing import telling_poses
from relattice.arc.search.solution import MOST_ANSWERS
from relattice.arc.search.voting import vote
from relattice.files import collector_paused
from relattice.lattice import IDENTITY, Dihedral

SURE = 0.8
"""Over nine in ten answers with this confidence are right, so more search has little to win."""
TURNED_BITS = 0.5
"""Of two like rules, the one that needs no turn is shown."""
POSED_BITS, OTHER_BACKGROUND_BITS = 4.0, 4.0
MOST_POSES, MOST_BACKGROUNDS, MOST_LEFT_OUT = 2, 2, 4
LEAST_KEPT = 2
"""Examples. The rules of a single one seldom fit another."""
MIRROR = Dihedral(flip_columns=True)


@dataclass(frozen=True)
class View:
    """One way to put a task to the search."""

    bits: float = 0
    pose: Pose | Dihedral | None = None
    background: int | None = None
    """In place of the likely ones."""
    left_out: int | None = None
    """The number of an example that only checks the rules."""


def search_until_sure(pairs: list[Pair], inputs: list[Grid], budget: Budget) -> list[Candidate]:
    """The rules of the effort's own search and of as many retries as it takes, best first."""
    with collector_paused():
        rules = LayerSearch(pairs, inputs, budget).run(likely_backgrounds(pairs))
    pool, numbers = CandidatePool(pairs, inputs, budget), count(1)
    for change, effort in budget.effort.retries:
        if budget.late or _sure(rules):
            break
        for view in _views(change, pairs):
            if not budget.late:
                rules = _joined(rules, _search(view, effort, pool), next(numbers))
    return rules


def _joined(rules: list[Candidate], found: list[Candidate], search: int) -> list[Candidate]:
    known = {rule.program: rule for rule in rules}
    for rule in found:
        known.setdefault(rule.program, rule).searches |= {search}
    return sorted(known.values(), key=lambda rule: rule.cost)


def _views(change: Change | Dihedral, pairs: list[Pair]) -> Iterator[View]:
    match change:
        case Dihedral():
            yield View() if change == IDENTITY else View(TURNED_BITS, change)
        case Change.POSE:
            yield from (View(POSED_BITS, pose) for pose in telling_poses(pairs)[:MOST_POSES])
        case Change.BACKGROUND:
            for colour in unlikely_backgrounds(pairs)[:MOST_BACKGROUNDS]:
                yield View(OTHER_BACKGROUND_BITS, background=colour)
        case Change.LEAVE_ONE_OUT:  # every other one is mirrored too, for variety
            for number in range(len(pairs) * (len(pairs) > LEAST_KEPT))[:MOST_LEFT_OUT]:
                yield View(TURNED_BITS, None if number % 2 else MIRROR, left_out=number)


def _search(view: View, effort: Effort, pool: CandidatePool) -> list[Candidate]:
    """The rules are for the task as given."""
    backgrounds = likely_backgrounds(pool.pairs) if view.background is None else [view.background]
    if isinstance(view.pose, Pose):  # it turns a grid by what is foreground
        backgrounds = backgrounds[:1]

    def action(grid: Grid) -> Dihedral:
        return Program((), None, pose=view.pose).action(grid, background_of(grid, backgrounds[0]))

    kept = [pair for number, pair in enumerate(pool.pairs) if number != view.left_out]
    pairs = [(turned(action(x), x), turned(action(x), y)) for x, y in kept]
    inputs = [turned(action(grid), grid) for grid in pool.inputs]
    first = pool.budget.effort  # what it leaves out, so do its retries
    effort = replace(effort, turns=first.turns, repeats=first.repeats, without=first.without)
    budget = Budget(effort, sum(output.size for _, output in pairs), pool.budget.deadline)
    with collector_paused():
        found = LayerSearch(pairs, inputs, budget).run(backgrounds)
    rules, leaders = [], dict[Hashable, Candidate]()
    for rule in found:
        program = replace(rule.program, pose=view.pose)
        posed = Candidate(program, rule.bits + view.bits, None, pool, frozenset())
        unseen = [] if view.left_out is None else [view.left_out]
        # A mutant with another background may turn the examples otherwise than the search did.
        turns_otherwise = isinstance(view.pose, Pose) and program.background != backgrounds[0]
        if not any(map(posed.misses, pool.fitted if turns_otherwise else unseen)):
            # To cross-validate takes time, and only the best rule behind an answer is asked.
            leads = leaders.setdefault(rule.outcome, rule) is rule and len(leaders) <= MOST_ANSWERS
            posed.last = Tested(rule.flawed, leads and rule.cross_validates)
            rules.append(posed)
    pool.budget.timed_out |= budget.timed_out
    return rules


def _sure(rules: list[Candidate]) -> bool:
    if not rules:
        return False
    confidence, tests = Confidence(rules[0]), range(len(rules[0].pool.inputs))
    if not tests:
        return confidence.of_rule(rules[0]) >= SURE
    votes = (vote(rules, test, Candidate.price) for test in tests)
    return all(camps and confidence.of_answer(camps[0]) >= SURE for camps in votes)
