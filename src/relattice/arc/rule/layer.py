"""One LatFormer layer, `y = f(g₁∘x, …, gₖ∘x)`, with masks that the input chooses."""

import numpy as np
import torch
from torch import Tensor, nn

from relattice.arc.grids import COLOUR_COUNT, MAX_SIDE, NO_COLOUR, Grid
from relattice.arc.parts.base import Head, Measure, attend, framed, measure
from relattice.arc.rule.program import Plan
from relattice.arc.rule.readout import Readout
from relattice.arc.scene.scene import NOWHERE, Index, Scene, follow, scene_of
from relattice.functional import token_attention
from relattice.lattice import IndexMap


class RuleDoesNotApply(ValueError):
    """The grid lacks something that the rule is anchored to."""


def cells_of(grid: Tensor) -> Grid:
    """While exporting there are no values, and the parts that can be exported need none."""
    blind = torch.compiler.is_exporting()
    return np.zeros(tuple(grid.shape), np.int64) if blind else grid.cpu().numpy()


class Layer(nn.Module):
    """Draw a canvas through the frame, attend with every head, and read each cell out."""

    scores: Tensor
    values: Tensor

    def __init__(self, plan: Plan) -> None:
        super().__init__()
        self.plan = plan
        self.heads = [part for part in plan.parts() if isinstance(part, Head)]
        self.measures = [part for part in plan.parts() if isinstance(part, Measure)]
        self.readout = Readout(plan, [*self.heads, *self.measures])
        # The masks alone decide where to look. A token's value is one more than its colour,
        # which keeps black apart from the zero of a fully masked row.
        self.register_buffer("scores", torch.zeros(COLOUR_COUNT, COLOUR_COUNT), persistent=False)
        values = torch.arange(1.0, COLOUR_COUNT + 1)[:, None]
        self.register_buffer("values", values, persistent=False)

    def forward(self, grid: Tensor, background: int) -> Tensor:
        output = self._once(grid, background)
        # Stop at a fixed point or a cycle, or once a front could have passed every cell.
        states = set()
        for _ in range(grid.numel() if self.plan.repeats else 0):
            states.add(grid.cpu().numpy().tobytes())
            if output.cpu().numpy().tobytes() in states:
                break
            grid, output = output, self._once(output, background)
        return output

    def canvas(self, grid: Tensor, background: int) -> Scene:
        source = scene_of(cells_of(grid), background)
        canvas = framed(source, self.plan.frame)
        if canvas is None:
            raise RuleDoesNotApply(
                f"the rule does not apply to this grid: '{self.plan.frame}' gives no canvas "
                f"of 1 to {MAX_SIDE} cells a side"
            )
        return canvas

    def masks(self, canvas: Scene) -> Index:
        """[heads, height, width]: the cell of the layer's input that each head attends to."""
        masks = np.empty((len(self.heads), *canvas.shape), np.int64)
        for mask, head in zip(masks, self.heads, strict=True):
            index = attend(canvas, head)
            mask[:] = index if head.READS_SOURCE else follow(index, canvas.frame)
        return masks

    def _once(self, grid: Tensor, background: int) -> Tensor:
        canvas = self.canvas(grid, background)
        masks = IndexMap(
            torch.as_tensor(self.masks(canvas), device=grid.device), canvas.source.shape
        )
        seen = token_attention(grid.flatten(), self.scores, self.values, masks)[..., 0].long() - 1
        # Canvas cells outside the input show the background; a head that finds no cell, nothing.
        blank = [
            np.where(attend(canvas, head) == NOWHERE, NO_COLOUR, background) for head in self.heads
        ]
        rest = np.array([*blank, *(measure(canvas, part) for part in self.measures)], np.int64)
        readings = torch.as_tensor(rest.reshape(len(rest), canvas.grid.size), device=grid.device)
        count = len(self.heads)
        readings = torch.cat([torch.where(seen < 0, readings[:count], seen), readings[count:]])
        output = self.readout(readings, background)
        back = self.plan.frame.back(canvas.source)
        if back is None:
            return output.reshape(canvas.shape)
        index = torch.as_tensor(back, device=grid.device)
        return torch.where(index == NOWHERE, grid, output[index])
