"""Dihedral actions anchored to objects: about a landmark, within each box, or over its edge."""

from collections.abc import Iterator

from relattice.arc.parts.base import Head
from relattice.arc.parts.selection import Foreground, Selection, landmarks
from relattice.arc.scene.demonstrations import Demonstrations
from relattice.arc.scene.grouping import Grouping
from relattice.arc.scene.motions import carry, first_foreground, turn_about
from relattice.arc.scene.scene import NOWHERE, Index, Scene, memoized
from relattice.arc.scene.segments import segments
from relattice.arc.scene.steps import SIDES, Choice, SideStep
from relattice.lattice import DIHEDRAL, ROTATIONS, Dihedral

FLIPS = tuple(action for action in DIHEDRAL[1:] if not action.transpose)


class Subgroup(Choice):
    MIRRORS = "mirror images", 1
    ROTATIONS = "rotations", 1.5

    @property
    def actions(self) -> tuple[Dihedral, ...]:
        return FLIPS if self is Subgroup.MIRRORS else ROTATIONS[1:]


@memoized
def about_box(scene: Scene, action: Dihedral, about: Selection) -> Index:
    box = about.box(scene)
    if box is None:
        return scene.everywhere(NOWHERE)
    return turn_about(scene, action, box[0] + box[2], box[1] + box[3])


def within_boxes(scene: Scene, action: Dihedral, grouping: Grouping) -> Index:
    found = segments(scene, grouping)
    centres = found.spread(found.top + found.bottom), found.spread(found.left + found.right)
    return turn_about(scene, action, *centres)


class Pivot(Head):
    action: Dihedral
    about: Selection
    BITS = 3

    def __str__(self) -> str:
        return f"the grid after '{self.action}' about {self.about}"

    @classmethod
    def propose(cls, demos: Demonstrations) -> Iterator["Pivot"]:
        yield from (cls(action, Foreground()) for action in DIHEDRAL[1:])
        if demos.draws:
            yield from (cls(action, about) for about in landmarks(demos) for action in FLIPS)

    def mask(self, scene: Scene) -> Index:
        return about_box(scene, self.action, self.about)


class Kaleidoscope(Head):
    subgroup: Subgroup
    about: Selection | None
    BITS = 5

    def __str__(self) -> str:
        return f"the foreground of its {self.subgroup} about {self.about or 'the centre'}"

    @classmethod
    def propose(cls, demos: Demonstrations) -> Iterator["Kaleidoscope"]:
        if demos.draws:
            for about in (None, Foreground(), *landmarks(demos)):
                yield from (cls(subgroup, about) for subgroup in Subgroup)

    def mask(self, scene: Scene) -> Index:
        height, width = scene.shape
        images = [
            about_box(scene, action, self.about)
            if self.about
            else turn_about(scene, action, height - 1, width - 1)
            for action in self.subgroup.actions
        ]
        return first_foreground(scene, images)


class Spin(Head):
    action: Dihedral
    grouping: Grouping
    BITS = 4

    def __str__(self) -> str:
        return f"its {self.grouping}'s box after '{self.action}'"

    @classmethod
    def propose(cls, demos: Demonstrations) -> Iterator["Spin"]:
        for grouping in demos.groupings:
            square = grouping in (Grouping.OBJECT, Grouping.PANEL, demos.groupings[0])
            yield from (cls(action, grouping) for action in (DIHEDRAL[1:] if square else FLIPS))

    def mask(self, scene: Scene) -> Index:
        return within_boxes(scene, self.action, self.grouping)


class Unfold(Head):
    side: SideStep
    grouping: Grouping
    BITS = 5

    def __str__(self) -> str:
        return f"each {self.grouping} mirrored {self.side.way} over its edge"

    @classmethod
    def propose(cls, demos: Demonstrations) -> Iterator["Unfold"]:
        if demos.draws:
            for grouping in (Grouping.PIECE, Grouping.OBJECT, Grouping.FOREGROUND):
                yield from (cls(side, grouping) for side in SIDES)

    def mask(self, scene: Scene) -> Index:
        found, (down, right) = segments(scene, self.grouping), self.side
        hop = 2 * (found.spread(found.edge(self.side)) - scene.reach(self.side)) + 1
        return carry(scene, scene.foreground, down * hop, right * hop)
