"""Which cell is met first: along a line, or in any direction."""

import numpy as np

from relattice.arc.grids import Grid
from relattice.arc.scene.kernels import in_place, kernel
from relattice.arc.scene.roles import Hue, cells_in
from relattice.arc.scene.scene import NOWHERE, Flags, Index, Numbers, Scene, memoized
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


@kernel
def sweep(keys: Grid, down: int, right: int, at_change: bool) -> Index:
    """The first cell ahead whose key is not zero or, `at_change`, is not one's own."""
    height, width = keys.shape
    index = np.full((height, width), NOWHERE)
    for i in range(height):
        row = height - 1 - i if down > 0 else i
        for j in range(width):
            column = width - 1 - j if right > 0 else j
            r, c = row + down, column + right
            if 0 <= r < height and 0 <= c < width:
                passable = keys[row, column] if at_change else 0
                index[row, column] = index[r, c] if keys[r, c] == passable else r * width + c
    return index


@kernel
def nearest(marked: Flags) -> Index:
    """The marked cell fewest king's moves away, and of those the straightest ahead."""
    height, width = marked.shape
    index = np.full((height, width), NOWHERE)
    moves = np.full((height, width), NOWHERE)
    queue = np.empty(height * width, np.int64)
    done = size = 0
    for cell in range(height * width):
        row, column = cell // width, cell % width
        if marked[row, column]:
            index[row, column], moves[row, column], queue[size] = cell, 0, cell
            size += 1
    while done < size:
        row, column = queue[done] // width, queue[done] % width
        done += 1
        offer = index[row, column]
        for r in range(max(row - 1, 0), min(row + 2, height)):
            for c in range(max(column - 1, 0), min(column + 2, width)):
                held = index[r, c]
                if held == NOWHERE:
                    index[r, c], moves[r, c] = offer, moves[row, column] + 1
                    queue[size] = r * width + c
                    size += 1
                elif held != offer and moves[r, c] > moves[row, column]:
                    offered = (offer // width - r) ** 2 + (offer % width - c) ** 2
                    if offered < (held // width - r) ** 2 + (held % width - c) ** 2:
                        index[r, c] = offer
    return index


def flood(sources: Flags, open_cells: Flags, corners: bool) -> Numbers:
    """Steps through open cells to the nearest source; `NOWHERE` where there is no way."""
    steps = sources - 1
    _flood(steps, np.ascontiguousarray(open_cells), corners, np.empty(steps.size, np.int64))
    return steps


@in_place
def _flood(steps: Numbers, open_cells: Flags, corners: bool, queue: Index) -> None:
    height, width = steps.shape
    done = size = 0
    for cell in range(height * width):
        if not steps[cell // width, cell % width]:
            queue[size] = cell
            size += 1
    while done < size:
        row, column = queue[done] // width, queue[done] % width
        done += 1
        for r in range(max(row - 1, 0), min(row + 2, height)):
            for c in range(max(column - 1, 0), min(column + 2, width)):
                if open_cells[r, c] and steps[r, c] < 0 and (corners or r == row or c == column):
                    steps[r, c], queue[size] = steps[row, column] + 1, r * width + c
                    size += 1


@kernel
def run_lengths(grid: Grid, down: int, right: int) -> Numbers:
    """The length of the line of one colour through each cell. The step must point onward."""
    height, width = grid.shape
    lengths = np.full((height, width), 0)
    for row in range(height):
        for column in range(width):
            if lengths[row, column]:
                continue
            length, r, c = 0, row, column
            while r < height and 0 <= c < width and grid[r, c] == grid[row, column]:
                length, r, c = length + 1, r + down, c + right
            for i in range(length):
                lengths[row + i * down, column + i * right] = length
    return lengths
