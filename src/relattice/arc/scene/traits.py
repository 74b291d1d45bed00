"""Numbers that describe a segment, and how it ranks among the others by each."""

import numpy as np

from relattice.arc.scene.grouping import Grouping
from relattice.arc.scene.kernels import kernel
from relattice.arc.scene.scene import Numbers, Scene, memoized
from relattice.arc.scene.segments import Segments, segments
from relattice.arc.scene.steps import Choice

DEEPEST_RANK = 6
"""Ranks past this are all alike: no rule speaks of the seventh largest."""


class Trait(Choice):
    SIZE = "size", 1
    HEIGHT = "height", 4
    WIDTH = "width", 4
    AREA = "box area", 3.5
    THICKNESS = "shorter side", 4.5
    LENGTH = "longer side", 4.5
    ASPECT = "height less width", 4.5
    GAPS = "number of gaps in the box", 3.5
    HOLES = "number of holes", 3.5
    COLOURS = "number of colours", 3.5
    FILLED = "number of foreground cells", 3
    MARKS = "number of cells off the main colour", 3.5
    SHAPE_COPIES = "number of copies in shape", 3.5
    COPIES = "number of exact copies", 4
    COLOUR_COPIES = "number of copies in colour", 4
    MIRRORS = "number of mirror axes", 4.5
    BORDERS = "number of grid borders touched", 3
    PIECES = "number of pieces", 4.5
    PARITY = "size modulo 2", 6

    def turned(self) -> "Trait":
        return {Trait.HEIGHT: Trait.WIDTH, Trait.WIDTH: Trait.HEIGHT}.get(self, self)


class Reading(Choice):
    VALUE = "", 0.5
    FROM_MOST = "rank from the most by ", 1.5
    FROM_LEAST = "rank from the least by ", 2


@memoized
def trait(scene: Scene, grouping: Grouping, which: Trait) -> Numbers:
    """[segments]"""
    found = segments(scene, grouping)
    match which:
        case Trait.SIZE:
            return found.size
        case Trait.HEIGHT:
            return found.height
        case Trait.WIDTH:
            return found.width
        case Trait.AREA:
            return found.height * found.width
        case Trait.THICKNESS:
            return np.minimum(found.height, found.width)
        case Trait.LENGTH:
            return np.maximum(found.height, found.width)
        case Trait.ASPECT:
            return found.height - found.width
        case Trait.GAPS:
            return found.height * found.width - found.size
        case Trait.HOLES:
            return _holes(found.labels, found.count)
        case Trait.COLOURS:
            return (found.histogram > 0).sum(1)
        case Trait.FILLED:
            return found.size - found.histogram[:, scene.background]
        case Trait.MARKS:
            return found.size - found.histogram.max(1)
        case Trait.SHAPE_COPIES:
            return _copies(found.outlines.min(1))
        case Trait.COPIES:
            return _copies(found.fingerprints[:, 0])
        case Trait.COLOUR_COPIES:
            return np.bincount(found.colour)[found.colour]
        case Trait.MIRRORS:
            prints = found.fingerprints
            return (prints[:, [1, 2, 4, 7]] == prints[:, :1]).sum(1)
        case Trait.BORDERS:
            return (found.boxes == (0, 0, scene.shape[0] - 1, scene.shape[1] - 1)).sum(1)
        case Trait.PIECES:
            pieces = segments(scene, Grouping.PIECE)
            homes = found.labels.ravel()[pieces.cell_of(pieces.colour)]
            return np.bincount(homes[homes >= 0], minlength=found.count)
        case Trait.PARITY:
            return found.size % 2


def read(found: Segments, grouping: Grouping, values: Numbers, reading: Reading) -> Numbers:
    """Values as they are, or as ranks from 1 that ties share. Patches rank within a colour."""
    if reading is Reading.VALUE:
        return values
    peers = found.colour if grouping is Grouping.PATCH else np.zeros(found.count, np.int64)
    return _rank(values if reading is Reading.FROM_MOST else -values, peers)


def _copies(keys: Numbers) -> Numbers:
    ordered = np.sort(keys)
    return ordered.searchsorted(keys, "right") - ordered.searchsorted(keys)


@kernel
def _rank(values: Numbers, peers: Numbers) -> Numbers:
    ranks = np.full(len(values), DEEPEST_RANK + 1)
    for rank in range(1, DEEPEST_RANK + 1):
        most = np.full(16, -(2**62))
        for i in range(len(values)):
            if ranks[i] > rank:
                most[peers[i]] = max(most[peers[i]], values[i])
        for i in range(len(values)):
            if values[i] == most[peers[i]]:
                ranks[i] = rank
    return ranks


@kernel
def _holes(labels: Numbers, count: int) -> Numbers:
    """One less the Euler number: faces less edges plus vertices of the segment's squares."""
    height, width = labels.shape
    padded = np.full((height + 2, width + 2), -1)
    holes = np.full(count, 1)
    for row in range(height):
        for column in range(width):
            padded[row + 1, column + 1] = labels[row, column]
    for row in range(1, height + 1):
        for column in range(1, width + 1):
            own = padded[row, column]
            if own >= 0:
                left, above = padded[row, column - 1] == own, padded[row - 1, column] == own
                above_left = padded[row - 1, column - 1] == own
                above_right = padded[row - 1, column + 1] == own
                edges = 4 - left - above
                vertices = 4 - (left or above or above_left) - (above or above_right) - left
                holes[own] -= 1 - edges + vertices
    return holes
