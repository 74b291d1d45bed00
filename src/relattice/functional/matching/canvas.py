"""Pictures of any size on one square canvas, and what an affine map sees of them.

A point of the canvas is `(x, y, 1)`, with x and y from -1 to 1 along the longer side. A *view*
is a 3 × 3 matrix that says from which point of a picture each cell is read: an action's inverse.
"""

from typing import NamedTuple

import torch
from jaxtyping import Float
from torch import Tensor
from torch.nn import functional

from relattice.functional.matching.constants import made_once

# In cells. Less lets noise and aliasing through; more leaks an empty border into the picture.
BLUR = 0.45
# Smaller weights would turn denormal further on, and slow the matrix products tenfold.
NEGLIGIBLE = 1e-6
# Leaves a constant picture at zero. It is a floor, as the ONNX optimiser drops so small a summand.
TINY = 1e-12
# Added to the variance within an overlap, as a share of the whole picture's. Without it, two
# blank corners would correlate as well as anything.
VARIANCE_FLOOR = 0.001


class Footprint(NamedTuple):
    """Where pictures lie on a canvas."""

    cells: int
    extent: tuple[float, float]
    """Half the pictures' width and height. Their edges repeat beyond it."""

    def coverage(
        self, views: Float[Tensor, "*batch 3 3"], points: Float[Tensor, "*batch 2 points"]
    ) -> Float[Tensor, "*batch points"]:
        """How far to trust each of a view's points: 0 outside the picture, 1 from a cell inside.

        The ramp keeps out the cells in which blur has mixed a picture with what lies beyond it.
        """
        cell = views[..., :2, :2].norm(dim=-1, keepdim=True) * (2 / self.cells)
        # One number at a time, since a tensor of the two would have to be copied to the device.
        across, down = (
            ((half - points[..., axis, :].abs()) / cell[..., axis, :]).clamp(0, 1)
            for axis, half in enumerate(self.extent)
        )
        return across * down

    def frame(self, points: Float[Tensor, "3 points"]) -> Float[Tensor, " points"]:
        """The coverage of the picture as it stands."""
        return self.coverage(identity(3, points), points[:2])


class Canvas(NamedTuple):
    """Pictures of one shape, each with mean 0 and variance 1."""

    values: Float[Tensor, "batch objects channels cells cells"]
    footprint: Footprint

    @staticmethod
    def of(pictures: Float[Tensor, "batch objects channels height width"], cells: int) -> "Canvas":
        """Blur and resample to `cells` along the longer side."""
        height, width = pictures.shape[-2:]
        longer = max(height, width)
        kind = pictures.dtype, pictures.device
        rows, columns = (_resampling(size, longer, cells, *kind) for size in (height, width))
        # The subtraction makes a constant picture exactly zero, whatever the products round to.
        values = rows @ ((pictures - pictures[..., :1, :1]) @ columns.T)
        values = values - values.mean((-2, -1), keepdim=True)
        scale = values.square().mean((-3, -2, -1), keepdim=True).clamp(min=TINY).rsqrt()
        return Canvas(values * scale, Footprint(cells, (width / longer, height / longer)))


def identity(size: int, like: Tensor) -> Float[Tensor, "size size"]:
    return torch.eye(size, dtype=like.dtype, device=like.device)


def centres(cells: int, like: Tensor) -> Float[Tensor, "3 points"]:
    """The points of a canvas with this many cells a side, row by row."""
    line = torch.linspace(1 / cells - 1, 1 - 1 / cells, cells, dtype=like.dtype, device=like.device)
    return torch.stack([line.repeat(cells), line.repeat_interleave(cells), line.new_ones(cells**2)])


def read(
    pictures: Float[Tensor, "batch channels height width"],
    points: Float[Tensor, "batch views 2 points"],
) -> Float[Tensor, "batch channels views points"]:
    return functional.grid_sample(pictures, points.mT, padding_mode="border", align_corners=False)


def inverse_spread(squares_about_mean: Tensor, values: int) -> Tensor:
    """What a covariance over an overlap is multiplied by, once a side, to give a correlation.

    `values` is how many numbers the whole picture has.
    """
    return squares_about_mean.clamp(min=0).add_(VARIANCE_FLOOR * values).rsqrt_()


@made_once
def _resampling(
    size: int, longer: int, cells: int, dtype: torch.dtype, device: torch.device
) -> Float[Tensor, "cells size"]:
    pixels_a_cell = longer / cells
    wanted, given = (
        torch.arange(count, dtype=torch.float32, device=device) - (count - 1) / 2
        for count in (cells, size)
    )
    distance = (wanted[:, None] * pixels_a_cell - given) / (BLUR * max(pixels_a_cell, 1))
    return functional.threshold((distance.square() / -2).softmax(dim=-1), NEGLIGIBLE, 0).to(dtype)
