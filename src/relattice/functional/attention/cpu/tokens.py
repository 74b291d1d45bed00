"""`token_attention` by the CPU kernel: the masks it serves, its memory, and its gradients."""

import math
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple

import torch
from jaxtyping import Bool, Float, Int
from torch import Tensor
from torch.nn.functional import pad

from relattice.functional.attention.cpu.operands import loops, repeating, sums_for
from relattice.functional.cpu.launch import LANES, formula_gradients, is_plain, launch, threads_for
from relattice.lattice import LatticeMask, Mask, MaskSum
from relattice.lattice.factored import StackedSum
from relattice.lattice.mask import as_dtype
from relattice.lattice.shapes import Shape

# In multiplications: about a millisecond. A thread that must wait for a busy core costs several,
# and the whole op takes less than one on lattices of ARC's size.
LEAST_WORK = 2**24
# A weight of the softmax takes as long as so many multiplications.
SOFTMAX_WORK = 32
# The numbers of terms and of plain ones go to the kernel as two digits of this base.
MOST_TERMS = 2**30
# Rows of a thread's room that its softmax works in.
SOFTMAX_ROWS = 4
INTEGERS = torch.int64, torch.int32, torch.int16, torch.int8, torch.uint8


class Plan(NamedTuple):
    batch: tuple[int, ...]
    shapes: tuple[Shape, Shape]
    terms: tuple[int, ...]
    """The factors' axis of terms, if they have one."""
    plain: int
    """The terms from this one on are transposed."""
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
        and is_plain(scores, values, *cells, *[valid] * (valid is not None))
        and all((*batch, *values.shape, tokens.shape[-1], queries.shape[-1]))
        and all(_are_tokens(each, values.shape[0]) for each in cells)
    ):
        return None
    rows, columns, terms, plain = _in_one_stack(mask)
    if not is_plain(rows, columns):
        return None
    (height, width), source = shapes = mask.shapes
    samples, (vocab, dim) = math.prod(batch), values.shape
    work = samples * height * width * vocab * (math.prod(terms) * max(source) + dim + SOFTMAX_WORK)
    plan = Plan(
        batch, shapes, terms, plain, fill, min(samples, threads_for(work, LEAST_WORK)), formula
    )
    factors = as_dtype(rows, torch.float32), as_dtype(columns, torch.float32)
    operands = as_dtype(tokens, torch.long), as_dtype(queries, torch.long), valid, scores, values
    run = _Attention.apply if torch.is_grad_enabled() else _forward
    return run(plan, *operands, *factors)


def _are_tokens(tokens: Tensor, vocab: int) -> bool:
    if tokens.dtype not in INTEGERS:
        return False
    least, most = tokens.aminmax()
    return least.item() >= 0 and most.item() < vocab


def _in_one_stack(mask: LatticeMask | MaskSum) -> tuple[Tensor, Tensor, tuple[int, ...], int]:
    """All weighted rows, all columns, and `Plan`'s `terms` and `plain`."""
    if isinstance(mask, LatticeMask):
        return mask.rows, mask.columns, (), int(not mask.transpose)
    if isinstance(mask, StackedSum):
        return mask.rows, mask.columns, (mask.columns.shape[-3],), mask.plain
    # The factors of a transposed term span the source's other sides.
    stacks, side = mask.stacks(), max(mask.shapes[1])
    rows, columns = (
        torch.cat([pad(factor, (0, side - factor.shape[-1])) for factor in factors], -3)
        for factors in zip(*[stack[:2] for stack in stacks], strict=True)
    )
    return rows, columns, (rows.shape[-3],), 0 if stacks[0].transpose else stacks[0].rows.shape[-3]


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
        samples, terms = math.prod(plan.batch), math.prod(plan.terms)
        found = (
            sums_for(scores, samples, plan.threads),
            sums_for(values, samples, plan.threads) if ctx.needs_input_grad[5] else None,
            sums_for(rows, samples * terms, plan.threads),
            sums_for(columns, samples * terms, plan.threads),
        )
        _launch(plan, gradient.contiguous(), *operands[:3], *given, *found)
        return None, None, None, None, *found


def _forward(plan: Plan, *operands: Any) -> Tensor:
    tokens, queries, valid, *inputs = operands
    output = inputs[1].new_empty(*plan.batch, queries.shape[-1], inputs[1].shape[1])
    _launch(plan, output, tokens, queries, valid, *_for_kernel(plan, *inputs), *[None] * 4)
    return output


def _for_kernel(plan: Plan, *inputs: Tensor) -> tuple[Tensor, ...]:
    (scores, values, rows, columns), terms = inputs, plan.batch + plan.terms
    factors = repeating(rows, terms), repeating(columns, terms)
    return repeating(scores, plan.batch), values.contiguous(), *factors


def _launch(plan: Plan, output: Tensor, *tensors: Any) -> None:
    tokens, queries, valid, scores, *others = tensors
    batch, ((height, width), source), vocab = plan.batch, plan.shapes, scores.shape[-1]
    terms, side = math.prod(plan.terms), max(source)
    # After the softmax's rows come the mass, each term's moved planes, and one term's columns.
    lines = SOFTMAX_ROWS + height + terms * side + -(-side // vocab)
    room = output.new_empty(plan.threads, lines, vocab * -(-width // LANES) * LANES)
    grids = _as_grids(tokens, source, batch)
    asking = (
        grids
        if queries is tokens and source == (height, width)
        else _as_grids(queries, (height, width), batch)
    )
    real = None if valid is None else _as_grids(valid, source, batch)
    flags = (terms * MOST_TERMS + plan.plain) * 2 + plan.fill
    launch(
        loops("tokens").attend,
        plan.threads,
        flags,
        room,
        output,
        grids,
        asking,
        real,
        scores,
        *others,
    )


def _as_grids(cells: Tensor, shape: Shape, batch: tuple[int, ...]) -> Tensor:
    return repeating(cells.view(*cells.shape[:-1], *shape), batch)


def _formula(plan: Plan, cells: Sequence[Any], *inputs: Tensor) -> Tensor:
    scores, values, *factors = inputs
    terms = []
    pairs = zip(*[each.unbind(-3) for each in factors], strict=True) if plan.terms else [factors]
    for number, (rows, columns) in enumerate(pairs):
        transpose = number >= plan.plain
        height, width = plan.shapes[1][:: -1 if transpose else 1]
        terms.append(LatticeMask(rows[..., :height], columns[..., :width], transpose))
    mask = MaskSum(tuple(terms), scores.new_ones(len(terms)))
    return plan.formula(*cells, scores, values, mask, plan.batch)
