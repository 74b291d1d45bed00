"""Masked attention a few output rows at a time, in memory linear in the number of cells.

Each band of the mask is built from its factors and used while it is in cache. The backward pass
computes the band's weights again, unless there are few enough to keep.
"""

import math
from functools import partial
from typing import Any

import torch
from jaxtyping import Bool, Float
from torch import Tensor
from torch.utils.checkpoint import checkpoint

from relattice.functional.attention.mask_bands import MaskParts, cut_band
from relattice.functional.attention.softmax import (
    capped_powers,
    largest_unmasked,
    masked_softmax,
    safe_divisor,
)
from relattice.functional.cpu.launch import formula_gradients
from relattice.functional.modes import (
    backward_in_full_precision,
    is_batched,
    is_exporting,
    is_traced,
)
from relattice.lattice import Mask

# Pairs of cells in a band: what stays in a processor's cache, and what keeps a GPU busy.
CPU_BAND_PAIRS, GPU_BAND_PAIRS = 2**20, 2**25
# A traced program serves every batch size, so its bands hold a fixed number of queries.
TRACED_BAND_CELLS = 256
# Beyond this many pairs (32 MB), reading weights back is no faster than computing them.
MAX_STORED_PAIRS = 2**22


def banded_attention(
    queries: Float[Tensor, "*#batch out_cells dim"],
    keys: Float[Tensor, "*#batch cells dim"],
    values: Float[Tensor, "*#batch cells value_dim"],
    mask: Mask,
    valid: Bool[Tensor, "*#batch cells"] | None,
    batch: tuple[int, ...],
) -> Float[Tensor, "*batch out_cells value_dim"]:
    """Attention under a factored mask, a sum of those or a segment map; queries come scaled."""
    parts, (height, width) = MaskParts.of(mask, valid, queries.dtype), mask.shapes[0]
    if is_traced():
        bands = _bands(height, width, TRACED_BAND_CELLS // width)
        outputs = [_traced(queries[..., c, :], keys, values, parts.cut(rows)) for rows, c in bands]
        return torch.cat(outputs, dim=-2)
    samples = math.prod(batch)
    pairs = samples * height * width * keys.shape[-2]
    count = math.ceil(pairs / (CPU_BAND_PAIRS if keys.is_cpu else GPU_BAND_PAIRS))
    bands = _bands(height, width, math.ceil(height / max(count, 1)))
    store = torch.is_grad_enabled() and pairs <= MAX_STORED_PAIRS
    flat = [
        x.expand(*batch, -1, -1).reshape(samples, *x.shape[-2:]) for x in (queries, keys, values)
    ]
    arguments = batch, bands, store, parts.labels, parts.source, *flat, *parts.factors
    return _BandedAttention.apply(*arguments).view(*batch, height * width, values.shape[-1])


def _bands(height: int, width: int, band_height: int) -> list[tuple[slice, slice]]:
    """The rows of each band, and its cells."""
    step = max(band_height, 1)
    ends = [(top, min(top + step, height)) for top in range(0, height, step)]
    return [(slice(top, end), slice(top * width, end * width)) for top, end in ends]


def _traced(queries: Tensor, keys: Tensor, values: Tensor, band: MaskParts) -> Tensor:
    """One band by ordinary operations. The compiler is told not to keep it."""

    def attend() -> Tensor:
        return masked_softmax(queries @ keys.mT, band.build(queries.dtype)) @ values

    compiled = torch.compiler.is_compiling() and not is_exporting()
    return checkpoint(attend, use_reentrant=False) if compiled else attend()


class _BandedAttention(torch.autograd.Function):
    """`masked_softmax(q kᵀ, mask) v` on `[samples, cells, dim]`, in buffers that are made once.

    The allocator returns a band's worth of freed memory to the system, and getting it back for the
    next band would take as long as the arithmetic.
    """

    @staticmethod
    def forward(ctx: Any, *arguments: Any) -> Tensor:
        batch, bands, store, labels, source, q, k, v, *factors = arguments
        # Powers and weights: of all bands in turn, or of one that the next overwrites.
        memory = q.new_empty(2, _pairs(q, k, slice(None) if store else bands[0][1]))
        output, total = q.new_empty(*q.shape[:2], v.shape[2]), q.new_empty(*q.shape[:2], 1)
        for rows, cells in bands:
            powers, weights = _buffers(memory, q, k, cells, store)
            mask = MaskParts(factors, labels, source).cut(rows)
            _weigh(q[:, cells], k, mask, batch, powers, weights)
            total[:, cells], output[:, cells] = weights.sum(-1, keepdim=True), weights.bmm(v)
        total = safe_divisor(total)
        ctx.batch, ctx.bands = batch, bands
        saved = output.div_(total), total, memory if store else None
        ctx.save_for_backward(*saved, labels, source, q, k, v, *factors)
        return output

    @staticmethod
    @backward_in_full_precision
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor | None, ...]:
        """No logarithm is involved, so a mask entry that is exactly zero keeps its gradient."""
        output, total, stored, labels, source, q, k, v, *factors = ctx.saved_tensors
        if torch.is_grad_enabled() or is_batched(gradient):
            formula = partial(_whole, ctx.batch, labels, source)
            return *[None] * 5, *formula_gradients(formula, [q, k, v, *factors], gradient)
        memory = q.new_empty(2, _pairs(q, k, ctx.bands[0][1])) if stored is None else stored
        gradient = gradient / total
        mean = (gradient * output).sum(-1, keepdim=True)
        # Transposed, because a product with few columns is up to three times slower.
        parts = q, k.mT, v.mT, *factors
        to_q, to_k, to_v, *to_factors = (gradient.new_zeros(part.shape) for part in parts)
        for rows, cells in ctx.bands:
            powers, weights = _buffers(memory, q, k, cells, stored is not None)
            mask = MaskParts(factors, labels, source).cut(rows)
            if stored is None:
                _weigh(q[:, cells], k, mask, ctx.batch, powers, weights)
            to_v.baddbmm_(gradient[:, cells].mT, weights)
            to_weights = gradient[:, cells].bmm(v.mT).sub_(mean[:, cells])
            if any(ctx.needs_input_grad[8:]):
                to_mask = (to_weights * powers).view(*ctx.batch, *powers.shape[1:])
                for to_factor, part in zip(to_factors, mask.gradients(to_mask), strict=True):
                    cut_band(to_factor, rows).add_(part)
            to_logits = to_weights.mul_(weights)
            to_q[:, cells] = to_logits.bmm(k)
            to_k.baddbmm_(q[:, cells].mT, to_logits)
        return None, None, None, None, None, to_q, to_k.mT, to_v.mT, *to_factors


def _whole(
    batch: tuple[int, ...], labels: Tensor | None, source: Tensor | None, *inputs: Tensor
) -> Tensor:
    """`_BandedAttention` by ordinary operations, as one band."""
    q, k, v = (x.view(*batch, *x.shape[1:]) for x in inputs[:3])
    output = _traced(q, k, v, MaskParts(inputs[3:], labels, source))
    return output.reshape(len(inputs[0]), *output.shape[-2:])


def _weigh(
    q: Tensor, k: Tensor, mask: MaskParts, batch: tuple[int, ...], powers: Tensor, weights: Tensor
) -> None:
    """Fill `powers` with a band's shifted exponentials, and `weights` with those times the mask."""
    band = mask.build(q.dtype)
    logits = powers.baddbmm_(q, k.mT, beta=0).view(*batch, *powers.shape[1:])
    weights = weights.view(logits.shape)
    leads = logits.sub_(largest_unmasked(logits, band, scratch=weights))
    torch.mul(capped_powers(leads), band, out=weights)


def _pairs(q: Tensor, k: Tensor, cells: slice) -> int:
    return len(q) * len(range(q.shape[1])[cells]) * k.shape[1]


def _buffers(memory: Tensor, q: Tensor, k: Tensor, cells: slice, own: bool) -> Tensor:
    """A band's powers and weights, `[2, samples, band_cells, cells]`."""
    start = _pairs(q, k, slice(cells.start)) if own else 0
    part = memory.narrow(1, start, _pairs(q, k, cells))
    return part.view(2, len(q), cells.stop - cells.start, k.shape[1])
