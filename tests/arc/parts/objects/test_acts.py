"""What each placement draws. Spaces part a grid's rows, and "." is black."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays

from relattice.arc.parts.base import measure
from relattice.arc.parts.objects.alignments import Aligned, Form, Orbit, Reference, Reflected, Span
from relattice.arc.parts.objects.arrangement import Act, Arrangement, Choosing, Fate, Ink
from relattice.arc.parts.objects.placements import Couples, Fit, Fitted, Pinned, Placement, Stay
from relattice.arc.parts.objects.properties import Holding
from relattice.arc.parts.objects.quantities import Own
from relattice.arc.parts.objects.queues import Queued
from relattice.arc.parts.objects.repainting import Repainted, Scheme
from relattice.arc.parts.objects.travel import Anchors, Course, Stop, Travel
from relattice.arc.parts.objects.ways import Compass, Pointed, Pointer
from relattice.arc.rule.sentences import sentences
from relattice.arc.scene.grouping import Grouping
from relattice.arc.scene.objects import Objects
from relattice.arc.scene.scene import Scene
from relattice.arc.scene.steps import LEFT, RIGHT, UP
from relattice.arc.scene.traits import Trait
from relattice.lattice import DIHEDRAL, Dihedral

ANCHOR, ITSELF, GRID = Reference.ANCHOR, Reference.ITSELF, Reference.GRID
SIZE, EAST = Own(Trait.SIZE), Compass(RIGHT)
BLUE = Choosing(Grouping.OBJECT, (Holding(1),), ())
"""Each object with blue in it, and the nearest other."""
MOVES = [
    (Stay(), "1.2", "1.2"),
    (Travel(EAST, 2), "1....2", "..1..2"),
    (Travel(EAST, Stop.BLOCKED), "1.13...2", "....1132"),
    (Travel(EAST, Stop.BORDER), "13.2...", "...2.13"),
    (Travel(EAST, SIZE), "131....2", "...131.2"),
    (Travel(EAST, Anchors(SIZE)), "1....222", "...1.222"),
    (Travel(EAST, Stop.SPACED, mirrored=True, repeats=True), "13.......2", "...31.31.3"),
    (Travel(Pointed(Pointer.MARK), 1), ".311.2", "311..2"),
    (Travel(Anchors(Pointed(Pointer.MARK)), 1), ".1.322", "1..322"),
    (Travel(Course.TOWARDS, Stop.CONTACT), "1... .... ...2", ".... ..1. ...2"),
    (Travel(Course.TOWARDS, Stop.PAST), "...2..13", ".132...."),
    (Travel(Course.TOWARDS, Stop.MIRRORED, mirrored=True), "13.2....", "...2.31."),
    (Travel(Course.TOWARDS, Stop.ENTRY), "1.222", "..122"),
    (Travel(Course.TOWARDS, Stop.FAR), "11.222", "...211"),
    (Travel(Course.AWAY, Stop.EXTENT), "..11.2", "11...2"),
    (Aligned(ANCHOR, Span.CENTRE, Span.CENTRE), "1.222", "..212"),
    (Aligned(ANCHOR, Span.END, Span.KEEP), "1.2 ..2", "..2 1.2"),
    (Aligned(ANCHOR, Span.WHOLE, Span.WHOLE), "13.2222", "...1133"),
    (Aligned(ANCHOR, Span.KEEP, Span.REACHING, form=Form.STRETCHED), "314..2", "311142"),
    (Aligned(ANCHOR, Span.KEEP, Span.BETWEEN, form=Form.TILED), "13...2", "..1312"),
    (Aligned(ITSELF, Span.OUTER, Span.OUTER, form=Form.OUTLINED), ".1.2 ....", "1.12 111."),
    (Aligned(ITSELF, Span.START, Span.START, scale=2), "13...2 ......", "1133.2 1133.."),
    (Aligned(GRID, Span.KEEP, Span.OPPOSITE), "13.2...", "...2.13"),
    (Orbit(ANCHOR, DIHEDRAL[1]), "..... ..... 1.2..", "..1.. ..... ..2.."),
    (Reflected(), "2..1 .2.. ..2. ...2", "2... .2.. ..2. 1..2"),
    (Pinned(), "113...3", "....113"),
    (Pinned(scaling=True), "113.....33 ........33", "....111133 ....111133"),
    (Fitted(Fit.COLOUR, turning=True), "132.23..", "....231."),
    (Fitted(Fit.SHAPE), "133..22", "....133"),
    (Fitted(Fit.OUTLINE, turning=True), "13.55 3...5", "...31 ....3"),
    (Fitted(Fit.OUTLINE, scaling=True), "13.5555 ...5555", "...1133 ...1133"),
    (Repainted(Stay(), Scheme.SWAPPED), "113.2", "331.2"),
    (Repainted(Pinned(), Scheme.MAIN_OF_ANCHOR), "113...5", "....553"),
    (Repainted(Aligned(ANCHOR, Span.START, Span.START), Scheme.MARKS_ALONE), "113.555", "....553"),
    (Aligned(ANCHOR, Span.MIDDLE, Span.MIDDLE, form=Form.SOLID), "1.2222", "..2112"),
    (Fitted(Fit.SNUG), "2.2.1 222..", "212.. 222.."),
    (Fitted(Fit.FLUSH, turning=True), "2..2.1 2222.1", "2112.. 2222.."),
    (Fitted(Fit.FLUSH), "2..2.1 2222..", "2..2.1 2222.."),
    (Queued(LEFT, SIZE, greatest=True, wall=UP), "......2 1.131..", "1311..2 ......."),
]


def after(scene, *acts):
    return measure(scene, Arrangement(acts)).tolist()


@pytest.mark.parametrize(("placement", "before", "expected"), MOVES, ids=str)
def test_each_moves_as_it_says(canvas, placement, before, expected):
    act = Act(BLUE, placement, source=Fate.ERASED)
    assert after(canvas(before), act) == canvas(expected).grid.tolist()


def test_every_family_has_an_example(families):
    assert {type(placement) for placement, *_ in MOVES} == families(Placement)


@pytest.mark.parametrize(
    ("changes", "expected", "words"),
    [
        ({}, "11.112..3", "to the centre of the nearest other object."),
        ({"colour": 5, "anchor": Fate.ERASED}, "11.55...3", "in grey. Then its partner is erased."),
        ({"beneath": True}, "11.222..3", "behind what is there."),
        (
            {"borrows": True, "colour": Ink.ANCHOR},
            "11.222..3",
            "Copy its partner to the centre of it",
        ),
        (
            {"choosing": replace(BLUE, every=True)},
            "11.112.11",
            "to the centre of any other object.",
        ),
    ],
)
def test_the_options_of_an_act(canvas, changes, expected, words):
    act = replace(Act(BLUE, Aligned(ANCHOR, Span.CENTRE, Span.CENTRE)), **changes)
    assert after(canvas("11.222..3"), act) == canvas(expected).grid.tolist()
    assert words in " ".join(sentences(act))


@pytest.mark.parametrize(
    ("length", "expected", "words"),
    [
        (SIZE, "1...2222", "by the partner's size."),
        (Stop.EXTENT, "1...2222", "by the partner's length."),
        (Anchors(SIZE), "1....222", "by its own size."),
    ],
)
def test_a_borrowing_act_says_whose_number_it_counts(canvas, length, expected, words):
    act = Act(BLUE, Travel(Compass(LEFT), length), borrows=True)
    assert after(canvas("1.....22"), act) == canvas(expected).grid.tolist()
    assert " ".join(sentences(act)).endswith(words)


def test_a_merged_object_leaves_the_colour_around_it(canvas):
    act = Act(Choosing(Grouping.PIECE, (Holding(1),)), Travel(EAST, 3), source=Fate.MERGED)
    assert after(canvas("212.."), act) == [[2, 2, 2, 0, 1]]


@settings(max_examples=10)
@given(arrays(int, array_shapes(min_dims=2, max_dims=2, max_side=4), elements=st.integers(1, 9)))
def test_turns_and_scales_agree_with_the_lattice_actions(picture):
    whole = Choosing(Grouping.FOREGROUND)
    for turn in DIHEDRAL:
        placement = Aligned(GRID, Span.START, Span.START, turn, scale=2)
        drawn = after(Scene(np.pad(picture, 4), 0), Act(whole, placement, source=Fate.ERASED))
        turned = picture.ravel()[turn.index_map(picture.shape).index].reshape(
            turn.output_shape(picture.shape)
        )
        expected = np.kron(turned, np.ones((2, 2), int))
        assert np.array_equal(np.array(drawn)[tuple(map(slice, expected.shape))], expected)


@pytest.mark.parametrize("grouping", [Grouping.COLOUR, Grouping.ROOM, Grouping.ROW])
@pytest.mark.parametrize("fit", [Fit.SNUG, Fit.FLUSH])
def test_no_fit_is_lost_by_keeping_a_box_near_the_grid(grouping, fit):
    grids = np.random.default_rng(0).choice(4, (40, 5, 7), p=[0.6, 0.3, 0.05, 0.05])
    objects = Objects([Scene(grid, 0) for grid in grids], grouping)
    sources, anchors = np.nonzero(objects.example[:, None] == objects.example)
    couples = Couples(objects, sources, anchors, sources >= 0)
    near = Fitted(fit, turning=True).sprites(couples)
    objects.margins = np.full(objects.count, 30)
    assert np.array_equal(near, Fitted(fit, turning=True).sprites(couples))


def test_a_turned_act_does_the_same_to_a_turned_grid(canvas):
    scene = canvas("....... .13.... .1..... ....... ...222. ...222. .......")
    for placement in (
        Aligned(ANCHOR, Span.BEFORE, Span.END, Dihedral(flip_rows=True)),
        Orbit(GRID, Dihedral(transpose=True)),
        Travel(EAST, Stop.EXTENT),
        Queued(LEFT, SIZE, wall=UP),
    ):
        act = Act(BLUE, placement, source=Fate.ERASED)
        turned = Scene(np.rot90(scene.grid, -1), 0)
        assert after(turned, act.turned()) == np.rot90(after(scene, act), -1).tolist()


def test_journeys_lead_from_each_object_to_its_copy(canvas):
    journeys = Arrangement((Act(BLUE, Travel(EAST, 2)),)).journeys(canvas("11....2"))
    assert list(journeys) == [((1, 0.5), (3, 0.5))]
