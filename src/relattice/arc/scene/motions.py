"""Lattice actions as masks, anchored wherever the scene says."""

from functools import cache, lru_cache, partial
from typing import TypeVar

import numpy as np
from torch import Tensor

from relattice.arc.scene.scene import NOWHERE, Flags, Index, Numbers, Scene, full
from relattice.arc.scene.steps import Step
from relattice.lattice import Action, Dihedral
from relattice.lattice.moves import FillMode, fill_lines
from relattice.lattice.shapes import Shape

Array = TypeVar("Array", np.ndarray, Tensor)


@lru_cache(maxsize=2**12)
def index_map(action: Action, shape: Shape) -> Index:
    """As `action.index_map`, but without torch, so that `torch.export` sees it as a constant."""
    rows, columns, transpose = action.sources(shape)
    blank, lines = Scene(np.zeros(shape, np.int64), 0), (np.array(rows), np.array(columns))
    return crossed(blank, *lines[::-1]).T.copy() if transpose else crossed(blank, *lines)


def turned(action: Dihedral, grid: Array) -> Array:
    return grid.ravel()[index_map(action, (grid.shape[0], grid.shape[1]))]


@cache
def matrix(action: Dihedral) -> tuple[int, ...]:
    """The 2×2 matrix from a cell's offset from the centre to that of the cell it attends to."""
    rows, columns = np.divmod(index_map(action, (3, 3)), 3)
    down, right = (2, 1), (1, 2)
    return tuple(int(axis[cell]) - 1 for axis in (rows, columns) for cell in (down, right))


def turn_about(
    scene: Scene, action: Dihedral, twice_row: Numbers | int, twice_column: Numbers | int
) -> Index:
    """`action` about a centre, given doubled so that it may lie between cells."""
    a, b, c, d = matrix(action)
    down = ((1 - a) * twice_row - b * twice_column) >> 1
    right = ((1 - d) * twice_column - c * twice_row) >> 1
    return scene.at(scene.reach(Step(a, b)) + down, scene.reach(Step(c, d)) + right)


def carry(scene: Scene, cells: Flags, down: Numbers, right: Numbers) -> Index:
    """Move `cells`, each by its own offset. The places that none arrives at attend to nothing."""
    arrivals = scene.at(scene.rows + down, scene.columns + right)
    index = full(scene.grid.size + 1, NOWHERE)  # the spare slot takes what leaves the grid
    index[arrivals[cells]] = scene.index[cells]
    return index[:-1].reshape(scene.shape)


def first_foreground(scene: Scene, masks: list[Index]) -> Index:
    """For each cell, the first of the masks that finds a foreground cell."""
    index = full(masks[0].shape, NOWHERE)
    for mask in reversed(masks):
        np.copyto(index, mask, where=scene.shows.take(mask))
    return index


def agreeing(scene: Scene, first: Index, second: Index) -> Index:
    """The first mask, wherever the second sees the same colour."""
    return np.where(scene.cells[first] == scene.cells[second], first, NOWHERE)


def crossed(scene: Scene, rows: Numbers, columns: Numbers) -> Index:
    """The mask that reads these rows and these columns."""
    return scene.at(rows.repeat(len(columns)), columns[None].repeat(len(rows), 0)).reshape(
        len(rows), len(columns)
    )


def filled(index: Index, mode: FillMode, shape: tuple[int, ...]) -> Index:
    """`index` scaled or tiled to another shape."""
    rows, columns = map(partial(fill_lines, mode), index.shape, shape)
    return index[rows][:, columns]
