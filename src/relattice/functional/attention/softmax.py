"""Softmax times a mask, renormalised: the step that every lattice attention shares."""

import math

import torch
from torch import Tensor

# A masked logit may lead the unmasked ones by any amount. Its weight is zero whatever the lead,
# but the gradient of its mask entry grows as exp(lead), and must stay finite when summed.
MAX_MASKED_LEAD = 20.0
LOG2_E = math.log2(math.e)


def masked_softmax(logits: Tensor, mask: Tensor) -> Tensor:
    """`softmax(logits) ⊙ mask`, rescaled to sum to one; zeros where the mask leaves nothing.

    >>> masked_softmax(torch.tensor([200.0, 0.0, 0.0]), torch.tensor([0.0, 0.25, 0.75]))
    tensor([0.0000, 0.2500, 0.7500])
    """
    weights = capped_powers(logits - largest_unmasked(logits, mask)) * mask
    return weights / safe_divisor(weights.sum(-1, keepdim=True))


def largest_unmasked(
    logits: Tensor, mask: Tensor, axis: int = -1, scratch: Tensor | None = None
) -> Tensor:
    """The shift that keeps `exp` in range. The overall largest would underflow the ones kept."""
    # Minus infinity where masked and next to nothing elsewhere, since `torch.where` is several
    # times slower on a CPU.
    penalty = torch.threshold(mask.detach(), 0, -torch.inf)
    return torch.add(logits.detach(), penalty, alpha=2**-24, out=scratch).amax(axis, keepdim=True)


def capped_powers(leads: Tensor) -> Tensor:
    """`exp` of logits less their shift, in place, held finite for masked ones far above it."""
    # By `exp2`, because `exp` calls MKL, which takes five times as long on AMD processors.
    return leads.clamp_max_(MAX_MASKED_LEAD).mul_(LOG2_E).exp2_()


def safe_divisor(total: Tensor) -> Tensor:
    """`total`, or infinity where it is too small to divide by: zero output, zero gradient."""
    return torch.threshold(total, torch.finfo(total.dtype).tiny, torch.inf)
