"""What each family of measures reads, worked out from its words.

Spaces part a grid's rows, and "." is black. `_` is a cell that the words leave open.
"""

from unittest.mock import ANY as _

import numpy as np
import pytest

from relattice.arc.grids import NO_COLOUR
from relattice.arc.parts.base import Measure, measure
from relattice.arc.parts.drawings.outlets import Fan, Nozzle, Outlet
from relattice.arc.parts.drawings.paths import Path, Reaction
from relattice.arc.parts.drawings.trails import Travelled
from relattice.arc.parts.heads.actions import Here
from relattice.arc.parts.heads.rays import Ray
from relattice.arc.parts.measures.bearings import Bearing
from relattice.arc.parts.measures.boxes import Lean, Offset, Past, Ring, Spans
from relattice.arc.parts.measures.derived import At, Cycle
from relattice.arc.parts.measures.local import Alike, Around, Roomiest, Square
from relattice.arc.parts.measures.objects import Holds, Order, Pooled, Whole
from relattice.arc.parts.measures.position import Depth, Margin, OffCentre
from relattice.arc.parts.measures.relations import Enclosed, Excess, Outside
from relattice.arc.parts.measures.sight import Balance, Distance, Range, Run, Walls
from relattice.arc.parts.measures.source import Earlier, Stacked, Tile
from relattice.arc.parts.measures.spread import Inside, Nesting, Radius, Walk
from relattice.arc.parts.measures.tables import Lookup, Outline
from relattice.arc.parts.objects.arrangement import Arrangement
from relattice.arc.parts.retired import Census, Grain
from relattice.arc.scene.grouping import Grouping
from relattice.arc.scene.steps import LEFT, RIGHT, Axis
from relattice.arc.scene.traits import Reading, Trait

PIECE, OBJECT = Grouping.PIECE, Grouping.OBJECT
SIZE = Pooled(PIECE, Trait.SIZE)
OUTWARDS = Path(Outlet(PIECE, Nozzle.FRONT, Fan.SIDES), Reaction.STOP)

EXAMPLES = [
    (At(Ray(LEFT), SIZE), "11.2.", [[_, 2, 2, 2, 1]]),
    (Bearing(2, RIGHT), "1.2", [[1, 1, 1]]),
    (Bearing(2, RIGHT), "2.1", [[0, 0, 0]]),
    (Grain(Axis.ROW), "11 22", [[1, 1], [1, 1]]),
    (Grain(Axis.ROW), "12 12", [[0, 0], [0, 0]]),
    (Past(OBJECT, RIGHT), "11..", [[-1, 0, 1, 2]]),
    (Spans(OBJECT), "1..", [[0, 2, 4]]),
    (Spans(OBJECT), "11.. 11..", [[0, 0, 1, 2]] * 2),
    (Lean(OBJECT, RIGHT), "11.22.3 .1.2...", [[1, 1, _, -1, -1, _, 0], [_, 1, _, -1, _, _, _]]),
    (Ring(OBJECT), "111.. 111.. 111..", [[0, 0, 0, 1, 2], [0, -1, 0, 1, 2], [0, 0, 0, 1, 2]]),
    (Offset(OBJECT, RIGHT), "11..", [[-1, 1, 3, 5]]),
    (Cycle(Margin(LEFT), 3), ".....", [[0, 1, 2, 0, 1]]),
    (Around(2, corners=True), "22. .1.", [[1, 1, 1], [2, 2, 1]]),
    (Around(None, corners=False), "22. .1.", [[1, 2, 1], [2, 1, 1]]),
    (Alike(corners=False), "112 1.2", [[2, 1, 1], [1, 0, 1]]),
    (Square(), "11122 11122 11134", [[3, 3, 3, 2, 2], [3, 3, 3, 2, 2], [3, 3, 3, 1, 1]]),
    (Roomiest(), "111211 111211", [[1, 1, 1, _, 0, 0]] * 2),
    (SIZE, "111.2", [[3, 3, 3, _, 1]]),
    (Pooled(PIECE, Trait.SIZE, Reading.FROM_LEAST), "111.2", [[2, 2, 2, _, 1]]),
    (Holds(OBJECT, 2), "122.21.1", [[2, 2, 2, _, 1, 1, _, 0]]),
    (Holds(PIECE, 2), "212.1", [[0, 2, 0, _, 0]]),
    (Order(PIECE, RIGHT), "1.2.3", [[3, _, 2, _, 1]]),
    (Whole(Trait.COLOURS), "1.2", [[2, 2, 2]]),
    (Whole(Trait.COLOURS), "1.1", [[1, 1, 1]]),
    (Census(PIECE), "1.1", [[2, 2, 2]]),
    (Census(PIECE), "11.", [[1, 1, 1]]),
    (Margin(RIGHT), "... ...", [[2, 1, 0]] * 2),
    (Depth(), ".... .... ....", [[0, 0, 0, 0], [0, 1, 1, 0], [0, 0, 0, 0]]),
    (OffCentre(RIGHT), ".....", [[-1, -1, 0, 1, 1]]),
    (Outside(2, None), ".2.2..", [[1, 0, 0, 0, 1, 2]]),
    (Outside(2, RIGHT), ".2.2..", [[-3, -2, -1, 0, 1, 2]]),
    (Enclosed(1), ".1.2. 1.1.2 .1.2.", [[0] * 5, [0, 1, 0, 0, 0], [0] * 5]),
    (Excess(Margin(LEFT), Margin(RIGHT)), "....", [[-3, -1, 1, 3]]),
    (Range(RIGHT), "..1.2", [[2, 1, 2, 1, -1]]),
    (Distance(2), "2.1.", [[0, 1, 2, 3]]),
    (Balance(RIGHT), "1...2", [[_, 2, 0, -2, _]]),
    (Walls(None, diagonal=False), ".1. 1.1 ...", [[2, 0, 2], [1, 3, 1], [1, 1, 1]]),
    (Run(Axis.ROW), "112...", [[2, 2, 1, 3, 3, 3]]),
    (Walk(2), "21. ...", [[0, -1, 4], [1, 2, 3]]),
    (Inside(), "111. 1111 111.", [[1, 1, 1, 0], [1, 2, 1, 1], [1, 1, 1, 0]]),
    (
        Nesting(),
        ".11111. .1.2.1. .11111.",
        [[0, 1, 1, 1, 1, 1, 0], [0, 1, 2, 2, 2, 1, 0], [0, *[1] * 5, 0]],
    ),
    (Radius(None, diamonds=True), "... ... ...", [[2, 1, 2], [1, 0, 1], [2, 1, 2]]),
    (Travelled(OUTWARDS, modulo=2), ".1...", [[1, -1, 1, 0, 1]]),
    (Earlier(SIZE), "12222", [[1, 4, 4]]),
    (Tile(), "12", [[1, 1, 2, 2], [3, 3, 4, 4]]),
    (Stacked(1, 2), "1..23.", [[2, 1, 0]]),
    (Lookup((Here(),), ((1, 5), (2, 6))), "123", [[5, 6, NO_COLOUR]]),
]


@pytest.mark.parametrize(("part", "grid", "expected"), EXAMPLES, ids=repr)
def test_a_measure_reads_what_its_words_say(canvas, part, grid, expected):
    assert measure(canvas(grid, np.shape(expected)), part).tolist() == expected


def test_outlines_are_equal_for_equal_shapes_in_any_colour(canvas):
    outlines = measure(canvas("11.2.33.4 ........4"), Outline(PIECE))
    first, dot, second, upright = outlines[0, [0, 3, 5, 8]]
    assert first == second and len({first, dot, upright}) == 3


def test_every_family_has_an_example(families):
    assert {type(part) for part, *_ in EXAMPLES} | {Outline, Arrangement} == families(Measure)
