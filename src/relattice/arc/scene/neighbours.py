"""What lies right around each cell: neighbours by colour, and rectangles of its own colour."""

import numpy as np

from relattice.arc.grids import COLOUR_COUNT, Grid
from relattice.arc.scene.kernels import in_place
from relattice.arc.scene.scene import Numbers, Scene, full, memoized


@memoized
def neighbours(scene: Scene, corners: bool) -> Numbers:
    """[height, width, colours]: how many of the 4 or 8 neighbours have each colour."""
    return contacts(scene.grid, scene.index, scene.grid.size, corners).reshape(*scene.shape, -1)


@memoized
def largest_rectangles(scene: Scene) -> tuple[Numbers, Numbers]:
    """The side of the largest one-coloured square over each cell, and the area of the largest
    one-coloured rectangle over it that is at least two cells thick."""
    sides, areas = full(scene.shape, 1), full(scene.shape, 0)
    _rectangles(scene.grid, sides, areas, full(scene.shape[1], 0))
    return sides, areas


def contacts(grid: Grid, labels: Numbers, count: int, corners: bool) -> Numbers:
    """[segments, colours]: the sides, or the corners too, shared with cells outside each."""
    counts = np.zeros((count, COLOUR_COUNT), np.int64)
    _count(grid, labels, corners, counts)
    return counts


@in_place
def _count(grid: Grid, labels: Numbers, corners: bool, counts: Numbers) -> None:
    height, width = grid.shape
    for row in range(height):
        for column in range(width):
            segment = labels[row, column]
            if segment < 0:
                continue
            for r in range(max(row - 1, 0), min(row + 2, height)):
                for c in range(max(column - 1, 0), min(column + 2, width)):
                    if (labels[r, c] != segment) & (corners | (r == row) | (c == column)):
                        counts[segment, grid[r, c]] += 1


@in_place
def _rectangles(grid: Grid, sides: Numbers, areas: Numbers, tall: Numbers) -> None:
    height, width = grid.shape
    for row in range(height):
        for column in range(width):
            continues = row > 0 and grid[row - 1, column] == grid[row, column]
            tall[column] = tall[column] + 1 if continues else 1
        for column in range(width):
            colour, left, right = grid[row, column], column, column
            while left > 0 and grid[row, left - 1] == colour and tall[left - 1] > tall[column]:
                left -= 1
            if left > 0 and grid[row, left - 1] == colour and tall[left - 1] == tall[column]:
                continue  # the same rectangle as an earlier column's
            while right + 1 < width and grid[row, right + 1] == colour:
                if tall[right + 1] < tall[column]:
                    break
                right += 1
            side, area = min(tall[column], right - left + 1), tall[column] * (right - left + 1)
            if side > 1:
                for r in range(row - tall[column] + 1, row + 1):
                    for c in range(left, right + 1):
                        sides[r, c], areas[r, c] = max(sides[r, c], side), max(areas[r, c], area)
