"""Where lines leave objects: which objects, from which of their cells, and in which directions."""

import numpy as np

from relattice.arc.grids import MAX_SIDE
from relattice.arc.parts.base import Part
from relattice.arc.parts.objects.expressions import Property, Way, value
from relattice.arc.scene.grouping import Grouping
from relattice.arc.scene.objects import Objects
from relattice.arc.scene.scene import NOWHERE, Flags, Numbers, memoized
from relattice.arc.scene.steps import Choice
from relattice.arc.scene.walkers import WAYS

HEADING, OWNER = 2, 3
"""A table of starts has these after the row and column. A line begins one step on from there."""
STRAIGHT = np.arange(len(WAYS)) % 2 == 0


class Fan(Choice):
    SIDES = "straight out", 2
    DIAGONALS = "diagonally", 2.5
    OUTWARDS = "outwards", 1.5
    LENGTHWISE = "both ways along its length", 3
    CROSSWISE = "both ways across its length", 4


@memoized
def headings(objects: Objects, way: Way | Fan) -> Flags:
    """[objects, 8]"""
    if isinstance(way, Way):
        return (value(objects, way)[:, None] == WAYS).all(2)
    if way in (Fan.LENGTHWISE, Fan.CROSSWISE):
        excess = (objects.extents - objects.extents[:, ::-1]) @ abs(WAYS.T)
        return excess > 0 if way is Fan.LENGTHWISE else excess < 0
    chosen = (way is Fan.SIDES) == STRAIGHT if way is not Fan.OUTWARDS else STRAIGHT | ~STRAIGHT
    return np.tile(chosen, (objects.count, 1))


class Nozzle(Choice):
    FRONT = "the whole front", 1
    ENDS = "the ends", 1.5
    TIP = "the furthest cells", 2
    MIDDLE = "the middle", 2
    CORNERS = "the corners", 2
    MARK = "the mark", 1
    GAPS = "the openings", 2.5


@memoized
def all_starts(objects: Objects, nozzle: Nozzle) -> Numbers:
    """In all eight directions."""
    if nozzle is Nozzle.GAPS:
        return _openings(objects)
    if nozzle is Nozzle.MIDDLE:
        first, last = objects.boxes[:, None, :2], objects.boxes[:, None, 2:]
        doubled = first + last + WAYS * (last - first)
        rows, columns = np.array([doubled // 2, (doubled + 1) // 2]).reshape(2, -1, 2).T
        owner, heading = np.indices(doubled.shape[:2]).reshape(2, -1)
        both = [np.stack([rows[:, n], columns[:, n], heading, owner], 1) for n in (0, 1)]
        return np.vstack([both[0], both[1][(both[0] != both[1]).any(1)]])
    owner, places, colours = objects.cells
    free = _free(objects)
    if nozzle is Nozzle.FRONT:
        chosen = free
    elif nozzle is Nozzle.MARK:
        marked = ((colours == objects.mark[owner]) & (colours != objects.colour[owner]))[:, None]
        chosen = marked & (STRAIGHT | ~STRAIGHT)
    elif nozzle is Nozzle.TIP:
        reach, furthest = places @ WAYS.T, np.full((objects.count, len(WAYS)), -(2**31))
        np.maximum.at(furthest, owner, reach)
        chosen = reach == furthest[owner]
    else:
        around = np.tile(free, 3)
        turned = [around[:, len(WAYS) + turn :][:, : len(WAYS)] for turn in range(-3, 5)]
        chosen = np.all(turned[2:5], axis=0) & ~STRAIGHT
        if nozzle is Nozzle.ENDS:
            chosen = np.all(turned[1:6], axis=0) & ~turned[7] & (STRAIGHT | turned[0] & turned[6])
    cell, heading = chosen.nonzero()
    return np.column_stack([places[cell], heading, owner[cell]])


@memoized
def _free(objects: Objects) -> Flags:
    """[cells, 8]: whether the neighbour that way is outside the cell's object."""
    owner, places, _ = objects.cells
    rows, columns = (places[:, None] + WAYS + 1).transpose(2, 0, 1)
    rimmed = with_rim(objects.labels, 1)
    return rimmed[objects.example[owner, None], rows, columns] != owner[:, None]


def with_rim(stack: Numbers, width: int) -> Numbers:
    rimmed = np.full(np.add(stack.shape, (0, 2 * width, 2 * width)), NOWHERE, stack.dtype)
    rimmed[:, width:-width, width:-width] = stack
    return rimmed


def _openings(objects: Objects) -> Numbers:
    """Just behind the cells on a side of an object's box that lie between two of its own."""
    starts = []
    for owner in np.flatnonzero(objects.extents.prod(1) > objects.inked.sum(1)).tolist():
        top, left, bottom, right = objects.boxes[owner].tolist()
        box = objects.labels[objects.example[owner], top : bottom + 1, left : right + 1] == owner
        for side, line in enumerate((box[0], box[:, -1], box[-1], box[:, 0])):
            own = line.nonzero()[0].tolist()
            for place in sorted(set(range(own[0], own[-1])) - set(own)):
                row = (top + 1, top + place, bottom - 1, top + place)[side]
                column = (left + place, right - 1, left + place, left + 1)[side]
                starts.append((row, column, 2 * side, owner))
    return np.array(starts, np.int64).reshape(-1, 4)


class Precedence(Choice):
    """Whose drawing shows where two overlap."""

    LOWER = "lower ones on top", 2.5
    RIGHTMOST = "those further right on top", 3
    SMALLER = "smaller ones on top", 3
    LARGER = "larger ones on top", 3
    ROWS = "rows on top", 2.5
    COLUMNS = "columns on top", 2.5

    def ranks(self, objects: Objects, owners: Numbers, aims: Numbers) -> Numbers:
        """The higher is on top."""
        if self in (Precedence.ROWS, Precedence.COLUMNS):
            return (WAYS[aims, int(self is Precedence.COLUMNS)] == 0).astype(np.int64)
        if self in (Precedence.SMALLER, Precedence.LARGER):
            return objects.inked.sum(1)[owners] * (1 if self is Precedence.LARGER else -1)
        return objects.boxes[owners, :2] @ (
            (MAX_SIDE, 1) if self is Precedence.LOWER else (1, MAX_SIDE)
        )

    def turned(self) -> "Precedence":
        return {Precedence.ROWS: Precedence.COLUMNS, Precedence.COLUMNS: Precedence.ROWS}.get(
            self, self
        )


class Outlet(Part):
    grouping: Grouping
    nozzle: Nozzle
    way: Way | Fan
    such: Property | None = None
    BITS = -1

    def __str__(self) -> str:
        return f"from {self.nozzle} of {self.who}, {self.way}"

    @property
    def who(self) -> str:
        return f"each {self.grouping}" + (f" that {self.such}" if self.such else "")

    def chosen(self, objects: Objects) -> Flags:
        return value(objects, self.such) if self.such else np.ones(objects.count, bool)

    def starts(self, objects: Objects) -> Numbers:
        starts = all_starts(objects, self.nozzle)
        used = headings(objects, self.way) & self.chosen(objects)[:, None]
        return starts[used[starts[:, OWNER], starts[:, HEADING]]]
