"""What each family of heads sees, worked out from its words.

Spaces part a grid's rows. "." is black, "-" is no cell, and "?" a cell that the words leave open.
"""

import re

import pytest

from relattice.arc.parts.base import Head, see
from relattice.arc.parts.drawings.aims import Facing, Marked
from relattice.arc.parts.drawings.bands import Banded, Filling
from relattice.arc.parts.drawings.connections import Connection, Route, Shortest
from relattice.arc.parts.drawings.halos import Growth, Halo
from relattice.arc.parts.drawings.hulls import Figure, Hull, Stacking
from relattice.arc.parts.drawings.linkages import Linkage, Linking
from relattice.arc.parts.drawings.matches import Match
from relattice.arc.parts.drawings.outlets import Fan, Nozzle, Outlet, Precedence
from relattice.arc.parts.drawings.parades import Parade
from relattice.arc.parts.drawings.paths import Obstacle, Path, Reaction
from relattice.arc.parts.drawings.trails import Colouring, Trail
from relattice.arc.parts.drawings.within import Scope, Within
from relattice.arc.parts.heads.actions import Here, Shift, Turn
from relattice.arc.parts.heads.charts import Chart, Charted
from relattice.arc.parts.heads.insets import Inset, Laid
from relattice.arc.parts.heads.mirrors import Kaleidoscope, Pivot, Spin, Subgroup, Unfold
from relattice.arc.parts.heads.moves import Attract, Fall, Home
from relattice.arc.parts.heads.panels import Across, Link, Overlay
from relattice.arc.parts.heads.pools import Closest, Surrounding, Touching, Vote
from relattice.arc.parts.heads.rays import Beyond, Bridge, Farthest, Nearest, Ray, Rim, Sighted
from relattice.arc.parts.heads.roles import Background, Landmark, Ranked, Spot
from relattice.arc.parts.heads.source import Before, Input, Pile, Sheet, Stretched
from relattice.arc.parts.heads.stamps import Complete, Freedom, Stamp
from relattice.arc.parts.heads.symmetry import Continue, Echo, Periodic, Restore
from relattice.arc.parts.heads.twins import Likeness, Twin
from relattice.arc.parts.measures.position import Margin
from relattice.arc.parts.objects.properties import Hued
from relattice.arc.parts.objects.quantities import Own
from relattice.arc.parts.objects.relationships import Tie, Tied
from relattice.arc.parts.objects.ways import Compass
from relattice.arc.parts.retired import Align, Centre, Gather, Hop, Pin
from relattice.arc.parts.selection import Coloured, Extreme, Foreground
from relattice.arc.scene.grouping import Grouping
from relattice.arc.scene.roles import Role
from relattice.arc.scene.steps import DOWN, LEFT, RIGHT, UP, Axis, Step
from relattice.arc.scene.traits import Trait
from relattice.arc.scene.votes import Reduction
from relattice.lattice import IDENTITY, Dihedral

PIECE, OBJECT, PANEL = Grouping.PIECE, Grouping.OBJECT, Grouping.PANEL
MIRROR, CLOCKWISE = Dihedral(flip_columns=True), Dihedral(transpose=True, flip_columns=True)
GREY, LARGEST = Coloured(5), Extreme(OBJECT, Trait.SIZE)
FULLEST, RICHEST, RED = Extreme(PANEL, Trait.FILLED), Extreme(OBJECT, Trait.COLOURS), Hued(2)
RIGHTWARDS = Outlet(PIECE, Nozzle.FRONT, Compass(RIGHT), RED)
CROSSES = Outlet(PIECE, Nozzle.FRONT, Fan.SIDES)
ALIKE = Linkage(None, Tied(Tie.COLOUR), Linking.NEAREST)


def unhindered(nozzle, way):
    return Path(Outlet(OBJECT, nozzle, way), Reaction.UNDER)


EXAMPLES = [
    (Here(), "12 34", "12 34"),
    (Shift(Step(1, -1)), "123 456", "-45 ---"),
    (Shift(RIGHT, cyclic=True), "123", "231"),
    (Turn(CLOCKWISE), "12 34", "31 42"),
    (Inset(Foreground(), Laid.STRETCHED), ".... .12.", "1122 1122"),
    (Inset(Foreground(), Laid.TILED), ".... .12.", "1212 1212"),
    (Inset(Foreground(), Laid.INSET), "12.... ...... ......", "------ -1122- ------"),
    (Gather(OBJECT, Pin.CENTRE), "111...2 1.1.... 111....", "111 121 111"),
    (Gather(OBJECT, Pin.PLACE), "1.... ..... ....2", "1- -2"),
    (Pivot(MIRROR, Foreground()), "12...", "21---"),
    (Kaleidoscope(Subgroup.MIRRORS, None), ".1.. .... .... ....", "--1- ---- ---- -11-"),
    (Kaleidoscope(Subgroup.ROTATIONS, None), ".1.. .... .... ....", "---- ---1 1--- --1-"),
    (Spin(MIRROR, OBJECT), "12.345", "21?543"),
    (Unfold(RIGHT, OBJECT), "12....", "--21--"),
    (Fall(DOWN, PIECE), "1. .2 3. ..", "-- -- 1- 32"),
    (Fall(RIGHT, PIECE, GREY), "1..5.2.", "--15--2"),
    (Attract(PIECE, GREY), "1..5..2", "--152--"),
    (Home(), "1..111.2..22", "--1111---222"),
    (Centre(GREY), "5.5.1 ..... 5.5..", "5-5-- -1--- 5-5--"),
    (Align(UP, GREY), "..2 5.. 51. .1.", "--- 512 51- ---"),
    (Hop(RIGHT, PIECE), "11...2..", "--11--2-"),
    (Across(RIGHT), "1.53.5.4 .25..5..", "3.-.4--- ..-..---"),
    (Across(RIGHT, onward=True), "1.53.5.4 .25..5..", "34--4--- --------"),
    (Link(RIGHT), "125..513 ..5..5..", "---1---- --------"),
    (Overlay(PANEL, Reduction.COMMONEST), "12512513 .45345.4", "12?12?12 .4?.4?.4"),
    (Chart(FULLEST, Charted.EACH_PANEL), "125..5.. 3.5.45..", "12-12-12 3.-3.-3."),
    (
        Chart(FULLEST, Charted.PANELS),
        "125.. 345.. 55555 ..5.. ..5..",
        "11-22 11-22 ----- 33-44 33-44",
    ),
    (Chart(RICHEST, Charted.OBJECTS), "12.555.5", "---111-2"),
    (Chart(RICHEST, Charted.REST), "12.5..5", "---1122"),
    (Chart(RICHEST, Charted.EACH_OBJECT), "12.55.5555", "---12-1122"),
    (Hull(PIECE, Figure.BOX), "1.. 111", "111 111"),
    (Hull(Grouping.COLOUR, Figure.RIM), "1.1 ... 1.1", "111 1-1 111"),
    (Hull(PIECE, Figure.CONVEX), "1.. 1.. 111", "1-- 11- 111"),
    (Hull(PIECE, Figure.BOX, Stacking.HIDDEN), "11. 122 .22", "--- -1- ---"),
    (Halo(PIECE, None, Own(Trait.SIZE)), "..1...22...", "-1-122--22-"),
    (Halo(PIECE, RED, Own(Trait.SIZE), Growth.LESS, hollow=True), "...222...", "-2-----2-"),
    (Halo(PIECE, None, 2, precedence=Precedence.RIGHTMOST), ".1..2.", "1-22-2"),
    (Halo(PIECE, None, 1, diamond=True), "... .1. ...", "-1- 1-1 -1-"),
    (Banded(Margin(UP), Filling.SHARED), "1.. ... .2.", "111 --- 222"),
    (Banded(Margin(LEFT), Filling.REPEATED), "..1.2....", "2-1-2-1-2"),
    (Banded(Margin(LEFT), Filling.ONWARD), "..1.2....", "--1-2-1-2"),
    (Banded(Margin(LEFT), Filling.REVERSED), ".1223", "-3221"),
    (Banded(Margin(LEFT), Filling.NEXT), ".1223", "-2331"),
    (Within(OBJECT, Scope.BOX, Continue(Axis.ROW)), "12...3.3 5555.555", "1212-3.3 5555-555"),
    (Within(Grouping.COLOUR, Scope.ALONE, Echo(IDENTITY)), "1.1.1.. 2..2..2", "1-1-1-1 2--2--2"),
    (Match(Coloured(2), 5), "22.55.5 2..5..5", "---22-- ---2---"),
    (Trail(Path(RIGHTWARDS, Reaction.UNDER)), "2..1..", "-22-22"),
    (Trail(Path(RIGHTWARDS, Reaction.STOP)), "2..1..", "-22---"),
    (Trail(Path(RIGHTWARDS, Reaction.STRIKE)), "2..11.", "-222--"),
    (Trail(Path(RIGHTWARDS, Reaction.UNDER), Colouring.MET), "2.1.3.", "-2-1-3"),
    (Trail(Path(RIGHTWARDS, Reaction.STOP), Colouring.GOAL), "2..1 .... 2...", "-11- ---- ----"),
    (Trail(Path(RIGHTWARDS, Reaction.UNDER), Colouring.PATTERN), "132....", "---1321"),
    (Trail(Path(RIGHTWARDS, Reaction.LEFT)), "... 2.1 ...", "-2- -2- ---"),
    (Trail(Path(RIGHTWARDS, Reaction.BOUNCE)), ".1. 2.1 ...", "--- -2- -2-"),
    (Trail(Path(RIGHTWARDS, Reaction.SPLIT)), ".... 2.1. ....", "-222 -2-- -222"),
    (Trail(Path(RIGHTWARDS, Reaction.DODGE)), ".... 2.1. ..1. ....", "-222 -2-- ---- ----"),
    (Trail(Path(RIGHTWARDS, Reaction.DODGE_RIGHT, returns=True)), "2.1.. .....", "-2-22 -222-"),
    (Trail(Path(RIGHTWARDS, Reaction.STOP, (Obstacle(1, Reaction.OVER),))), "2.1.3.", "-222--"),
    (Trail(Path(RIGHTWARDS, Reaction.UNDER, length=Own(Trait.SIZE))), "22...2..", "--22--2-"),
    (Trail(unhindered(Nozzle.ENDS, Fan.OUTWARDS)), "1... .1.. .... ....", "---- ---- --1- ---1"),
    (Trail(unhindered(Nozzle.GAPS, Fan.SIDES)), "111. 1... 111.", "---- --11 ----"),
    (Trail(unhindered(Nozzle.MIDDLE, Compass(UP))), "... 111", "-1- ---"),
    (Trail(unhindered(Nozzle.TIP, Compass(UP))), "... ..1 111", "--1 --- ---"),
    (Trail(unhindered(Nozzle.CORNERS, Fan.OUTWARDS)), ".... .11.", "1--1 ----"),
    (Trail(unhindered(Nozzle.MARK, Marked())), "..... .1211 .1111", "--2-- ----- -----"),
    (Trail(unhindered(Nozzle.FRONT, Facing(None, away=True))), "..1.2.", "11---2"),
    (Trail(Path(CROSSES, Reaction.UNDER, precedence=Precedence.ROWS)), "1.. ..2", "-11 22-"),
    (Trail(Path(CROSSES, Reaction.UNDER, precedence=Precedence.LOWER)), "1.. ..2", "-12 22-"),
    (Trail(Path(RIGHTWARDS, Reaction.UNDER, length=2)), "2...", "-22-"),
    (Parade(RIGHTWARDS, gap=1), "22..... 2......", "---22-2 ---2--2"),
    (Connection(ALIKE, Route.ROW_FIRST), "1.. ... ..1", "111 --1 --1"),
    (Connection(ALIKE, Route.DIAGONAL_LAST), "1... .... ...1", "?1-- --1- ---?"),
    (Connection(ALIKE, Route.MIDPOINT), "1...1.2.2", "--1----2-"),
    (Shortest(ALIKE), "151 .5. ...", "--- 1-1 111"),
    (Vote(OBJECT, Reduction.RAREST), "112.344", "222?333"),
    (Vote(Grouping.ROW, Reduction.COMMONEST), "112. 3...", "1111 ...."),
    (Vote(Grouping.ROW, Reduction.SECOND), "111223 3.....", "222222 ------"),
    (Touching(PIECE, Reduction.FOREGROUND), "112.34", "221?43"),
    (Surrounding(Reduction.FOREGROUND, corners=False), "... .1. ...", "-1- 1-1 -1-"),
    (Surrounding(Reduction.FOREGROUND, corners=True), "... .1. ...", "111 1-1 111"),
    (Closest(), "11.2...3", "22?1???2"),
    (Ray(LEFT), ".1.2.", "--112"),
    (Ray(LEFT, 1), ".1.2.", "--111"),
    (Beyond(RIGHT), "11223", "2233-"),
    (Beyond(RIGHT, twice=True), "11223", "33---"),
    (Farthest(RIGHT), "1.2. ....", "2222 ----"),
    (Rim(UP), "12 34 56", "12 12 12"),
    (Bridge(Axis.ROW), "1..1.2..1", "-11--1---"),
    (Bridge(Axis.ROW, over=True), "1.2.1", "-111-"),
    (Sighted(diagonal=False), "1... .... ...2", "-112 1--2 122-"),
    (Sighted(diagonal=True), "1... .... ...2", "-2-- -12- --1-"),
    (Nearest(), "1....2", "111222"),
    (Background(), "1.", ".."),
    (Ranked(Role.RAREST), "112.", "2222"),
    (Landmark(Extreme(PIECE, Trait.SIZE)), "1.1.1.22", "22222222"),
    (Spot(Step(1, -1)), "12 34", "33 33"),
    (Spot(Step(0, 0)), "123 456 789", "555 555 555"),
    (Before(Turn(MIRROR)), "1234", "43"),
    (Input(), "12 34", "12- 34-"),
    (Sheet(0, 1), "1234", "34"),
    (Sheet(0, 1, mirrored=True), "1234", "43"),
    (Pile(), "1..23.", "13-"),
    (Pile((1, 0)), "1.423.", "234"),
    (Stretched(Reduction.COMMONEST), "112344", "14"),
    (Stamp(LARGEST), "121...3..", "-----121-"),
    (Stamp(LARGEST, ink=True), "121...3..", "-----333-"),
    (Complete(OBJECT, Freedom.TRANSLATED), "123...2..", "-----123-"),
    (Complete(OBJECT, Freedom.TURNED), "123..32..", "-----321-"),
    (Restore(Coloured(9)), "123321 456994", "123321 456654"),
    (Echo(IDENTITY), "1.1.1....", "1-1-1-1-1"),
    (Echo(MIRROR), "123.32.", "-23-321"),
    (Periodic(Axis.ROW, Reduction.COMMONEST), "123123923123123", "123123123123123"),
    (Continue(Axis.ROW), "..121...", "12121212"),
    (Twin(PIECE, Likeness.SHAPE), "11.2.33.4", "33?4?11?2"),
]


@pytest.mark.parametrize(("head", "grid", "expected"), EXAMPLES, ids=repr)
def test_a_head_sees_what_its_words_say(canvas, head, grid, expected):
    """Heads that read the layer's input do so from a canvas of the expected size."""
    rows = expected.split()
    scene = canvas(grid, (len(rows), len(rows[0])) if head.READS_SOURCE else None)
    seen = " ".join("".join(".123456789-"[colour] for colour in row) for row in see(scene, head))
    assert re.fullmatch(re.escape(expected).replace(r"\?", "."), seen), f"{head}: {seen}"


def test_every_family_has_an_example(families):
    assert {type(head) for head, *_ in EXAMPLES} == families(Head)
