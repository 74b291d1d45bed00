"""A matrix product for use inside a kernel, where BLAS would cost more to call than to run.

It is Goto and van de Geijn's scheme (2008): a narrow panel of the right factor is copied to where
it stays in the first cache, and each tile of the result is summed in registers.
"""

from typing import Any

import numpy as np
from numba import carray

from relattice.functional.cpu.compiling import compiled_for, part
from relattice.functional.cpu.lanes import load, load_four, multiply_add, on_stack, store, zeros
from relattice.functional.cpu.launch import LANES

# With AVX2, six rows of sums take twelve of the sixteen registers.
TILE_ROWS = 6
# A panel this deep fills half of the first cache.
DEPTH = 256
ONE = np.float32(1)


@part
def _copy_panel(right: np.ndarray, column: int, panel: np.ndarray) -> None:
    if right.strides[1] == right.itemsize:
        for row in range(len(right)):
            store(panel, row, 0, load(right, row, column))
        return
    for row in range(0, len(right), 4):
        a, b, c, d = load_four(right, row, column)
        store(panel, row, 0, a)
        store(panel, row + 1, 0, b)
        store(panel, row + 2, 0, c)
        store(panel, row + 3, 0, d)


@part
def _write(out: np.ndarray, row: int, column: int, sums: Any, add: bool) -> None:
    if row < len(out):
        store(out, row, column, multiply_add(ONE, load(out, row, column), sums) if add else sums)


@part
def _tile(left: Any, panel: Any, out: Any, row: int, column: int, add: bool) -> None:
    """Past the end of `left`, its last row repeats."""
    last = len(left) - 1
    a, b, c = left[row], left[min(row + 1, last)], left[min(row + 2, last)]
    d, e, f = left[min(row + 3, last)], left[min(row + 4, last)], left[min(row + 5, last)]
    sum_a = sum_b = sum_c = sum_d = sum_e = sum_f = zeros()
    for inner in range(left.shape[1]):
        x = load(panel, inner, 0)
        sum_a, sum_b = multiply_add(a[inner], x, sum_a), multiply_add(b[inner], x, sum_b)
        sum_c, sum_d = multiply_add(c[inner], x, sum_c), multiply_add(d[inner], x, sum_d)
        sum_e, sum_f = multiply_add(e[inner], x, sum_e), multiply_add(f[inner], x, sum_f)
    _write(out, row, column, sum_a, add)
    _write(out, row + 1, column, sum_b, add)
    _write(out, row + 2, column, sum_c, add)
    _write(out, row + 3, column, sum_d, add)
    _write(out, row + 4, column, sum_e, add)
    _write(out, row + 5, column, sum_f, add)


@compiled_for("void(float32[:, :], float32[:, :], float32[:, :], boolean)")
def multiply(left: np.ndarray, right: np.ndarray, out: np.ndarray, add: bool) -> None:
    """`out = left @ right`, or with `add`, `out += left @ right`. No size may be zero.

    The rows of `out` must be contiguous, and the rows or the columns of `right`. `left` and `out`
    may have further columns. It is quickest if they bring `out` to a multiple of `LANES`; what
    they then hold means nothing.
    """
    panel, out = carray(on_stack(DEPTH), (DEPTH, LANES)), out[: len(left)]
    for start in range(0, len(right), DEPTH):
        stop = min(start + DEPTH, len(right))
        for column in range(0, right.shape[1], LANES):
            _copy_panel(right[start:stop], column, panel)
            for row in range(0, len(left), TILE_ROWS):
                _tile(left[:, start:stop], panel, out, row, column, add or start > 0)
