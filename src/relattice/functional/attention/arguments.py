"""The `mask` and `valid` arguments of the attention ops: checks, and what both forms can do."""

import math

import torch
from jaxtyping import Bool, Float
from torch import Tensor

from relattice.functional.modes import is_readable, without_autocast, working_dtype
from relattice.lattice import IndexMap, Mask, expect_shape
from relattice.lattice.factored import StackedSum
from relattice.lattice.mask import as_dtype

# Up to so many values, a `gather` of each takes less time than numbering their rows.
MAX_GATHERED = 2**12
# Up to so many rows, `embedding` has the faster backward pass. That of `index_select` wakes all
# threads for however few.
MAX_EMBEDDED = 700


def mask_shape(mask: Mask | Tensor) -> tuple[int, ...]:
    """The shape `[..., out_cells, cells]` that the mask has, or would have if it were dense."""
    if isinstance(mask, Mask):
        output, source = mask.shapes
        return (*mask.batch_shape, output[0] * output[1], source[0] * source[1])
    if not isinstance(mask, Tensor):
        raise TypeError(f"mask: expected a lattice mask or tensor, received {type(mask).__name__}")
    expect_shape("mask", mask, ..., "out_cells", "cells")
    return tuple(mask.shape)


def valid_batch(valid: Tensor | None, cells: int) -> tuple[int, ...]:
    """Check `valid`, and return its batch shape."""
    if valid is None:
        return ()
    expect_shape("valid", valid, ..., ("cells", cells))
    if valid.dtype != torch.bool:
        raise TypeError(f"valid: expected booleans, True for real cells, received {valid.dtype}")
    return tuple(valid.shape[:-1])


def dense_mask(
    mask: Mask | Tensor, valid: Bool[Tensor, "*batch cells"] | None, dtype: torch.dtype
) -> Float[Tensor, "*batch out_cells cells"]:
    """The whole matrix, with the columns of padding cells zeroed."""
    matrix = (mask.dense() if isinstance(mask, Mask) else mask).to(dtype)
    return matrix if valid is None else matrix * valid.unsqueeze(-2)


def multiply(
    mask: Mask | Tensor, planes: Float[Tensor, "*batch dim cells"]
) -> Float[Tensor, "*batch dim out_cells"]:
    """The mask times each plane, with no softmax and no renormalising."""
    if isinstance(mask, Mask):
        return mask.multiply(planes.unflatten(-1, mask.shapes[1])).flatten(-2)
    return planes @ mask.to(planes.dtype).mT


def covered_share(
    mask: Mask | Tensor, valid: Bool[Tensor, "*batch cells"] | None, like: Tensor
) -> Float[Tensor, "*batch out_cells 1"]:
    """Each row's sum over the real cells, in the dtype of `like`.

    Layers scale their attention by it. Renormalising alone would let a trace of another action
    fill the cells that a shift leaves empty, and hardening would then change the output.
    """
    dtype = working_dtype(like)
    with without_autocast(like):
        if valid is not None:
            shares = multiply(mask, valid.to(dtype).unsqueeze(-2)).mT
        elif isinstance(mask, StackedSum):
            shares = mask.row_sums().view(*mask.batch_shape, mask_shape(mask)[-2], 1)
        else:
            shares = multiply(mask, like.new_ones(1, mask_shape(mask)[-1], dtype=dtype)).mT
    return as_dtype(shares, like.dtype)


def gather_cells(
    values: Float[Tensor, "*batch cells dim"],
    mask: IndexMap,
    valid: Bool[Tensor, "*batch cells"] | None,
    batch: tuple[int, ...],
) -> Float[Tensor, "*batch out_cells dim"]:
    """Attention under a hard mask. A softmax over one cell is 1, so this is a copy.

    The rows of all samples are numbered in one run. Whole rows then move many times faster than
    by an element-wise `gather`.
    """
    (*own, cells, dim), index = values.shape, mask.index
    shape, readable = (*batch, index.shape[-2] * index.shape[-1], dim), is_readable(index)
    if valid is not None or not (readable and _reads_only_cells(index, cells)):
        # After a row of zeros, for "nothing".
        table = torch.cat([values.new_zeros(1, dim), values.flatten(0, -2)])
        numbers = torch.arange(1, table.shape[0], device=values.device).view(*own, cells)
        chosen = mask.gather(numbers if valid is None else numbers * valid)
    elif math.prod(shape) <= MAX_GATHERED and tuple(own) == batch:
        chosen = as_dtype(index, torch.long).reshape(*index.shape[:-2], shape[-2], 1)
        return values.gather(-2, chosen.expand(*shape))
    else:
        table = values.flatten(0, -2)
        starts = torch.arange(0, table.shape[0], cells, device="cpu").view(*own, 1)
        chosen = starts + index.flatten(-2)
    if readable and chosen.shape == shape[:-1] and chosen.numel() <= MAX_EMBEDDED:
        return torch.embedding(table, chosen)
    return table.index_select(0, chosen.expand(*shape[:-1]).flatten()).view(*shape)


def _reads_only_cells(index: Tensor, cells: int) -> bool:
    if not index.numel():
        return False
    least, most = index.aminmax()
    return least.item() >= 0 and most.item() < cells
