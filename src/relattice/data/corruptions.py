"""Eight corruptions in the manner of CIFAR-10-C (Hendrycks and Dietterich, 2019).

The code and the strengths are ours, so accuracies cannot stand beside published ones. No layer was
designed or tuned on them.
"""

import math
from collections.abc import Mapping
from io import BytesIO

import numpy as np
import torch
from PIL import Image
from torch import Tensor
from torch.nn.functional import affine_grid, grid_sample, interpolate

from relattice.data.distortions import Change, Pictures

# All strengths were set once, before any model was tested. Lengths are shares of a picture's side.
NOISE_DEVIATION, IMPULSE_SHARE = 0.08, 0.05
JPEG_QUALITY, PIXELATED_SIDE = 40, 0.65
# Fog hides between none and this share of a pixel, in banks of a quarter of the side.
THICKEST_FOG, FOG_BANKS = 0.8, 4
FLAKE_SHARE, FLAKE_LENGTH = 0.02, 3 / 32
MOTION_LENGTH = 5 / 32
# The deviation of a warp's shifts, and at how many places along a side they are drawn.
WARP_DEVIATION, WARP_KNOTS = 1 / 32, 6
# A streak is the mean of so many shifted copies.
COPIES = 5


def noise(pictures: Pictures, generator: torch.Generator) -> Pictures:
    """Gaussian, and independent for each pixel and channel."""
    drawn = torch.randn(pictures.shape, generator=generator)
    return (pictures + NOISE_DEVIATION * drawn).clamp(0, 1)


def impulses(pictures: Pictures, generator: torch.Generator) -> Pictures:
    """Salt and pepper: some values become 0, and as many 1."""
    drawn = torch.rand(pictures.shape, generator=generator)
    return torch.where(drawn < IMPULSE_SHARE, (drawn < IMPULSE_SHARE / 2).to(pictures), pictures)


def fog(pictures: Pictures, generator: torch.Generator) -> Pictures:
    banks = torch.rand(len(pictures), 1, FOG_BANKS, FOG_BANKS, generator=generator)
    return pictures.lerp(pictures.new_ones(()), THICKEST_FOG * _enlarged(banks, pictures))


def snow(pictures: Pictures, generator: torch.Generator) -> Pictures:
    """Short white streaks, which in one picture all fall the same way."""
    flakes = torch.rand(pictures[:, :1].shape, generator=generator) < FLAKE_SHARE
    streaks = _streaked(flakes.to(pictures), FLAKE_LENGTH, generator)
    # A streak spreads its flake over about this many pixels, and is to be as bright.
    spread = max(1, FLAKE_LENGTH * min(pictures.shape[2:]))
    return (pictures + spread * streaks).clamp(max=1)


def jpeg(pictures: Pictures) -> Pictures:
    def saved_and_read(pixels: np.ndarray) -> np.ndarray:
        Image.fromarray(pixels).save(file := BytesIO(), "JPEG", quality=JPEG_QUALITY)
        return np.asarray(Image.open(file))

    stored = (255 * pictures).round().byte().permute(0, 2, 3, 1).numpy()
    read = np.array([*map(saved_and_read, stored)]).reshape(stored.shape)
    return torch.from_numpy(read).permute(0, 3, 1, 2) / 255


def pixelation(pictures: Pictures) -> Pictures:
    fewer = [math.ceil(PIXELATED_SIDE * side) for side in pictures.shape[2:]]
    small = interpolate(pictures, fewer, mode="area")
    return interpolate(small, pictures.shape[2:], mode="nearest-exact")


def warp(pictures: Pictures, generator: torch.Generator) -> Pictures:
    """Each pixel is taken from nearby, by shifts that vary smoothly."""
    knots = torch.randn(len(pictures), 2, WARP_KNOTS, WARP_KNOTS, generator=generator)
    return _shifted(pictures, _enlarged(WARP_DEVIATION * knots, pictures).permute(0, 2, 3, 1))


def _streaked(pictures: Tensor, length: float, generator: torch.Generator) -> Tensor:
    """Blurred along a line, whose angle is drawn for each picture."""
    angles = math.pi * torch.rand(len(pictures), 1, 1, generator=generator)
    way = length * torch.stack([angles.cos(), angles.sin()], dim=3)
    shares = (torch.arange(COPIES) + 0.5) / COPIES - 0.5
    return torch.stack([_shifted(pictures, share * way) for share in shares]).mean(dim=0)


def _shifted(pictures: Tensor, shifts: Tensor) -> Tensor:
    grid = affine_grid(torch.eye(2, 3)[None], [1, *pictures.shape[1:]], align_corners=False)
    # The grid runs from -1 to 1.
    return grid_sample(pictures, grid + 2 * shifts, padding_mode="border", align_corners=False)


def _enlarged(coarse: Tensor, like: Tensor) -> Tensor:
    return interpolate(coarse, like.shape[2:], mode="bilinear", align_corners=True)


CORRUPTIONS: Mapping[str, Change] = {
    "noise": noise,
    "impulses": impulses,
    "fog": fog,
    "snow": snow,
    "jpeg": lambda pictures, _: jpeg(pictures),
    "pixelation": lambda pictures, _: pixelation(pictures),
    "motion": lambda pictures, generator: _streaked(pictures, MOTION_LENGTH, generator),
    "warp": warp,
}
"""For `distort(pictures, name, generator, among=CORRUPTIONS)`."""
