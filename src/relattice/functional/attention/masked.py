"""Attention whose weights are multiplied by a mask (Atzeni, Sachan and Loukas, 2023)."""

import math
from collections.abc import Callable
from functools import partial
from typing import Any

import torch
from jaxtyping import Bool, Float
from torch import Tensor

from relattice.functional.attention.arguments import (
    dense_mask,
    gather_cells,
    mask_shape,
    multiply,
    valid_batch,
)
from relattice.functional.attention.banded import banded_attention
from relattice.functional.attention.cpu.features import attention_on_cpu
from relattice.functional.attention.kernel_operator import fused_attention
from relattice.functional.attention.softmax import masked_softmax
from relattice.functional.backend import Backend, wants_kernel
from relattice.functional.modes import is_readable, is_traced, without_autocast, working_dtype
from relattice.lattice import IndexMap, LatticeMask, Mask, MaskSum, expect_shape
from relattice.lattice.shapes import broadcast_batches


def masked_attention(
    q: Float[Tensor, "*batch out_cells dim"],
    k: Float[Tensor, "*batch cells dim"],
    v: Float[Tensor, "*batch cells value_dim"],
    mask: Mask | Float[Tensor, "*batch out_cells cells"],
    *,
    valid: Bool[Tensor, "*batch cells"] | None = None,
    backend: Backend = "torch",
) -> Float[Tensor, "*batch out_cells value_dim"]:
    """`A = softmax(q kᵀ / √dim) ⊙ mask`, its rows renormalised, times `v`.

    Cells are numbered row by row, and all batch axes broadcast. A cell that attends to nothing
    gives zeros. A NaN reaches only the cells that attend to it, so padding may hold anything.

    The mask's type picks the path. An `IndexMap` is a copy, which reads neither `q` nor `k`;
    the other lattice masks run in memory linear in cells, and a tensor in quadratic memory.

    Args:
        q: A query for each output cell.
        k: A key for each source cell.
        v: A value for each source cell.
        mask: How much each output cell may attend to each source cell, in [0, 1].
        valid: False for source cells that are padding.
        backend: "triton" uses the GPU kernel, which serves a `LatticeMask` or a `MaskSum`.

    >>> from relattice.lattice import Translation
    >>> x = torch.tensor([[1.0], [2.0], [3.0]])
    >>> masked_attention(x, x, x, Translation(0, 1).mask((3,))).flatten()
    tensor([0., 1., 2.])
    """
    batch = _check(q, k, v, mask, valid)
    if wants_kernel(backend) and isinstance(mask, (LatticeMask, MaskSum)):
        return fused_attention(q, k, v, mask, valid, batch)
    if isinstance(mask, IndexMap):
        return gather_cells(v, mask, valid, batch)
    if (output := attention_on_cpu(q, k, v, mask, valid, batch)) is not None:
        return output
    return _attend_safely(partial(_fastest_attention, batch), q, k, v, mask, valid)


def masked_attention_reference(
    q: Float[Tensor, "*batch out_cells dim"],
    k: Float[Tensor, "*batch cells dim"],
    v: Float[Tensor, "*batch cells value_dim"],
    mask: Mask | Float[Tensor, "*batch out_cells cells"],
    *,
    valid: Bool[Tensor, "*batch cells"] | None = None,
) -> Float[Tensor, "*batch out_cells value_dim"]:
    """`masked_attention` by the plain formula, on the whole cells × cells matrix.

    Args:
        q: A query for each output cell.
        k: A key for each source cell.
        v: A value for each source cell.
        mask: How much each output cell may attend to each source cell, in [0, 1].
        valid: False for source cells that are padding.
    """
    _check(q, k, v, mask, valid)
    return _attend_safely(_dense_attention, q, k, v, mask, valid)


def _fastest_attention(
    batch: tuple[int, ...],
    q: Tensor,
    k: Tensor,
    v: Tensor,
    mask: Mask | Tensor,
    valid: Tensor | None,
) -> Tensor:
    if (output := attention_on_cpu(q, k, v, mask, valid, batch)) is not None:
        return output
    if isinstance(mask, Mask):
        return banded_attention(q * q.shape[-1] ** -0.5, k, v, mask, valid, batch)
    return _dense_attention(q, k, v, mask, valid)


def _dense_attention(
    q: Tensor, k: Tensor, v: Tensor, mask: Mask | Tensor, valid: Tensor | None
) -> Tensor:
    return masked_softmax(q * q.shape[-1] ** -0.5 @ k.mT, dense_mask(mask, valid, q.dtype)) @ v


def _attend_safely(
    attend: Callable[..., Tensor],
    q: Tensor,
    k: Tensor,
    v: Tensor,
    mask: Mask | Tensor,
    valid: Tensor | None,
) -> Tensor:
    """Run `attend` in full precision on finite inputs, then put NaN where it belongs.

    A zero weight does not stop a NaN, so one bad cell would otherwise spoil every output.
    """
    dtype = working_dtype(v)
    with without_autocast(v):
        parts = q.to(dtype), k.to(dtype), v.to(dtype)
        if is_readable(q) and _are_finite(*parts):
            return attend(*parts, mask, valid).to(v.dtype)
        with torch.no_grad():
            nans = _nan_rows(*parts, mask, valid)
        finite = _finite(*parts) if is_traced() else _Finite.apply(*parts)
        return (attend(*finite, mask, valid) + nans).to(v.dtype)


def _are_finite(*tensors: Tensor) -> bool:
    """By their sum, which is several times faster. One that overflows only costs time."""
    return math.isfinite(sum([x.detach().sum().item() for x in tensors]))


def _nan_rows(q: Tensor, k: Tensor, v: Tensor, mask: Mask | Tensor, valid: Tensor | None) -> Tensor:
    """NaN for a cell that attends to one that is not finite, or is so itself; 0 for the others."""
    in_queries, in_keys, in_values = ((part * 0).sum(-1) for part in (q, k, v))
    bad = (in_keys + in_values).nan_to_num(1)
    planes = torch.stack([bad, torch.ones_like(bad)], dim=-2)
    shown = multiply(mask, planes if valid is None else planes * valid.unsqueeze(-2))
    bad_shown, any_shown = (shown > 0).unbind(-2)
    return torch.where(bad_shown, torch.nan, in_queries.where(any_shown, 0)).unsqueeze(-1)


def _finite(*parts: Tensor) -> tuple[Tensor, ...]:
    return tuple(part.nan_to_num(0, 0, 0) for part in parts)


class _Finite(torch.autograd.Function):
    """`_finite`, with gradients that pass unchanged. Autograd would search again for the values
    that were replaced, which either have no weight or spoil the output anyway."""

    @staticmethod
    def forward(ctx: Any, *parts: Tensor) -> tuple[Tensor, ...]:
        return _finite(*parts)

    @staticmethod
    def backward(ctx: Any, *gradients: Tensor) -> tuple[Tensor, ...]:
        return gradients


def _check(
    q: Tensor, k: Tensor, v: Tensor, mask: Mask | Tensor, valid: Tensor | None
) -> tuple[int, ...]:
    """Raise on arguments that do not fit together; return the batch shape of the output."""
    *mask_batch, out_cells, cells = mask_shape(mask)
    expect_shape("q", q, ..., ("out_cells", out_cells), "dim")
    expect_shape("k", k, ..., ("cells", cells), ("dim", q.shape[-1]))
    expect_shape("v", v, ..., ("cells", cells), "value_dim")
    if not v.is_floating_point():
        raise TypeError(f"v: expected floating point, received {v.dtype}")
    return broadcast_batches(
        q=q.shape[:-2],
        k=k.shape[:-2],
        v=v.shape[:-2],
        mask=mask_batch,
        valid=valid_batch(valid, cells),
    )
