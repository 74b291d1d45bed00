"""`context_norm` by the CPU kernel, which reads a sample from memory once."""

from collections.abc import Callable
from functools import partial
from typing import Any

import torch
from jaxtyping import Bool, Float
from torch import Tensor

from relattice.functional.cpu.launch import (
    compiled,
    formula_gradients,
    is_plain,
    launch,
    threads_for,
)

# The kernel adds objects one by one, so its sums over more would be less exact than PyTorch's.
MAX_OBJECTS = 2**10
# In values: about 25 µs.
LEAST_WORK = 2**16


def suits_cpu_kernel(x: Tensor, gain: Tensor, shift: Tensor, mask: Tensor | None) -> bool:
    return (
        is_plain(x, gain, shift)
        and (mask is None or is_plain(mask))
        and x.dtype == gain.dtype == shift.dtype == torch.float32
        and x.shape[-2] <= MAX_OBJECTS
        and x.numel() > 0
    )


def context_norm_on_cpu(
    x: Float[Tensor, "*batch objects dim"],
    gain: Float[Tensor, " dim"],
    shift: Float[Tensor, " dim"],
    mask: Bool[Tensor, "*batch objects"] | None,
    formula: Callable[..., Tensor],
) -> Float[Tensor, "*batch objects dim"]:
    """`formula` computes the same by PyTorch's operations, for derivatives beyond the kernel's."""
    operands = x.contiguous(), gain.contiguous(), shift.contiguous()
    # With an axis of features, so that its stack has one matrix for each sample, as that of `x`.
    real = None if mask is None else mask[..., None].contiguous()
    if torch.is_grad_enabled():
        return _ContextNorm.apply(*operands, real, formula)
    return _forward(*operands, real)[0]


class _ContextNorm(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, *arguments: Any) -> Tensor:
        *operands, ctx.formula = arguments
        output, moments = _forward(*operands)
        ctx.save_for_backward(*operands, moments)
        return output

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor | None, ...]:
        x, gain, shift, real, moments = ctx.saved_tensors
        if torch.is_grad_enabled() or not is_plain(gradient, x, gain, moments):
            formula = partial(ctx.formula, mask=None if real is None else real[..., 0])
            return *formula_gradients(formula, (x, gain, shift), gradient), None, None
        for_x, sums = x.new_empty(x.shape), x.new_empty(moments.shape[0], 2, x.shape[-1])
        # Hooks on saved tensors may give them back with other strides.
        given = [t if t is None else t.contiguous() for t in (x, gain, gradient, real, moments)]
        kernel = compiled("inlay.normalization_loops", "backward")
        launch(kernel, threads_for(x.numel(), LEAST_WORK), 0, *given, for_x, sums)
        return for_x, *sums.sum(0).unbind(), None, None


def _forward(x: Tensor, gain: Tensor, shift: Tensor, real: Tensor | None) -> tuple[Tensor, Tensor]:
    size, (objects, dim) = x.numel(), x.shape[-2:]
    output, moments = torch.empty_like(x), x.new_empty(size // (objects * dim), 3, dim)
    given = x, gain, shift, real, moments
    kernel = compiled("inlay.normalization_loops", "forward")
    launch(kernel, threads_for(size, LEAST_WORK), 0, *given, output)
    return output, moments
