"""The CPU kernel of `overlap_products`. What a view sees is used while it lies in cache."""

from typing import Any

import numpy as np
from numba.extending import register_jitable
from numpy import ndarray as Array

from relattice.functional.cpu.compiling import kernel, part, share, tensor
from relattice.functional.cpu.product import multiply
from relattice.functional.matching.canvas_loops import COVERAGE, ZERO, locate, read, side_of, spread

# The tensors in their order. The backward pass gets the products' gradient plus its transpose.
FIXED, MOVING, VIEWS, POINTS, EXTENT, ROWS, PLACES, PRODUCTS, FOR_FIXED, FOR_MOVING = range(10)


@kernel
def forward(first_thread: int, last_thread: int, arguments: Any) -> None:
    batch, products = len(tensor(arguments, FIXED)), tensor(arguments, PRODUCTS)
    views = len(products) // batch
    for sample in share(first_thread, last_thread, arguments, batch):
        for view in range(sample * views, (sample + 1) * views):
            rows, weighted = _look(arguments, first_thread, sample, view)
            for i in range(len(rows)):
                for j in range(i + 1):
                    products[view, i, j] = products[view, j, i] = _dot(weighted[i], rows[j])


@kernel
def backward(first_thread: int, last_thread: int, arguments: Any) -> None:
    for_fixed, for_moving = tensor(arguments, FOR_FIXED), tensor(arguments, FOR_MOVING)
    incoming, places = tensor(arguments, PRODUCTS), tensor(arguments, PLACES)[first_thread]
    views, planes = len(incoming) // len(for_fixed), for_fixed.shape[1]
    for sample in share(first_thread, last_thread, arguments, len(for_fixed)):
        for view in range(sample * views, (sample + 1) * views):
            rows, weighted = _look(arguments, first_thread, sample, view)
            multiply(incoming[view], weighted, rows, False)
            for plane in range(planes):
                for point in range(rows.shape[1]):
                    for_fixed[sample, plane, point] += rows[plane, point]
            for_pictures = for_moving[view * len(for_moving) // len(incoming)]
            for picture in range(len(for_pictures)):
                spread(rows[planes + picture], side_of(rows), places, for_pictures[picture])


@part
def _look(arguments: Any, thread: int, sample: int, view: int) -> tuple[Array, Array]:
    """The rows under this view, plain and weighted."""
    fixed, moving = tensor(arguments, FIXED)[sample], tensor(arguments, MOVING)
    rows, weighted = tensor(arguments, ROWS)[2 * thread], tensor(arguments, ROWS)[2 * thread + 1]
    views, places = tensor(arguments, VIEWS), tensor(arguments, PLACES)[thread]
    points, cells = tensor(arguments, POINTS)[0], side_of(rows)
    locate(views[view], points, tensor(arguments, EXTENT)[0, 0], cells, places)
    for point in range(rows.shape[1]):
        places[COVERAGE, point] *= points[2, point]
    pictures = moving[view * len(moving) // len(views)]
    for row in range(len(rows)):
        if row < len(fixed):
            for point in range(rows.shape[1]):
                rows[row, point] = fixed[row, point]
        else:
            read(pictures[row - len(fixed)], cells, places, rows[row])
        for point in range(rows.shape[1]):
            weighted[row, point] = rows[row, point] * places[COVERAGE, point]
    return rows, weighted


@register_jitable(fastmath={"reassoc", "contract"}, forceinline=True)
def _dot(first: Array, second: Array) -> np.float32:
    total = ZERO
    for point in range(len(first)):
        total += first[point] * second[point]
    return total
