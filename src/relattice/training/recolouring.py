"""Colour permutation, the data augmentation of Atzeni et al. (2023)."""

from collections.abc import Sequence

import torch
from jaxtyping import Int
from torch import Tensor


def permute_colours(
    grids: Sequence[Int[Tensor, "batch ..."]], colours: Sequence[int], generator: torch.Generator
) -> tuple[Tensor, ...]:
    """Shuffle `colours` afresh for each example, in the same way in all of `grids`.

    Every other value, such as padding or the label of a cell that does not count, stays.
    """
    if not colours:
        return tuple(grids)
    order = torch.rand(len(grids[0]), len(colours), generator=generator).argsort(dim=1)
    ascending = torch.tensor(sorted(colours), device=grids[0].device)
    shuffled = ascending[order]

    def repaint(grid: Tensor) -> Tensor:
        cells = grid.flatten(1).long().contiguous()
        place = torch.searchsorted(ascending[:-1], cells)
        return shuffled.gather(1, place).where(ascending[place] == cells, cells).view(grid.shape)

    return tuple(map(repaint, grids))
