"""How near a canvas comes to its target, given what later frames and layers can still do."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from relattice.arc.grids import NO_COLOUR, Grid
from relattice.arc.scene.collage import orientations
from relattice.arc.scene.panels import changing

RECOLOURED, RESHAPED, UNLIKE = 0.1, 0.2, 1.0
"""Distances: a colour stands for another; it is turned, scaled or shuffled; it says nothing."""


def _trimmed(grid: Grid, background: int) -> Grid:
    rows, columns = np.nonzero(grid != background)
    if not len(rows):
        return grid
    return grid[rows[0] : rows[-1] + 1, columns.min() : columns.max() + 1]


def _essence(grid: Grid, background: int) -> Grid:
    """What scaling and padding leave alone."""
    grid = _trimmed(grid, background)
    return grid[changing(grid)][:, changing(grid.T)]


class LayoutGoal:
    """A target, with the background of its input."""

    def __init__(self, grid: Grid, background: int) -> None:
        self.grid, self.background = grid, background
        self.shape, self.inner = grid.shape, _trimmed(grid, background).shape
        self.essence = _essence(grid, background)
        self.histogram = np.bincount(grid.ravel(), minlength=NO_COLOUR)
        self.colours = self.colours_of(grid)
        self.blind = grid.size - int(self.histogram.max())
        """The cells that are wrong if all take one colour."""

    def colours_of(self, grid: Grid) -> set[int]:
        return set(grid.astype(np.int8).tobytes()) - {self.background}

    @cached_property
    def _views(self) -> set[object]:
        return {(way.shape, way.tobytes()) for way in orientations(self.essence, 8)}

    @cached_property
    def ruled(self) -> bool:
        """Whether an inner row or column is all of one colour, as a gap between pictures is."""
        lines = (self.grid[1:-1], self.grid.T[1:-1])
        return any((each == each[:, :1]).all(1).any() for each in lines)

    def admits(self, shape: Sequence[int]) -> bool:
        """Whether a canvas of this shape could be the target, or be turned, scaled or trimmed."""
        height, width = shape
        if not height * width:
            return False
        divides = not (self.shape[0] % height or self.shape[1] % width)
        return divides or (width, height) == self.shape or (height, width) == self.inner

    def distance(self, canvas: Grid) -> float:
        """From 0, where the canvas is the target, to `UNLIKE`."""
        distance = UNLIKE
        if canvas.shape == self.shape:
            if canvas.tobytes() == self.grid.tobytes():
                return 0
            pairs = np.bincount((canvas * NO_COLOUR + self.grid).ravel(), minlength=NO_COLOUR**2)
            wrong = canvas.size - sum(pairs.reshape(NO_COLOUR, -1).max(1).tolist())
            # Where every cell has a colour of its own, some recolouring always fits.
            free = np.count_nonzero(pairs) / (canvas.size + 1)
            distance = min(UNLIKE, RECOLOURED + wrong / max(self.blind, 1) + 2 * RESHAPED * free)
            if (np.bincount(canvas.ravel(), minlength=NO_COLOUR) == self.histogram).all():
                distance = min(distance, RESHAPED + RESHAPED * np.mean(canvas != self.grid).item())
        if distance > RESHAPED:
            colours = self.colours_of(canvas)
            if colours == self.colours or len(colours) == self.essence.size == 1:
                essence = _essence(canvas, self.background)
                if (essence.shape, essence.tobytes()) in self._views:
                    return RESHAPED
                if essence.size == self.essence.size == 1:
                    return min(distance, RESHAPED + RECOLOURED)
        return distance
