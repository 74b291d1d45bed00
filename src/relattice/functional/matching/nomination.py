"""A grid's best action for each pair of a sample's pictures."""

import torch
from torch import Tensor

from relattice.functional.cpu.launch import compiled, is_plain, launch, threads_for
from relattice.functional.matching.canvas import Canvas, centres
from relattice.functional.matching.grids import Grid, SearchPlan, make_plan, score_grid
from relattice.functional.matching.hypotheses import Hypotheses
from relattice.functional.matching.portable import take_along


def nominate(canvas: Canvas, grid: Grid) -> Hypotheses:
    """With the axes `batch targets sources 1`."""
    values, footprint = canvas
    plan = make_plan(grid, footprint, footprint, values.dtype, values.device)
    if is_plain(values) and values.dtype == torch.float32:
        correlations, first, second = _best_on_cpu(canvas, grid, plan)
    else:
        scores = score_grid(canvas, canvas, grid)[0].permute(0, 3, 1, 2, 4)
        # In two steps, since a maximum alone is several times quicker than one with its place.
        correlations, second = scores.amax(dim=3).max(dim=-1, keepdim=True)
        first = take_along(scores, second[:, :, :, None], -1).argmax(dim=3)
    source = torch.arange(values.shape[1], device=values.device)[:, None].expand_as(first)
    return Hypotheses(source, plan.views(first, second), correlations)


def _best_on_cpu(canvas: Canvas, grid: Grid, plan: SearchPlan) -> tuple[Tensor, Tensor, Tensor]:
    pictures = canvas.values.flatten(2).contiguous()
    (batch, objects, _), points, new = pictures.shape, grid.points**2, pictures.new_empty
    threads, halves = threads_for(batch, least_work=1), []
    for half, overlap in (plan.first, plan.overlap), (plan.second, plan.overlap.T):
        rows, others = objects * len(half.views), overlap.shape[1]
        halves += [each.contiguous() for each in (half.views, half.cover, overlap)]
        halves += [new(2 * threads, rows, points), new(2 * threads, rows, others)]
    given = pictures, centres(grid.points, pictures), pictures.new_tensor(canvas.footprint.extent)
    room = new(threads, 4, points), new(threads, *(objects * n for n in plan.overlap.shape))
    found = new(batch, objects, objects), new(batch, objects, objects, 2, dtype=torch.int64)
    kernel = compiled("matching.nomination_loops", "nominate")
    launch(kernel, threads, 0, *given, *room, *found, *halves)
    return found[0][..., None], found[1][..., :1], found[1][..., 1:]
