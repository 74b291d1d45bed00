"""Score a whole grid of actions between all pairs of pictures with a few matrix products."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import torch
from jaxtyping import Float
from torch import Tensor

from relattice.functional.matching.canvas import (
    TINY,
    Canvas,
    Footprint,
    centres,
    inverse_spread,
    read,
)
from relattice.functional.matching.constants import made_once
from relattice.lattice.affine import Affine, compose

Families = Sequence[Sequence[Affine]]


@dataclass(frozen=True, eq=False)
class Grid:
    """Every action that is one of `first` followed by one of `second`, in canvas units.

    Source and target meet in the middle: one is moved by the first half and the other moved back
    by the second. So a picture is resampled for the sum of the two counts, not for their product.
    """

    points: int
    """They are compared on this many points a side."""
    first: Float[Tensor, "first 3 3"]
    second: Float[Tensor, "second 3 3"]

    @staticmethod
    def of(points: int, first: Families, second: Families) -> "Grid":
        """Each half composes its families. Scoring is quicker if `second` is the larger half."""
        return Grid(points, compose(*first), compose(*second))


class Half(NamedTuple):
    undone: Float[Tensor, "views 3 3"]
    views: Float[Tensor, "views 3 3"]
    looked_at: Float[Tensor, "views 2 points"]
    cover: Float[Tensor, "views points"]


class SearchPlan(NamedTuple):
    """All about a grid on two canvases that does not depend on what they show."""

    first: Half
    second: Half
    overlap: Float[Tensor, "first second"]

    def views(self, first: Tensor, second: Tensor) -> Float[Tensor, "*batch 3 3"]:
        """Those of the actions at these places in the two halves."""
        return self.first.undone[first] @ self.second.undone[second]


def score_grid(
    sources: Canvas, targets: Canvas, grid: Grid
) -> tuple[Float[Tensor, "batch sources first targets second"], SearchPlan]:
    """The correlation of each pair under each action, over their overlap."""
    like = sources.values
    plan = make_plan(grid, sources.footprint, targets.footprint, like.dtype, like.device)
    source, source_sums, source_scale = _moments(sources, plan.first, plan.second, plan.overlap)
    target, *moments = _moments(targets, plan.second, plan.first, plan.overlap.T)
    target_sums, target_scale = (each.permute(0, 3, 1, 2).contiguous()[:, None] for each in moments)
    products = source.flatten(1, 2) @ target.flatten(1, 2).mT
    products = products.view(*source.shape[:3], *target.shape[1:3])
    source_means = (source_sums / plan.overlap)[:, :, :, None]
    covariances = products.addcmul_(source_means, target_sums, value=-1)
    return covariances.mul_(source_scale[:, :, :, None]).mul_(target_scale), plan


def _moments(canvas: Canvas, half: Half, other: Half, overlap: Tensor) -> tuple[Tensor, ...]:
    """This half's weighted views; and their sums and inverse spreads under the other's covers."""
    seen = read(canvas.values.flatten(0, 2)[None], half.looked_at[None])
    seen = seen[0].unflatten(0, canvas.values.shape[:2])
    weighted = seen * half.cover
    sums = weighted @ other.cover.T
    squares = (seen.mul_(weighted) @ other.cover.T).addcmul_(sums, sums / overlap, value=-1)
    return weighted, sums, inverse_spread(squares, seen.shape[-1])


@made_once
def make_plan(
    grid: Grid, source: Footprint, target: Footprint, dtype: torch.dtype, device: torch.device
) -> SearchPlan:
    def half(footprint: Footprint, actions: Tensor, views: Tensor) -> Half:
        views = views.to(device, dtype)
        looked_at = views[:, :2] @ centres(grid.points, views)
        cover = footprint.coverage(views, looked_at)
        return Half(actions.inverse().to(views), views, looked_at, cover)

    first = half(source, grid.first, grid.first.inverse())
    second = half(target, grid.second, grid.second)
    return SearchPlan(first, second, first.cover @ second.cover.T + TINY)
