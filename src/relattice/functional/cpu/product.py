"""A matrix product for use inside a kernel, where BLAS would cost more to call than to run.

It is Goto and van de Geijn's scheme (2008): a narrow panel of the right factor is copied to where
it stays in cache, and each tile of the result is summed in registers.
"""

import numpy as np
from numba import carray

from relattice.functional.cpu.compiling import compiled_for, part
from relattice.functional.cpu.lanes import load, load_four, on_stack, store
from relattice.functional.cpu.launch import LANES
from relattice.functional.cpu.tile import TILE_ROWS, TILE_VECTORS, tile

# A panel of one vector this deep fills half of the first cache.
DEPTH = 256
WIDTH, PANEL_VECTORS = TILE_VECTORS * LANES, TILE_VECTORS * DEPTH
# Up to so many rows on the left, a copy is not read often enough to pay.
FEW_ROWS = 8 * TILE_ROWS
MATRICES = "float32[:, :], float32[:, :], float32[:, :]"


@part
def _copy_panel(right: np.ndarray, panel: np.ndarray) -> None:
    for column in range(0, right.shape[1], LANES):
        if right.strides[1] == right.itemsize:
            for row in range(len(right)):
                store(panel, row, column, load(right, row, column))
            continue
        for row in range(0, len(right), 4):
            a, b, c, d = load_four(right, row, column)
            store(panel, row, column, a)
            store(panel, row + 1, column, b)
            store(panel, row + 2, column, c)
            store(panel, row + 3, column, d)


@compiled_for(f"void({MATRICES}, boolean)")
def multiply(left: np.ndarray, right: np.ndarray, out: np.ndarray, add: bool) -> None:
    """`out = left @ right`, or with `add`, `out += left @ right`. `right` must have rows.

    The rows of `out` must be contiguous, and the rows or the columns of `right`. `left` and `out`
    may have further columns. It is quickest if they bring `out` to a multiple of `LANES`; what
    they then hold means nothing.
    """
    room, out = on_stack(PANEL_VECTORS), out[: len(left)]
    in_place = len(left) <= FEW_ROWS and right.strides[1] == right.itemsize
    for start in range(0, len(right), DEPTH):
        stop = min(start + DEPTH, len(right))
        for column in range(0, right.shape[1], WIDTH):
            panel = right[start:stop, column : column + WIDTH]
            if panel.shape[1] % LANES or not in_place:
                copy = carray(room, (DEPTH, -(-panel.shape[1] // LANES) * LANES))
                _copy_panel(panel, copy)
                panel = copy
            for row in range(0, len(left), TILE_ROWS):
                tile(left[:, start:stop], panel, out, row, column, add or start > 0)


@compiled_for(f"void({MATRICES}, boolean, UniTuple(int64, 2))")
def multiply_piece(
    left: np.ndarray, right: np.ndarray, out: np.ndarray, add: bool, piece: tuple[int, int]
) -> None:
    """Piece `piece[0]` out of `piece[1]` of `multiply`, cut along the result's longer side."""
    (number, pieces), vectors = piece, -(-right.shape[1] // LANES)
    if len(left) > right.shape[1]:
        rows = slice(number * len(left) // pieces, (number + 1) * len(left) // pieces)
        multiply(left[rows], right, out[rows], add)
    else:
        first, last = number * vectors // pieces * LANES, (number + 1) * vectors // pieces * LANES
        multiply(left, right[:, first:last], out[:, first:last], add)
