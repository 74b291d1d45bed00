"""InLay for images whose colours cannot be trusted: each cell is related to those around it."""

import torch
from jaxtyping import Float
from torch import Tensor, nn

from relattice.functional.inlay.window import window_edges, window_indirection
from relattice.functional.inlay.window_layout import DIRECTIONS, Window
from relattice.lattice.shapes import expect_shape
from relattice.nn.weights import Device

# Chosen on CIFAR-10's development pictures.
DEFAULT_REACHES = (1, 2, 4)


class LocalInLay(nn.Module):
    """Redraw an image from how alike its neighbouring pixels are. It is not in the InLay paper.

    The image is cut into cells. For each of four directions at each reach, `d` is the root mean
    square distance between the colours of pixels that lie so far apart, in and around the cell.
    Its edge is `tanh(2 (1 - d / usual))`, where `usual` is the cell's mean `d` at that reach plus
    0.3 of the image's. As in InLay the output is the sum of the edges times learned symbols, here
    one for each direction and reach. The relations are not learned: they follow the descriptors
    of self-similarity by Shechtman and Irani (2007) and Heinrich et al. (2012). `WindowInLay`
    learns them.

    The output stays the same if a constant is added to a channel, if the image is scaled or
    inverted, or if its channels are permuted, or mixed by any rotation. Images may have any size.

    Args:
        channels: Channels of the image, and of the output.
        cell_size: Side of a cell. A symbol has as many values as a cell.
        reaches: How many pixels apart the compared pixels lie.
        device: Where the weights are made.
        dtype: The weights' type.

    >>> layer, images = LocalInLay(3), torch.rand(2, 3, 32, 32)
    >>> torch.allclose(layer(0.9 - images.flip(1) / 2), layer(images), atol=1e-5)
    True
    """

    def __init__(
        self,
        channels: int,
        *,
        cell_size: int = 2,
        reaches: tuple[int, ...] = DEFAULT_REACHES,
        device: Device = None,
        dtype: torch.dtype | None = None,
    ) -> None:
        super().__init__()
        if not reaches or min(channels, cell_size, *reaches) < 1:
            raise ValueError(
                f"expected positive sizes, received {channels=}, {cell_size=}, {reaches=}"
            )
        self.channels, self.cell_size, self.reaches = channels, cell_size, tuple(reaches)
        offsets, values = len(reaches) * len(DIRECTIONS), channels * cell_size**2
        self.symbols = nn.Parameter(torch.empty(offsets, values, device=device, dtype=dtype))
        self.reset_parameters()

    def reset_parameters(self) -> None:
        bound = len(self.symbols) ** -0.5  # as in nn.Linear
        nn.init.uniform_(self.symbols, -bound, bound)

    def forward(
        self, images: Float[Tensor, "batch channels height width"]
    ) -> Float[Tensor, "batch channels height width"]:
        """Redraw the images at their own size.

        Args:
            images: Of any size, and in any range of values.
        """
        expect_shape("images", images, "batch", self.channels, "height", "width")
        return window_indirection(
            images, self.symbols, cell_size=self.cell_size, reaches=self.reaches
        )

    def edges(
        self, images: Float[Tensor, "batch channels height width"]
    ) -> Float[Tensor, "batch offsets rows columns"]:
        """Near 1 where the image stays alike in a direction, and negative where it changes most.

        Args:
            images: As for `forward`. The result has a row and a column for each cell.
        """
        expect_shape("images", images, "batch", self.channels, "height", "width")
        return window_edges(images, Window(self.cell_size, self.reaches))

    def extra_repr(self) -> str:
        return f"{self.channels}, cell_size={self.cell_size}, reaches={self.reaches}"
