"""A picture at any coarseness, and what a view sees of it. NaN marks what is unknown.

Points are `(x, y, 1)`, in pixels right of and below a picture's centre. A *view* is a 3 × 3 matrix
that says from which point of one picture each point of the other is read: an action's inverse.
"""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from jaxtyping import Float, Float32
from numba import njit

from relattice.kernel_cache import keyed

Plane = Float32[np.ndarray, "height width"]
Views = Float[np.ndarray, "views 3 3"]

# Every liberty with arithmetic but that of assuming that there is no NaN.
FAST_MATH = {"reassoc", "contract", "arcp", "nsz"}
# In cells. Less lets noise and aliasing through, and more loses detail.
BLUR = 0.45
LEVELS_PER_OCTAVE = 2
# A picture has at least so many cells each way, so that each has neighbours.
FEWEST_CELLS = 2
# Cells are sized by a picture's side. So that they are never too many, a picture counts as known
# on this share, and as at most so many sides long.
LEAST_KNOWN, MOST_ELONGATION = 0.25, 6
NAN, ONE, HALF, ZERO = map(np.float32, (np.nan, 1, 0.5, 0))


def compiled(function: Callable) -> Callable:
    return njit(keyed(function), cache=True, nogil=True, error_model="numpy", fastmath=FAST_MATH)


class Level(NamedTuple):
    values: Plane
    cell: float
    """The side of a cell, in pixels."""

    def look(self, views: Views, frame: "Level") -> Float32[np.ndarray, "views height width"]:
        """This picture through each view, on the cells of `frame`."""
        seen = np.empty((len(views), *frame.values.shape), np.float32)
        _look(self.values, self.cell, views, frame.cell, seen)
        return seen


class Pyramid:
    """Levels are made when they are first asked for."""

    def __init__(self, values: Plane, pixel: float) -> None:
        self.values, self.pixel = values, pixel
        self.extent = pixel * np.array(values.shape[::-1])
        known = max(int(np.count_nonzero(values == values)), LEAST_KNOWN * values.size)
        self.side = pixel * max(math.sqrt(known), max(values.shape) / MOST_ELONGATION)
        """Of a square as large as the known part."""
        self._levels: dict[float, Level] = {}

    def at(self, cell: float) -> Level:
        """Blurred and resampled to cells of this many pixels."""
        if cell not in self._levels:
            self._levels[cell] = Level(shrink(self.values, cell / self.pixel), cell)
        return self._levels[cell]

    def near(self, cell: float) -> Level:
        """One of a few levels, which many views can share."""
        number = max(round(LEVELS_PER_OCTAVE * math.log2(cell / self.pixel)), 0)
        return self.at(self.pixel * 2 ** (number / LEVELS_PER_OCTAVE))


def shrink(values: Plane, step: float) -> Plane:
    """Blurred and resampled to cells `step` times as large, about the same centre."""
    for size in values.shape:
        values = _shrink_and_transpose(values, float(step), max(round(size / step), FEWEST_CELLS))
    return values


@compiled
def _shrink_and_transpose(values: Plane, step: float, count: int) -> Plane:
    """Gaussian means of the known values, for `count` rows `step` apart about the middle."""
    height, width = values.shape
    shrunk = np.empty((width, count), np.float32)
    sums, weights = np.empty(width, np.float32), np.empty(width, np.float32)
    spread = BLUR * max(step, 1.0)
    for row in range(count):
        middle = min(max((row - (count - 1) / 2) * step + (height - 1) / 2, 0.0), height - 1.0)
        for column in range(width):
            sums[column] = weights[column] = ZERO
        total = ZERO
        first, last = math.ceil(middle - 3 * spread), math.floor(middle + 3 * spread)
        for line in range(max(first, 0), min(last + 1, height)):
            weight = np.float32(math.exp(-(((line - middle) / spread) ** 2) / 2))
            total += weight
            for column in range(width):
                value = values[line, column]
                sums[column] += weight * value if value == value else ZERO
                weights[column] += weight if value == value else ZERO
        for column in range(width):
            known = weights[column] > total / 3
            shrunk[column, row] = sums[column] / weights[column] if known else NAN
    return shrunk


@compiled
def _look(values: Plane, cell: float, views: Views, frame_cell: float, seen: np.ndarray) -> None:
    """Bilinear samples. The places are found in a loop of their own, which is vectorised."""
    (height, width), (rows, columns) = values.shape, seen.shape[1:]
    right, bottom, flat = np.float32(width - 1), np.float32(height - 1), values.reshape(-1)
    starts = np.empty(columns, np.uint32)
    across, down = np.empty(columns, np.float32), np.empty(columns, np.float32)
    lines = np.empty((3, 2), np.float32)
    for number in range(len(views)):
        view = views[number]
        for row in range(rows):
            for axis in range(3):
                unit = frame_cell if axis == 2 else frame_cell / cell
                start = view[axis, 1] * (row - (rows - 1) / 2) - view[axis, 0] * (columns - 1) / 2
                lines[axis, 0] = unit * view[axis, 0]
                lines[axis, 1] = unit * (start + view[axis, 2] / frame_cell)
            a, b, c, d, e, f = (
                lines[0, 0],
                lines[0, 1],
                lines[1, 0],
                lines[1, 1],
                lines[2, 0],
                lines[2, 1],
            )
            for column in range(columns):
                place = np.float32(np.int32(column))
                depth = e * place + f
                x = (a * place + b) / depth + right * HALF
                y = (c * place + d) / depth + bottom * HALF
                inside = (depth > 0) & (x >= 0) & (x < right) & (y >= 0) & (y < bottom)
                x, y = x if inside else ZERO, y if inside else ZERO
                left, top = np.int32(x), np.int32(y)
                starts[column] = top * np.int32(width) + left
                across[column] = x - np.float32(left) if inside else NAN
                down[column] = y - np.float32(top)
            for column in range(columns):
                above, x = starts[column], across[column]
                below, one = above + np.uint32(width), np.uint32(1)
                upper = flat[above] + x * (flat[above + one] - flat[above])
                lower = flat[below] + x * (flat[below + one] - flat[below])
                seen[number, row, column] = upper + down[column] * (lower - upper)
