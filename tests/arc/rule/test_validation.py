"""Whatever a rule file holds, it is refused by name or gives a rule that runs."""

import json
import random
from contextlib import suppress
from dataclasses import fields
from pathlib import Path
from types import NoneType, UnionType
from typing import Union, get_args, get_origin, get_type_hints

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from relattice import arc
from relattice.arc.parts.base import FAMILIES, Frame, Head, Measure
from relattice.arc.rule.program import Plan
from relattice.arc.rule.storage import ABSTRACT, decode, encode
from relattice.arc.scene.steps import Choice, Step
from relattice.arc.search.backgrounds import likely_backgrounds
from relattice.arc.search.nodes import root
from relattice.lattice import Dihedral

STORED = Path(__file__).with_name("rule_format_1.json")
GRID = [[0, 2, 0, 5, 1, 1], [2, 2, 0, 5, 0, 0], [5, 5, 5, 5, 5, 5], [0, 0, 3, 5, 0, 2]]
NUMBERS = [0, 0, 1, 1, 1, 2, 2, 3, 10, -1, -2, 200, 16000, -16000]


def families(kind):
    return [f for _, f in sorted(FAMILIES.items()) if issubclass(f, kind) and f not in ABSTRACT]


def invent(kind, chance):
    """JSON of the right types, with any values."""
    if get_origin(kind) in (Union, UnionType):
        return invent(chance.choice(get_args(kind)), chance)
    if get_origin(kind) is tuple:
        return [invent(get_args(kind)[0], chance) for _ in range(chance.choice([0, 1, 1, 2]))]
    if kind is Step:
        return chance.choices(chance.choice([NUMBERS, [-1, 0, 1], [-1, 0, 1]]), k=2)
    if plain := {NoneType: [None], bool: [False, True], int: NUMBERS}.get(kind):
        return chance.choice(plain)
    if issubclass(kind, Choice):
        return chance.choice(list(kind)).name
    family = kind if kind is Dihedral else chance.choice(families(kind))
    hints = get_type_hints(family)
    values = {field.name: invent(hints[field.name], chance) for field in fields(family)}
    return {"type": family.__name__} | values


def refused_or_runs(path, document):
    path.write_text(json.dumps(document))
    try:
        rule = arc.load(path)
    except ValueError as error:
        assert path.name in str(error)
        return
    assert rule.explain() and 0 <= rule.confidence <= 1
    with suppress(arc.RuleDoesNotApply):
        assert set(rule.predict(GRID).flat) <= set(range(10))


@pytest.mark.parametrize("kind", [Frame, Head, Measure, Plan])
def test_every_family_with_any_values(tmp_path, kind):
    chance = random.Random(0)
    for family in families(kind):
        for _ in range(2 + 3 * len(fields(family))):
            part = invent(family, chance)
            test = {"type": "Condition", "subject": part, "relation": "IS", "value": 1}
            clause = {"type": "Clause", "conditions": [test], "paint": 1, "turns": True}
            use = {Frame: {"frame": part}, Head: {"default": part}, Measure: {"clauses": [clause]}}
            plan = {"type": "Plan"} | use.get(kind, part)
            rule = {"type": "Program", "background": 0, "plans": [plan]}
            refused_or_runs(tmp_path / "rule.json", {"format": 1, "confidence": 1, "rule": rule})


def places(value):
    for key in value if isinstance(value, dict) else range(len(value)):
        yield value, key
        if isinstance(value[key], list | dict):
            yield from places(value[key])


@settings(max_examples=200)
@given(
    st.randoms(),
    st.sampled_from([None, True, 0, -1, 11, 10**400, 0.5, float("nan"), "", "Here", [], [[]], {}])
    | st.sampled_from([{"type": name} for name in ("Part", "Head", "Here", "Dihedral")]),
)
def test_the_stored_rule_with_any_one_value_changed(tmp_path_factory, chance, value):
    document = json.loads(STORED.read_bytes())
    holder, key = chance.choice(list(places(document)))
    holder[key] = value
    refused_or_runs(tmp_path_factory.getbasetemp() / "changed.json", document)


def test_every_part_that_the_solver_proposes_can_be_loaded(training):
    parts = {
        part
        for task in list(training.values())[::16]
        for demos in (root(task.pairs, each).demos for each in likely_backgrounds(task.pairs))
        for kind in (Frame, Head, Measure)[: 3 if demos.sized else 1]
        for family in families(kind)
        for part in family.propose(demos)
    }
    for part in {*parts, *(part.turned() for part in parts)}:
        assert decode(json.loads(json.dumps(encode(part))), type(part)) == part
