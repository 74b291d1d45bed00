"""Colour permutation, the data augmentation of Atzeni et al. (2023)."""

from collections.abc import Sequence

import torch
from jaxtyping import Int
from torch import Tensor


def permute_colours(
    grids: Sequence[Int[Tensor, "batch ..."]], colours: range, generator: torch.Generator
) -> tuple[Tensor, ...]:
    """Shuffle `colours` afresh for each example, in the same way in all of `grids`.

    Every other value, such as padding or the label of a cell that does not count, stays.
    """
    order = torch.rand(len(grids[0]), len(colours), generator=generator).argsort(dim=1)
    shuffled = torch.tensor(colours)[order]

    def repaint(grid: Tensor) -> Tensor:
        cells = grid.flatten(1).long()
        place = ((cells - colours.start) // colours.step).clamp(0, len(colours) - 1)
        among = colours.start + place * colours.step == cells
        return shuffled.to(cells.device).gather(1, place).where(among, cells).view(grid.shape)

    return tuple(map(repaint, grids))
