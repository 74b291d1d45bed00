"""Lines between objects and their partners: by a fixed kind of route, or by the shortest way."""

from collections.abc import Iterator
from itertools import product, starmap

import numpy as np

from relattice.arc.parts.base import Head
from relattice.arc.parts.drawings.linkages import Linkage, Linking, paired, pairings
from relattice.arc.parts.shortlist import promising, telling
from relattice.arc.scene.demonstrations import Demonstrations
from relattice.arc.scene.distances import flood
from relattice.arc.scene.grouping import Grouping
from relattice.arc.scene.roles import Hue, ground_in, ground_words
from relattice.arc.scene.scene import NOWHERE, Index, Scene, memoized
from relattice.arc.scene.segments import segments
from relattice.arc.scene.steps import Choice, Step
from relattice.arc.scene.walkers import COMPASS

MOST_BLOCKS = 0.15
"""Blocks of two by two, for each changed cell, that lines may make where they meet."""


@memoized
def _centres(scene: Scene) -> tuple[list[list[int]], list[int]]:
    """The centre of each piece's box, and one of its cells."""
    found = segments(scene, Grouping.PIECE)
    centres = (found.boxes[:, :2] + found.boxes[:, 2:]) // 2
    return centres.tolist(), found.cell_of(found.colour).tolist()


class Route(Choice):
    LINE = "the straight line", 2
    ALIGNED = "the line, if it is along a row, column or diagonal,", 2
    ROW_FIRST = "the line along a row and then a column", 2.5
    COLUMN_FIRST = "the line along a column and then a row", 2.5
    ROW_ONLY = "the line along a row, until level,", 3.5
    COLUMN_ONLY = "the line along a column, until level,", 3.5
    DIAGONAL_FIRST = "the line that goes diagonally and then straight", 3
    DIAGONAL_LAST = "the line that goes straight and then diagonally", 3
    RIM = "the rim of the box", 3
    BOX = "the box", 2.5
    MIDPOINT = "the point halfway", 3.5

    def draw(self, index: Index, start: list[int], end: list[int], ink: int) -> None:
        (row, column), (last_row, last_column) = start, end
        rows = slice(min(row, last_row), max(row, last_row) + 1)
        columns = slice(min(column, last_column), max(column, last_column) + 1)
        match self:
            case Route.BOX:
                index[rows, columns] = ink
            case Route.RIM:
                index[rows, [column, last_column]] = index[[row, last_row], columns] = ink
            case Route.ROW_FIRST:
                index[row, columns] = index[rows, last_column] = ink
            case Route.COLUMN_FIRST:
                index[rows, column] = index[last_row, columns] = ink
            case Route.ROW_ONLY:
                index[row, columns] = ink
            case Route.COLUMN_ONLY:
                index[rows, column] = ink
            case Route.MIDPOINT:
                index[(row + last_row) // 2, (column + last_column) // 2] = ink
            case _:
                for cell in self._slanting(start, end):
                    index[cell] = ink

    def _slanting(self, start: list[int], end: list[int]) -> Iterator[tuple[int, int]]:
        (row, column), end = (end, start) if self is Route.DIAGONAL_LAST else (start, end)
        down, right = end[0] - row, end[1] - column
        shorter, longer = sorted((abs(down), abs(right)))
        for step in range(0 if self is Route.ALIGNED and 0 < shorter < longer else longer):
            if self is Route.LINE:
                yield row + round(step * down / longer), column + round(step * right / longer)
            else:
                yield row + max(-step, min(down, step)), column + max(-step, min(right, step))


class Connection(Head):
    """Between the centres of the boxes, in the colour of the piece that it starts at."""

    pairs: Linkage
    route: Route
    BITS, COSTLY = 4.5, True

    def __str__(self) -> str:
        return f"{self.route} {self.pairs}"

    @classmethod
    def propose(cls, demos: Demonstrations) -> list["Connection"]:
        return promising(demos, starmap(cls, product(pairings(demos), Route)), rounds=2)

    def mask(self, scene: Scene) -> Index:
        index, (centres, inks) = scene.everywhere(NOWHERE), _centres(scene)
        for first, second in paired(scene, self.pairs):
            self.route.draw(index, centres[first], centres[second], inks[first])
        return index


class Shortest(Head):
    """Through cells of one colour or, for None, the background. Of equally short ways it takes one
    that goes straight on for as long as it can."""

    pairs: Linkage
    colour: Hue | None = None
    corners: bool = False
    BITS, COSTLY = 6.5, True

    def __str__(self) -> str:
        ground = ground_words(self.colour)
        steps = ", with diagonal steps," * self.corners
        return f"the shortest way through {ground} cells{steps} {self.pairs}"

    @classmethod
    def propose(cls, demos: Demonstrations) -> list["Shortest"]:
        return promising(demos, cls._members(demos))

    @classmethod
    def _members(cls, demos: Demonstrations) -> Iterator["Shortest"]:
        for pairs in pairings(demos) if pairings(demos) and _thin(demos) else ():
            ground = None if demos.draws else int(demos.overwritten.sum(0).argmax())
            if pairs.linking is not Linking.ALL:
                yield from (cls(pairs, ground, corners) for corners in (False, True))

    def mask(self, scene: Scene) -> Index:
        index, labels = scene.everywhere(NOWHERE), segments(scene, Grouping.PIECE).labels
        ground = ground_in(scene, self.colour)
        for first, second in paired(scene, self.pairs):
            origin = labels == first
            steps = flood(labels == second, ground | origin, self.corners)
            if (reached := origin & (steps > 0)).any():
                start = np.argwhere(reached)[steps[reached].argmin()].tolist()
                ways, left = COMPASS[:: 1 if self.corners else 2], steps.tolist()
                for cell in min(_descent(left, start, way, ways) for way in ways)[1]:
                    index[cell] = _centres(scene)[1][first]
        return index


def _descent(
    steps: list[list[int]], start: list[int], way: Step, ways: tuple[Step, ...]
) -> tuple[int, list[tuple[int, int]]]:
    """The turns and the cells of a way down to 1, for one who sets out facing `way`."""
    (row, column), turns, cells = start, 0, []
    for left in range(steps[row][column] - 1, 0, -1):
        for step in (way, *ways):
            r, c = row + step.rows, column + step.columns
            if 0 <= r < len(steps) and 0 <= c < len(steps[0]) and steps[r][c] == left:
                row, column, turns, way = r, c, turns + (step != way), step
                cells.append((r, c))
                break
    return turns, cells


def _thin(demos: Demonstrations) -> bool:
    """Whether the changes of one example are lines, with hardly a block of two by two."""
    changed = demos.changed[telling(demos)[0]]
    blocks = changed[1:, 1:] & changed[1:, :-1] & changed[:-1, 1:] & changed[:-1, :-1]
    return blocks.sum() <= MOST_BLOCKS * changed.sum()
