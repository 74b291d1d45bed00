"""A dihedral action that each grid chooses for itself, so that all of a task's face one way."""

from collections.abc import Iterator

import numpy as np

from relattice.arc.parts.base import Part
from relattice.arc.scene.demonstrations import Demonstrations
from relattice.arc.scene.motions import turned
from relattice.arc.scene.roles import Hue, cells_in, hue_words
from relattice.arc.scene.scene import Flags, Numbers, Scene
from relattice.arc.scene.steps import Choice
from relattice.lattice import DIHEDRAL, Dihedral


class Attitude(Choice):
    LEVEL = "run along the rows", 0.5
    WIDE = "spread wider than high", 1
    LOW = "lie towards the {} of the grid", 0.5
    BELOW = "lie to the {} of the other foreground", 1
    HEAVY = "are densest at the {} of their box", 1.5

    def score(self, cells: Flags, foreground: Flags) -> Numbers:
        """How far the cells have this attitude, for the bottom and for the right. The numbers are
        whole, so that a symmetric grid gives an exact tie."""
        places = np.argwhere(cells)
        match self:
            case Attitude.LEVEL:
                return np.full(2, level(np.pad(cells, 1)))
            case Attitude.WIDE:
                return np.diff(np.ptp(places, axis=0)).repeat(2)
            case Attitude.LOW:
                return (2 * places + 1 - cells.shape).sum(0)
            case Attitude.BELOW:
                return lead(cells, foreground & ~cells)
            case Attitude.HEAVY:
                return (2 * places - places.min(0) - places.max(0)).sum(0)


def level(grid: np.ndarray) -> int:
    """How many more of its edges are level than upright."""
    return int(np.count_nonzero(np.diff(grid, axis=0)) - np.count_nonzero(np.diff(grid, axis=1)))


def lead(cells: Flags, others: Flags) -> Numbers:
    """A multiple of the offset from the others' centre of mass to the cells'."""
    own, theirs = np.argwhere(cells), np.argwhere(others)
    return len(theirs) * own.sum(0) - len(own) * theirs.sum(0)


class Pose(Part):
    """Of the actions that give some cells an attitude, the first: rotations go before mirrors."""

    colour: Hue | None
    attitude: Attitude
    corner: bool = False
    BITS = 1

    def __str__(self) -> str:
        where = self.attitude.words.format("bottom right" if self.corner else "bottom")
        return f"so that the {hue_words(self.colour)} cells {where}"

    @classmethod
    def propose(cls, demos: Demonstrations) -> Iterator["Pose"]:
        for hue in demos.hues:
            yield from (cls(hue, attitude) for attitude in Attitude)
            yield from (cls(hue, each, True) for each in Attitude if "{}" in each.words)

    def action(self, scene: Scene) -> Dihedral:
        cells = cells_in(scene, self.colour)

        def merit(action: Dihedral) -> list[int]:
            score = self.attitude.score(turned(action, cells), turned(action, scene.foreground))
            return np.sign(score).tolist() if self.corner else [score[0]]

        return max(DIHEDRAL, key=merit) if cells.any() else DIHEDRAL[0]
