"""`indirection` by the CPU kernel: when that pays, the memory it needs, and its gradients."""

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
    launch,
    threads_for,
    whole_lanes,
)

# With more features a head, the projections are nearly all of the work, and BLAS does them as fast.
MAX_FEATURES = 256
# In multiplications: about 50 µs.
LEAST_WORK = 2**20
# Edges are made for so many objects at a time, which keeps them in cache and memory linear.
STRIP_ROWS = 96
CAUSAL, FOLDED = 1, 2


class Plan(NamedTuple):
    """A task is one head's work on one group of samples."""

    threads: int
    groups: int
    rows: int
    """The objects of the largest group."""
    folded: bool
    """Whether `X (QKᵀ)` takes fewer multiplications than `(XQ) Kᵀ`."""


def plan_for_cpu(x: Tensor, query: Tensor, key: Tensor, symbols: Tensor) -> Plan | None:
    """None if the kernel cannot take these, or would be slower than PyTorch's operations."""
    if not is_plain(x, query, key, symbols):
        return None
    (heads, features, width), (objects, dim), size = query.shape, x.shape[-2:], x.numel()
    single = x.dtype == query.dtype == key.dtype == symbols.dtype == torch.float32
    if not (single and heads * features == dim and size and width):
        return None
    batch, threads = size // (objects * dim), threads_for(size * (width + objects), LEAST_WORK)
    # Samples are split only where heads are too few, since each group reads all the weights.
    groups = -(-threads // heads)
    if groups > batch or groups * features > MAX_FEATURES:
        return None
    rows = -(-batch // groups) * objects
    return Plan(threads, groups, rows, features * (width + rows) < 2 * rows * width)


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
    middle = x.new_empty(plan.groups * heads, *shape)
    tensors = *operands, left, middle, output, _strips(x, plan.threads)
    kernel = compiled("inlay.indirection_loops", "forward")
    launch(kernel, plan.threads, CAUSAL * bool(causal) + FOLDED * plan.folded, *tensors)
    return output, left, middle


def _backward(given: Sequence[Tensor], causal: bool, plan: Plan) -> list[Tensor]:
    x, query, _, symbols, _, middle, _ = given
    # Each group sums its own gradient of what all samples share.
    groups = (plan.groups,) * (plan.groups > 1)
    found = (
        torch.zeros_like(x),
        x.new_empty(*groups, *query.shape),
        x.new_empty(*groups, *query.shape),
        x.new_zeros(*groups * (symbols.shape != x.shape), *symbols.shape),
    )
    room = (
        x.new_empty(plan.threads, plan.rows, whole_lanes(query.shape[1])),
        x.new_empty(plan.threads, *middle.shape[1:]),
        _strips(x, 2 * plan.threads),
    )
    flags = CAUSAL * bool(causal) + FOLDED * plan.folded
    kernel = compiled("inlay.indirection_loops", "backward")
    launch(kernel, plan.threads, flags, *given, *found, *room)
    return [a if a.ndim == b.ndim else a.sum(0) for a, b in zip(found, given, strict=False)]


def _strips(x: Tensor, count: int) -> Tensor:
    objects = x.shape[-2]
    return x.new_empty(count, min(objects, STRIP_ROWS), whole_lanes(objects))
