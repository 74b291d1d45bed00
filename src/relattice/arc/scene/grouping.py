"""Segment maps: the ways to group a grid's cells."""

import numpy as np

from relattice.arc.grids import COLOUR_COUNT, Grid
from relattice.arc.scene.kernels import in_place
from relattice.arc.scene.panels import panels
from relattice.arc.scene.roles import Role, cells_in
from relattice.arc.scene.scene import NOWHERE, Flags, Index, Numbers, Scene, full
from relattice.arc.scene.steps import Choice


class Grouping(Choice):
    """Background cells belong to no segment, except among patches, panels and lines."""

    PIECE = "piece", 1.5
    """Cells of one colour that touch, corners included."""
    PATCH = "patch", 1.5
    """Cells of one colour, the background too, that share sides."""
    OBJECT = "object", 1.5
    """Foreground cells that touch, corners included."""
    BLOCK = "block", 2.5
    """Foreground cells that share sides."""
    CLUSTER = "cluster", 4
    """Foreground cells at most one cell apart."""
    DASHED = "dashed piece", 4
    """Cells of one colour at most one cell apart."""
    ROOM = "room", 3.5
    """Cells that walls of the commonest foreground colour do not part."""
    COLOUR = "colour group", 2.5
    FOREGROUND = "foreground", 1.5
    PANEL = "panel", 2
    CELL = "cell", 1.5
    ROW = "row", 2.5
    COLUMN = "column", 2.5
    FIGURE = "figure", 3.5
    """Like objects, but cells of the commonest foreground colour are apart from the others."""
    NEST = "nest", 3.5
    """An object, with all that meets its box."""

    def turned(self) -> "Grouping":
        return {Grouping.ROW: Grouping.COLUMN, Grouping.COLUMN: Grouping.ROW}.get(self, self)


def label(scene: Scene, grouping: Grouping) -> Numbers:
    """Each cell's segment, numbered from 0 without gaps; `NOWHERE` for cells in none."""
    foreground = scene.foreground
    match grouping:
        case Grouping.PATCH:
            return components(scene.grid, 1)
        case Grouping.PIECE:
            return components(np.where(foreground, scene.grid, NOWHERE), 2)
        case Grouping.BLOCK:
            return components(foreground - 1, 1)
        case Grouping.OBJECT:
            return components(foreground - 1, 2)
        case Grouping.FIGURE:
            return components(foreground - 1 + cells_in(scene, Role.COMMONEST) * foreground, 2)
        case Grouping.NEST:
            boxed = _in_boxes(scene.grid, components(foreground - 1, 2))
            return np.where(foreground, components(boxed - 1, 1), NOWHERE)
        case Grouping.CLUSTER:
            return components(foreground - 1, 8)
        case Grouping.DASHED:
            return components(np.where(foreground, scene.grid, NOWHERE), 8)
        case Grouping.ROOM:
            return components(-cells_in(scene, Role.COMMONEST).astype(np.int64), 1)
        case Grouping.COLOUR:
            present = scene.histogram > 0
            present[scene.background] = False
            return np.where(foreground, present.cumsum()[scene.grid] - 1, NOWHERE)
        case Grouping.FOREGROUND:
            return foreground - 1
        case Grouping.PANEL:
            return panels(scene).labels
        case Grouping.CELL:
            return np.where(foreground, foreground.cumsum().reshape(scene.shape) - 1, NOWHERE)
        case Grouping.ROW:
            return scene.rows
        case Grouping.COLUMN:
            return scene.columns


def _in_boxes(grid: Grid, labels: Numbers) -> Flags:
    """The cells in the box of any segment."""
    inside = np.zeros(labels.shape, bool)
    for top, left, bottom, right in pool(grid, labels, int(labels.max()) + 1)[0].tolist():
        inside[top : bottom + 1, left : right + 1] = True
    return inside


def components(keys: Grid, reach: int) -> Numbers:
    """Join cells with equal non-negative keys whose squared distance is at most `reach`."""
    labels = full(keys.shape, NOWHERE)
    _connect(keys, reach, labels, np.empty(keys.size, np.int64))
    return labels


@in_place
def _connect(keys: Grid, reach: int, labels: Numbers, stack: Index) -> None:
    height, width = keys.shape
    radius = 1 if reach < 4 else 2
    count = 0
    for start in range(height * width):
        row, column = start // width, start % width
        key = keys[row, column]
        if key < 0 or labels[row, column] != NOWHERE:
            continue
        labels[row, column] = count
        stack[0], size = start, 1
        while size:
            size -= 1
            row, column = stack[size] // width, stack[size] % width
            for r in range(max(row - radius, 0), min(row + radius + 1, height)):
                for c in range(max(column - radius, 0), min(column + radius + 1, width)):
                    near = (r - row) ** 2 + (c - column) ** 2 <= reach
                    if near and keys[r, c] == key and labels[r, c] == NOWHERE:
                        labels[r, c] = count
                        stack[size] = r * width + c
                        size += 1
        count += 1


def pool(grid: Grid, labels: Numbers, count: int) -> tuple[Numbers, Numbers, Index]:
    """For each segment: its box, how many cells it has of each colour, and the first of those."""
    boxes, witness = full((count, 4), NOWHERE), full((count, COLOUR_COUNT), NOWHERE)
    histogram = np.zeros((count, COLOUR_COUNT), np.int64)
    _pool(grid, labels, boxes, histogram, witness)
    return boxes, histogram, witness


@in_place
def _pool(grid: Grid, labels: Numbers, boxes: Numbers, histogram: Numbers, witness: Index) -> None:
    height, width = grid.shape
    for row in range(height):
        for column in range(width):
            segment, colour = labels[row, column], grid[row, column]
            if segment < 0:
                continue
            box = boxes[segment]
            if box[0] == NOWHERE:
                box[0], box[1] = row, column
            box[1], box[2], box[3] = min(box[1], column), row, max(box[3], column)
            histogram[segment, colour] += 1
            if witness[segment, colour] == NOWHERE:
                witness[segment, colour] = row * width + column
