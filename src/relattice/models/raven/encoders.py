"""From a problem's 16 panels to a vector for each, or to attributes that a rule may govern.

Panels come as pictures in [0, 1] on white, or as the measures of `relattice.data.raven.describe`.
"""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import torch
from jaxtyping import Float, Int
from torch import Tensor, nn

from relattice.lattice.shapes import expect_shape
from relattice.models.encoders import KERNEL_SIZE, StridedEncoder

CONTEXT = CANDIDATES = 8
PANELS = CONTEXT + CANDIDATES
# Grey and relative lengths vary a third as much as the moments do.
GAIN = 3

Measures = Float[Tensor, "batch 16 regions measures"]
Pictures = Float[Tensor, "batch 16 1 height width"]


class Attributes(NamedTuple):
    """Each is one number for every panel. Problems may have different numbers of them."""

    values: Float[Tensor, "attributes 16"]
    problems: Int[Tensor, " attributes"]
    """Each one's place in the batch."""


class PixelEncoder(StridedEncoder):
    """The paper's convolutions."""

    def forward(self, pictures: Pictures) -> Float[Tensor, "batch panels dim"]:
        return super().forward(_ink(pictures)).unflatten(0, (-1, PANELS))


class FigureEncoder(nn.Module):
    """A linear map of all the measures of all regions."""

    def __init__(self, regions: int, measures: int, dim: int) -> None:
        super().__init__()
        self.shape, self.linear = (regions, measures), nn.Linear(regions * measures, dim)

    def forward(self, measures: Measures) -> Float[Tensor, "batch panels dim"]:
        expect_shape("measures", measures, "batch", PANELS, *self.shape)
        return self.linear(torch.cat([measures[..., :1], _looks(measures)], dim=-1).flatten(2))


class FigureAttributes(nn.Module):
    """Each region's count, and `attributes` learned mixtures of its other measures.

    All regions share the mixtures, so turning or reflecting the panels only reorders the result.
    """

    def __init__(self, measures: int, attributes: int) -> None:
        super().__init__()
        self.mixtures = nn.Linear(measures - 1, attributes, bias=False)

    def forward(self, measures: Measures) -> Attributes:
        expect_shape(
            "measures", measures, "batch", PANELS, "regions", self.mixtures.in_features + 1
        )
        counts, looks = measures[..., 0].mT, _looks(measures).transpose(1, 2)
        # An empty region has no looks, and a count that all candidates share decides nothing.
        filled = (counts > 0).all(dim=-1)
        deciding = (counts[..., CONTEXT:] != counts[..., -1:]).any(dim=-1)
        mixed = self.mixtures(looks[filled]).mT
        owners = filled.nonzero()[:, 0].repeat_interleave(mixed.shape[1])
        return Attributes(
            torch.cat([mixed.flatten(0, 1), counts[deciding]]),
            torch.cat([owners, deciding.nonzero()[:, 0]]),
        )


class PixelAttributes(nn.Module):
    """Convolutions with no symmetry built in, averaged over the whole panel and over each half."""

    def __init__(self, widths: Sequence[int], attributes: int) -> None:
        super().__init__()
        self.maps = nn.Sequential()
        for before, after in pairwise([1, *widths]):
            convolution = nn.Conv2d(before, after, KERNEL_SIZE, stride=2, padding=1, bias=False)
            self.maps.extend([convolution, nn.BatchNorm2d(after), nn.ReLU(inplace=True)])
        self.mixtures = nn.Linear(widths[-1], attributes, bias=False)

    def forward(self, pictures: Pictures) -> Attributes:
        maps = self.maps(_ink(pictures).contiguous(memory_format=torch.channels_last))
        maps = self.mixtures(maps.movedim(1, -1))
        regions = [maps, *maps.chunk(2, dim=1), *maps.chunk(2, dim=2)]
        means = torch.cat([region.mean(dim=(1, 2)) for region in regions], dim=-1)
        problems = torch.arange(len(pictures), device=pictures.device)
        values = means.unflatten(0, (-1, PANELS)).mT.flatten(0, 1)
        return Attributes(values, problems.repeat_interleave(means.shape[-1]))


def _ink(pictures: Pictures) -> Float[Tensor, "pictures 1 height width"]:
    """As ink, so that the zeros that convolutions pad with are more background."""
    expect_shape("panels", pictures, "batch", PANELS, 1, "height", "width")
    return 1 - pictures.flatten(0, 1)


def _looks(measures: Measures) -> Tensor:
    """All but the count. Lengths are relative to the region's mean reach in the given panels, so
    scaling all its figures changes nothing."""
    counts, grey, lengths, moments = measures.tensor_split([1, 2, 4], dim=-1)
    shown = (counts[:, :CONTEXT] > 0).sum(dim=1, keepdim=True)
    reach = lengths[:, :CONTEXT, :, :1].sum(dim=1, keepdim=True) / shown
    return torch.cat([GAIN * grey, GAIN * lengths / reach.where(shown > 0, 1), moments], dim=-1)
