"""`masked_attention` by the CPU kernel: the masks it serves, its memory, and its gradients."""

import math
from functools import partial
from typing import Any, NamedTuple

import torch
from jaxtyping import Bool, Float
from torch import Tensor

from relattice.functional.attention.arguments import dense_mask, mask_shape
from relattice.functional.attention.banded import MAX_STORED_PAIRS
from relattice.functional.attention.cpu.operands import (
    Terms,
    in_one_stack,
    repeating,
    sizes,
    sums_for,
)
from relattice.functional.attention.softmax import masked_softmax
from relattice.functional.cpu.launch import (
    LANES,
    compiled,
    formula_gradients,
    is_plain,
    launch,
    threads_for,
)
from relattice.lattice import LatticeMask, Mask, MaskSum
from relattice.lattice.mask import as_dtype, matmul

# Queries in a block. With a power of two, a column of its matrices would crowd a few cache sets.
BLOCK = 3 * LANES
# Matrices of `[cells, BLOCK]` that each thread works in.
ROOM_MATRICES = 7
# In multiplications: about 50 µs.
LEAST_WORK = 2**21
# The kernel adds up a mask's terms anew for each sample. From so many terms times samples that
# share them, it is faster to build the whole matrix once.
LEAST_SHARED_TERMS = 48


class Plan(NamedTuple):
    batch: tuple[int, ...]
    terms: Terms
    threads: int
    turns: int
    """So many threads share a sample."""


def attention_on_cpu(
    q: Float[Tensor, "*#batch out_cells dim"],
    k: Float[Tensor, "*#batch cells dim"],
    v: Float[Tensor, "*#batch cells value_dim"],
    mask: Mask | Tensor,
    valid: Bool[Tensor, "*#batch cells"] | None,
    batch: tuple[int, ...],
) -> Float[Tensor, "*batch out_cells value_dim"] | None:
    """None if the kernel cannot take these, or if an input or the output is not finite."""
    (out_cells, dim), (cells, value_dim) = q.shape[-2:], v.shape[-2:]
    if not (
        isinstance(mask, LatticeMask | MaskSum | Tensor)
        and q.dtype is k.dtype is v.dtype is torch.float32
        and is_plain(q, k, v, valid)
        and all((*batch, out_cells, cells, dim, value_dim))
    ):
        return None
    samples, blocks = math.prod(batch), -(-out_cells // BLOCK)
    rows, columns, terms = _factors(mask, samples)
    if not is_plain(rows, columns):
        return None
    pairs = samples * out_cells * cells
    threads = threads_for(pairs * (dim + value_dim + LANES), LEAST_WORK)
    groups = math.gcd(samples, threads) if samples < blocks else min(samples, threads)
    turns = min(threads // groups, blocks)
    plan = Plan(batch, terms, groups * turns, turns)
    real = None if valid is None else repeating(valid.unsqueeze(-2), batch)
    q, k, v = repeating(q, batch), repeating(k, batch), repeating(v, batch)
    training = torch.is_grad_enabled() and any(x.requires_grad for x in (q, k, v, rows, columns))
    keep = training and pairs <= MAX_STORED_PAIRS
    kept = q.new_empty(samples * blocks, cells, BLOCK) if keep else None
    output, factors = q.new_empty(*batch, out_cells, value_dim), _for_kernel(plan, rows, columns)
    if not _launch(plan, q, k, v, *factors, real, output, kept, None, None, None, None, None):
        return None
    if not training:
        return output
    return _Attention.apply((plan, kept, output), q, k, v, rows, columns, real)


def _factors(mask: LatticeMask | MaskSum | Tensor, samples: int) -> tuple[Tensor, Tensor, Terms]:
    if isinstance(mask, MaskSum):
        shape = mask_shape(mask)
        shared = mask.weights.shape[-1] * samples // math.prod(shape[:-2])
        if shared >= LEAST_SHARED_TERMS and math.prod(shape) <= MAX_STORED_PAIRS:
            mask = _dense_sum(mask, torch.float32)
    if isinstance(mask, Tensor):  # Any matrix is the columns of a lattice with a single row.
        mask = LatticeMask(mask.new_ones(1, 1), mask)
    return in_one_stack(mask)


def _dense_sum(mask: MaskSum, dtype: torch.dtype) -> Float[Tensor, "*batch out_cells cells"]:
    """`mask.dense()`, by one matrix product for each stack, laid out as the kernel reads it."""
    parts = []
    for rows, columns, transpose in mask.stacks():
        product = matmul(as_dtype(rows, dtype).flatten(-2).mT, as_dtype(columns, dtype).flatten(-2))
        product = product.view(*product.shape[:-2], *rows.shape[-2:], *columns.shape[-2:])
        keys_first = product.movedim((-4, -2), (-2, -1))
        parts.append(keys_first.transpose(-4, -3) if transpose else keys_first)
    return sum(parts[1:], parts[0]).flatten(-4, -3).flatten(-2).mT


class _Attention(torch.autograd.Function):
    """Gives an output its backward pass, which makes the logits' powers again if none were kept."""

    @staticmethod
    def forward(ctx: Any, made: tuple[Plan, Tensor | None, Tensor], *operands: Any) -> Tensor:
        ctx.plan, kept, output = made
        ctx.save_for_backward(kept, *operands)
        return output

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor | None, ...]:
        """Autograd sums each result over the axes that its input lacks."""
        plan, (kept, *inputs, real) = ctx.plan, ctx.saved_tensors
        if torch.is_grad_enabled() or not is_plain(gradient, *inputs):
            formula = partial(_formula, plan.terms, real)
            return None, *formula_gradients(formula, inputs, gradient), None
        # Hooks on saved tensors may give them back with other strides.
        q, k, v = (x.contiguous() for x in inputs[:3])
        real, kept = (x if x is None else x.contiguous() for x in (real, kept))
        rows, columns = _for_kernel(plan, *inputs[3:])
        turns = (plan.turns,) * (plan.turns > 1)
        found: list[Any] = [
            q.new_empty(*plan.batch, *q.shape[-2:]),
            q.new_empty(*turns, *plan.batch, *k.shape[-2:]),
            q.new_empty(*turns, *plan.batch, *v.shape[-2:]),
        ]
        learned = any(ctx.needs_input_grad[4:])
        sharing = plan.batch + plan.terms.axis, plan.threads, plan.turns
        found += [sums_for(factor, *sharing) if learned else None for factor in (rows, columns)]
        _launch(plan, q, k, v, rows, columns, real, gradient.contiguous(), kept, *found)
        return None, *found[:4], found[4].mT if learned else None, None


def _for_kernel(plan: Plan, rows: Tensor, columns: Tensor) -> tuple[Tensor, Tensor]:
    terms = plan.batch + plan.terms.axis
    return repeating(rows, terms), repeating(columns.mT, terms)


def _launch(plan: Plan, *tensors: Any) -> bool:
    keys, (axis, plain, source) = tensors[1], plan.terms
    room = keys.new_empty(plan.threads * ROOM_MATRICES, keys.shape[-2], BLOCK)
    given = sizes(math.prod(axis), plain, *source), room, *tensors
    kernel = compiled("attention.cpu.features_loops", "attend")
    return launch(kernel, plan.threads, plan.turns, *given)


def _formula(terms: Terms, real: Tensor | None, *inputs: Tensor) -> Tensor:
    q, k, v, *factors = inputs
    mask = dense_mask(terms.mask(*factors), None if real is None else real.squeeze(-2), q.dtype)
    return masked_softmax(q @ k.mT * q.shape[-1] ** -0.5, mask) @ v
