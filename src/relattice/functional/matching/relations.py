"""The half of `LatticeInLay` that has no weights: which actions relate a sample's objects."""

from typing import NamedTuple

import torch
from jaxtyping import Bool, Float
from torch import Tensor

from relattice.functional.matching.canvas import TINY, Canvas, identity, inverse_spread
from relattice.functional.matching.overlap import overlap_products
from relattice.functional.matching.portable import invert
from relattice.functional.matching.prior import CELLS, find_views
from relattice.functional.modes import without_autocast, working_dtype
from relattice.functional.padding import check_objects
from relattice.lattice.shapes import expect_shape


class Relations(NamedTuple):
    """A few actions found in each sample, and how well each maps every object to every other."""

    correlations: Float[Tensor, "batch objects objects actions"]
    """Of the first object, moved, with the second, over their overlap, in [0, 1). It is 0 for
    padding, on the diagonal, and for an action that repeats another."""
    actions: Float[Tensor, "batch actions 3 3"]
    """Each maps `(x, y, 1)`, measured from the centre in units of half the longer side."""


def action_relations(
    maps: Float[Tensor, "batch objects channels height width"],
    mask: Bool[Tensor, "batch objects"] | None = None,
) -> Relations:
    """Search for affine actions between all objects, then try each one found on every pair.

    The correlations are differentiable in `maps`, with the actions held fixed. Nothing depends on
    the objects' order, brightness or contrast.

    Args:
        maps: Pictures, or feature maps that move with the picture and keep their channels.
        mask: True for real objects.

    >>> picture = torch.rand(1, 8, 8)
    >>> correlations, actions = action_relations(torch.stack([picture, picture.flip(-1)])[None])
    >>> actions[0, correlations[0, 0, 1].argmax()].diagonal().round().tolist()
    [-1.0, 1.0, 1.0]
    """
    expect_shape("maps", maps, "batch", "objects", "channels", "height", "width")
    if any(size == 0 for size in maps.shape):
        raise ValueError(f"maps: expected no empty axis, received {list(maps.shape)}")
    if not maps.is_floating_point():
        raise ValueError(f"maps: expected a floating-point tensor, received {maps.dtype}")
    check_objects(maps.flatten(2), mask)
    pairs = ~torch.eye(maps.shape[1], dtype=torch.bool, device=maps.device)[None]
    if mask is not None:
        maps = maps.where(mask[..., None, None, None], 0)
        pairs = pairs & mask[:, None] & mask[:, :, None]
    # Sixteen bits are too few for the differences of sums that correlations are made of.
    with without_autocast(maps):
        maps = maps.to(working_dtype(maps))
        views, distinct = find_views(maps, pairs)
        counted = pairs[..., None] & distinct[:, None, None]
        correlations = correlate(Canvas.of(maps, CELLS), views).relu() * counted
    # What maps i to j has an inverse that maps j to i just as well.
    return Relations(
        torch.cat([correlations, correlations.transpose(1, 2)], dim=-1),
        torch.cat([invert(views), views], dim=1),
    )


def correlate(
    canvas: Canvas, views: Float[Tensor, "batch actions 3 3"]
) -> Float[Tensor, "batch objects objects actions"]:
    """Each object through each view against each object as it is, over all channels."""
    batch, objects, channels, cells, _ = canvas.values.shape
    pictures = canvas.values.transpose(1, 2).flatten(0, 1)
    planes = torch.cat([torch.ones_like(pictures[:, :1]), pictures], dim=1).flatten(-2)
    each = views[:, None].expand(-1, channels, -1, -1, -1).flatten(0, 1)
    products = overlap_products(planes, pictures[:, None], each, canvas.footprint)

    # From here on the rows are the objects as they are, and then as the view sees them.
    count, sums = products[..., :1, :1].clamp(min=TINY), products[..., :1, 1:]
    centred = products[..., 1:, 1:] - sums.mT * (sums / count)
    covariances = centred.unflatten(0, (batch, channels)).sum(1)
    variances = (covariances * identity(2 * objects, covariances)).sum(-1, keepdim=True)
    scale = inverse_spread(variances, channels * cells**2)
    return (covariances * scale * scale.mT)[..., objects:, :objects].permute(0, 2, 3, 1)
