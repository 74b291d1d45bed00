"""Where the pictures of a list of objects go."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np
from msgspec import Meta

from relattice.arc.grids import MAX_SIDE, Length
from relattice.arc.parts.base import Part
from relattice.arc.parts.layouts.glyphs import Dot, Glyph, picture
from relattice.arc.parts.layouts.listing import lie_across
from relattice.arc.scene.collage import (
    Pictures,
    aligned_places,
    collage,
    rough_places,
    shapes_of,
    table,
)
from relattice.arc.scene.jigsaw import plugged, rectangle
from relattice.arc.scene.joins import joined
from relattice.arc.scene.objects import Objects
from relattice.arc.scene.scene import NOWHERE, Index, Numbers, Scene
from relattice.arc.scene.segments import Segments
from relattice.arc.scene.steps import CORNERS, Choice, Step

Gap = Annotated[int, Meta(ge=0, le=2)]
LARGEST_SCALE = 5
MOST_PICTURED_CELLS = 256 * MAX_SIDE**2
"""In all the pictures of one layout, which then take 32 MB. No grid could show so many."""


@dataclass(frozen=True)
class Items:
    """Some segments in order, with a picture of each."""

    scene: Scene
    found: Segments
    members: Numbers
    pictures: Pictures


class Formation(Part, abstract=True):
    def lay(self, items: Items) -> Index | None:
        """None where the items cannot be arranged so."""
        raise NotImplementedError


class Lineup(Choice):
    ROW = "in a row", 1
    COLUMN = "in a column", 1
    DIAGONAL = "on a diagonal", 3
    LYING = "in a row if they lie across, else in a column", 1.5


class Flush(Choice):
    START = "", 0
    CENTRE = ", centred", 1.5
    END = ", flush at the far side", 1.5


class Queue(Formation):
    course: Lineup
    flush: Flush = Flush.START
    gap: Gap = 0

    def __str__(self) -> str:
        return f"{self.course}{self.flush}" + f", {self.gap} apart" * bool(self.gap)

    def lay(self, items: Items) -> Index | None:
        course = self.course
        if course is Lineup.LYING:
            course = Lineup.ROW if lie_across(items.found) else Lineup.COLUMN
        step = (course is not Lineup.ROW, course is not Lineup.COLUMN)
        places = np.arange(len(items.pictures))[:, None] * step
        return table(items.pictures, places, self.gap, list(Flush).index(self.flush))


class Seating(Choice):
    ALIGNED = "in the rows and columns that they lie in", 0
    ROUGH = "in a full table, roughly as they lie", 1
    EXACT = "in the pattern that they form", 1
    UNMOVED = "where they lie", 0
    LEANING = "each at the side or corner that it points to", 2


class Table(Formation):
    seating: Seating
    gap: Gap = 0
    BITS = 2

    def __str__(self) -> str:
        return f"{self.seating}" + f", {self.gap} apart" * bool(self.gap)

    def lay(self, items: Items) -> Index | None:
        boxes = items.found.boxes[items.members]
        if self.seating is Seating.LEANING:
            sides = 1 + np.array([_lean(items.scene, each) for each in items.pictures])
            places = np.stack([np.unique(side, return_inverse=True)[1] for side in sides.T], 1)
            return table(items.pictures, places, self.gap, sides)
        if self.seating is Seating.UNMOVED:
            return collage(items.pictures, boxes[:, :2])
        if self.seating is Seating.EXACT:
            offsets = boxes[:, :2] - boxes[:, :2].min(0)
            places = offsets // max(1, np.gcd.reduce(offsets.ravel()))
            return collage(items.pictures, places * (shapes_of(items.pictures).max(0) + self.gap))
        if self.seating is Seating.ROUGH:
            return table(items.pictures, rough_places(boxes), self.gap, 0)
        places = aligned_places(boxes)
        if shapes_of(items.pictures).max() > 1:  # only a colour fills all the places that it spans
            places = places[np.unique(places[:, 0], return_index=True)[1]]
        return table([items.pictures[n] for n in places[:, 0]], places[:, 1:], self.gap, 0)


def _lean(scene: Scene, index: Index) -> Numbers:
    """Which way from its middle the picture has its rarest colour."""
    colours = scene.cells[index]
    shown = colours[index != NOWHERE]
    if not shown.size:
        return np.zeros(2, np.int64)
    cells = np.argwhere(colours == shown[scene.histogram[shown].argmin()])
    return np.sign((2 * cells + 1 - index.shape).sum(0))


class Slots(Formation):
    """A table of fixed size, filled in reading order. What does not fit is left out."""

    height: Length
    width: Length
    BITS = -2  # a side of 1 says nothing

    def __str__(self) -> str:
        return f"in reading order in {self.height}×{self.width} places"

    def lay(self, items: Items) -> Index | None:
        pictures = items.pictures
        if not pictures:
            return np.full((self.height, self.width), NOWHERE)
        slot = shapes_of(pictures).max(0)
        places = np.stack(np.divmod(np.arange(len(pictures)), self.width), 1)
        return collage(pictures, places * slot, slot * (self.height, self.width))


FIRST = Slots(1, 1)


class Heap(Formation):
    """On top of each other, the first uppermost. `Step(0, 0)` lines up their centres."""

    corner: Annotated[Step, (Step(0, 0), *CORNERS)]
    BITS = 0

    def __str__(self) -> str:
        corner = self.corner.way.replace("up-", "top ").replace("down-", "bottom ")
        where = f"{corner} corners" if corner else "centres"
        return f"each under the one before, with their {where} together"

    def lay(self, items: Items) -> Index | None:
        shapes = shapes_of(items.pictures)
        return collage(items.pictures, (shapes.max(0) - shapes) * np.add(self.corner, 1) // 2)


class Rings(Formation):
    """Square rings, each in the colour of one picture, the first outermost."""

    core: Annotated[int, Meta(ge=1, le=2)] = 1
    BITS = 1

    def __str__(self) -> str:
        return f"as rings from the outside in, around a centre of {self.core}×{self.core}"

    def lay(self, items: Items) -> Index | None:
        lines = np.arange(2 * len(items.pictures) - 2 + self.core)
        if len(lines) > MAX_SIDE:
            return None
        depth = np.minimum(lines, lines[::-1])
        cells = np.array([each.max(initial=NOWHERE) for each in items.pictures])
        return cells[np.minimum.outer(depth, depth)]


class Multiple(Formation):
    """The first picture, as many times as high and as wide as there are pictures."""

    tiled: bool = False
    BITS = 2

    def __str__(self) -> str:
        return f"and {'tile' if self.tiled else 'scale'} the first by their number"

    def lay(self, items: Items) -> Index | None:
        first, count = items.pictures[0], len(items.pictures)
        if not 0 < count * min(first.shape) <= count * max(first.shape) <= MAX_SIDE:
            return None
        return (
            np.tile(first, (count, count))
            if self.tiled
            else first.repeat(count, 0).repeat(count, 1)
        )


class Turning(Choice):
    FIXED = "", 0
    TURNED = ", turned as needed", 1.5
    FLIPPED = ", turned or flipped as needed", 2.5

    @property
    def orientations(self) -> int:
        return {Turning.FIXED: 1, Turning.TURNED: 4, Turning.FLIPPED: 8}[self]


class Joining(Choice):
    JIGSAW = "fitted together into a rectangle", 1
    PLUGS = "fitted into the gaps of the first", 1.5
    MARKS = "joined to the first where their marks agree", 1.5
    SCALED_MARKS = "scaled and joined to the first where their marks agree", 3


class Assembly(Formation):
    fit: Joining
    freedom: Turning = Turning.FIXED
    BITS = 1

    def __str__(self) -> str:
        return f"{self.fit}{self.freedom}"

    def lay(self, items: Items) -> Index | None:
        pictures, turns = items.pictures, self.freedom.orientations
        if not shapes_of(pictures).all():
            return None
        if self.fit is Joining.JIGSAW:
            return rectangle(pictures, turns)
        if self.fit is Joining.PLUGS:
            return plugged(pictures[0], pictures[1:], turns)
        return joined(
            items.scene, pictures, turns, 1 if self.fit is Joining.MARKS else LARGEST_SCALE
        )


def laid_out(
    objects: Objects, example: int, members: Numbers, glyph: Glyph, formation: Formation
) -> Index | None:
    """The canvas for one scene of the table, from the `members` that belong to it."""
    own = members[objects.example[members] == example]
    if not (len(own) or (isinstance(formation, Slots) and isinstance(glyph, Dot))):
        return None
    if isinstance(formation, Slots):
        own = own[: formation.height * formation.width]
    pictures, cells = [], 0
    for number in own.tolist():
        pictures.append(picture(objects, glyph, number))
        if (cells := cells + pictures[-1].size) > MOST_PICTURED_CELLS:
            return None
    scene, found = objects.scenes[example], objects.found[example]
    return formation.lay(Items(scene, found, own - objects.starts[example], pictures))
