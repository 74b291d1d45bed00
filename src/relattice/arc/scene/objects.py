"""The segments of several scenes as one table, so that an expression is computed once for all."""

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from relattice.arc.grids import COLOUR_COUNT
from relattice.arc.scene.demonstrations import Demonstrations
from relattice.arc.scene.grouping import Grouping, components
from relattice.arc.scene.scene import NOWHERE, Flags, Numbers, Scene, memoized
from relattice.arc.scene.segments import Segments, fingerprints, segments

MOST_LISTED = 64
"""In one example. More are texture, and a word of 64 bits holds a set of so many."""
MOST_RELATED = 1000
"""In one table. Relating them takes time and memory in proportion to the square."""


class Objects:
    """A row for each segment, scene after scene. Boxes are top, left, bottom and right."""

    def __init__(self, scenes: Sequence[Scene], grouping: Grouping) -> None:
        self.scenes, self.grouping = scenes, grouping
        self.found = [segments(scene, grouping) for scene in scenes]
        self.counts = np.array([found.count for found in self.found])
        self.starts, self.count = self.counts.cumsum() - self.counts, int(self.counts.sum())
        self.example = np.repeat(np.arange(len(scenes)), self.counts)
        self.boxes = self.joined(lambda _, found: found.boxes)
        self.extents = self.boxes[:, 2:] - self.boxes[:, :2] + 1
        self.histogram = self.joined(lambda _, found: found.histogram)
        self.backgrounds = np.array([scene.background for scene in scenes])[:, None, None]
        self.background = self.backgrounds.ravel()[self.example]
        self.grid_extents = np.array([scene.shape for scene in scenes])[self.example]
        self.cache: dict[object, Any] = {}

    def joined(self, read: Callable[[Scene, Segments], Any]) -> Any:
        return np.concatenate(list(map(read, self.scenes, self.found)))

    @cached_property
    def inked(self) -> Numbers:
        """[objects, colours]: the histogram without the background, unless that is all it has."""
        inked = self.histogram * (np.arange(COLOUR_COUNT) != self.background[:, None])
        return np.where(inked.any(1, keepdims=True), inked, self.histogram)

    @cached_property
    def colour(self) -> Numbers:
        return self.inked.argmax(1)

    @cached_property
    def mark(self) -> Numbers:
        """The rarest colour. Of two that tie it is the one that `colour` is not."""
        counts = np.where(self.inked > 0, self.inked, self.inked.max(initial=0) + 1)
        return COLOUR_COUNT - 1 - counts[:, ::-1].argmin(1)

    @cached_property
    def labels(self) -> Numbers:
        """[scenes, height, width]: each cell's row of the table."""
        pairs = zip(self.found, self.starts.tolist(), strict=True)
        return stacked([np.where(f.labels < 0, NOWHERE, f.labels + start) for f, start in pairs])

    @cached_property
    def grids(self) -> Numbers:
        return stacked([scene.grid for scene in self.scenes])

    @cached_property
    def inked_labels(self) -> Numbers:
        """The labels of only those cells that `inked` counts."""
        labels, owned = self.labels.copy(), self.labels >= 0
        owner = labels[owned]
        labels[owned] = np.where(self.inked[owner, self.grids[owned]], owner, NOWHERE)
        return labels

    @cached_property
    def cells(self) -> tuple[Numbers, Numbers, Numbers]:
        """The object, the `[row, column]` and the colour of each of those cells."""
        shown = self.inked_labels >= 0
        return self.labels[shown], np.argwhere(shown)[:, 1:], self.grids[shown]

    @cached_property
    def atlas(self) -> Numbers:
        """For kernels, all the objects' pictures in one array. It starts with four numbers for
        each: where its box starts in the array, its height, its width and its colour."""
        areas, (owner, places, colours) = self.extents.prod(1), self.cells
        starts = 4 * self.count + areas.cumsum() - areas
        entries = np.column_stack([starts, self.extents, self.colour])
        atlas = np.append(entries, np.full(areas.sum(), NOWHERE))
        rows, columns = (places - self.boxes[owner, :2]).T
        atlas[starts[owner] + rows * self.extents[owner, 1] + columns] = colours
        return atlas

    @cached_property
    def colour_boxes(self) -> Numbers:
        """[objects, colours, 4]: the box around its cells of each colour that it has."""
        owner, places, colours = self.cells
        boxes = self.boxes[:, None, [2, 3, 0, 1]].repeat(COLOUR_COUNT, 1)
        np.minimum.at(boxes[..., :2], (owner, colours), places)
        np.maximum.at(boxes[..., 2:], (owner, colours), places)
        return boxes

    @cached_property
    def margins(self) -> Numbers:
        """The most blank lines on any side of each box, such as around what a panel holds."""
        insets = (self.colour_boxes - self.boxes[:, None]) * [1, 1, -1, -1]
        return insets.min(1).max(1)

    @cached_property
    def surroundings(self) -> Numbers:
        """The commonest colour next to each object."""
        return self.joined(lambda _, found: found.touching).argmax(1)

    @cached_property
    def sockets(self) -> Flags:
        """[objects, objects]: whether the second's box has a gap of the first one's shape, however
        turned."""
        shapes = self.joined(lambda _, found: found.outlines.min(1))
        fits = np.zeros((self.count, self.count), bool)
        for number in np.flatnonzero(self.extents.prod(1) > self.inked.sum(1)).tolist():
            top, left, bottom, right = self.boxes[number].tolist()
            box = self.example[number], slice(top, bottom + 1), slice(left, right + 1)
            gaps = components(-1 * (self.grids[box] != self.background[number]), 1)
            holes = fingerprints(0 * gaps, gaps).min(1)
            fits[:, number] = (shapes[:, None] == holes).any(1)
        return fits

    @cached_property
    def others(self) -> Flags:
        """[objects, objects]: whether the second is another object of the first one's scene."""
        return (self.example[:, None] == self.example) & ~np.eye(self.count, dtype=bool)

    @cached_property
    def gaps(self) -> Numbers:
        """[objects, objects, 2]: lines between two boxes, by axis; negative where they overlap."""
        after = self.boxes[None, :, :2] - self.boxes[:, None, 2:] - 1
        return np.maximum(after, after.transpose(1, 0, 2))

    @cached_property
    def contacts(self) -> Flags:
        """[objects, objects]: whether they meet at a side or a corner."""
        labels, met = self.labels, np.zeros((self.count + 1, self.count + 1), bool)
        met[labels[:, 1:], labels[:, :-1]] = met[labels[..., 1:], labels[..., :-1]] = True
        met[labels[:, 1:, 1:], labels[:, :-1, :-1]] = True
        met[labels[:, 1:, :-1], labels[:, :-1, 1:]] = True
        return (met | met.T)[:-1, :-1]

    @cached_property
    def pressures(self) -> Numbers:
        """[objects, objects, 2]: the sides that the first shares with the second, down less up and
        right less left."""
        labels, sides = self.labels, np.zeros((2, self.count + 1, self.count + 1), np.int64)
        np.add.at(sides[0], (labels[:, :-1], labels[:, 1:]), 1)
        np.add.at(sides[1], (labels[..., :-1], labels[..., 1:]), 1)
        return (sides - sides.transpose(0, 2, 1))[:, :-1, :-1].transpose(1, 2, 0)

    @cached_property
    def distances(self) -> Numbers:
        """[objects, objects]: by the gap between boxes, then by contact, then by their edges."""
        edges = np.abs(self.boxes[:, None] - self.boxes).sum(2)
        gaps = 2 * (self.gaps + 1).clip(0).sum(2) + ~self.contacts
        return gaps * (edges.max(initial=0) + 1) + edges

    def nearest(self, related: Flags) -> Numbers:
        """For each object the nearest of those that it is related to, or `NOWHERE`."""
        if not self.count:
            return self.example
        far = self.distances.max() + 1
        return np.where(related.any(1), np.where(related, self.distances, far).argmin(1), NOWHERE)


def stacked(grids: Sequence[Numbers]) -> Numbers:
    """Grids of any sizes as one array, padded with `NOWHERE` below and to the right."""
    stack = np.full((len(grids), *np.max([grid.shape for grid in grids], axis=0)), NOWHERE)
    for layer, grid in zip(stack, grids, strict=True):
        layer[: grid.shape[0], : grid.shape[1]] = grid
    return stack


@memoized
def objects_in(scene: Scene, grouping: Grouping) -> Objects | None:
    """For running a rule. None where there are none, or too many to relate."""
    count = segments(scene, grouping).count
    return Objects([scene], grouping) if 0 < count <= MOST_RELATED else None


@memoized
def objects_of(demos: Demonstrations, grouping: Grouping) -> Objects | None:
    """For finding a rule. None where there are none, or too many to list."""
    counts = [segments(scene, grouping).count for scene in demos.scenes]
    listable = 0 < max(counts) <= MOST_LISTED and sum(counts) <= MOST_RELATED
    return Objects(demos.scenes, grouping) if listable else None
