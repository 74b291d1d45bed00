"""`fit` and `solve`: from examples to a rule, and to ranked answers."""

import warnings
from collections.abc import Iterable
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any, Literal, get_args

from relattice.arc.grids import Grid, Pair, as_inputs, as_pairs
from relattice.arc.rule.rule import Rule
from relattice.arc.search.candidates import Candidate, Price
from relattice.arc.search.confidence import Confidence
from relattice.arc.search.effort import EFFORTS, Effort
from relattice.arc.search.rules import Found, find_rules
from relattice.arc.search.solution import Answer, Finding, Solution
from relattice.arc.search.voting import Camp, vote
from relattice.files import collector_paused

if TYPE_CHECKING:
    from relattice.arc.hints.hint import Hint

Method = Literal["exact", "gradient"]


def fit(
    pairs: Iterable[Any],
    *,
    hint: "str | Hint | None" = None,
    method: Method = "exact",
    effort: str | Effort = "default",
    time_limit: float | None = None,
) -> Rule | None:
    """The best rule that maps each input to its output, or None if none is found.

    A `hint`, such as "mirror it left to right", chooses among the rules that fit.

    >>> rule = fit([([[1, 2, 0]], [[0, 2, 1]]), ([[3, 0, 4, 4]], [[4, 4, 0, 3]])])
    >>> rule.predict([[5, 6]]).tolist()
    [[6, 5]]
    """
    return _warn_if_cut(search(pairs, [], effort, time_limit, hint=hint, method=method)).rule


def solve(
    pairs: Iterable[Any],
    test_inputs: Iterable[Any],
    *,
    hint: "str | Hint | None" = None,
    method: Method = "exact",
    effort: str | Effort = "default",
    time_limit: float | None = None,
) -> list[list[Answer]]:
    """For each test input, distinct answers, best first; none where no rule fits and applies."""
    solution = search(pairs, test_inputs, effort, time_limit, hint=hint, method=method)
    return _warn_if_cut(solution).answers


def search(
    pairs: Iterable[Any],
    test_inputs: Iterable[Any],
    effort: str | Effort,
    time_limit: float | None,
    *,
    hint: "str | Hint | None" = None,
    method: Method = "exact",
) -> Solution:
    """`time_limit` is in seconds. Without one, the exact method gives equal output for equal
    input on any machine. Hints and descent are imported only when they are asked for."""
    _check(effort, time_limit, method)
    examples, inputs = as_pairs(pairs), as_inputs(test_inputs)
    if hint is not None:
        from relattice.arc.hints.reading import as_hint

        hint = as_hint(hint)
    if method == "gradient":
        return _descend(examples, inputs, effort == "high", time_limit, hint)
    effort = EFFORTS[effort] if isinstance(effort, str) else effort
    effort = effort.widened() if hint else effort
    with collector_paused():  # until the scenes are freed, or it would first visit them all
        return choose(find_rules(examples, inputs, effort, time_limit), hint)


def choose(found: Found, hint: "Hint | None" = None) -> Solution:
    """One search serves any number of hints."""
    ranked = found.rules
    price: Price = Candidate.price
    if hint:
        from relattice.arc.hints.ranking import ranked_by

        ranked, price = ranked_by(hint, ranked)
    if not ranked:
        return Solution(None, [[] for _ in range(found.tests)], found.budget.timed_out)
    confidence, check = Confidence(ranked[0]), ranked[0].check
    best = _finding(ranked[0], confidence)
    answers = [_answers(vote(ranked, test, price), confidence) for test in range(found.tests)]
    held_out = (check.right, check.tried) if check.tried else None
    return Solution(best, answers, found.budget.timed_out, held_out)


def _check(effort: str | Effort, time_limit: float | None, method: str) -> None:
    if isinstance(effort, str) and effort not in EFFORTS:
        raise ValueError(f"effort: expected one of {', '.join(EFFORTS)}, received {effort!r}")
    if method not in (methods := get_args(Method)):
        raise ValueError(f"method: expected one of {', '.join(methods)}, received {method!r}")
    if time_limit is not None and not time_limit > 0:
        raise ValueError(
            f"time limit: expected a positive number of seconds, received {time_limit}"
        )


def _descend(
    pairs: list[Pair],
    inputs: list[Grid],
    thorough: bool,
    seconds: float | None,
    hint: "Hint | None",
) -> Solution:
    from relattice.arc.gradient.search import train_rules
    from relattice.arc.hints.gates import descend_with

    descend = partial(train_rules, pairs, inputs, thorough=thorough)
    return descend_with(hint, descend, seconds) if hint else descend(seconds)


def _answers(camps: list[Camp], confidence: Confidence) -> list[Answer]:
    answers: list[Answer] = []
    for camp in camps:
        # At most one answer is right, and a later one is no likelier than an earlier one.
        earlier = [answer.confidence for answer in answers]
        chance = min(confidence.of_answer(camp), 1 - sum(earlier), *earlier)
        answers.append(Answer(camp.grid, chance, _finding(camp.rules[0], confidence)))
    return answers


def _finding(candidate: Candidate, confidence: Confidence) -> Finding:
    program = replace(candidate.plainest, flaws=candidate.flaws)
    return Finding(program, confidence.of_rule(candidate))


def _warn_if_cut(solution: Solution) -> Solution:
    if solution.cut_short:
        warnings.warn("the time limit cut the search short: this is the best so far", stacklevel=3)
    return solution
