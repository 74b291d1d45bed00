"""What lies right around each cell: neighbours by colour, and rectangles of its own colour."""

import numpy as np

from relattice.arc.grids import COLOUR_COUNT, Grid
from relattice.arc.scene.kernels import kernel
from relattice.arc.scene.scene import Numbers, Scene, memoized


@memoized
def neighbours(scene: Scene, corners: bool) -> Numbers:
    """[height, width, colours]: how many of the 4 or 8 neighbours have each colour."""
    return _count(scene.grid, corners)


@memoized
def largest_rectangles(scene: Scene) -> tuple[Numbers, Numbers]:
    """The side of the largest one-coloured square over each cell, and the area of the largest
    one-coloured rectangle over it that is at least two cells thick."""
    return _rectangles(scene.grid)


@kernel
def _count(grid: Grid, corners: bool) -> Numbers:
    height, width = grid.shape
    counts = np.full((height, width, COLOUR_COUNT), 0)
    for row in range(height):
        for column in range(width):
            for r in range(max(row - 1, 0), min(row + 2, height)):
                for c in range(max(column - 1, 0), min(column + 2, width)):
                    if 0 < (r != row) + (c != column) <= 1 + corners:
                        counts[row, column, grid[r, c]] += 1
    return counts


@kernel
def _rectangles(grid: Grid) -> tuple[Numbers, Numbers]:
    height, width = grid.shape
    sides, areas = np.full((height, width), 1), np.full((height, width), 0)
    tall = np.full(width, 0)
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
    return sides, areas
