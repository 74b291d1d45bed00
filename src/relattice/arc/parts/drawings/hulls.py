"""The whole figure that a segment's cells suggest, where it is dashed, damaged or overlapped."""

from collections.abc import Iterator

import numpy as np

from relattice.arc.parts.base import Head
from relattice.arc.parts.shortlist import promising
from relattice.arc.scene.demonstrations import Demonstrations
from relattice.arc.scene.grouping import Grouping
from relattice.arc.scene.roles import Hue, colour_of, hue_words
from relattice.arc.scene.scene import NOWHERE, Flags, Index, Scene, coordinates, memoized
from relattice.arc.scene.segments import segments
from relattice.arc.scene.steps import Choice

GROUPINGS = (Grouping.PIECE, Grouping.COLOUR, Grouping.OBJECT, Grouping.DASHED, Grouping.CLUSTER)


class Figure(Choice):
    BOX = "box", 0.5
    RIM = "box's rim", 2
    CONVEX = "convex hull", 3
    """With sides along rows, columns and diagonals."""

    def around(self, cells: Flags) -> Flags:
        """For the cells of a segment within its box."""
        figure = np.ones_like(cells)
        if self is Figure.RIM:
            figure[1:-1, 1:-1] = False
        elif self is Figure.CONVEX:
            rows, columns, _ = coordinates(cells.shape)
            for diagonal in (rows + columns, rows - columns):
                reached = diagonal[cells]
                figure &= (reached.min() <= diagonal) & (diagonal <= reached.max())
        return figure


class Stacking(Choice):
    SMALLEST = "the smallest on top", 0.5
    LARGEST = "the largest on top", 2
    HIDDEN = "the hidden ones on top", 2.5


class Hull(Head):
    grouping: Grouping
    figure: Figure
    stacking: Stacking = Stacking.SMALLEST
    colour: Hue | None = None
    BITS, COSTLY = 5, True

    def __str__(self) -> str:
        which = "" if self.colour is None else f"{hue_words(self.colour)} "
        return f"the {self.figure} of each {which}{self.grouping} ({self.stacking})"

    @classmethod
    def propose(cls, demos: Demonstrations) -> list["Hull"]:
        return promising(demos, cls._members(demos), rounds=2)

    @classmethod
    def _members(cls, demos: Demonstrations) -> Iterator["Hull"]:
        for grouping in demos.distinct(GROUPINGS, lambda scene, g: segments(scene, g).labels):
            if _holds_changes(demos, grouping):
                for figure in Figure:
                    yield from (cls(grouping, figure, stacking) for stacking in Stacking)
                for hue in demos.hues[1:] if grouping in (Grouping.COLOUR, Grouping.DASHED) else ():
                    yield from (cls(grouping, figure, colour=hue) for figure in Figure)

    def mask(self, scene: Scene) -> Index:
        found = segments(scene, self.grouping)
        drawn = np.ones(found.count, bool)
        if self.colour is not None:
            drawn = found.colour == colour_of(scene, self.colour)
        # Each segment's depth in the stack, and then one for no segment.
        areas = found.height * found.width
        order = np.argsort(-areas if self.stacking is Stacking.LARGEST else areas, kind="stable")
        depths = np.append(np.where(drawn, order.argsort(), found.count), found.count)
        hidden = self.stacking is Stacking.HIDDEN
        top = scene.everywhere(found.count) if hidden else depths[found.labels]
        for segment, box, added in _additions(scene, self.grouping, self.figure):
            np.minimum(top[box], depths[segment], out=top[box], where=added)
        index = np.append(found.cell_of(found.colour)[order], NOWHERE)[top]
        return np.where((top == depths[found.labels]) & (top < found.count), scene.index, index)


@memoized
def _additions(
    scene: Scene, grouping: Grouping, figure: Figure
) -> list[tuple[int, tuple[slice, slice], Flags]]:
    """Each segment that does not fill its box, the box, and the cells that the figure adds."""
    found, additions = segments(scene, grouping), []
    for segment in np.flatnonzero(found.size < found.height * found.width).tolist():
        own = found.labels[box := found.window(segment)] == segment
        additions.append((segment, box, figure.around(own) & ~own))
    return additions


def _holds_changes(demos: Demonstrations, grouping: Grouping) -> bool:
    """Whether in every example that changes, some change is in a gap of a segment's box."""
    return all(
        any((changed[box] & gaps).any() for _, box, gaps in _additions(scene, grouping, Figure.BOX))
        for scene, changed in zip(demos.scenes, demos.changed, strict=True)
        if changed.any()
    )
