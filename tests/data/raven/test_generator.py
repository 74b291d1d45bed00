from functools import cache

import numpy as np
import pytest

from relattice.data.raven import CONFIGURATIONS, generate, generator
from relattice.data.raven.configurations import Attribute
from relattice.data.raven.problems import RuleType

COUNT = 2000
every_configuration = pytest.mark.parametrize("name", CONFIGURATIONS)
both_answer_sets = pytest.mark.parametrize("answers", ["classic", "unbiased"])


@cache
def problems_of(name, answers):
    return generate(name, COUNT, answers)


def rules_obeyed(nine, slots=None):
    """The rules of a whole matrix of numbers, or of sets of `slots` slots, from the definitions."""
    rows = [nine[:3], nine[3:6], nine[6:]]

    def step(value, by):
        return frozenset((slot + by) % slots for slot in value) if slots else value + by

    forms = {
        RuleType.CONSTANT: [lambda a, b, c: a == b == c],
        RuleType.PROGRESSION: [
            lambda a, b, c, by=by: (step(a, by), step(b, by)) == (b, c) for by in (-2, -1, 1, 2)
        ],
        RuleType.ARITHMETIC: [
            lambda a, b, c: c == (a | b if slots else a + b),
            lambda a, b, c: c == a - b,
        ],
        RuleType.DISTRIBUTE_THREE: [lambda *row: len(set(row)) == 3 and set(row) == set(nine[:3])],
    }
    return {rule for rule in RuleType for form in forms[rule] if all(form(*row) for row in rows)}


def readings(values, attribute, slots):
    """(rule, whether it is about number) for all that explains nine values of an attribute."""
    if attribute != Attribute.LAYOUT:
        barred = {RuleType.ARITHMETIC} if attribute == Attribute.TYPE else set()
        return {(rule, False) for rule in rules_obeyed(values) - barred}
    sets = [frozenset(slot for slot in range(slots) if value >> slot & 1) for value in values]
    numbers = rules_obeyed(list(map(len, sets))) - {RuleType.CONSTANT}
    return {(rule, False) for rule in rules_obeyed(sets, slots)} | {(r, True) for r in numbers}


@every_configuration
@both_answer_sets
def test_the_target_follows_the_recorded_rules_and_no_other_candidate_follows_any(name, answers):
    problems = problems_of(name, answers)[:25]
    slots = [len(component.slots) for component in problems.configuration.components]
    for index, values in enumerate(problems.values):
        for candidate in range(8):
            matrix = values[[*range(8), 8 + candidate]]
            found = {
                (place, each): readings(matrix[:, place, each].tolist(), each, slots[place])
                for place, each in np.ndindex(matrix.shape[1:])
            }
            assert all(found.values()) == (candidate == problems.targets[index])
            for (place, each), explanations in found.items() if all(found.values()) else ():
                counted = each == Attribute.LAYOUT and problems.counted[index, place]
                assert (problems.rules[index, place, each], counted) in explanations


@every_configuration
@both_answer_sets
def test_candidates_are_distinct_and_all_values_are_in_range(name, answers):
    problems = problems_of(name, answers)
    candidates = problems.values[:, 8:].reshape(COUNT, 8, -1)
    assert ((candidates[:, :, None] == candidates[:, None]).all(-1) == np.eye(8)).all()
    for place, component in enumerate(problems.configuration.components):
        for attribute in Attribute:
            used = set(np.unique(problems.values[:, :, place, attribute]))
            assert used == set(component.values(attribute))


def test_every_rule_occurs_where_it_can():
    problems = problems_of("distribute_four", "unbiased")
    layout, kind, size, color = problems.rules[:, 0].T
    counted = problems.counted[:, 0]
    assert set(size) == set(color) == set(layout[~counted]) == set(RuleType)
    assert set(kind) == set(RuleType) - {RuleType.ARITHMETIC}
    assert set(layout[counted]) == set(RuleType) - {RuleType.CONSTANT}


def most_common_values(problems):
    candidates = problems.values[:, 8:]
    agreement = (candidates[:, :, None] == candidates[:, None]).sum(axis=(2, 3, 4))
    return np.mean(agreement.argmax(axis=1) == problems.targets)


@every_configuration
def test_the_most_common_values_give_away_classic_answers_only(name):
    assert most_common_values(problems_of(name, "classic")) > 0.9
    assert most_common_values(problems_of(name, "unbiased")) == pytest.approx(1 / 8, abs=0.03)


@every_configuration
def test_unbiased_wrong_values_are_distributed_like_the_right_ones(name):
    problems = generate(name, 8000)
    candidates = problems.values[:, 8:].copy()
    candidates[..., Attribute.LAYOUT] = np.bitwise_count(candidates[..., Attribute.LAYOUT])
    right = candidates[np.arange(len(problems)), problems.targets]
    for value in range(10):
        # Under no leak these have mean zero, so their sum is within a few of its deviations.
        excess = (right == value) - (candidates == value).mean(axis=1)
        assert (abs(excess.sum(axis=0)) <= 4 * np.sqrt(np.square(excess).sum(axis=0))).all()
    assert (problems.angles[:, 8:] == problems.angles[:, 8:9]).all()


def test_the_seed_and_the_configuration_decide_the_problems():
    left_right, up_down = (name for name in CONFIGURATIONS if name.startswith(("left", "up")))
    first = generate(up_down, 5, seed=3)
    longer = generate(up_down, 3000, seed=3)[:5]
    assert (first.values == longer.values).all() and (first.angles == longer.angles).all()
    assert (first.values != generate(up_down, 5, seed=4).values).any()
    assert (first.values != generate(left_right, 5, seed=3).values).any()


def test_a_problem_with_two_answers_is_never_returned(monkeypatch):
    def all_right(components, matrices, mixed, random):
        return matrices.values[:, 8:].repeat(8, axis=1), np.ones(len(mixed), bool)

    monkeypatch.setitem(generator.ANSWER_SETS, "classic", all_right)
    with pytest.raises(RuntimeError, match="solver disagrees"):
        generate("center_single", 1, "classic")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("centre", 1), "configuration: expected one of center_single, .* received 'centre'"),
        (("center_single", 0), "count: expected at least 1, received 0"),
        (("center_single", 1, "fair"), "answers: expected one of .* received 'fair'"),
    ],
)
def test_bad_arguments_are_named(arguments, message):
    with pytest.raises(ValueError, match=message):
        generate(*arguments)
