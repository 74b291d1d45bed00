"""Pooling masks: the cells of a segment vote, and all attend to a cell of the winning colour."""

from collections.abc import Iterator

import numpy as np

from relattice.arc.parts.base import Head
from relattice.arc.scene.demonstrations import Demonstrations
from relattice.arc.scene.distances import closest, steps_to
from relattice.arc.scene.grouping import Grouping
from relattice.arc.scene.neighbours import neighbours
from relattice.arc.scene.scene import NOWHERE, Index, Scene, memoized
from relattice.arc.scene.segments import Segments, segments
from relattice.arc.scene.votes import Reduction, elect, winners

SINGLE_COLOURED = (Grouping.PIECE, Grouping.PATCH, Grouping.COLOUR)


def any_cell(scene: Scene, colours: Index) -> Index:
    """Cells that show these colours."""
    return _witnesses(scene).take(colours)


@memoized
def _witnesses(scene: Scene) -> Index:
    return np.append(Segments(scene, np.zeros_like(scene.index)).witness[0], NOWHERE)


class Vote(Head):
    grouping: Grouping
    reduction: Reduction
    BITS = 2.5

    def __str__(self) -> str:
        return f"the {self.reduction} of its {self.grouping}"

    @classmethod
    def propose(cls, demos: Demonstrations) -> Iterator["Vote"]:
        for grouping in (*demos.groupings, Grouping.ROW, Grouping.COLUMN):
            if grouping in SINGLE_COLOURED:
                yield cls(grouping, Reduction.FOREGROUND)
            else:
                yield from (cls(grouping, reduction) for reduction in Reduction)

    def mask(self, scene: Scene) -> Index:
        return elect(segments(scene, self.grouping), self.reduction)


class Touching(Head):
    grouping: Grouping
    reduction: Reduction
    BITS = 3.5

    def __str__(self) -> str:
        return f"the {self.reduction} that touches its {self.grouping}"

    @classmethod
    def propose(cls, demos: Demonstrations) -> Iterator["Touching"]:
        for grouping in (Grouping.PATCH, Grouping.PIECE):
            yield from (cls(grouping, reduction) for reduction in Reduction)

    def mask(self, scene: Scene) -> Index:
        found = segments(scene, self.grouping)
        return any_cell(
            scene, found.spread(winners(found.touching, scene.background, self.reduction))
        )


class Surrounding(Head):
    reduction: Reduction
    corners: bool
    BITS = 3.5

    def __str__(self) -> str:
        return f"the {self.reduction} of its {8 if self.corners else 4} neighbours"

    @classmethod
    def propose(cls, demos: Demonstrations) -> Iterator["Surrounding"]:
        reductions = (Reduction.COMMONEST, Reduction.FOREGROUND, Reduction.RAREST)
        return (cls(reduction, corners) for reduction in reductions for corners in (False, True))

    def mask(self, scene: Scene) -> Index:
        counts = neighbours(scene, self.corners).reshape(scene.grid.size, -1)
        return any_cell(scene, winners(counts, scene.background, self.reduction)).reshape(
            scene.shape
        )


class Closest(Head):
    """For a whole piece, the nearest foreground cell of another colour."""

    BITS = 7

    def __str__(self) -> str:
        return "the other colour nearest to its piece"

    @classmethod
    def propose(cls, demos: Demonstrations) -> Iterator["Closest"]:
        yield cls()

    def mask(self, scene: Scene) -> Index:
        found = segments(scene, Grouping.PIECE)
        cells = scene.foreground
        distances = np.full((found.count, len(scene.histogram)), scene.grid.size)
        for colour in set(found.colour.tolist()):
            away = steps_to(scene, closest(scene, colour))[cells]
            np.minimum.at(distances[:, colour], found.labels[cells], away)
        votes = np.where(distances > 0, scene.grid.size - distances, 0)
        return any_cell(scene, found.spread(winners(votes, scene.background, Reduction.FOREGROUND)))
