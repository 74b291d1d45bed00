"""What a user could write in place of the lattice attention ops, each as fast as we can make it."""

from collections.abc import Callable

import torch
from torch import Tensor
from torch.nn.attention.flex_attention import create_block_mask, flex_attention
from torch.nn.functional import scaled_dot_product_attention

from benchmarks.speed.cases import (
    COMPILED,
    FLEX,
    LITERAL,
    REARRANGED,
    SDPA,
    compile_for_one_shape,
)
from relattice.lattice import IndexMap, LatticeMask, Mask, MaskSum

Formula = Callable[[Tensor, Tensor, Tensor], Tensor]


def literal(q: Tensor, k: Tensor, v: Tensor, mask: Tensor) -> Tensor:
    """The formula as published, without the guards that the library's reference pays for."""
    weights = (q @ k.mT / q.shape[-1] ** 0.5).softmax(-1) * mask
    return weights / weights.sum(-1, keepdim=True) @ v


def rearranged(q: Tensor, k: Tensor, v: Tensor, mask: Tensor) -> Tensor:
    """The same, with both divisions moved off the cells × cells matrix."""
    weights = (q / q.shape[-1] ** 0.5 @ k.mT).softmax(-1) * mask
    return weights @ v / weights.sum(-1, keepdim=True)


def sdpa_under(q: Tensor, k: Tensor, v: Tensor, mask: Tensor) -> Tensor:
    """The same as a bias, on `[batch, heads, cells, dim]`."""
    return scaled_dot_product_attention(q, k, v, mask.log())


def matrix(mask: Mask) -> Tensor:
    """The dense mask. Beyond a few terms, one product for each stack beats adding them up."""
    if not isinstance(mask, MaskSum) or mask.weights.shape[-1] <= 2:
        return mask.dense()
    first, *others = [
        torch.einsum(f"...tia,...tjb->...ij{'ba' if transpose else 'ab'}", rows, columns)
        for rows, columns, transpose in mask.stacks()
    ]
    return sum(others, first).flatten(-4, -3).flatten(-2)


def formulas(mask: Mask, dtype: torch.dtype, compiled: bool) -> dict[str, Formula]:
    """Attention under `mask`, on `[batch, cells, dim]`. A hard mask is constant, so its matrix is
    built beforehand, for free."""
    if isinstance(mask, IndexMap):
        constant = mask.dense().to(dtype)
        logarithm = constant.log()
        dense, bias = (lambda: constant), (lambda: logarithm)
    else:
        dense, bias = mask.dense, lambda: _bias(mask)

    def sdpa(q: Tensor, k: Tensor, v: Tensor) -> Tensor:
        # The fused kernels need an axis of heads.
        parts = [part[:, None] for part in (q, k, v, bias())]
        return scaled_dot_product_attention(*parts)[:, 0]

    found: dict[str, Formula] = {
        LITERAL: lambda q, k, v: literal(q, k, v, dense()),
        REARRANGED: lambda q, k, v: rearranged(q, k, v, dense()),
        SDPA: sdpa,
    }
    if compiled:
        found |= {COMPILED: compile_for_one_shape(found[REARRANGED]), FLEX: _flex(mask)}
    return found


def _bias(mask: Mask) -> Tensor:
    if not isinstance(mask, LatticeMask) or mask.transpose:
        return mask.dense().log()
    total = mask.rows.log()[..., :, None, :, None] + mask.columns.log()[..., None, :, None, :]
    return total.flatten(-4, -3).flatten(-2)


def _flex(mask: Mask) -> Formula:
    """A hard mask skips blocks, and a soft one is read from its factors, never built."""
    kernel = compile_for_one_shape(flex_attention)
    (height, side), _ = mask.shapes

    def attend(q: Tensor, k: Tensor, v: Tensor, **options: object) -> Tensor:
        # Detached in inference, where the kernel would still see that they can take gradients.
        parts = [
            part[:, None] if torch.is_grad_enabled() else part[:, None].detach()
            for part in (q, k, v)
        ]
        return kernel(*parts, **options)[:, 0]

    if isinstance(mask, IndexMap):
        index, cells = mask.index.flatten(1), height * side
        blocks = create_block_mask(
            lambda b, h, i, j: index[b, i] == j, len(index), None, cells, cells, index.device
        )
        return lambda q, k, v: attend(q, k, v, block_mask=blocks)

    def soft(q: Tensor, k: Tensor, v: Tensor) -> Tensor:
        terms = mask.weighted_terms() if isinstance(mask, MaskSum) else [mask]

        def add_bias(score: Tensor, b: Tensor, h: Tensor, i: Tensor, j: Tensor) -> Tensor:
            weight = 0
            for term in terms:
                row, column = (j % side, j // side) if term.transpose else (j // side, j % side)
                weight += term.rows[b, i // side, row] * term.columns[b, i % side, column]
            return score + weight.log()

        return attend(q, k, v, score_mod=add_bias)

    return soft
