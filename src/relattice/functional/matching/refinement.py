"""Gauss-Newton steps on many affine hypotheses at once.

This is the inverse compositional method (Baker and Matthews, 2004) with a free gain and offset.
The derivatives belong to the target, so all of a target's hypotheses share them.
"""

import torch
from jaxtyping import Float
from torch import Tensor
from torch.nn import functional

from relattice.functional.matching.canvas import TINY, Canvas, centres, identity, inverse_spread
from relattice.functional.matching.hypotheses import RULED_OUT, Hypotheses
from relattice.functional.matching.overlap import overlap_products
from relattice.functional.matching.portable import invert, solve_positive

# Keeps a straight edge from sliding along itself. A share of the mean curvature.
DAMPING = 0.005
# Keeps the equations solvable where there is no overlap.
RIDGE = 1e-4
# A step is divided by the gain, so a poor match is treated as if it correlated at least so well.
LEAST_CORRELATION = 0.3
# No entry of a view changes by more. Below 1/2, every step can be inverted.
LONGEST_STEP = 0.25


def refine(canvas: Canvas, start: Hypotheses, steps: int) -> Hypotheses:
    """Each hypothesis's best view over `steps` steps. A step that does harm is halved."""
    cells, views = canvas.footprint.cells, start.views
    basis = _basis(canvas, derivatives=steps > 0).flatten(0, 1)
    samples = torch.arange(views.shape[0], device=views.device)[:, None, None]
    pictures = canvas.values[samples, start.sources].flatten(0, 1)
    best_views, best = views, torch.full_like(start.correlations, RULED_OUT)
    for step in range(steps + 1):
        if step == steps:
            basis = basis[:, :2]
        sums = overlap_products(basis, pictures, views.flatten(0, 1), canvas.footprint)
        sums = sums.unflatten(0, views.shape[:2])
        # The normal equations of `seen ≈ offset + gain · (target + derivatives · change)`.
        normal, right = sums[..., :-1, :-1], sums[..., -1, :-1]

        count, target_sum = normal[..., 0, 0].clamp(min=TINY), normal[..., 0, 1]
        source_sum, products = right[..., 0], right[..., 1]
        source_squares = sums[..., -1, -1] - source_sum.square() / count
        source_scale = inverse_spread(source_squares, cells**2)
        target_scale = inverse_spread(normal[..., 1, 1] - target_sum.square() / count, cells**2)
        correlations = (products - source_sum * target_sum / count) * source_scale * target_scale

        improved = (correlations > best)[..., None, None]
        best = correlations.where(improved[..., 0, 0], best)
        best_views = views.where(improved, best_views)
        if step < steps:
            change = _change(normal, right, LEAST_CORRELATION * target_scale / source_scale)
            stepped = views @ invert(identity(3, change) + change)
            views = stepped.where(improved, (views + best_views) / 2)
    return Hypotheses(start.sources, best_views, best).rule_out(start.correlations == RULED_OUT)


def _basis(targets: Canvas, derivatives: bool) -> Float[Tensor, "batch targets planes points"]:
    """One, the target, and perhaps its derivatives by the six entries of a view."""
    cells, values = targets.footprint.cells, targets.values.flatten(-2)
    planes = [torch.ones_like(values), values]
    if derivatives:
        # As a matrix, since `gradient` of the pictures would fix an exported program's batch size.
        (slope,) = torch.gradient(identity(cells, values), spacing=2 / cells, dim=0)
        slopes, points = (targets.values @ slope.T, slope @ targets.values), centres(cells, values)
        planes += [each.flatten(-2) * points for each in slopes]
    return torch.cat(planes, dim=2)


def _change(
    normal: Float[Tensor, "*batch 8 8"],
    right: Float[Tensor, "*batch 8"],
    least_gain: Float[Tensor, "*batch"],
) -> Float[Tensor, "*batch 3 3"]:
    diagonal = identity(normal.shape[-1], normal)
    of_view = torch.cat([torch.zeros_like(diagonal[:2]), diagonal[2:]])
    curvature = (normal * of_view).sum((-2, -1), keepdim=True) / of_view.sum() + RIDGE
    normal = normal + RIDGE * diagonal + DAMPING * curvature * of_view
    solution = solve_positive(normal, right).nan_to_num(0)
    change = solution[..., 2:] / solution[..., 1].maximum(least_gain)[..., None]
    return functional.pad(change.clamp(-LONGEST_STEP, LONGEST_STEP), (0, 3)).unflatten(-1, (3, 3))
