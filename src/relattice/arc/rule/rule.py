"""A rule: a LatFormer that maps one ARC grid to another."""

from collections.abc import Iterable
from itertools import chain
from os import PathLike
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn

from relattice.arc.grids import COLOUR_COUNT, MAX_SIDE, Grid, as_grid
from relattice.arc.parts.poses import Pose
from relattice.arc.rule.explanation import explain
from relattice.arc.rule.layer import Layer, cells_of
from relattice.arc.rule.program import Program
from relattice.arc.rule.storage import dumps, loads
from relattice.arc.scene.motions import turned
from relattice.arc.scene.scene import background_of
from relattice.files import write_whole
from relattice.lattice import expect_shape


class Rule(nn.Module):
    """Layers of lattice masks, attention and a per-cell readout. `arc.fit` makes one."""

    def __init__(self, program: Program, confidence: float = 0.0) -> None:
        super().__init__()
        self.program = program
        self.confidence = confidence
        """The estimated chance that the rule is right on a new input of its task."""
        self.layers = nn.ModuleList(map(Layer, program.plans))
        if program.learned:
            self.layers.append(program.learned.layer())

    def forward(self, grids: Tensor) -> Tensor:
        """`[..., height, width]` colours to `[..., out_height, out_width]`."""
        if torch.compiler.is_exporting() and (parts := self.unexportable()):
            raise ValueError(f"these parts are computed outside torch: {'; '.join(parts)}")
        expect_shape("grids", grids, ..., "height", "width")
        if not grids.numel():
            raise ValueError(
                f"grids: expected at least one cell, received shape {list(grids.shape)}"
            )
        if grids.dim() > 2:
            outputs = [self(grid) for grid in grids]
            if len({output.shape for output in outputs}) > 1:
                raise ValueError("the outputs differ in size: use predict_all")
            return torch.stack(outputs)
        if not torch.compiler.is_exporting():
            _check_grid(grids)
        grid, cells = grids.long(), cells_of(grids.long())
        background = background_of(cells, self.program.background)
        action = self.program.action(cells, background)
        grid = turned(action, grid) if self.program.pose else grid
        for layer in self.layers:
            grid = layer(grid, background)
        return turned(action.inverse(), grid) if self.program.pose else grid

    def predict(self, grid: Any) -> Grid:
        """The forward pass on lists, an array or a tensor; raises `RuleDoesNotApply`."""
        device = next(chain(self.buffers(), self.parameters())).device
        return self(torch.as_tensor(as_grid(grid), device=device)).cpu().numpy()

    def predict_all(self, grids: Iterable[Any]) -> list[Grid]:
        """`predict` for a batch of grids, which may differ in size."""
        return [self.predict(grid) for grid in grids]

    def explain(self) -> str:
        """The rule in words, a line for each step, and any example cell that seems wrong.

        If the rule is long and unlikely, the first line says that it is contrived.
        """
        return explain(self.program, self.confidence)

    def unexportable(self) -> list[str]:
        """The parts that `torch.export` cannot trace, because they analyse the grid's content."""
        parts = ["the background, as the commonest colour"] * (self.program.background is None)
        parts += [f"the turn {self.program.pose}"] * isinstance(self.program.pose, Pose)
        for plan in self.program.plans:
            parts += [str(part) for part in (plan.frame, *plan.parts()) if not part.static]
            parts += ["repeating until nothing changes"] * plan.repeats
        return parts + ["the moves that gradient descent chose"] * bool(self.program.learned)

    def save(self, path: str | PathLike[str]) -> None:
        """Write the rule and its confidence as JSON, which `arc.load` reads."""
        write_whole(Path(path), dumps(self.program, self.confidence))


def _check_grid(grid: Tensor) -> None:
    if max(grid.shape) > MAX_SIDE:
        raise ValueError(
            f"grids: expected at most {MAX_SIDE} cells a side, received shape {list(grid.shape)}"
        )
    if (wrong := grid != grid.long().clamp(0, COLOUR_COUNT - 1)).any():
        raise ValueError(f"grids: expected colours from 0 to 9, received {grid[wrong][0].item()}")


def load(path: str | PathLike[str]) -> Rule:
    """Read a rule that `Rule.save` wrote. The file is JSON, and no code in it is run."""
    return Rule(*loads(Path(path)))
