"""One whole search, and the rules that it leaves to choose among.

A task too large to search whole is searched on a few examples, and its rules are checked on the
rest. Those that the best rule gets wrong join the next round (counterexample-guided synthesis).
"""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from itertools import islice

from relattice.arc.grids import Grid, Pair
from relattice.arc.search.candidates import Candidate, CandidatePool
from relattice.arc.search.effort import Budget, Effort, deadline_in
from relattice.arc.search.retries import search_until_sure

MOST_EXAMPLES, MOST_CELLS = 100, 81_920
"""That one search takes: in its inputs, and in its outputs. Memory grows in proportion."""
FIRST_EXAMPLES, COUNTEREXAMPLES, ROUNDS = 8, 4, 3
"""More examples slow a search, and seldom help unless they refute its rule."""
GOLDEN = (1 + 5**0.5) / 2
SCREENING_EXAMPLES = 24
"""Every rule is tried on this many held-out examples, and the best one on all of them."""
MOST_TESTS, TESTS_SHOWN, RULES_FOR_MANY_TESTS = 100, 3, 8
"""The search runs its rules on the test inputs. Past the first number it sees only a few of them,
and only a few rules answer the rest."""


@dataclass(frozen=True)
class Found:
    rules: list[Candidate]
    """Best first."""
    tests: int
    budget: Budget


def find_rules(
    pairs: list[Pair], inputs: list[Grid], effort: Effort, seconds: float | None = None
) -> Found:
    deadline = deadline_in(seconds)
    if len(_within_limits(pairs, range(len(pairs)))) == len(pairs):
        return _search(pairs, inputs, list(range(len(pairs))), effort, deadline)
    rounds, fitted = [], _spread(pairs, 0)
    for number in range(1, ROUNDS + 1):
        rounds.append(found := _search(pairs, inputs, fitted, effort, deadline))
        if found.rules:
            more = _within_limits(pairs, fitted + found.rules[0].check.missed[:COUNTEREXAMPLES])
        else:  # one of these examples may be faulty
            more = _spread(pairs, number)
        if more == fitted or found.budget.timed_out:
            break
        fitted = more
    best = max(rounds, key=lambda found: found.rules[0].check.accuracy if found.rules else -1)
    return replace(best, budget=rounds[-1].budget)


def _search(
    pairs: list[Pair], inputs: list[Grid], fitted: list[int], effort: Effort, deadline: float
) -> Found:
    """Search on the examples with these numbers."""
    examples = [pairs[number] for number in fitted]
    shown = inputs if len(inputs) <= MOST_TESTS else inputs[:TESTS_SHOWN]
    budget = Budget(effort, sum(output.size for _, output in examples), deadline)
    rules = search_until_sure(examples, shown, budget)
    if len(examples) < len(pairs) or len(shown) < len(inputs):
        pool = CandidatePool(pairs, inputs, budget, fitted)
        rules = _screened([replace(rule, pool=pool) for rule in rules], pool.held_out)
    kept = rules if len(shown) == len(inputs) else rules[:RULES_FOR_MANY_TESTS]
    return Found(kept, len(inputs), budget)


def _screened(rules: list[Candidate], held_out: list[int]) -> list[Candidate]:
    """The rules that get the most of a sample of the held-out examples right, in their order."""
    sample = held_out[:: max(1, len(held_out) // SCREENING_EXAMPLES)]
    best: list[Candidate] = []
    fewest = len(sample)
    for rule in rules:
        misses = sum(1 for _ in islice(filter(rule.misses, sample), fewest + 1))
        if misses < fewest:
            best, fewest = [], misses
        if misses == fewest:
            best.append(rule)
        if rule.pool.budget.late:
            break
    return best


def _spread(pairs: list[Pair], draw: int) -> list[int]:
    """A few examples from all over the list, which may be sorted or cycle through kinds. Steps of
    the golden ratio cover it evenly and fall in with no period."""
    steps = range(draw * FIRST_EXAMPLES, (draw + 1) * FIRST_EXAMPLES)
    return _within_limits(pairs, dict.fromkeys(int(n * GOLDEN % 1 * len(pairs)) for n in steps))


def _within_limits(pairs: list[Pair], numbers: Iterable[int]) -> list[int]:
    """As many of these examples, from the first on, as one search takes."""
    kept, read, written = [], 0, 0
    for number in islice(numbers, MOST_EXAMPLES):
        read, written = read + pairs[number][0].size, written + pairs[number][1].size
        if max(read, written) > MOST_CELLS:
            break
        kept.append(number)
    return kept
