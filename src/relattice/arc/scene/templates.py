"""A segment as a template: cutting it out, finding where it fits, and pressing it into a mask."""

import numpy as np

from relattice.arc.grids import Grid
from relattice.arc.scene.kernels import in_place
from relattice.arc.scene.scene import NOWHERE, Index, Numbers, Scene
from relattice.arc.scene.segments import Segments

MOST_OBJECTS = 40
"""More than this are noise, and matching them pairwise is slow."""


def cut_out(scene: Scene, found: Segments, segment: int) -> Index:
    """The segment's box, attending to nothing outside the segment."""
    box = found.window(segment)
    return np.where(found.labels[box] == segment, scene.index[box], NOWHERE)


@in_place
def press(index: Index, stamp: Index, top: int, left: int) -> None:
    for row in range(max(top, 0), min(top + stamp.shape[0], index.shape[0])):
        for column in range(max(left, 0), min(left + stamp.shape[1], index.shape[1])):
            if stamp[row - top, column - left] != NOWHERE:
                index[row, column] = stamp[row - top, column - left]


@in_place
def fit_fragments(
    grid: Grid,
    labels: Numbers,
    sizes: Numbers,
    anchors: Index,
    fragments: Numbers,
    stamp: Grid,
    number: int,
    best: Numbers,
) -> None:
    """Where `stamp` covers a fragment whole and clashes with nothing, and agrees with more
    cells than the fragment's `best` so far, record (agreement, number, top, left) there."""
    (height, width), (rows, columns) = grid.shape, stamp.shape
    for fragment in fragments:
        row, column = anchors[fragment] // width, anchors[fragment] % width
        for place in range(rows * columns):
            if stamp[place // columns, place % columns] != grid[row, column]:
                continue
            top, left = row - place // columns, column - place % columns
            agreed = covered = absent = 0
            for r in range(max(top, 0), min(top + rows, height)):
                for c in range(max(left, 0), min(left + columns, width)):
                    colour = stamp[r - top, c - left]
                    if colour != NOWHERE and labels[r, c] != NOWHERE:
                        agreed += 1 if colour == grid[r, c] else -grid.size
                        covered += labels[r, c] == fragment
                    else:
                        absent += colour == grid[row, column]
                if agreed < 0:
                    break
            # Of equal matches, prefer one that leaves none of the fragment's own colour to add.
            agreed = 2 * agreed + (absent == 0)
            record = best[fragment]
            if covered == sizes[fragment] and agreed > record[0]:
                record[0], record[1], record[2], record[3] = agreed, number, top, left
