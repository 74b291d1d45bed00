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
    """None if the kernel cannot take these.

    `formula` takes the arguments before it, and computes the same by PyTorch's operations, for
    derivatives beyond the kernel's. `fill` is for `token_shares`, whose `values` are constant.
    """
    cells = [tokens] if queries is tokens else [tokens, queries]
    if not (
        isinstance(mask, LatticeMask | MaskSum)
        and scores.dtype is values.dtype is torch.float32
        and is_plain(scores, values, *cells, *([] if valid is None else [valid]))
        and all((*batch, *values.shape, tokens.shape[-1], queries.shape[-1]))
        and all(_are_tokens(each, values.shape[0]) for each in cells)
    ):
        return None
    rows, columns, terms = in_one_stack(mask)
    if not is_plain(rows, columns):
        return None
    samples, (vocab, dim) = math.prod(batch), values.shape
    each = math.prod(terms.axis) * max(terms.source) + dim + SOFTMAX_WORK
    threads = min(samples, threads_for(samples * queries.shape[-1] * vocab * each, LEAST_WORK))
    plan = Plan(batch, (rows.shape[-2], columns.shape[-2]), terms, fill, threads, formula)
    operands = as_dtype(tokens, torch.long), as_dtype(queries, torch.long), valid, scores, values
    run = _Attention.apply if torch.is_grad_enabled() else _forward
    return run(plan, *operands, rows, columns)


def _are_tokens(tokens: Tensor, vocab: int) -> bool:
    if tokens.dtype not in INTEGERS:
        return False
    least, most = tokens.aminmax()
    return least.item() >= 0 and most.item() < vocab


class _Attention(torch.autograd.Function):
    """The backward pass needs nothing but the inputs."""

    @staticmethod
    def forward(ctx: Any, plan: Plan, *operands: Any) -> Tensor:
        ctx.plan = plan
        ctx.save_for_backward(*operands)
        return _forward(plan, *operands)

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor | None, ...]:
        plan, operands = ctx.plan, ctx.saved_tensors
        inputs = operands[3:]
        if torch.is_grad_enabled() or not is_plain(gradient, *inputs):
            formula = partial(_formula, plan, operands[:3])
            return *[None] * 4, *formula_gradients(formula, inputs, gradient)
        scores, values, rows, columns = given = _for_kernel(plan, *inputs)
        found = (
            sums_for(scores, plan.batch, plan.threads),
            sums_for(values, plan.batch, plan.threads) if ctx.needs_input_grad[5] else None,
            sums_for(rows, plan.batch + plan.terms.axis, plan.threads),
            sums_for(columns, plan.batch + plan.terms.axis, plan.threads),
        )
        _launch(plan, gradient.contiguous(), *operands[:3], *given, *found)
        return None, None, None, None, *found


def _forward(plan: Plan, *operands: Any) -> Tensor:
    tokens, queries, valid, *inputs = operands
    output = inputs[1].new_empty(*plan.batch, queries.shape[-1], inputs[1].shape[1])
    _launch(plan, output, tokens, queries, valid, *_for_kernel(plan, *inputs), *[None] * 4)
    return output


def _for_kernel(plan: Plan, *inputs: Tensor) -> tuple[Tensor, ...]:
    (scores, values, rows, columns), terms = inputs, plan.batch + plan.terms.axis
    factors = repeating(rows, terms), repeating(columns, terms)
    return repeating(scores, plan.batch), values.contiguous(), *factors


def _launch(plan: Plan, output: Tensor, *tensors: Any) -> None:
    tokens, queries, valid, scores, *others = tensors
    (height, width), (axis, plain, source), vocab = plan.shape, plan.terms, scores.shape[-1]
    terms, side = math.prod(axis), max(source)
    # After the softmax's rows come the mass, each term's moved planes, and one term's columns.
    lines = SOFTMAX_ROWS + height + terms * side + -(-side // vocab)
    room = output.new_empty(plan.threads, lines, vocab * whole_lanes(width))
    grids = (
        _as_grids(tokens, source, plan.batch),
        _as_grids(queries, plan.shape, plan.batch),
        None if valid is None else _as_grids(valid, source, plan.batch),
    )
    tensors = sizes(terms, plain), room, output, *grids, scores, *others
    launch(compiled("attention.cpu.tokens_loops", "attend"), plan.threads, plan.fill, *tensors)


def _as_grids(cells: Tensor, shape: Shape, batch: tuple[int, ...]) -> Tensor:
    return repeating(cells.view(*cells.shape[:-1], *shape), batch)


def _formula(plan: Plan, cells: Sequence[Any], *inputs: Tensor) -> Tensor:
    scores, values, *factors = inputs
    return plan.formula(*cells, scores, values, plan.terms.mask(*factors), plan.batch)
