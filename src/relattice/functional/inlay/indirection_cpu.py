"""`indirection` by the CPU kernel: how threads share it, its memory, and its gradients."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple

import torch
from jaxtyping import Float
from torch import Tensor

from relattice.functional.cpu.launch import (
    compiled,
    formula_gradients,
    is_plain,
    launch_in_turn,
    threads_for,
    whole_lanes,
)

# In multiplications: about 50 µs.
LEAST_WORK = 2**20
# Reading the weights from memory takes as long as multiplying so many rows by them.
READING_ROWS = 8
# Starting on a sample's edges takes a head as long as so many multiplications.
SAMPLE_WORK = 2**12
# Threads that write fewer floats than this side by side take cache lines from each other.
LEAST_RUN = 64
# Threads take whole heads, or whole samples, unless they would then be idle for more than this.
MAX_IDLE_SHARE = 0.2
# Edges are made for so many objects at a time, which keeps them in cache and memory linear.
STRIP_ROWS = 96
CAUSAL, FOLDED = 1, 2
STAGES = 4, 8, 16
ALL_STAGES = sum(STAGES)


class Plan(NamedTuple):
    threads: int
    staged: bool
    """Whether the threads share each head, and so must wait for each other after each stage."""
    rows: int
    """The objects of all samples."""
    folded: bool
    """Whether `X (QKᵀ)` takes fewer multiplications than `(XQ) Kᵀ`."""


def plan_for_cpu(x: Tensor, query: Tensor, key: Tensor, symbols: Tensor) -> Plan | None:
    """None if the kernel cannot take these."""
    if not is_plain(x, query, key, symbols):
        return None
    (heads, features, width), (objects, dim), size = query.shape, x.shape[-2:], x.numel()
    single = x.dtype == query.dtype == key.dtype == symbols.dtype == torch.float32
    if not (single and heads * features == dim and size and width):
        return None
    rows = size // dim
    edges = rows * objects * whole_lanes(features) + rows // objects * SAMPLE_WORK
    threads = threads_for(heads * ((rows + READING_ROWS) * features * width + edges), LEAST_WORK)
    crowded = threads > 1 and dim < threads * LEAST_RUN <= rows
    staged = crowded or not _divide_well(heads, threads)
    return Plan(threads, staged, rows, features * (width + rows) < 2 * rows * width)


def _divide_well(tasks: int, threads: int) -> bool:
    idle = -tasks % threads
    return idle <= MAX_IDLE_SHARE * (tasks + idle)


def indirection_on_cpu(
    x: Float[Tensor, "*batch objects dim"],
    query: Float[Tensor, "heads features width"],
    key: Float[Tensor, "heads features width"],
    symbols: Float[Tensor, "*#batch objects dim"],
    causal: bool,
    plan: Plan,
    formula: Callable[..., Tensor],
) -> Float[Tensor, "*batch objects dim"]:
    """`formula` computes the same by PyTorch's operations, for derivatives beyond the kernel's."""
    operands = x.contiguous(), query.contiguous(), key.contiguous(), symbols.contiguous()
    if torch.is_grad_enabled():
        return _Indirection.apply(*operands, (causal, plan, formula))
    return _forward(operands, causal, plan)[0]


class _Indirection(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, *arguments: Any) -> Tensor:
        *operands, ctx.settings = arguments
        output, *products = _forward(operands, *ctx.settings[:2])
        ctx.save_for_backward(*operands, *products)
        return output

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor | None, ...]:
        saved, (causal, plan, formula) = ctx.saved_tensors, ctx.settings
        if torch.is_grad_enabled() or not is_plain(gradient, *saved):
            return *formula_gradients(partial(formula, causal=causal), saved[:4], gradient), None
        return *_backward([x.contiguous() for x in (*saved, gradient)], causal, plan), None


def _forward(operands: Sequence[Tensor], causal: bool, plan: Plan) -> tuple[Tensor, ...]:
    """The output; and for the backward pass, `X Q Kᵀ` and the product on the way to it."""
    x, (heads, features, width) = operands[0], operands[1].shape
    shape = (features, whole_lanes(features)) if plan.folded else (plan.rows, whole_lanes(width))
    output, left = torch.empty_like(x), torch.empty_like(x)
    middle = x.new_empty(heads, *shape)
    tensors = *operands, left, middle, output, _strips(x, plan.threads)
    _launch("forward", STAGES, causal, plan, tensors)
    return output, left, middle


def _backward(given: Sequence[Tensor], causal: bool, plan: Plan) -> list[Tensor]:
    x, query, key, symbols, _, middle, _ = given
    heads, features, _ = query.shape
    for_x, for_symbols = _sums(x, plan), _sums(symbols, plan)
    found = for_x, torch.empty_like(query), torch.empty_like(key), for_symbols
    rooms = heads if plan.staged else plan.threads
    room = (
        x.new_empty(rooms, plan.rows, whole_lanes(features)),
        x.new_empty(rooms, *middle.shape[1:]),
        _strips(x, 2 * plan.threads),
    )
    _launch("backward", STAGES[::-1], causal, plan, (*given, *found, *room))
    return [a if a.ndim == b.ndim else a.sum(0) for a, b in zip(found, given, strict=False)]


def _sums(like: Tensor, plan: Plan) -> Tensor:
    """Zeros for a gradient, in as many copies as threads can meet in one matrix of `like`."""
    samples = like.shape[:-2].numel()
    if not plan.staged or _divide_well(samples, plan.threads):
        return torch.zeros_like(like)
    return like.new_zeros(min(plan.threads, -(-plan.threads // samples) + 1), *like.shape)


def _launch(
    name: str, stages: Sequence[int], causal: bool, plan: Plan, tensors: Sequence[Tensor]
) -> None:
    kernel, flags = compiled("inlay.indirection_loops", name), CAUSAL * bool(causal)
    flags += FOLDED * plan.folded
    rounds = [flags + stage for stage in stages] if plan.staged else [flags + ALL_STAGES]
    launch_in_turn(kernel, plan.threads, rounds, tensors)


def _strips(x: Tensor, count: int) -> Tensor:
    objects = x.shape[-2]
    return x.new_empty(count, min(objects, STRIP_ROWS), whole_lanes(objects))
