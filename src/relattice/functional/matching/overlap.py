"""Sums of products over the overlap of pictures, of which correlations and their steps are made."""

from functools import partial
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
)
from relattice.functional.matching.canvas import Footprint, centres, read
from relattice.functional.matching.constants import made_once

# In points that are looked at: about 50 µs.
LEAST_WORK = 2**13


def overlap_products(
    fixed: Float[Tensor, "batch planes points"],
    moving: Float[Tensor, "batch #views pictures cells cells"],
    views: Float[Tensor, "batch views 3 3"],
    footprint: Footprint,
) -> Float[Tensor, "batch views rows rows"]:
    """The weighted inner products of all `rows`: the fixed planes, then the pictures as each view
    sees them. A point's weight is how far it lies inside both the frame and the view."""
    single = fixed.dtype == moving.dtype == views.dtype == torch.float32
    if is_plain(fixed, moving, views) and single and not views.requires_grad:
        return _Products.apply(fixed, moving, views, footprint)
    return unfused_products(fixed, moving, views, footprint)


def unfused_products(fixed: Tensor, moving: Tensor, views: Tensor, footprint: Footprint) -> Tensor:
    """`overlap_products` by PyTorch's own operations."""
    points = centres(footprint.cells, views)
    looked_at = views[..., :2, :] @ points
    weights = footprint.coverage(views, looked_at) * footprint.frame(points)
    by_picture = looked_at.unflatten(1, (moving.shape[1], -1)).flatten(0, 1)
    seen = read(moving.flatten(0, 1), by_picture).transpose(1, 2)
    seen = seen.reshape(*views.shape[:2], *seen.shape[2:])
    rows = torch.cat([fixed[:, None].expand(-1, views.shape[1], -1, -1), seen], dim=2)
    return (rows * weights[:, :, None]) @ rows.mT


class _Products(torch.autograd.Function):
    @staticmethod
    def forward(
        ctx: Any, fixed: Tensor, moving: Tensor, views: Tensor, footprint: Footprint
    ) -> Tensor:
        ctx.save_for_backward(fixed, moving, views)
        ctx.footprint, rows = footprint, fixed.shape[1] + moving.shape[2]
        products = fixed.new_empty(*views.shape[:2], rows, rows)
        _launch("forward", fixed, moving, views, footprint, products)
        return products

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor | None, ...]:
        fixed, moving, views = saved = ctx.saved_tensors
        if torch.is_grad_enabled() or not is_plain(gradient, *saved):
            formula = partial(unfused_products, footprint=ctx.footprint)
            return *formula_gradients(formula, saved, gradient), None
        found = fixed.new_zeros(fixed.shape), moving.new_zeros(moving.shape)
        given = fixed, moving, views, ctx.footprint, (gradient + gradient.mT).contiguous()
        _launch("backward", *given, found[0], found[1].flatten(-2))
        return *found, None, None


def _launch(
    name: str, fixed: Tensor, moving: Tensor, views: Tensor, footprint: Footprint, *more: Tensor
) -> None:
    (batch, planes, points), count = fixed.shape, views.shape[1]
    threads = threads_for(batch * count * points, LEAST_WORK)
    given = fixed.contiguous(), moving.flatten(-2).contiguous(), views.contiguous()
    # For each thread: the rows, plain and weighted; and four numbers about each point.
    rows = fixed.new_empty(2 * threads, planes + moving.shape[2], points)
    room = rows, fixed.new_empty(threads, 4, points)
    launch(
        compiled("matching.overlap_loops", name),
        threads,
        0,
        *given,
        *_geometry(footprint),
        *room,
        *more,
    )


@made_once
def _geometry(footprint: Footprint) -> tuple[Tensor, Tensor]:
    """Each point's x, y and coverage in the frame; and the extent."""
    extent = torch.tensor(footprint.extent, dtype=torch.float32, device="cpu")
    points = centres(footprint.cells, extent)
    return torch.cat([points[:2], footprint.frame(points)[None]]), extent
