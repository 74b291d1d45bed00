"""What the CPU kernels need of `canvas`: where a view looks, and what it sees there.

*Places* are four rows about the points of one view: the cell above and left of each, as the bits
of an integer; how far right of and below that cell it lies; and its coverage.
"""

import numpy as np
from numpy import ndarray as Array

from relattice.functional.cpu.compiling import part

CORNER, RIGHT, DOWN, COVERAGE = range(4)
ZERO, HALF, ONE, TWO = np.array([0, 0.5, 1, 2], np.float32)


@part
def locate(view: Array, points: Array, extent: Array, cells: int, places: Array) -> None:
    """As `Footprint.coverage`, and as `canvas.read` with its repeated border."""
    side, corners = np.float32(cells), places[CORNER].view(np.int32)
    a, b, c, d, e, f = view[0, 0], view[0, 1], view[0, 2], view[1, 0], view[1, 1], view[1, 2]
    width, across = extent[0], side * HALF / np.sqrt(a * a + b * b)
    height, down = extent[1], side * HALF / np.sqrt(d * d + e * e)
    for point in range(points.shape[1]):
        x = a * points[0, point] + b * points[1, point] + c
        y = d * points[0, point] + e * points[1, point] + f
        inside = _clamp((width - abs(x)) * across, ONE), _clamp((height - abs(y)) * down, ONE)
        column = _clamp(((x + ONE) * side - ONE) * HALF, side - ONE)
        row = _clamp(((y + ONE) * side - ONE) * HALF, side - ONE)
        left, top = np.floor(min(column, side - TWO)), np.floor(min(row, side - TWO))
        corners[point], places[COVERAGE, point] = np.int32(top * side + left), inside[0] * inside[1]
        places[RIGHT, point], places[DOWN, point] = column - left, row - top


@part
def read(picture: Array, cells: int, places: Array, seen: Array) -> None:
    # Unsigned, or each index would be tested for counting from the end.
    corners, below, one = places[CORNER].view(np.uint32), np.uint64(cells), np.uint64(1)
    for point in range(len(seen)):
        cell, right = np.uint64(corners[point]), places[RIGHT, point]
        upper = picture[cell] + right * (picture[cell + one] - picture[cell])
        cell += below
        lower = picture[cell] + right * (picture[cell + one] - picture[cell])
        seen[point] = upper + places[DOWN, point] * (lower - upper)


@part
def spread(gradient: Array, cells: int, places: Array, for_picture: Array) -> None:
    """The transpose of `read`, on the points that are covered."""
    corners, below, one = places[CORNER].view(np.uint32), np.uint64(cells), np.uint64(1)
    for point in range(len(gradient)):
        if places[COVERAGE, point]:
            cell, right = np.uint64(corners[point]), places[RIGHT, point]
            lower = gradient[point] * places[DOWN, point]
            upper = gradient[point] - lower
            for_picture[cell] += upper - upper * right
            for_picture[cell + one] += upper * right
            for_picture[cell + below] += lower - lower * right
            for_picture[cell + below + one] += lower * right


@part
def side_of(pictures: Array) -> int:
    """Of square pictures that are flattened."""
    return int(np.sqrt(pictures.shape[-1]))


@part
def _clamp(value: np.float32, most: np.float32) -> np.float32:
    """NaN gives zero, so that no view can lead outside a picture's memory."""
    return min(value, most) if value > ZERO else ZERO
