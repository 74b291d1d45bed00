"""Placing a copy by a direction and a distance."""

from collections.abc import Iterator, Sequence
from itertools import product
from typing import Annotated

import numpy as np
from msgspec import Meta

from relattice.arc.grids import MAX_SIDE
from relattice.arc.parts.base import Part
from relattice.arc.parts.objects.alignments import Reference
from relattice.arc.parts.objects.expressions import Quantity, Way, options, value
from relattice.arc.parts.objects.placements import Couples, Placement
from relattice.arc.parts.objects.quantities import Amount, Own
from relattice.arc.parts.objects.ways import Compass, Pointed, Pointer
from relattice.arc.scene import sprites as sprite
from relattice.arc.scene.bodies import slide, towards
from relattice.arc.scene.objects import Objects
from relattice.arc.scene.scene import Numbers, memoized
from relattice.arc.scene.steps import SIDES, Choice
from relattice.arc.scene.traits import Trait

Cells = Annotated[int, Meta(ge=1, le=MAX_SIDE)]
COUNTS = (Trait.SIZE, Trait.LENGTH, Trait.MARKS, Trait.COLOURS, Trait.HOLES, Trait.COLOUR_COPIES)
FARTHEST_FIXED = 6
COUNTED_BITS = 2.0
"""For a distance that is counted. Without it, the size of a single cell would undercut 1."""


class Course(Choice):
    TOWARDS = "towards {}", 1
    AWAY = "away from {}", 2
    STRAIGHT_TOWARDS = "straight towards {}", 3
    OUTWARDS = "outwards from the middle of {}", 3


class Anchors(Part):
    """A direction or a number that the anchor gives."""

    expression: Way | Quantity
    BITS = 1


class Stop(Choice):
    BLOCKED = "until something stops it", 1.5
    BORDER = "to the border", 2
    EXTENT = "by its own length", 2
    SPACED = "by its own length and a cell", 3
    # These need an anchor.
    CONTACT = "until it meets {}", 1.5
    LEVEL = "until it is level with {}", 2.5
    PAST = "to just past {}", 3
    MIRRORED = "to as far past {} as it was short", 2.5
    FAR = "until it reaches the far side of {}", 3
    WALL = "to the far side within {}", 3.5
    ENTRY = "to just within {}", 3
    GAP = "by the distance between them", 3.5


FREE_STOPS, ANCHORED_STOPS = list(Stop)[:4], list(Stop)[4:]
Direction = Way | Course | Anchors
Length = Cells | Stop | Quantity | Anchors


@memoized
def _steps(couples: Couples, way: Direction) -> Numbers:
    """[couples, 2]"""
    if isinstance(way, Anchors):
        return value(couples.objects, way.expression)[couples.anchors]
    if isinstance(way, Way):
        return value(couples.objects, way)[couples.sources]
    own, theirs = couples.own, couples.theirs
    apart = theirs[:, :2] + theirs[:, 2:] - own[:, :2] - own[:, 2:]
    if way is Course.OUTWARDS:
        return -np.sign(apart)
    steps = towards(own, theirs)
    if way is Course.STRAIGHT_TOWARDS:
        return steps * (np.abs(apart * steps).argmax(1)[:, None] == (0, 1))
    # Where their boxes overlap, the stronger axis of their contact decides, or of their centres.
    pressure = couples.objects.pressures[couples.sources, couples.anchors]
    apart = np.where(pressure.any(1, keepdims=True), pressure, apart)
    leading = np.sign(apart) * (np.abs(apart) == np.abs(apart).max(1, keepdims=True))
    steps = np.where(steps.any(1, keepdims=True), steps, leading)
    return steps if way is Course.TOWARDS else -steps


@memoized
def _ends(couples: Couples, way: Direction, of: Reference) -> tuple[np.ndarray, np.ndarray]:
    """The rear and the front of each box, as coordinates that grow along the step."""
    boxes, steps = of.boxes(couples), _steps(couples, way)
    first, last = boxes[:, :2] * steps, boxes[:, 2:] * steps
    return np.minimum(first, last), np.maximum(first, last)


@memoized
def _offsets(couples: Couples, way: Direction, length: Length) -> Numbers:
    steps, objects = _steps(couples, way), couples.objects
    if isinstance(length, int):
        return steps * length
    if isinstance(length, Quantity):
        return steps * value(objects, length)[couples.sources, None]
    if isinstance(length, Anchors):
        return steps * value(objects, length.expression)[couples.anchors, None]
    if length is Stop.BLOCKED:
        bodies = objects.example[couples.sources], couples.sources, couples.own
        return slide(couples.obstacles, objects.inked_labels, *bodies, steps, couples.moving)
    rear, front = _ends(couples, way, Reference.ITSELF)
    near, far = _ends(couples, way, Reference.GRID if length is Stop.BORDER else Reference.ANCHOR)
    match length:
        case Stop.EXTENT | Stop.SPACED:
            return steps * (front + 1 - rear + (length is Stop.SPACED))
        case Stop.BORDER:
            room = np.where(steps, far - front, MAX_SIDE)
            return steps * room.min(1, keepdims=True)
        case Stop.CONTACT | Stop.GAP:
            return steps * np.maximum(near - front - 1, rear - far - 1 if length is Stop.GAP else 0)
        case Stop.LEVEL:
            return steps * ((near + far - rear - front) // 2)
        case Stop.PAST:
            return steps * (far + 1 - rear)
        case Stop.MIRRORED:
            return steps * (near + far - rear - front)
        case Stop.ENTRY:
            return steps * (near - rear)
        case Stop.FAR | Stop.WALL:
            return steps * (far - front - (length is Stop.WALL))


def _manners(length: Length) -> Iterator[tuple[bool, bool]]:
    """Whether it is mirrored, and whether it repeats."""
    yield False, False
    if length in (Stop.EXTENT, Stop.SPACED, Stop.PAST, Stop.MIRRORED):
        yield True, False
    if length in (1, Stop.EXTENT, Stop.SPACED, Stop.LEVEL):
        yield False, True


class Travel(Placement):
    """`mirrored` flips it along the way. With `repeats` it leaves a copy after each such move."""

    way: Direction
    length: Length
    mirrored: bool = False
    repeats: bool = False
    BITS = 1

    @property
    def bits(self) -> float:
        return super().bits + COUNTED_BITS * isinstance(self.length, Quantity | Anchors)

    def words(self, anchor: str) -> str:
        # Where the anchor is "it", what travels is its partner.
        own, theirs = ("the partner's", "its own") if anchor == "it" else ("its", f"{anchor}'s")
        if isinstance(self.way, Anchors):
            way = f"the way that {anchor} points ({self.way.expression})"
        else:
            way = str(self.way).format(anchor)
        match self.length:
            case int(cells):
                length = f"by {cells}"
            case Anchors(expression):
                length = f"by {theirs} {expression}"
            case Quantity():
                length = f"by {own} {self.length}"
            case _:
                length = self.length.words.format(anchor)
                length = length.replace("its own", own) if anchor == "it" else length
        return f"{way} {length}" + ", mirrored" * self.mirrored + ", again and again" * self.repeats

    def validate(self) -> None:
        for field, kind in ((self.way, Way), (self.length, Quantity)):
            if isinstance(field, Anchors) and not isinstance(field.expression, kind):
                raise ValueError(f"expected a {kind.__name__}, received {field.expression!r:.60}")

    @classmethod
    def options(cls, objects: Objects, anchored: bool) -> Iterator["Travel"]:
        ways = [way for way in options(objects, Way) if value(objects, way).any()]
        counts = [
            quantity
            for quantity in options(objects, Quantity)
            if isinstance(quantity, Amount)
            or (isinstance(quantity, Own) and quantity.trait in COUNTS)
        ]
        sides: list[Direction] = [*map(Compass, SIDES)]
        if not anchored:
            yield from cls._each(ways, [1, 2, *FREE_STOPS, *counts])
            yield from (cls(side, n) for side in sides for n in range(3, FARTHEST_FIXED + 1))
            return
        given = (Pointer.MARK, Pointer.TIP, Pointer.OPENING)
        shown = [Anchors(way) for way in ways if isinstance(way, Pointed) and way.pointer in given]
        plain: list[Length] = [1, 2, *FREE_STOPS, *counts[:1], *map(Anchors, counts[:2])]
        yield from cls._each([Course.TOWARDS, Course.STRAIGHT_TOWARDS], [*plain, *ANCHORED_STOPS])
        yield from cls._each(
            [Course.AWAY, Course.OUTWARDS], [*plain, Stop.PAST, Stop.WALL, Stop.GAP]
        )
        yield from cls._each(shown, [1, *FREE_STOPS[:3]])
        yield from (cls(side, Anchors(count)) for side, count in product(sides, counts))

    @classmethod
    def _each(cls, ways: Sequence[Direction], lengths: list[Length]) -> Iterator["Travel"]:
        manners = [(length, *manner) for length in lengths for manner in _manners(length)]
        return (cls(way, *manner) for way in ways for manner in manners)

    def sprites(self, couples: Couples) -> Numbers:
        sprites, offsets = couples.unmoved.copy(), _offsets(couples, self.way, self.length)
        sprites[:, sprite.CORNER] += offsets
        if self.mirrored:
            flips = sprite.FLIP_ROWS, sprite.FLIP_COLUMNS
            sprites[:, sprite.TURN] = np.abs(_steps(couples, self.way)) @ flips
        if self.repeats:
            stride = np.abs(offsets).max(1)
            sprites[:, sprite.STRIDE] = offsets
            sprites[:, sprite.COPIES] = (stride > 0) * (
                couples.grid.max(1) // np.maximum(stride, 1)
            )
        return sprites
