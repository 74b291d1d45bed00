"""The canvas that each family of frames draws, and each selection crops to, from their words.

Spaces part a grid's rows, and "." is black.
"""

import pytest

from relattice.arc.parts.base import Frame, draw
from relattice.arc.parts.frames.crop import Crop, Same, Sift
from relattice.arc.parts.frames.extents import Count, Extent, Side
from relattice.arc.parts.frames.resize import Fill, Reorient, Resize
from relattice.arc.parts.frames.squeeze import Coarse, Lines, Squeeze, Unit
from relattice.arc.parts.layouts.formations import Lineup, Queue
from relattice.arc.parts.layouts.glyphs import Dot
from relattice.arc.parts.layouts.layout import Layout
from relattice.arc.parts.layouts.listing import Listing
from relattice.arc.parts.selection import (
    Coloured,
    Extreme,
    Foreground,
    Outlined,
    Richest,
    Selection,
)
from relattice.arc.scene.grouping import Grouping
from relattice.arc.scene.steps import Axis
from relattice.arc.scene.traits import Trait
from relattice.lattice import Dihedral

PIECE, OBJECT, OWN = Grouping.PIECE, Grouping.OBJECT, Extent(Side.OWN)


def widened(fill, width):
    return Resize(OWN, Extent(Side.NONE, times=width), fill, fill)


EXAMPLES = [
    (Same(), "12 3.", "12 3."),
    (Coarse(Unit.BLOCK), "1122 1122", "12"),
    (Coarse(Unit.PANEL), "11522 11522 55555 ..533", "12 .3"),
    (Crop(Foreground()), ".... .1.2 ....", "1.2"),
    (Crop(Coloured(2), margin=1), "1... 3.2. ...4", "... .2. ..4"),
    (Crop(Coloured(2), margin=-1), "222. 212. 2223", "1"),
    (Crop(Extreme(OBJECT, Trait.SIZE)), "1.223.44", "223"),
    (Crop(Extreme(OBJECT, Trait.SIZE, least=True)), "1.223.44", "1"),
    (Crop(Outlined()), "2.2.. 22223 .2122 32222 2..2.", "222 212 222"),
    (Crop(Richest(OBJECT, 2)), "1211.223", "223"),
    (widened(Fill.TILED, 7), "123", "1231231"),
    (widened(Fill.SCALED, 6), "123", "112233"),
    (widened(Fill.SCALED, 2), "123456", "25"),
    (widened(Fill.MIRRORED, 7), "123", "1233211"),
    (widened(Fill.MIRRORED_BACK, 7), "123", "3321123"),
    (widened(Fill.BOUNCED, 7), "123", "1232123"),
    (widened(Fill.SPACED, 7), "123", "123.123"),
    (widened(Fill.PERIODIC, 7), "121", "1212121"),
    (widened(Fill.START, 7), "123", "123...."),
    (widened(Fill.END, 7), "123", "....123"),
    (widened(Fill.END, 2), "123", "23"),
    (widened(Fill.CENTRED, 7), "123", "..123.."),
    (widened(Fill.CENTRED, 1), "123", "2"),
    (widened(Fill.EXTENDED, 7), "123", "1112333"),
    (Resize(Extent(Side.OWN, Count.COLOURS), OWN, Fill.TILED, Fill.TILED), "1.2", "1.2 1.2"),
    (Resize(Extent(Side.OTHER, plus=-1), OWN, Fill.END, Fill.START), "1.2", "... 1.2"),
    (Reorient(Dihedral(transpose=True, flip_columns=True)), "123 456", "41 52 63"),
    (Sift(2), "123", "1.3"),
    (Squeeze(Lines.CHANGING), "11.21 11.21", "1.21"),
    (Squeeze(Lines.CHANGING, Axis.ROW), "11.21 11.21", "11.21"),
    (Squeeze(Lines.MARKED), "11.21 .....", "1121"),
    (Squeeze(Lines.BOTH), "11.21", "121"),
    (Squeeze(Lines.NEW), "11.21", "1.2"),
    (Squeeze(Lines.PERIOD), "12121", "12"),
    (Squeeze(Lines.PANEL, Axis.COLUMN), "1235467 ...5...", "26 .."),
    (Squeeze(Lines.UNDIVIDED), "1235467 ...5...", "123467 ......"),
    (Squeeze(Lines.BLOCK), "11112233", "1123"),
    (Layout(Listing(PIECE), Dot(), Queue(Lineup.ROW)), "11.2.333", "123"),
]


@pytest.mark.parametrize(("frame", "grid", "expected"), EXAMPLES, ids=repr)
def test_a_frame_draws_what_its_words_say(canvas, frame, grid, expected):
    assert draw(canvas(grid), frame).grid.tolist() == canvas(expected).grid.tolist()


def test_a_coarse_frame_leads_each_cell_back_to_its_panel(canvas):
    assert Coarse(Unit.PANEL).back(canvas("1.52 .152")).tolist() == [[0, 0, -1, 1]] * 2


def test_every_family_has_an_example(families):
    frames = [frame for frame, *_ in EXAMPLES]
    assert set(map(type, frames)) == families(Frame)
    assert {type(f.selection) for f in frames if isinstance(f, Crop)} == families(Selection)
