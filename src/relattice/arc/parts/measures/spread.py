"""Distances that grow in rings: round obstacles, into an object, or from a centre."""

from collections.abc import Iterator

import numpy as np

from relattice.arc.parts.base import Measure
from relattice.arc.parts.selection import Selection
from relattice.arc.scene.demonstrations import Demonstrations
from relattice.arc.scene.distances import flood
from relattice.arc.scene.grouping import Grouping
from relattice.arc.scene.roles import Hue, cells_in, hue_words
from relattice.arc.scene.scene import NOWHERE, Numbers, Scene
from relattice.arc.scene.segments import segments


class Walk(Measure):
    """With nothing in the way its rings are diamonds. `NOWHERE` where there is no way."""

    colour: Hue | None
    BITS = 5

    def __str__(self) -> str:
        return f"the walk through the background to a {hue_words(self.colour)} cell"

    @classmethod
    def propose(cls, demos: Demonstrations) -> Iterator["Walk"]:
        return map(cls, demos.hues if demos.draws else ())

    def read(self, scene: Scene) -> Numbers:
        return flood(cells_in(scene, self.colour), ~scene.foreground, False)


class Inside(Measure):
    """1 on an object's outline, and 0 on the background."""

    BITS = 5.5

    def __str__(self) -> str:
        return "the depth inside the foreground"

    @classmethod
    def propose(cls, demos: Demonstrations) -> Iterator["Inside"]:
        yield cls()

    def read(self, scene: Scene) -> Numbers:
        solid = np.zeros((scene.shape[0] + 2, scene.shape[1] + 2), bool)
        solid[1:-1, 1:-1] = scene.foreground
        return flood(~solid, solid, True)[1:-1, 1:-1]


class Nesting(Measure):
    """0 for background that reaches the border, 1 for a shape on it, 2 for what that holds."""

    BITS = 5

    def __str__(self) -> str:
        return "the number of outlines between it and the outside"

    @classmethod
    def propose(cls, demos: Demonstrations) -> Iterator["Nesting"]:
        yield cls()

    def read(self, scene: Scene) -> Numbers:
        patches, pieces = segments(scene, Grouping.PATCH), segments(scene, Grouping.PIECE)
        regions = np.where(scene.foreground, patches.count + pieces.labels, patches.labels)
        sides = [(regions[1:], regions[:-1]), (regions[:, 1:], regions[:, :-1])]
        first, second = np.hstack([[a[a != b], b[a != b]] for a, b in sides])
        near, far = np.append(first, second), np.append(second, first)
        depths = np.full(patches.count + pieces.count, scene.grid.size)
        for edge in (regions[0], regions[-1], regions[:, 0], regions[:, -1]):
            depths[edge] = edge >= patches.count
        while (closer := depths[near] + 1 < depths[far]).any():
            np.minimum.at(depths, far[closer], depths[near[closer]] + 1)
        return depths[regions]


class Radius(Measure):
    """From the centre of a box or, for None, of the grid."""

    about: Selection | None
    diamonds: bool = False
    BITS = 4

    def __str__(self) -> str:
        rings = "diamonds" if self.diamonds else "squares"
        return f"the distance in {rings} from the centre of {self.about or 'the grid'}"

    def read(self, scene: Scene) -> Numbers:
        box = self.about.box(scene) if self.about else (0, 0, *np.subtract(scene.shape, 1))
        if box is None:
            return scene.everywhere(NOWHERE)
        down = abs(2 * scene.rows - box[0] - box[2]) // 2
        right = abs(2 * scene.columns - box[1] - box[3]) // 2
        return down + right if self.diamonds else np.maximum(down, right)
