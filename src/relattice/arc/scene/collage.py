"""Putting pictures together. A picture is a mask, see-through where it attends to nothing."""

from collections.abc import Sequence

import numpy as np

from relattice.arc.grids import MAX_SIDE
from relattice.arc.scene.scene import NOWHERE, Flags, Index, Numbers, full
from relattice.arc.scene.templates import press

Pictures = Sequence[Index]


def shapes_of(pictures: Pictures) -> Numbers:
    return np.array([picture.shape for picture in pictures])


def collage(pictures: Pictures, corners: Numbers, shape: Numbers | None = None) -> Index | None:
    """Each picture with its top left at its corner, the first on top. Without a `shape` the canvas
    just holds them all. None where it would be too large for a grid."""
    if shape is None:
        corners = corners - corners.min(0)
        shape = (corners + shapes_of(pictures)).max(0)
    sides = shape.tolist()
    if not 0 < min(sides) <= max(sides) <= MAX_SIDE:
        return None
    canvas = full(sides, NOWHERE)
    for picture, corner in zip(pictures[::-1], corners[::-1].tolist(), strict=True):
        press(canvas, np.ascontiguousarray(picture), *corner)
    return canvas


def table(pictures: Pictures, places: Numbers, gap: int, halves: Numbers | int) -> Index | None:
    """Each picture in the row and column of its place, which are as large as what they hold.

    `halves` of the room that a picture leaves lie before it: 0, 1 or 2.
    """
    shapes, corners, sides = shapes_of(pictures), np.zeros_like(places), []
    for axis, place in enumerate(places.T):
        lengths = np.zeros(place.max() + 1, np.int64)
        np.maximum.at(lengths, place, shapes[:, axis])
        ends = (lengths + gap).cumsum() - gap
        before = halves if isinstance(halves, int) else halves[:, axis]
        spare = lengths[place] - shapes[:, axis]
        corners[:, axis] = ends[place] - lengths[place] + spare * before // 2
        sides.append(ends[-1])
    return collage(pictures, corners, np.array(sides))


def aligned_places(boxes: Numbers) -> Numbers:
    """[places, 3]: a box's number with a row and a column that it lies in, in order of the boxes.

    Boxes that are abreast share a line, and a large one may lie in several.
    """
    rows, columns = (_lines(boxes[:, axis], boxes[:, axis + 2]) for axis in (0, 1))
    numbers, row = rows.nonzero()
    pair, column = columns[numbers].nonzero()
    return np.column_stack([numbers[pair], row[pair], column])


def _lines(starts: Numbers, ends: Numbers) -> Flags:
    """[spans, lines]. From the shortest span on, each that meets no line adds one at its middle."""
    middles: list[float] = []
    for start, end in sorted(
        zip(starts.tolist(), ends.tolist(), strict=True), key=lambda s: s[1] - s[0]
    ):
        if not any(start <= middle <= end for middle in middles):
            middles.append((start + end) / 2)
    lines = np.sort(middles)
    return (starts[:, None] <= lines) & (lines <= ends[:, None])


def rough_places(boxes: Numbers) -> Numbers:
    """The places in the full table that leaves the boxes' middles closest to their lines'."""
    count, middles = len(boxes), boxes[:, :2] + boxes[:, 2:]
    downward = np.argsort(middles[:, 0], kind="stable")
    tables = []
    for rows in (rows for rows in range(1, count + 1) if count % rows == 0):
        lines = downward.reshape(rows, -1)
        tables.append(np.take_along_axis(lines, middles[lines, 1].argsort(1, kind="stable"), 1))
    best = min(tables, key=lambda t: middles[t, 0].var(1).mean() + middles[t, 1].var(0).mean())
    return np.stack(np.divmod(best.ravel().argsort(), best.shape[1]), 1)


def orientations(picture: Index, count: int) -> list[Index]:
    """The first `count` of: the picture, its three turns, and the four mirror images."""
    ways = [picture]
    for number in range(1, count):
        ways.append(picture[:, ::-1] if number == 4 else ways[-1].T[::-1])
    return ways
