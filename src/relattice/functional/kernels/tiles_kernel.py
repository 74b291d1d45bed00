# Triton reads a kernel's annotations as its own, so tiles and pointers have none.
# mypy: allow-untyped-defs
"""What every kernel does with tiles: read, write and multiply them."""

import triton
import triton.language as tl


@triton.jit
def load_rows(start, rows, real, first, WIDTH: tl.constexpr, BLOCK: tl.constexpr):
    """`BLOCK` columns of a contiguous matrix from `first` on, and zeros beyond its edges."""
    columns = first + tl.arange(0, BLOCK)[None, :]
    return tl.load(start + rows[:, None] * WIDTH + columns, real[:, None] & (columns < WIDTH), 0.0)


@triton.jit
def store_rows(start, rows, real, first, tile, WIDTH: tl.constexpr):
    columns = first + tl.arange(0, tile.shape[1])[None, :]
    tl.store(start + rows[:, None] * WIDTH + columns, tile, real[:, None] & (columns < WIDTH))


@triton.jit
def dot(left, right, total=None):
    """Triton's default would round float32 to ten bits."""
    return tl.dot(left.to(right.dtype), right, total, input_precision="tf32x3")
