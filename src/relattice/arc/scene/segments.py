"""The segments of one grouping, and what pooling over each of them gives."""

from functools import cached_property
from typing import Any

import numpy as np

from relattice.arc.grids import Grid
from relattice.arc.scene.distances import nearest
from relattice.arc.scene.grouping import Grouping, label, pool
from relattice.arc.scene.kernels import in_place
from relattice.arc.scene.neighbours import contacts
from relattice.arc.scene.scene import NOWHERE, Index, Numbers, Scene, follow, memoized
from relattice.arc.scene.steps import Step


class Segments:
    """Pooled facts, a row for each segment. Boxes include their last row and column."""

    def __init__(self, scene: Scene, labels: Numbers) -> None:
        self.grid, self.background, self.labels = scene.grid, scene.background, labels
        self.count = int(labels.max()) + 1
        self.boxes, self.histogram, self.witness = pool(scene.grid, labels, self.count)
        self.top, self.left, self.bottom, self.right = self.boxes.T
        self.size = self.histogram.sum(1)
        self.height, self.width = self.bottom - self.top + 1, self.right - self.left + 1
        self.cache: dict[object, Any] = {}

    @cached_property
    def colour(self) -> Numbers:
        """The commonest colour."""
        return self.histogram.argmax(1)

    @cached_property
    def owner(self) -> Numbers:
        """Each cell's segment; failing that the smallest whose box holds it, or the nearest."""
        if not self.count or self.labels.min() >= 0:
            return self.labels
        owner = follow(nearest(self.labels >= 0), self.labels)
        area = self.height * self.width
        hollow = np.flatnonzero(area > self.size)
        for segment in hollow[np.argsort(-area[hollow], kind="stable")].tolist():
            owner[self.window(segment)] = segment
        return np.where(self.labels >= 0, self.labels, owner)

    def window(self, segment: int) -> tuple[slice, slice]:
        """The segment's box, to index a grid with."""
        top, left, bottom, right = self.boxes[segment].tolist()
        return np.s_[top : bottom + 1, left : right + 1]

    def spread(self, values: Numbers, missing: int = NOWHERE) -> Numbers:
        """Give each cell its owner's value."""
        return values.take(self.owner, 0) if self.count else np.full(self.labels.shape, missing)

    @memoized
    def edge(self, side: Step) -> Numbers:
        """How far each box reaches towards `side`, as a coordinate that grows that way."""
        rows = self.bottom if side.rows > 0 else self.top
        columns = self.right if side.columns > 0 else self.left
        return side.rows * rows + side.columns * columns

    @cached_property
    def lean(self) -> Numbers:
        """[segments, 2]: the sign of the centre of mass's offset from the centre of the box."""
        cells, middles = self.labels >= 0, self.boxes[:, :2] + self.boxes[:, 2:]
        sums = [np.bincount(self.labels[cells], line, self.count) for line in cells.nonzero()]
        return np.sign(2 * np.stack(sums, 1).astype(np.int64) - middles * self.size[:, None])

    def cell_of(self, colours: Numbers) -> Index:
        """For each segment, one of its cells in the given colour."""
        return self.witness[np.arange(self.count), colours]

    @cached_property
    def fingerprints(self) -> Numbers:
        """[segments, 8]: a hash of the coloured shape under each dihedral action."""
        return _fingerprint(self.grid, self.labels, self.boxes)

    @cached_property
    def outlines(self) -> Numbers:
        """[segments, 8]: the same without the colours, or for panels without all but one."""
        mixed = self.histogram[:, self.background, None] < self.size[:, None]
        blank = np.append(mixed, False)[self.labels] & (self.grid == self.background)
        return _fingerprint(blank.astype(np.int64), self.labels, self.boxes)

    @cached_property
    def touching(self) -> Numbers:
        """[segments, colours]: sides and corners shared with cells outside the segment."""
        return contacts(self.grid, self.labels, self.count, True)


@memoized
def segments(scene: Scene, grouping: Grouping) -> Segments:
    return Segments(scene, label(scene, grouping))


def fingerprints(grid: Grid, labels: Numbers) -> Numbers:
    """As `Segments.fingerprints`, for labels that belong to no scene."""
    return _fingerprint(grid, labels, pool(grid, labels, int(labels.max()) + 1)[0])


def _fingerprint(grid: Grid, labels: Numbers, boxes: Numbers) -> Numbers:
    prints = np.zeros((len(boxes), 8), np.int64)
    _hash_cells(grid, labels, boxes, prints)
    return prints


@in_place
def _hash_cells(grid: Grid, labels: Numbers, boxes: Numbers, prints: Numbers) -> None:
    for row in range(grid.shape[0]):
        for column in range(grid.shape[1]):
            segment = labels[row, column]
            if segment < 0:
                continue
            box, colour = boxes[segment], grid[row, column]
            for action in range(8):
                r = box[2] - row if action & 1 else row - box[0]
                c = box[3] - column if action & 2 else column - box[1]
                place = c * 256 + r if action & 4 else r * 256 + c
                number = place * 16 + colour
                for _ in range(2):
                    number = (number + 1) * 0x2545F4914F6CDD1D
                    number ^= number >> 29
                prints[segment, action] += number
