"""Figures that go on regularly from an object: copies of it, a spiral or a staircase."""

from collections.abc import Iterator
from functools import lru_cache
from itertools import product

import numpy as np

from relattice.arc.parts.base import Head
from relattice.arc.parts.drawings.evidence import outlets
from relattice.arc.parts.drawings.outlets import Nozzle, Outlet, headings
from relattice.arc.parts.selection import Selection, landmarks
from relattice.arc.parts.shortlist import mostly_adds, promising
from relattice.arc.scene.demonstrations import Demonstrations
from relattice.arc.scene.grouping import Grouping
from relattice.arc.scene.objects import MOST_LISTED, objects_in
from relattice.arc.scene.scene import NOWHERE, Index, Numbers, Scene
from relattice.arc.scene.segments import segments
from relattice.arc.scene.steps import Choice
from relattice.arc.scene.templates import MOST_OBJECTS, cut_out, press
from relattice.arc.scene.walkers import WAYS

GAPS = (0, 1)
MOST_TEMPLATES = 2


def _repeat(index: Index, stamp: Index, corner: Numbers, way: Numbers, gap: int) -> None:
    """Press `stamp` again and again, up to the border. `corner` is where the original is."""
    (top, left), (down, right) = corner.tolist(), (way * np.add(stamp.shape, gap)).tolist()
    for times in range(1, max(index.shape) // max(abs(down), abs(right), 1) + 2):
        press(index, stamp, top + times * down, left + times * right)


class Parade(Head):
    """Copies of each object, in the outlet's directions."""

    outlet: Outlet
    gap: int = 0
    BITS, COSTLY = 6, True

    def __str__(self) -> str:
        apart = f", {self.gap} apart" if self.gap else ""
        return f"{self.outlet.who}, repeated {self.outlet.way} to the border{apart}"

    @classmethod
    def propose(cls, demos: Demonstrations) -> list["Parade"]:
        found = outlets(demos, False)
        whole = [Outlet(each.grouping, Nozzle.FRONT, each.way, each.such) for each in found]
        return promising(demos, (cls(*choice) for choice in product(whole, GAPS)), rounds=2)

    def mask(self, scene: Scene) -> Index:
        index, objects = scene.everywhere(NOWHERE), objects_in(scene, self.outlet.grouping)
        if objects and objects.count <= MOST_LISTED:
            aims = headings(objects, self.outlet.way) & self.outlet.chosen(objects)[:, None]
            for owner, heading in np.argwhere(aims).tolist():
                stamp = cut_out(scene, objects.found[0], owner)
                _repeat(index, stamp, objects.boxes[owner, :2], WAYS[heading], self.gap)
        return index


class Procession(Head):
    template: Selection
    gap: int = 0
    BITS, COSTLY = 7, True

    def __str__(self) -> str:
        apart = f", {self.gap} apart" if self.gap else ""
        return f"{self.template}, repeated towards each other piece in its colour{apart}"

    @classmethod
    def propose(cls, demos: Demonstrations) -> list["Procession"]:
        return promising(demos, cls._members(demos))

    @classmethod
    def _members(cls, demos: Demonstrations) -> Iterator["Procession"]:
        for template in landmarks(demos) if mostly_adds(demos) else ():
            if template.cells(demos.scenes[0]).sum() > 2:
                yield from (cls(template, gap) for gap in GAPS)

    def mask(self, scene: Scene) -> Index:
        index, source = scene.everywhere(NOWHERE), self.template.find(scene)
        found = segments(scene, Grouping.PIECE)
        if source is None or found.count > MOST_OBJECTS:
            return index
        box, shape = source[0].boxes[source[1]], cut_out(scene, *source) != NOWHERE
        ways = (found.boxes[:, :2] > box[2:]).astype(int) - (found.boxes[:, 2:] < box[:2])
        for way, ink in zip(ways, found.cell_of(found.colour).tolist(), strict=True):
            if way.any():
                _repeat(index, np.where(shape, ink, NOWHERE), box[:2], way, self.gap)
        return index


class Twist(Choice):
    SPIRAL = "spiral", 1.5
    TIGHT_SPIRAL = "spiral with no gaps", 2.5
    STAIRS = "staircase", 2
    WIDE_STAIRS = "staircase with steps of two", 2.5


@lru_cache(maxsize=2**7)
def _offsets(twist: Twist, left: bool, heading: int, side: int) -> Numbers:
    """[steps, 2]: offsets from the start, enough to leave a grid of this side for good."""
    legs = np.arange(4 * side + 4)
    spiral = twist in (Twist.SPIRAL, Twist.TIGHT_SPIRAL)
    unit = 1 if twist in (Twist.TIGHT_SPIRAL, Twist.STAIRS) else 2
    legs = legs[: len(legs) // unit]
    turns, lengths = (legs, unit * (legs // 2 + 1)) if spiral else (legs % 2, unit)
    return WAYS[(heading + (-2 if left else 2) * turns) % len(WAYS)].repeat(lengths, 0).cumsum(0)


class Winding(Head):
    """If it `stops`, it does so at the first obstacle or border."""

    outlet: Outlet
    twist: Twist
    left: bool = False
    stops: bool = False
    BITS, COSTLY = 4, True

    def __str__(self) -> str:
        words = f"the {self.twist} {self.outlet}, turning {'left' if self.left else 'right'}"
        return words + ", until it meets something" * self.stops

    @classmethod
    def propose(cls, demos: Demonstrations) -> list["Winding"]:
        few = [each for each in outlets(demos, False) if _is_point(demos, each)]
        choices = product(few, Twist, (False, True), (False, True))
        return promising(demos, (cls(*choice) for choice in choices), rounds=2)

    def mask(self, scene: Scene) -> Index:
        index, objects = scene.everywhere(NOWHERE), objects_in(scene, self.outlet.grouping)
        if objects is None or len(starts := self.outlet.starts(objects)) > MOST_LISTED:
            return index
        inks, free = objects.found[0].cell_of(objects.colour), np.append(~scene.foreground, False)
        for *place, heading, owner in starts.tolist():
            places = _offsets(self.twist, self.left, heading, max(scene.shape)) + place
            cells = scene.at(*places.T.copy())
            kept = np.logical_and.accumulate(free[cells]) if self.stops else cells != NOWHERE
            index.ravel()[cells[kept]] = inks[owner]
        return index


def _is_point(demos: Demonstrations, outlet: Outlet) -> bool:
    """Whether the first example's objects have one start each, and that a straight one."""
    objects = objects_in(demos.scenes[0], outlet.grouping)
    *_, aims, owners = outlet.starts(objects).T if objects else np.ones((4, 1))
    return 0 < len(owners) == len(set(owners.tolist())) and not (aims % 2).any()
