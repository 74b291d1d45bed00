"""What each part of a layout draws, and that the search finds the layouts that made a task.

Spaces part a grid's rows, and "." is black.
"""

import tracemalloc

import numpy as np
import pytest

from relattice import arc
from relattice.arc.parts.base import draw
from relattice.arc.parts.layouts.formations import (
    FIRST,
    Assembly,
    Flush,
    Formation,
    Heap,
    Joining,
    Lineup,
    Multiple,
    Queue,
    Rings,
    Seating,
    Slots,
    Table,
    Turning,
)
from relattice.arc.parts.layouts.glyphs import Bar, Cut, Cutout, Dot, Glyph, Replica, Stance, Tint
from relattice.arc.parts.layouts.layout import Layout
from relattice.arc.parts.layouts.listing import Listing, Ranking, Sorting
from relattice.arc.parts.objects.properties import Hued
from relattice.arc.parts.objects.quantities import Own
from relattice.arc.parts.objects.standing import Covered, Odd, Remoteness
from relattice.arc.parts.selection import Coloured
from relattice.arc.scene.grouping import Grouping
from relattice.arc.scene.scene import Scene
from relattice.arc.scene.steps import Step
from relattice.arc.scene.traits import Trait

PIECE, OBJECT, SIZE = Grouping.PIECE, Grouping.OBJECT, Own(Trait.SIZE)
PIECES, ROW, COLUMN = Listing(PIECE), Queue(Lineup.ROW), Queue(Lineup.COLUMN)
LARGEST, SMALLEST = (Listing(PIECE, (), Ranking(SIZE, least)) for least in (False, True))
OBJECTS = Listing(OBJECT, (), Ranking(SIZE))
THREE, FRAMED = "11.2.333", "111.. 121.. 111.3"

EXAMPLES = [
    (PIECES, Dot(), ROW, THREE, "123"),
    (PIECES, Dot(), Queue(Lineup.LYING), "1 . 2", "1 2"),
    (Listing(PIECE, (), Sorting.BACK), Dot(), COLUMN, THREE, "3 2 1"),
    (Listing(PIECE, (), Sorting.DOWNWARDS), Dot(), ROW, "..2.. 1.... ....3", "213"),
    (Listing(PIECE, (), Sorting.RIGHTWARDS), Dot(), ROW, "..2 ... ... 1..", "12"),
    (Listing(PIECE, distinct=True), Dot(), ROW, "1.2.1.11", "121"),
    (Listing(PIECE, (Hued(1),)), Dot(), Slots(2, 2), "1.11.2.1", "11 1."),
    (Listing(PIECE, (Hued(4),)), Dot(), Slots(1, 2), THREE, ".."),
    (Listing(PIECE, (Odd(SIZE),)), Cutout(), FIRST, "11.222.33.4.5", "222"),
    (Listing(Grouping.COLOUR, (), Ranking(Covered())), Dot(), ROW, ".1.2. 31333 .1.2.", "231"),
    (LARGEST, Dot(), Queue(Lineup.DIAGONAL), THREE, "3.. .1. ..2"),
    (LARGEST, Dot(), Rings(), "11.2", "111 121 111"),
    (SMALLEST, Dot(), Rings(2), "11.2", "2222 2112 2112 2222"),
    (OBJECTS, Dot(Tint.MARK), ROW, FRAMED, "23"),
    (PIECES, Dot(Tint.CENTRE), ROW, FRAMED, "223"),
    (Listing(PIECE, (), Ranking(Remoteness(), least=True)), Dot(), FIRST, THREE, "2"),
    (Listing(PIECE, (Hued(1),)), Cutout(), Table(Seating.UNMOVED), "3.1.2.11", "1...11"),
    (PIECES, Bar(SIZE, Stance.UPRIGHT), Queue(Lineup.ROW, Flush.END), THREE, "..3 1.3 123"),
    (PIECES, Bar(SIZE, Stance.LEVEL), COLUMN, THREE, "11. 2.. 333"),
    (SMALLEST, Bar(SIZE, Stance.SQUARE), Heap(Step(1, -1)), THREE, "333 113 213"),
    (SMALLEST, Cutout(), Heap(Step(0, 0)), "2.333", "323"),
    (SMALLEST, Cutout(), Queue(Lineup.COLUMN, Flush.CENTRE, 1), "2.333", ".2. ... 333"),
    (LARGEST, Cutout(), FIRST, FRAMED, "111 1.1 111"),
    (LARGEST, Cutout(Cut.BOX), FIRST, FRAMED, "111 121 111"),
    (LARGEST, Cutout(Cut.INSIDE), FIRST, FRAMED, "2"),
    (LARGEST, Cutout(Cut.FILLED), FIRST, FRAMED, "111 111 111"),
    (SMALLEST, Cutout(Cut.AROUND), FIRST, FRAMED, "111 121 111"),
    (Listing(PIECE, (Hued(2),)), Replica(Coloured(1)), Queue(Lineup.ROW, gap=1), "11.2.2", "11.11"),
    (PIECES, Replica(Coloured(1), tinted=True), COLUMN, THREE, "11 22 33"),
    (PIECES, Replica(None), Multiple(), "1.2", "11..22 11..22"),
    (PIECES, Replica(None), Multiple(tiled=True), "1.2", "1.21.2 1.21.2"),
    (PIECES, Dot(), Table(Seating.ALIGNED), "11..2 ..... ....3", "12 .3"),
    (PIECES, Dot(), Table(Seating.ALIGNED), "11122 33333", "12 33"),
    (PIECES, Dot(), Table(Seating.ROUGH), "1..... .....2 ...... .3.... ....4.", "12 34"),
    (PIECES, Dot(), Table(Seating.EXACT), "1.2...3", "12.3"),
    (PIECES, Cutout(), Table(Seating.LEANING), "11.22 .1.2.", "2211 2..1"),
    (LARGEST, Cutout(), Assembly(Joining.JIGSAW), "2..11 ....1", "11 21"),
    (LARGEST, Cutout(), Assembly(Joining.JIGSAW, Turning.TURNED), "1111.2 11...2", "1111 1122"),
    (
        LARGEST,
        Cutout(),
        Assembly(Joining.PLUGS),
        "11111.3.22 1..1..3... 11111....4",
        "11111 12214 11111",
    ),
    (OBJECTS, Cutout(), Assembly(Joining.MARKS), "332.2111", "332111"),
    (
        OBJECTS,
        Cutout(),
        Assembly(Joining.SCALED_MARKS),
        "11111.23 22111... 22111...",
        "11111 22331 22331",
    ),
]


@pytest.mark.parametrize(("listing", "glyph", "formation", "grid", "expected"), EXAMPLES, ids=str)
def test_a_layout_draws_what_its_words_say(canvas, listing, glyph, formation, grid, expected):
    drawn = draw(canvas(grid), Layout(listing, glyph, formation))
    assert drawn.grid.tolist() == canvas(expected).grid.tolist()


def test_every_glyph_and_formation_has_an_example(families):
    assert {type(example[1]) for example in EXAMPLES} == families(Glyph)
    assert {type(example[2]) for example in EXAMPLES} == families(Formation)


@pytest.mark.parametrize("rows", ["..", "7", "12 34", ".1.22" * 25])
def test_a_layout_gives_a_canvas_or_none_on_any_grid(canvas, rows):
    scene = canvas(rows)
    for *parts, _, _ in EXAMPLES:
        drawn = draw(scene, Layout(*parts))
        assert drawn is None or -1 <= drawn.frame.min() <= drawn.frame.max() < scene.grid.size


def scattered(random, pictures):
    """The pictures apart from each other, in random places."""
    grid = np.zeros((24, 24), int)
    for picture, place in zip(pictures, random.permutation(9), strict=False):
        top, left = 8 * np.array(divmod(place, 3)) + random.integers(2, size=2)
        grid[top : top + picture.shape[0], left : left + picture.shape[1]] = picture
    return grid


def cut_up(random, count):
    """A rectangle grown from seeds, one colour each, and its pieces."""
    whole = np.zeros((5, 6), int)
    whole.flat[random.choice(30, count, replace=False)] = random.permutation(9)[:count] + 1
    while not whole.all():
        near = np.roll(np.pad(whole, 1), random.choice([-1, 1]), random.integers(2))[1:-1, 1:-1]
        whole = np.where((whole == 0) & (random.random((5, 6)) < 0.5), near, whole)
    cells = [whole == colour for colour in np.unique(whole)]
    return whole, [(whole * each)[each.any(1)][:, each.any(0)] for each in cells]


@pytest.mark.parametrize("freedom", [Turning.FIXED, Turning.FLIPPED])
def test_a_jigsaw_uses_every_piece_whole(freedom):
    random = np.random.default_rng(0)
    for count in (2, 3, 4, 5) * 3:
        whole, pieces = cut_up(random, count)
        if freedom is Turning.FLIPPED:
            pieces = [np.rot90(piece.T, random.integers(4)) for piece in pieces]
        layout = Layout(LARGEST, Cutout(), Assembly(Joining.JIGSAW, freedom))
        drawn = draw(Scene(scattered(random, pieces), 0), layout)
        assert sorted(drawn.grid.flat) == sorted(whole.flat)


@pytest.mark.parametrize("fit", Joining)
def test_empty_pictures_make_no_assembly(scene, fit):
    layout = Layout(OBJECTS, Cutout(Cut.INSIDE), Assembly(fit))
    assert draw(scene("111..", "121.3", "111.."), layout) is None
    assert draw(scene("1.2"), layout) is None


@pytest.mark.parametrize(
    ("glyph", "formation"),
    [
        (Replica(None, tinted=True), Table(Seating.EXACT)),
        (Bar(Covered(), Stance.UPRIGHT), ROW),
        (Dot(), Table(Seating.ALIGNED)),
    ],
)
def test_thousands_of_objects_take_little_memory(glyph, formation):
    layout = Layout(Listing(Grouping.CELL), glyph, formation)
    draw(Scene(np.ones((2, 2), int), 0), layout)  # compiling is slow while memory is traced
    tracemalloc.start()
    draw(Scene(np.tile(np.eye(4, dtype=int), (32, 32)), 0), layout)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 50e6


def stacked_by_width(random, count):
    widths, colours = np.sort(random.permutation(6)[:count]) + 1, random.permutation(9) + 1
    boxes = [np.full((random.integers(1, 5), w), c) for w, c in zip(widths, colours, strict=False)]
    stack = np.vstack([np.pad(box, ((0, 0), (0, widths[-1] - box.shape[1]))) for box in boxes])
    return scattered(random, boxes), stack


def rings_by_size(random, count):
    sides, colours = np.sort(random.permutation(6)[:count]) + 1, random.permutation(9)[:count] + 1
    rings = np.full((1, 1), colours[0])
    for colour in colours[1:]:
        rings = np.pad(rings, 1, constant_values=colour)
    return scattered(random, map(np.full, zip(sides, sides, strict=True), colours)), rings


def bar_chart(random, count):
    widths, colours = np.sort(random.permutation(6)[:count]) + 1, random.permutation(9)[:count] + 1
    bars = (np.arange(2 * widths[-1])[:, None] < 2 * widths) * colours
    return scattered(
        random, [np.full((2, w), c) for w, c in zip(widths, colours, strict=True)]
    ), bars


def count_of_hollow(random, count):
    solid = np.full((4, 4), 3)
    boxes = [np.pad(np.zeros(random.integers(1, 4, 2), int), 1, constant_values=3)] * count
    return scattered(random, [*boxes, *[solid] * random.integers(1, 4)]), np.eye(
        count, dtype=int
    ) * 8


@pytest.mark.parametrize("make", [stacked_by_width, rings_by_size, bar_chart, count_of_hollow])
def test_a_rule_found_on_few_objects_holds_for_more(make):
    random = np.random.default_rng(1)
    *pairs, (test, expected) = (make(random, count) for count in (3, 2, 4, 6))
    assert arc.solve(pairs, [test])[0][0].grid.tolist() == expected.tolist()
