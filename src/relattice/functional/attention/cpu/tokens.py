"""`token_attention` by the CPU kernel: the masks it serves, its memory, and its gradients."""

import math
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple

import torch
from jaxtyping import Bool, Float, Int
from torch import Tensor

from relattice.functional.attention.cpu.operands import (
    Terms,
    in_one_stack,
    repeating,
    sizes,
    sums_for,
)
from relattice.functional.cpu.launch import (
    compiled,
    formula_gradients,
    is_plain,
    launch,
    threads_for,
    whole_lanes,
)
from relattice.lattice import LatticeMask, Mask, MaskSum
from relattice.lattice.mask import as_dtype
from relattice.lattice.shapes import Shape

# In multiplications: about a millisecond. A thread that must wait for a busy core costs several,
# and the whole op takes less than one on lattices of ARC's size.
LEAST_WORK = 2**24
# A weight of the softmax takes as long as so many multiplications.
SOFTMAX_WORK = 32
# Rows of a thread's room that its softmax works in.
SOFTMAX_ROWS = 4
INTEGERS = torch.int64, torch.int32, torch.int16, torch.int8, torch.uint8


class Plan(NamedTuple):
    batch: tuple[int, ...]
    shape: Shape
    """Of the output."""
    terms: Terms
    fill: bool
    threads: int
    formula: Callable[..., Tensor]


def tokens_on_cpu(
    tokens: Int[Tensor, "*#batch cells"],
    queries: Int[Tensor, "*#batch out_cells"],
    valid: Bool[Tensor, "*#batch cells"] | None,
    scores: Float[Tensor, "*#batch vocab vocab"],
    values: Float[Tensor, "vocab dim"],
    mask: Mask | Tensor,
    batch: tuple[int, ...],
    formula: Callable[..., Tensor],
    fill: bool = False,
) -> Float[Tensor, "*batch out_cells dim"] | None:
    """None if the kernel cannot take these, as when a token is outside the vocabulary.

    `formula` takes the arguments before it, and computes the same by PyTorch's operations, for
    derivatives beyond the kernel's. `fill` is for `token_shares`, whose `values` are constant.
    """
    if not (
        isinstance(mask, LatticeMask | MaskSum)
        and scores.dtype is values.dtype is torch.float32
        and tokens.dtype in INTEGERS
        and queries.dtype in INTEGERS
        and is_plain(scores, values, tokens, None if queries is tokens else queries, valid)
    ):
        return None
    samples, (vocab, dim), out_cells = math.prod(batch), values.shape, queries.shape[-1]
    rows, columns, terms = in_one_stack(mask)
    if not (samples * vocab * dim * out_cells * tokens.shape[-1] and is_plain(rows, columns)):
        return None
    each = math.prod(terms.axis) * max(terms.source) + dim + SOFTMAX_WORK
    threads = min(samples, threads_for(samples * out_cells * vocab * each, LEAST_WORK))
    plan = Plan(batch, (rows.shape[-2], columns.shape[-2]), terms, fill, threads, formula)
    keys = repeating(as_dtype(tokens, torch.long), batch, 1)
    asking = keys if queries is tokens else repeating(as_dtype(queries, torch.long), batch, 1)
    cells = keys, asking, None if valid is None else repeating(valid, batch, 1)
    output, inputs = values.new_empty(*batch, out_cells, dim), (scores, values, rows, columns)
    if not _launch(plan, output, *cells, *_for_kernel(plan, *inputs), None, None, None, None):
        return None
    return _Attention.apply((plan, output), *cells, *inputs) if torch.is_grad_enabled() else output


class _Attention(torch.autograd.Function):
    """Gives an output its backward pass, which needs nothing but the inputs."""

    @staticmethod
    def forward(ctx: Any, made: tuple[Plan, Tensor], *operands: Any) -> Tensor:
        ctx.plan, output = made
        ctx.save_for_backward(*operands)
        return output

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor | None, ...]:
        plan, (tokens, queries, valid, *inputs) = ctx.plan, ctx.saved_tensors
        if torch.is_grad_enabled() or not is_plain(gradient, *inputs):
            formula = partial(_formula, plan, (tokens, queries, valid))
            return *[None] * 4, *formula_gradients(formula, inputs, gradient)
        scores, values, rows, columns = given = _for_kernel(plan, *inputs)
        found = (
            sums_for(scores, plan.batch, plan.threads),
            sums_for(values, plan.batch, plan.threads) if ctx.needs_input_grad[5] else None,
            sums_for(rows, plan.batch + plan.terms.axis, plan.threads),
            sums_for(columns, plan.batch + plan.terms.axis, plan.threads),
        )
        # Hooks on saved tensors may give them back with other strides.
        cells = (
            tokens.contiguous(),
            queries.contiguous(),
            valid if valid is None else valid.contiguous(),
        )
        _launch(plan, gradient.contiguous(), *cells, *given, *found)
        return None, None, None, None, *found


def _for_kernel(
    plan: Plan, scores: Tensor, values: Tensor, rows: Tensor, columns: Tensor
) -> tuple[Tensor, ...]:
    terms = plan.batch + plan.terms.axis
    factors = repeating(rows, terms), repeating(columns, terms)
    return repeating(scores, plan.batch), values.contiguous(), *factors


def _launch(plan: Plan, *tensors: Any) -> bool:
    (height, width), (axis, plain, source), scores = plan.shape, plan.terms, tensors[4]
    terms, side, vocab = math.prod(axis), max(source), scores.shape[-1]
    # After the softmax's rows come the mass, each term's moved planes, and one term's columns.
    lines = SOFTMAX_ROWS + height + terms * side + -(-side // vocab)
    room = scores.new_empty(plan.threads, lines, vocab * whole_lanes(width))
    given = sizes(terms, plain, *source, height, width), room, *tensors
    return launch(compiled("attention.cpu.tokens_loops", "attend"), plan.threads, plan.fill, *given)


def _formula(plan: Plan, cells: Sequence[Any], *inputs: Tensor) -> Tensor:
    scores, values, *factors = inputs
    return plan.formula(*cells, scores, values, plan.terms.mask(*factors), plan.batch)
