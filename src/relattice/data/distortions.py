"""The six distortions of the InLay paper's table 10, on whole batches of RGB pictures in [0, 1]."""

import math
from collections.abc import Callable, Mapping, Sequence

import torch
from jaxtyping import Float, UInt8
from torch import Tensor

from relattice.lattice.shapes import expect_shape

Pictures = Float[Tensor, "batch 3 height width"]
Amounts = Float[Tensor, " batch"]
Stored = UInt8[Tensor, "batch 3 height width"]
Change = Callable[[Pictures, torch.Generator], Pictures]

# ITU-R BT.601, as in Pillow.
LUMA = (0.299, 0.587, 0.114)
# The paper gives no strengths. Jitter scales by 1 ± this, and turns the hue by ± this of a circle.
JITTER = 0.5
# The blur's standard deviation is one of CIFAR's 32 pixels, and grows with the picture.
BLUR_PER_SIDE = 1 / 32
# Beyond so many standard deviations a Gaussian holds less than one level in 255.
BLUR_REACH = 3


def grayscale(pictures: Pictures) -> Pictures:
    """Luma, in all three channels."""
    red, green, blue = (weight * pictures[:, index, None] for index, weight in enumerate(LUMA))
    return torch.cat([red + green + blue] * 3, dim=1)


def blur(pictures: Pictures) -> Pictures:
    """A Gaussian blur that repeats the outermost pixels."""
    height, width = pictures.shape[-2:]
    deviation = BLUR_PER_SIDE * min(height, width)
    return (
        _blurring(height, deviation).to(pictures)
        @ pictures
        @ (_blurring(width, deviation).to(pictures).mT)
    )


def _blurring(side: int, deviation: float) -> Float[Tensor, "side side"]:
    reach = math.ceil(BLUR_REACH * deviation)
    offsets = torch.arange(-reach, reach + 1)
    weights = (-0.5 * (offsets / deviation).square()).softmax(dim=0)
    sources = (torch.arange(side)[:, None] + offsets).clamp(0, side - 1)
    return torch.zeros(side, side).scatter_add(1, sources, weights.expand(side, -1))


def turn_hue(pictures: Pictures, turns: Amounts) -> Pictures:
    """Add a share of the full circle to each pixel's hue in HSV."""
    red, green, blue = pictures.split(1, dim=1)
    value = pictures.amax(dim=1, keepdim=True)
    chroma = value - pictures.amin(dim=1, keepdim=True)
    around_others = torch.where(value == green, blue - red + 2 * chroma, red - green + 4 * chroma)
    sixths = torch.where(value == red, green - blue, around_others) / chroma.where(chroma > 0, 1)
    starts = pictures.new_tensor([5, 3, 1])[:, None, None]
    places = (sixths + 6 * turns[:, None, None, None] + starts) % 6
    return value - chroma * torch.minimum(places, 4 - places).clamp(0, 1)


def recolour(
    pictures: Pictures, brightness: Amounts, contrast: Amounts, saturation: Amounts, hue: Amounts
) -> Pictures:
    """Pillow's three enhancements by these factors, in this order, and then `turn_hue`."""

    def blend(neutral: Tensor, pictures: Tensor, factors: Tensor) -> Tensor:
        return neutral.lerp(pictures, factors[:, None, None, None]).clamp(0, 1)

    pictures = blend(pictures.new_zeros(()), pictures, brightness)
    pictures = blend(grayscale(pictures).mean(dim=(2, 3), keepdim=True), pictures, contrast)
    return turn_hue(blend(grayscale(pictures), pictures, saturation), hue)


def jitter(pictures: Pictures, generator: torch.Generator) -> Pictures:
    """`recolour`, by amounts that are drawn uniformly for each picture."""
    changes = JITTER * (2 * torch.rand(len(pictures), 4, generator=generator) - 1)
    brightness, contrast, saturation, hue = changes.to(pictures).unbind(dim=1)
    return recolour(pictures, 1 + brightness, 1 + contrast, 1 + saturation, hue)


DISTORTIONS: Mapping[str, Change] = {
    "rotation": lambda pictures, _: pictures.rot90(dims=(2, 3)),
    "flip": lambda pictures, _: pictures.flip(2),
    "grayscale": lambda pictures, _: grayscale(pictures),
    "jitter": jitter,
    "inversion": lambda pictures, _: 1 - pictures,
    "blur": lambda pictures, _: blur(pictures),
}
"""The rotation is a quarter turn anticlockwise, and the flip swaps top and bottom."""

# So many pictures and their intermediate results stay in a processor's cache.
CHUNK = 128


def distort(
    pictures: Stored,
    name: str,
    generator: torch.Generator,
    among: Mapping[str, Change] = DISTORTIONS,
) -> Stored:
    """The named change on stored pictures, rounded as a file would be.

    >>> red = torch.tensor([255, 0, 0], dtype=torch.uint8).view(1, 3, 1, 1)
    >>> distort(red, "grayscale", torch.Generator()).flatten().tolist()
    [76, 76, 76]
    """
    if name not in among:
        raise ValueError(f"expected a distortion among {', '.join(among)}, received {name!r}")
    expect_shape("pictures", pictures, "batch", 3, "height", "width")
    if pictures.dtype != torch.uint8:
        raise ValueError(f"pictures: expected uint8, received {pictures.dtype}")
    chunks = (among[name](chunk / 255, generator) for chunk in pictures.split(CHUNK))
    return torch.cat([(255 * chunk).round().to(torch.uint8) for chunk in chunks])


def augment(pictures: Stored, names: Sequence[str], generator: torch.Generator) -> Stored:
    """Give each square picture one of the named distortions or none, all equally likely."""
    choices = torch.randint(len(names) + 1, (len(pictures),), generator=generator)
    augmented = pictures.clone()
    for index, name in enumerate(names):
        augmented[choices == index] = distort(pictures[choices == index], name, generator)
    return augmented
