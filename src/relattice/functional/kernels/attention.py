"""`masked_attention` under a soft mask, laid out for the Triton kernels."""

import math

import torch
from jaxtyping import Bool, Float
from torch import Tensor

from relattice.functional.kernels.attention_operator import attend
from relattice.lattice import LatticeMask, MaskSum


def fused_attention(
    q: Float[Tensor, "*batch out_cells dim"],
    k: Float[Tensor, "*batch cells dim"],
    v: Float[Tensor, "*batch cells value_dim"],
    mask: LatticeMask | MaskSum,
    valid: Bool[Tensor, "*batch cells"] | None,
    batch: tuple[int, ...],
) -> Float[Tensor, "*batch out_cells value_dim"]:
    """bfloat16 queries are multiplied as such. float16 is widened: soft gates underflow it."""
    dtype = q.dtype if q.dtype == torch.bfloat16 else torch.promote_types(q.dtype, torch.float32)

    def flat(tensor: Tensor, axes: int) -> Tensor:
        own = tensor.shape[-axes:]
        return tensor.expand(*batch, *own).reshape(math.prod(batch), *own)

    if valid is None:
        valid = torch.ones(k.shape[-2], dtype=torch.bool, device=k.device)
    # The kernel takes the plain terms, then the transposed ones. Either kind may have none.
    (out_height, out_width), (height, width) = mask.shapes
    sides = (out_height, height), (out_width, width), (out_height, width), (out_width, height)
    factors = [q.new_zeros(math.prod(batch), 0, *each) for each in sides]
    for rows, columns, transpose in mask.stacks():
        first = 2 if transpose else 0
        factors[first], factors[first + 1] = flat(rows, 3), flat(columns, 3)
    parts = [flat(part.to(dtype), 2) for part in (q, k, v)]
    output, spoiled, *_ = attend(*parts, flat(valid, 1), factors)
    # Added, so that the gradient passes as it does on the torch path.
    output = output + torch.where(spoiled, torch.nan, 0).to(dtype).unsqueeze(-1)
    return output.to(v.dtype).view(*batch, *output.shape[1:])
