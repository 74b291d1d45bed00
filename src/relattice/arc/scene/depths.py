"""Which segments lie on top of which."""

import numpy as np

from relattice.arc.scene.kernels import in_place
from relattice.arc.scene.scene import Numbers
from relattice.arc.scene.segments import Segments

LONGEST_STROKE = 3
"""Cells in line on each side of a break, past which it is no more surely a break."""


def layers_above(found: Segments) -> Numbers:
    """[segments]: how many segments cover each one, directly or by covering one that does.

    One segment covers another if it breaks the other's straight strokes more than the other breaks
    its own. Where these relations form a cycle, the weakest gives way (ranked pairs).
    """
    count = found.count
    cuts = np.zeros((count, count), np.int64)
    _count_breaks(found.labels, cuts)
    # A rectangular outline shows where even its hidden corners are.
    for lower in np.flatnonzero(np.minimum(found.height, found.width) > 2).tolist():
        top, left, bottom, right = found.boxes[lower].tolist()
        box = found.labels[top : bottom + 1, left : right + 1]
        rim = np.concatenate([box[0], box[-1], box[:, 0], box[:, -1]])
        if rim.min() >= 0 and lower not in box[1:-1, 1:-1]:
            cuts[:, lower] = np.bincount(rim, minlength=count) * LONGEST_STROKE**4
    margins = cuts - cuts.T
    pairs = np.argwhere(margins > 0)
    covers = np.eye(count, dtype=bool)
    for upper, lower in pairs[np.argsort(-margins[margins > 0], kind="stable")].tolist():
        if not covers[lower, upper]:
            covers[covers[:, upper]] |= covers[lower]
    return covers.sum(0) - 1


@in_place
def _count_breaks(labels: Numbers, cuts: Numbers) -> None:
    """[upper, lower]: cells of `upper` on a line with no background between two of `lower`."""
    height, width = labels.shape
    for row in range(height):
        for column in range(width):
            lower = labels[row, column]
            for way in range(4 if lower >= 0 else 0):
                down, right = min(way, 1), 1 if way < 2 else 2 - way
                r, c, steps = row + down, column + right, 1
                while r < height and 0 <= c < width and labels[r, c] >= 0 and labels[r, c] != lower:
                    r, c, steps = r + down, c + right, steps + 1
                before = after = 0
                for n in range(LONGEST_STROKE if steps > 1 else 0):
                    y, x = row - n * down, column - n * right
                    before += before == n and y >= 0 and 0 <= x < width and labels[y, x] == lower
                    y, x = r + n * down, c + n * right
                    after += after == n and y < height and 0 <= x < width and labels[y, x] == lower
                for step in range(1, steps):
                    upper = labels[row + step * down, column + step * right]
                    cuts[upper, lower] += (before * after) ** 2
