"""Numbers that describe a segment, and how it ranks among the others by each."""

import numpy as np

from relattice.arc.grids import COLOUR_COUNT
from relattice.arc.scene.grouping import Grouping
from relattice.arc.scene.kernels import in_place
from relattice.arc.scene.scene import Numbers, Scene, full, memoized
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
            holes = full(found.count, 1)
            _count_holes(found.labels, holes)
            return holes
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
    if found.count < 2:
        return full(found.count, 1)
    peers = found.colour if grouping is Grouping.PATCH else np.zeros(found.count, np.int64)
    ranks, sign = full(found.count, DEEPEST_RANK + 1), 1 if reading is Reading.FROM_MOST else -1
    _rank(values, sign, peers, full((DEEPEST_RANK, COLOUR_COUNT), -(2**62)), ranks)
    return ranks


def _copies(keys: Numbers) -> Numbers:
    ordered = np.sort(keys)
    return ordered.searchsorted(keys, "right") - ordered.searchsorted(keys)


@in_place
def _rank(values: Numbers, sign: int, peers: Numbers, most: Numbers, ranks: Numbers) -> None:
    """`most` is `[places, peers]`: the value in each place."""
    for place in range(len(most)):
        for i in range(len(values)):
            if ranks[i] > place + 1 and sign * values[i] > most[place, peers[i]]:
                most[place, peers[i]] = sign * values[i]
        for i in range(len(values)):
            if sign * values[i] == most[place, peers[i]]:
                ranks[i] = place + 1


@in_place
def _count_holes(labels: Numbers, holes: Numbers) -> None:
    """Subtract the Euler number: faces less edges plus vertices of the segment's squares."""
    height, width = labels.shape
    for row in range(height):
        for column in range(width):
            own = labels[row, column]
            if own >= 0:
                left = (column > 0) & (labels[row, column - 1] == own)
                above = (row > 0) & (labels[row - 1, column] == own)
                above_left = (row > 0) & (column > 0) & (labels[row - 1, column - 1] == own)
                above_right = row > 0 and column + 1 < width and labels[row - 1, column + 1] == own
                edges = 4 - left - above
                vertices = 4 - (left | above | above_left) - (above | above_right) - left
                holes[own] -= 1 - edges + vertices
