"""Drawn pictures for a run without downloads. Each shape has a usual hue, which is a shortcut."""

import torch

from relattice.data.distortions import turn_hue
from relattice.data.pictures import Labelled

# In halves of the picture's side.
SMALLEST_RADIUS, LARGEST_RADIUS, LARGEST_SHIFT = 0.55, 0.8, 0.2
# Of a shape's radius.
HOLE = 0.55
# Of the full circle. Neighbouring classes are a sixth apart, so hue alone often errs.
HUE_SPREAD = 0.1
INK, DARKEST_GROUND, LIGHTEST_GROUND, NOISE = (0.9, 0.4, 0.4), 0.05, 0.3, 0.03


def draw_shapes(count: int, size: int, seed: int) -> Labelled:
    """Diamonds, discs and squares, each filled or hollow: six classes."""
    generator = torch.Generator().manual_seed(seed)

    def between(low: float, high: float, parts: int = 1) -> torch.Tensor:
        return torch.empty(count, parts, 1, 1).uniform_(low, high, generator=generator)

    axis = torch.linspace(-1, 1, size)
    places = torch.stack(torch.meshgrid(axis, axis, indexing="ij"))
    away = (places - between(-LARGEST_SHIFT, LARGEST_SHIFT, parts=2)).abs()
    away /= between(SMALLEST_RADIUS, LARGEST_RADIUS)
    norms = torch.stack([away.sum(1), away.square().sum(1).sqrt(), away.amax(1)], dim=1)
    outlines = torch.cat([norms < 1, (norms < 1) & (norms > HOLE)], dim=1)
    classes = outlines.shape[1]

    labels = torch.arange(count) % classes
    hues = labels / classes + HUE_SPREAD * torch.randn(count, generator=generator)
    ink = turn_hue(torch.tensor(INK)[:, None, None].expand(count, 3, 1, 1), hues)
    ground = between(DARKEST_GROUND, LIGHTEST_GROUND, parts=3)
    pictures = torch.where(outlines[torch.arange(count), labels, None], ink, ground)
    pictures += NOISE * torch.randn(pictures.shape, generator=generator)
    return Labelled((255 * pictures.clamp(0, 1)).round().byte().numpy(), labels.numpy())
