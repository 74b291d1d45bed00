"""Which cell is met first: along a line, or in any direction."""

import numpy as np

from relattice.arc.grids import Grid
from relattice.arc.scene.kernels import in_place
from relattice.arc.scene.roles import Hue, cells_in
from relattice.arc.scene.scene import NOWHERE, Flags, Index, Numbers, Scene, full, memoized
from relattice.arc.scene.steps import Step


@memoized
def ray(scene: Scene, step: Step, colour: Hue | None) -> Index:
    """The first cell of `colour` (None: any but the background) that repeating `step` meets."""
    return sweep(cells_in(scene, colour).astype(np.int64), *step, False)


@memoized
def run_end(scene: Scene, step: Step) -> Index:
    """The first cell of another colour than one's own that repeating `step` meets."""
    return sweep(scene.grid, *step, True)


@memoized
def closest(scene: Scene, colour: Hue | None) -> Index:
    return nearest(cells_in(scene, colour))


def steps_to(scene: Scene, index: Index) -> Numbers:
    """King's moves from each cell to the one it attends to; `NOWHERE` where there is none."""
    rows, columns = np.divmod(index, scene.shape[1])
    moves = np.maximum(abs(rows - scene.rows), abs(columns - scene.columns))
    return np.where(index == NOWHERE, NOWHERE, moves)


def sweep(keys: Grid, down: int, right: int, at_change: bool) -> Index:
    """The first cell ahead whose key is not zero or, `at_change`, is not one's own."""
    index = full(keys.shape, NOWHERE)
    _sweep(keys, down, right, at_change, index)
    return index


@in_place
def _sweep(keys: Grid, down: int, right: int, at_change: bool, index: Index) -> None:
    height, width = keys.shape
    for i in range(height):
        row = height - 1 - i if down > 0 else i
        for j in range(width):
            column = width - 1 - j if right > 0 else j
            r, c = row + down, column + right
            if 0 <= r < height and 0 <= c < width:
                passable = keys[row, column] if at_change else 0
                index[row, column] = index[r, c] if keys[r, c] == passable else r * width + c


def nearest(marked: Flags) -> Index:
    """The marked cell fewest king's moves away, and of those the straightest ahead."""
    return _spread(marked, ~marked, True)[1]


def flood(sources: Flags, open_cells: Flags, corners: bool) -> Numbers:
    """Steps through open cells to the nearest source; `NOWHERE` where there is no way."""
    return _spread(sources, open_cells, corners)[0]


def _spread(sources: Flags, open_cells: Flags, corners: bool) -> tuple[Numbers, Index]:
    steps, index = full(sources.shape, NOWHERE), full(sources.shape, NOWHERE)
    queue = np.empty(steps.size, np.int64)
    _flood(sources.ravel(), open_cells.ravel(), corners, steps, index, queue)
    return steps, index


@in_place
def _flood(
    sources: Flags, open_cells: Flags, corners: bool, steps: Numbers, index: Index, queue: Index
) -> None:
    height, width = steps.shape
    done = size = 0
    for cell in range(height * width):
        if sources[cell]:
            row, column = cell // width, cell % width
            index[row, column], steps[row, column], queue[size] = cell, 0, cell
            size += 1
    while done < size:
        row, column = queue[done] // width, queue[done] % width
        offer, further, done = index[row, column], steps[row, column] + 1, done + 1
        for r in range(max(row - 1, 0), min(row + 2, height)):
            for c in range(max(column - 1, 0), min(column + 2, width)):
                if not (open_cells[r * width + c] & (corners | (r == row) | (c == column))):
                    continue
                held = index[r, c]
                if held == NOWHERE:
                    index[r, c], steps[r, c], queue[size] = offer, further, r * width + c
                    size += 1
                elif held != offer and steps[r, c] == further:
                    offered = (offer // width - r) ** 2 + (offer % width - c) ** 2
                    if offered < (held // width - r) ** 2 + (held % width - c) ** 2:
                        index[r, c] = offer


def run_lengths(grid: Grid, down: int, right: int) -> Numbers:
    """The length of the line of one colour through each cell. The step must point onward."""
    lengths = np.zeros(grid.shape, np.int64)
    _run_lengths(grid, down, right, lengths)
    return lengths


@in_place
def _run_lengths(grid: Grid, down: int, right: int, lengths: Numbers) -> None:
    height, width = grid.shape
    for row in range(height):
        for column in range(width):
            if lengths[row, column]:
                continue
            length, r, c = 0, row, column
            while r < height and 0 <= c < width and grid[r, c] == grid[row, column]:
                length, r, c = length + 1, r + down, c + right
            for i in range(length):
                lengths[row + i * down, column + i * right] = length
