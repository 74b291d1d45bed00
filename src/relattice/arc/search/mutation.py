"""Rivals of the best rules that differ from them in one option, and still fit the examples.

The search proposes only one of the parts that look the same on the examples: pieces, say, and not
objects, where every object has one colour. A test input may tell them apart.
"""

from collections.abc import Iterator
from dataclasses import replace
from functools import cache
from typing import Any, get_args

from relattice.arc.grids import COLOUR_COUNT, Colour
from relattice.arc.parts.base import Part, field_types
from relattice.arc.parts.frames.crop import Same
from relattice.arc.rule.program import Condition, Plan, Program
from relattice.arc.scene.steps import Choice
from relattice.arc.search.candidates import Candidate
from relattice.arc.search.effort import Effort

MUTANT_BITS = 4.0
"""A mutant is not sought on its merits, so it ranks behind the rivals that were."""
SEED_SLACK, LONGEST_SEED = 10.0, 75.0
"""Bits. A rule so far behind the best, or so long, is not made right by one option."""
MOST_CELLS = 200_000
"""Summed over the layers of all the mutants that are tried on the smallest example."""


def with_mutants(rules: list[Candidate], seeds: int) -> list[Candidate]:
    """Best first. A mutant is kept only if it answers some test input unlike its parent."""
    if not (rules and rules[0].pool.inputs):
        return rules
    pool, known, found = rules[0].pool, {rule.program for rule in rules}, []
    examples = sorted(pool.fitted, key=lambda number: pool.pairs[number][0].size)
    left = MOST_CELLS // max(grid.size for grid in pool.pairs[examples[0]])
    for parent in _unlike(rules)[:seeds]:
        for program in mutants(parent.program):
            if program in known or not pool.budget.effort.allowed([program]):
                continue
            if (left := left - len(program.plans)) < 0 or pool.budget.late:
                break
            known.add(program)
            if not all(_is_sought(plan, pool.budget.effort) for plan in program.plans):
                continue
            bits = parent.bits + MUTANT_BITS + max(0, program.bits - parent.program.bits)
            mutant = Candidate(program, bits, parent.last, pool)
            if not any(map(mutant.misses, examples)) and mutant.outcome != parent.outcome:
                found.append(mutant)
    return sorted(rules + found, key=lambda rule: rule.cost)


def _unlike(rules: list[Candidate]) -> list[Candidate]:
    """The best rule of each set of families. One that repeats would take too long to try."""
    longest = min(rules[0].bits + SEED_SLACK, LONGEST_SEED)
    first: dict[object, Candidate] = {}
    for rule in rules:
        if rule.bits < longest and not (rule.flawed or any(p.repeats for p in rule.program.plans)):
            first.setdefault(rule.program.families, rule)
    return list(first.values())


def _is_sought(plan: Plan, effort: Effort) -> bool:
    """Whether the search itself may set these flags. It cannot run a frame that repeats."""
    if plan.repeats and not (effort.repeats and plan.frame == Same()):
        return False
    return effort.turns or not any(clause.turns for clause in plan.clauses)


def mutants(program: Program) -> Iterator[Program]:
    """With one option changed wherever it stands, and then with any one field changed."""
    for option in dict.fromkeys(_options_in(program)):
        yield from (_swapped(program, option, other) for other in type(option))
    yield from _changed(program)


def _fields(part: Part) -> dict[str, Any]:
    """To change how a condition compares would all but never fit."""
    return {"subject": part.subject} if isinstance(part, Condition) else vars(part)


def _options_in(value: Any) -> Iterator[Choice]:
    if isinstance(value, Choice):
        yield value
    for inner in _fields(value).values() if isinstance(value, Part) else ():
        for item in inner if type(inner) is tuple else [inner]:
            yield from _options_in(item)


def _swapped(value: Any, old: Choice, new: Choice) -> Any:
    if isinstance(value, Part):
        return type(value)(*(_swapped(field, old, new) for field in vars(value).values()))
    if type(value) is tuple:
        return tuple(_swapped(item, old, new) for item in value)
    return new if value is old else value


def _changed(value: Any) -> Iterator[Any]:
    if type(value) is tuple:
        for place, item in enumerate(value):
            yield from ((*value[:place], other, *value[place + 1 :]) for other in _changed(item))
    for name, field in _fields(value).items() if isinstance(value, Part) else ():
        if isinstance(field, Part) or type(field) is tuple:
            others = _changed(field)
        else:
            plain = _plain_values(field_types(value.__class__)[name])
            others = (other for other in plain if not type(other) is type(field) is int)
        yield from (replace(value, **{name: other}) for other in others)


@cache
def _plain_values(kind: Any) -> list[Any]:
    """The options, flags and colours that a field of this type may hold."""
    if kind == Colour:
        return list(range(COLOUR_COUNT))
    if kind is bool:
        return [False, True]
    if isinstance(kind, type) and issubclass(kind, Choice):
        return list(kind)
    return [None] if kind is type(None) else [v for k in get_args(kind) for v in _plain_values(k)]
