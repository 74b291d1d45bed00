"""What each expression says of the objects of a small grid, worked out from its words.

Objects are numbered in reading order. A relationship is given as each object's nearest partner.
"""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from relattice.arc.parts.objects.expressions import (
    Property,
    Quantity,
    Relationship,
    Way,
    options,
    synonyms,
    value,
)
from relattice.arc.parts.objects.properties import (
    Build,
    Built,
    Counted,
    Degree,
    Foremost,
    Holding,
    Hued,
    Partnered,
)
from relattice.arc.parts.objects.quantities import Amount, Clearance, Own
from relattice.arc.parts.objects.relationships import (
    Compared,
    Comparison,
    Lying,
    Matched,
    Such,
    Tie,
    Tied,
)
from relattice.arc.parts.objects.ways import Compass, Pointed, Pointer
from relattice.arc.scene.grouping import Grouping
from relattice.arc.scene.objects import Objects
from relattice.arc.scene.roles import Role
from relattice.arc.scene.scene import Scene
from relattice.arc.scene.steps import DOWN, LEFT, RIGHT, UP
from relattice.arc.scene.traits import Trait

FILES = ("quantities", "properties", "relationships", "ways")
SIZE = Own(Trait.SIZE)
BARS = "1.222.11.3"
MARKED = "112.2.33.113"
RING = "111.. 1.1.2 111.."
NESTED = "11111.3 1...1.. 1.2.1.. 1...1.. 11111.."
EXAMPLES = [
    (SIZE, BARS, [1, 3, 2, 1]),
    (Amount(1), MARKED, [2, 0, 0, 2]),
    (Clearance(RIGHT), BARS, [9, 5, 2, 0]),
    (Degree(Tied(Tie.INSIDE)), NESTED, [1, 0, 0]),
    (Hued(1, negated=True), BARS, [0, 1, 0, 1]),
    (Hued(Role.RAREST), BARS, [0, 0, 0, 1]),
    (Built(Build.DOT), BARS, [1, 0, 0, 1]),
    (Built(Build.LINE), BARS, [0, 1, 1, 0]),
    (Built(Build.HOLLOW), RING, [1, 0]),
    (Built(Build.SPANNING), RING, [1, 0]),
    (Built(Build.MIXED), MARKED, [1, 0, 0, 1]),
    (Counted(SIZE, 2), BARS, [0, 0, 1, 0]),
    (Foremost(SIZE, least=True), BARS, [1, 0, 0, 1]),
    (Foremost(SIZE, among=Tied(Tie.COLOUR)), BARS, [0, 1, 1, 1]),
    (Partnered((Lying(LEFT), Such(Hued(2)))), BARS, [0, 0, 1, 1]),
    (Holding(3), MARKED, [0, 0, 1, 1]),
    (Tied(Tie.COLOUR), BARS, [2, -1, 0, -1]),
    (Tied(Tie.SHAPE), BARS, [3, -1, -1, 0]),
    (Tied(Tie.TURNED_SHAPE), "11.2 ...2", [1, 0]),
    (Tied(Tie.ITS_MARK), MARKED, [1, -1, -1, 2]),
    (Tied(Tie.AROUND), NESTED, [-1, -1, 0]),
    (Tied(Tie.ROW), NESTED, [2, 0, 0]),
    (Tied(Tie.DIAGONAL), "1..3 .... ..2.", [2, -1, 0]),
    (Tied(Tie.HOLE), RING, [-1, 0]),
    (Lying(RIGHT), BARS, [1, 2, 3, -1]),
    (Compared(SIZE, Comparison.MORE), BARS, [1, -1, 1, 2]),
    (Compared(Clearance(LEFT), Comparison.NEXT), BARS, [1, 2, 3, 0]),
    (Compared(Clearance(LEFT), Comparison.OPPOSITE), BARS, [3, 2, 1, 0]),
    (Matched(Clearance(LEFT), SIZE, ranked=True), "111.2.33", [2, 0, 1]),
    (Such(Hued(3)), BARS, [3, 3, 3, -1]),
    (Compass(UP), "1.2", [UP, UP]),
    (Pointed(Pointer.MARK), "112.211.3", [RIGHT, LEFT, (0, 0)]),
    (Pointed(Pointer.TIP), "111 .1.", [DOWN]),
    (Pointed(Pointer.WEIGHT), "111 .1.", [UP]),
    (Pointed(Pointer.OPENING, away=True), "111 1.. 111", [LEFT]),
    (Pointed(Pointer.BORDER), "..... ..... ...1. ..... .....", [RIGHT]),
]


@pytest.mark.parametrize(("expression", "grid", "expected"), EXAMPLES, ids=str)
def test_each_means_what_it_says(canvas, expression, grid, expected):
    objects = Objects([canvas(grid)], Grouping.OBJECT)
    found = value(objects, expression)
    found = objects.nearest(found) if isinstance(expression, Relationship) else found
    assert np.array_equal(found, expected)


def test_every_family_has_an_example(families):
    kinds = (Quantity, Property, Relationship, Way)
    own = {each for kind in kinds for each in families(kind) if each.__module__.endswith(FILES)}
    assert {type(each) for each, *_ in EXAMPLES} == own


@settings(max_examples=6)
@given(st.lists(arrays(int, (5, 6), elements=st.integers(0, 3)), min_size=2, max_size=2))
def test_an_object_is_not_affected_by_the_other_scenes_of_its_table(grids):
    scenes = [Scene(np.pad(grid, (0, n + 1), constant_values=2), 0) for n, grid in enumerate(grids)]
    both, alone = Objects(scenes, Grouping.PIECE), Objects(scenes[:1], Grouping.PIECE)
    for kind in (Quantity, Property, Way, Relationship):
        for expression in options(both, kind):
            own = value(alone, expression)
            assert np.array_equal(value(both, expression)[tuple(map(slice, own.shape))], own)


def test_expressions_that_agree_are_listed_once_and_kept_as_synonyms(canvas):
    objects = Objects([canvas("1.22")], Grouping.PIECE)
    listed = [value(objects, each).tobytes() for each in options(objects, Property)]
    assert len(listed) == len(set(listed))
    assert Hued(1) in synonyms(objects, Property, Built(Build.DOT))
