"""The direction that an object gives: by its mark, its shape or its place."""

from collections.abc import Iterator

import numpy as np

from relattice.arc.parts.objects.expressions import Way, value
from relattice.arc.parts.objects.quantities import clearances
from relattice.arc.scene.objects import Objects
from relattice.arc.scene.scene import Numbers
from relattice.arc.scene.steps import DIRECTIONS, SIDES, Choice, UnitStep


class Compass(Way):
    step: UnitStep

    def __str__(self) -> str:
        return self.step.way

    @classmethod
    def options(cls, objects: Objects) -> Iterator["Compass"]:
        return map(cls, DIRECTIONS)

    def evaluate(self, objects: Objects) -> Numbers:
        return np.tile(self.step, (objects.count, 1))


class Pointer(Choice):
    MARK = "its mark", 2.5
    WEIGHT = "its heavy side", 3.5
    TIP = "its tip", 3.5
    OPENING = "its opening", 3.5
    BORDER = "the nearest border", 3
    CORNER = "the nearest corner", 3.5


class Pointed(Way):
    pointer: Pointer
    away: bool = False

    def __str__(self) -> str:
        return f"{'away from' if self.away else 'towards'} {self.pointer}"

    @classmethod
    def options(cls, objects: Objects) -> Iterator["Pointed"]:
        return (cls(pointer, away) for pointer in Pointer for away in (False, True))

    def evaluate(self, objects: Objects) -> Numbers:
        if self.away:
            return -value(objects, Pointed(self.pointer))
        middles = objects.boxes[:, :2] + objects.boxes[:, 2:]
        owner, places, colours = objects.cells
        match self.pointer:
            case Pointer.MARK:
                marked = colours == objects.mark[owner]
                steps = _lean(owner[marked], places[marked], middles)
                return steps * (objects.mark != objects.colour)[:, None]
            case Pointer.WEIGHT:
                return _lean(owner, places, middles)
            case Pointer.TIP | Pointer.OPENING:
                reached = places[:, [0, 1, 0, 1]] == objects.boxes[owner][:, [0, 3, 2, 1]]
                cells = np.stack([np.bincount(owner, side, objects.count) for side in reached.T], 1)
                if self.pointer is Pointer.OPENING:
                    return _least(cells - objects.extents[:, [1, 0, 1, 0]])
                return _least(cells - np.roll(cells, 2, 1))
            case Pointer.BORDER:
                return _least(clearances(objects))
            case Pointer.CORNER:
                return np.sign(middles + 1 - objects.grid_extents)


def _lean(owner: Numbers, places: Numbers, middles: Numbers) -> Numbers:
    """From the centre of each box towards the mean of these cells. `middles` are doubled."""
    offsets = (2 * places - middles[owner]).T
    return np.sign([np.bincount(owner, axis, len(middles)) for axis in offsets]).T.astype(np.int64)


def _least(sides: Numbers) -> Numbers:
    """Towards the side with the least value. Two that tie give their corner, or cancel."""
    return (sides == sides.min(1, keepdims=True)) @ np.array(SIDES)
