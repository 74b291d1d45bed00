"""A translation of its own for each object, as far as the scene says."""

from collections.abc import Iterator

import numpy as np

from relattice.arc.parts.base import Head
from relattice.arc.parts.selection import Selection, landmarks
from relattice.arc.scene.bodies import slid, towards
from relattice.arc.scene.demonstrations import Demonstrations
from relattice.arc.scene.grouping import Grouping
from relattice.arc.scene.scene import NOWHERE, Index, Scene, memoized
from relattice.arc.scene.segments import Segments, segments
from relattice.arc.scene.steps import SIDES, SideStep

BODIES = (Grouping.PIECE, Grouping.OBJECT, Grouping.CELL)


def anchors(demos: Demonstrations) -> list[Selection]:
    """The landmarks that stay where they are."""
    return [
        landmark
        for landmark in landmarks(demos)
        if not any(
            (landmark.cells(scene) & scene.foreground & (target == scene.background)).any()
            for scene, target in demos
        )
    ]


@memoized
def bodies(scene: Scene, grouping: Grouping, anchor: Selection | None) -> Segments:
    """The segments that remain when the anchor is taken out."""
    if anchor is None:
        return segments(scene, grouping)
    rest = np.where(anchor.cells(scene), scene.background, scene.grid)
    return segments(Scene(rest, scene.background), grouping)


class Fall(Head):
    side: SideStep
    grouping: Grouping
    anchor: Selection | None = None
    BITS = 4

    def __str__(self) -> str:
        still = f" while {self.anchor} stays" if self.anchor else ""
        return f"the grid once each {self.grouping} has slid {self.side.way}{still}"

    @classmethod
    def propose(cls, demos: Demonstrations) -> Iterator["Fall"]:
        if demos.erases and demos.draws:
            for anchor in (None, *anchors(demos)):
                yield from (cls(side, grouping, anchor) for grouping in BODIES for side in SIDES)

    def mask(self, scene: Scene) -> Index:
        found = bodies(scene, self.grouping, self.anchor)
        return slid(scene, found, np.tile(self.side, (found.count, 1)))


class Attract(Head):
    grouping: Grouping
    anchor: Selection
    BITS = 5

    def __str__(self) -> str:
        return f"the grid once each {self.grouping} has slid to {self.anchor}"

    @classmethod
    def propose(cls, demos: Demonstrations) -> Iterator["Attract"]:
        if demos.draws:
            yield from (cls(grouping, anchor) for anchor in anchors(demos) for grouping in BODIES)

    def mask(self, scene: Scene) -> Index:
        found, box = bodies(scene, self.grouping, self.anchor), self.anchor.box(scene)
        if box is None:
            return scene.everywhere(NOWHERE)
        return slid(scene, found, towards(found.boxes, np.array([box])))


class Home(Head):
    """Each piece slides to the largest piece of its own colour."""

    BITS = 8

    def __str__(self) -> str:
        return "the grid once each piece has slid to the largest of its colour"

    @classmethod
    def propose(cls, demos: Demonstrations) -> Iterator["Home"]:
        if demos.erases and demos.draws:
            yield cls()

    def mask(self, scene: Scene) -> Index:
        found = segments(scene, Grouping.PIECE)
        largest, order = np.zeros_like(scene.histogram), found.size.argsort(kind="stable")
        largest[found.colour[order]] = order
        return slid(scene, found, towards(found.boxes, found.boxes[largest[found.colour]]))
