"""Finding a rectangle by its outline, which noise around it cannot join or break up."""

import numpy as np

from relattice.arc.grids import Grid
from relattice.arc.scene.kernels import in_place
from relattice.arc.scene.scene import Numbers, Scene

SHORTEST_SIDE = 3


def largest_outline(scene: Scene) -> Numbers | None:
    """The box of the largest rectangle whose border is all of one foreground colour."""
    box, runs = np.zeros(4, np.int64), np.ones((2, *scene.shape), np.int64)
    _search(scene.grid, scene.background, runs, box)
    return box if box.any() else None


@in_place
def _search(grid: Grid, background: int, runs: Numbers, box: Numbers) -> None:
    """`runs` counts the equal cells from each one upwards, and leftwards."""
    best = 0
    for row in range(grid.shape[0]):
        for column in range(grid.shape[1]):
            colour = grid[row, column]
            if row and grid[row - 1, column] == colour:
                runs[0, row, column] += runs[0, row - 1, column]
            if column and grid[row, column - 1] == colour:
                runs[1, row, column] += runs[1, row, column - 1]
            tallest = runs[0, row, column] if colour != background else 0
            for height in range(tallest, SHORTEST_SIDE - 1, -1):
                top = row - height + 1
                width = min(runs[1, row, column], runs[1, top, column])
                while width >= SHORTEST_SIDE and height * width > best:
                    if runs[0, row, column - width + 1] >= height:
                        best = height * width
                        box[0], box[1], box[2], box[3] = top, column - width + 1, row, column
                    width -= 1
