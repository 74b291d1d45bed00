"""Attention from an object to another that is like it."""

from collections.abc import Iterator

import numpy as np

from relattice.arc.grids import COLOUR_COUNT
from relattice.arc.parts.base import Head
from relattice.arc.scene.demonstrations import Demonstrations
from relattice.arc.scene.grouping import Grouping
from relattice.arc.scene.scene import NOWHERE, Index, Numbers, Scene
from relattice.arc.scene.segments import segments
from relattice.arc.scene.steps import Choice
from relattice.arc.scene.traits import Trait, trait

MOST_SEGMENTS = 200
"""Pairing is quadratic in segments, and more than this are noise."""


class Likeness(Choice):
    SHAPE = "shape", 1
    TURNED_SHAPE = "shape, however turned", 2
    SIZE = "size", 2.5
    BOX = "box", 3
    HOLES = "number of holes", 3.5

    def key(self, scene: Scene, grouping: Grouping) -> Numbers:
        found = segments(scene, grouping)
        match self:
            case Likeness.SHAPE:
                return found.outlines[:, 0]
            case Likeness.TURNED_SHAPE:
                return found.outlines.min(1)
            case Likeness.SIZE:
                return found.size
            case Likeness.HOLES:
                return trait(scene, grouping, Trait.HOLES)
            case Likeness.BOX:
                return found.height * found.labels.size + found.width


class Twin(Head):
    """The like segment in other colours: the same place in it, where the shapes agree."""

    grouping: Grouping
    likeness: Likeness
    BITS = 4.5

    def __str__(self) -> str:
        return f"another {self.grouping} of the same {self.likeness}"

    @classmethod
    def propose(cls, demos: Demonstrations) -> Iterator["Twin"]:
        for grouping in (Grouping.PIECE, Grouping.OBJECT):
            yield from (cls(grouping, likeness) for likeness in Likeness)

    def mask(self, scene: Scene) -> Index:
        found = segments(scene, self.grouping)
        if not 1 < found.count <= MOST_SEGMENTS:
            return scene.everywhere(NOWHERE)
        key, palette = (
            self.likeness.key(scene, self.grouping),
            (found.histogram > 0) @ (1 << np.arange(COLOUR_COUNT)),
        )
        alike = (key[:, None] == key) & (palette[:, None] != palette)
        # The twin with the most colours, and then the rarest: it is the one that has more to say.
        merit = (found.histogram > 0).sum(1) * scene.grid.size - scene.histogram[found.colour] + 1
        twin = (alike * merit).argmax(1)
        if self.likeness in (Likeness.SHAPE, Likeness.BOX):
            down, right = found.top[twin] - found.top, found.left[twin] - found.left
            index = scene.at(scene.rows + found.spread(down), scene.columns + found.spread(right))
        else:
            index = found.spread(found.cell_of(found.colour)[twin])
        return np.where(found.spread(alike.any(1)), index, NOWHERE)
