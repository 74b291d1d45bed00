"""Soft lattice attention by unmasked flash attention: the kernel's closest rival.

`log M` is the sum of two low-rank terms. So the factors' logarithms are appended to the queries,
and one-hot coordinates to the keys.
"""

import torch
from torch import Tensor
from torch.nn.functional import pad, scaled_dot_product_attention

from relattice.lattice import LatticeMask, MaskSum

# The fused kernels take widths that are multiples of this.
ALIGNMENT = 8
# An entry of zero has no logarithm.
LEAST_ENTRY = 1e-30


def sdpa_route(
    q: Tensor, k: Tensor, v: Tensor, mask: LatticeMask | MaskSum, *, equal_widths: bool
) -> Tensor:
    """Flash attention wants values as wide as the keys. The other fused kernels do not."""
    terms = mask.weighted_terms() if isinstance(mask, MaskSum) else [mask]
    queries, keys = (
        torch.stack(parts, -3)
        for parts in zip(*[_extend(q, k, term) for term in terms], strict=True)
    )
    values = v.unsqueeze(-3).expand(*keys.shape[:-1], -1)
    if len(terms) == 1:
        return _attend(queries, keys, values, equal_widths).squeeze(-3)
    # Terms combine through their totals, which SDPA does not return. One more key, with logit 0,
    # takes 1 / (1 + total) of the weight, and two more features record that share and the rest.
    marker = values.new_zeros(values.shape[-1] + 2)
    marker[-1] = 1
    values = pad(pad(values, (0, 1), value=1), (0, 1))
    values = torch.cat([values, marker.expand(*values.shape[:-2], 1, -1)], -2)
    mixed = _attend(queries, pad(keys, (0, 0, 0, 1)), values, equal_widths).float()
    sums = (mixed[..., :-1] / mixed[..., -1:]).sum(-3)
    return (sums[..., :-1] / sums[..., -1:]).to(v.dtype)


def _extend(q: Tensor, k: Tensor, term: LatticeMask) -> tuple[Tensor, Tensor]:
    (out_height, out_width), (height, width) = term.shapes
    rows, columns = (f.clamp(min=LEAST_ENTRY).log().to(q.dtype) for f in (term.rows, term.columns))
    logarithms = rows.repeat_interleave(out_width, -2), columns.tile(out_height, 1)
    down, across = (torch.eye(side, dtype=k.dtype, device=k.device) for side in (height, width))
    places = down.repeat_interleave(width, 0), across.tile(height, 1)
    places = places[::-1] if term.transpose else places
    return _append(q * q.shape[-1] ** -0.5, logarithms), _append(k, places)


def _append(x: Tensor, extras: tuple[Tensor, ...]) -> Tensor:
    return torch.cat([x, *[extra.expand(*x.shape[:-1], -1) for extra in extras]], -1)


def _attend(queries: Tensor, keys: Tensor, values: Tensor, equal_widths: bool) -> Tensor:
    least = max(keys.shape[-1], values.shape[-1]) if equal_widths else 0
    parts = []
    for part in queries, keys, values:
        width = max(part.shape[-1], least)
        parts.append(pad(part, (0, width + -width % ALIGNMENT - part.shape[-1])).flatten(0, -4))
    output = scaled_dot_product_attention(*parts, scale=1)[..., : values.shape[-1]]
    return output.unflatten(0, queries.shape[:-3])
