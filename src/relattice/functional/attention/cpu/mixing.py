"""From gates to the factors of a mask, by the CPU kernel.

PyTorch takes thirty operations for that, whose fixed costs would be a quarter of a small step.
"""

from collections.abc import Callable, Sequence
from typing import Any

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

# Every choice keeps a share of this much, so a gate never rounds to an exact 0 or 1 and masks
# stay clear of the slow, imprecise floats next to zero.
GATE_FLOOR = 1e-6
# In entries added to matrices: about a millisecond.
LEAST_WORK = 2**19

Factors = tuple[Tensor, Tensor]


def mix_gates(
    logits: Float[Tensor, "*batch branches logits"],
    tables: Sequence[Tensor],
    formula: Callable[[Tensor], Factors],
) -> Factors:
    """`formula(logits)`, by the kernel if it can take them: each branch's rows, and its columns.

    Args:
        logits: A branch's own, and then those of each step's choices.
        tables: For each step, its axis, its first logit and the one after its last; for each
            logit, the line that each line reads under that choice; the order of the branches in the
            result; and in that order, their rows and their columns before any step.
        formula: The same by PyTorch's operations.
    """
    if not (logits.dtype is torch.float32 and is_plain(logits, *tables) and logits.numel()):
        return formula(logits)
    if torch.is_grad_enabled():
        return _Mix.apply((tables, formula), logits)
    return _forward(tables, logits)


class _Mix(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, settings: Any, logits: Tensor) -> Factors:
        ctx.tables, ctx.formula = settings
        ctx.save_for_backward(logits)
        return _forward(ctx.tables, logits)

    @staticmethod
    def backward(ctx: Any, *gradients: Tensor) -> tuple[Tensor | None, ...]:
        (logits,) = ctx.saved_tensors
        if torch.is_grad_enabled() or not is_plain(logits, *gradients):
            # With no step along their axis the columns are constant, which autograd would refuse.
            count = 1 + (1 in ctx.tables[0][:, 0].tolist())
            found = formula_gradients(lambda x: ctx.formula(x)[:count], [logits], gradients[:count])
            return None, *found
        to_logits = logits.new_empty(*logits.shape)
        _launch(ctx.tables, logits, [each.contiguous() for each in gradients], to_logits)
        return None, to_logits


def _forward(tables: Sequence[Tensor], logits: Tensor) -> Factors:
    batch = logits.shape[:-2]
    factors = logits.new_empty(*batch, *tables[3].shape), logits.new_empty(*batch, *tables[4].shape)
    _launch(tables, logits, factors, None)
    return factors


def _launch(
    tables: Sequence[Tensor], logits: Tensor, factors: Sequence[Tensor], to_logits: Tensor | None
) -> None:
    steps, side = tables[0].shape[0], tables[1].shape[1]
    threads = threads_for(logits.numel() * side, LEAST_WORK)
    room = logits.new_empty(threads * (2 * steps + 2), side, whole_lanes(side))
    shares = logits.new_empty(threads, *logits.shape[-2:])
    tensors = room, shares, logits.contiguous(), *tables, *factors, to_logits
    launch(compiled("attention.cpu.mixing_loops", "mix"), threads, 0, *tensors)
