"""InLay for images, with learned queries and keys: each patch is related to its neighbours."""

import torch
from jaxtyping import Float
from torch import Tensor, nn

from relattice.functional.inlay.window import balanced, window_edges, window_indirection
from relattice.functional.inlay.window_layout import DIRECTIONS, Window
from relattice.lattice.shapes import expect_shape
from relattice.nn.weights import Device, Factory, set_values


class WindowInLay(nn.Module):
    """Redraw an image from learned relations between neighbouring patches.

    It is the InLay paper's equation 1 over a window, with distances as scores; `LocalInLay` is the
    case without `Q` and `K`. Each cell has a patch around it, of twice its side. A head's edge is
    high where one patch's query is near the key of its neighbour in a direction, compared with the
    other heads and directions there. The output is the sum of the edges times learned symbols.
    `functional.window_indirection` has the formula, which runs here with its context norm.

    Whatever is learned, the output stays the same if a constant is added to a channel, if the image
    is scaled or inverted, or if its channels are permuted, or mixed by any rotation. Images may
    have any size.

    Args:
        channels: Channels of the image, and of the output.
        heads: Pairs of filters `Q` and `K`. Each pair starts equal: the first four as a cell's
            mean, its slopes across and down and its difference from the surroundings, and further
            ones at random. On CIFAR-10, five or six gained little, and lost more to blur.
        cell_size: Side of a cell. A symbol has as many values as a cell.
        reaches: How many cells apart the compared patches lie.
        device: Where the weights are made.
        dtype: The weights' type.

    >>> layer, images = WindowInLay(3), torch.rand(2, 3, 32, 32)
    >>> torch.allclose(layer(0.9 - images.flip(1) / 2), layer(images), atol=1e-5)
    True
    """

    def __init__(
        self,
        channels: int,
        *,
        heads: int = 4,
        cell_size: int = 2,
        reaches: tuple[int, ...] = (1,),
        device: Device = None,
        dtype: torch.dtype | None = None,
    ) -> None:
        super().__init__()
        if not reaches or min(channels, heads, cell_size, *reaches) < 1:
            raise ValueError(
                f"expected positive sizes, received {channels=}, {heads=}, {cell_size=}, {reaches=}"
            )
        self.channels, self.heads = channels, heads
        self.cell_size, self.reaches = cell_size, tuple(reaches)
        factory: Factory = {"device": device, "dtype": dtype}
        self.query = nn.Parameter(torch.empty(heads, 2 * cell_size, 2 * cell_size, **factory))
        self.key = nn.Parameter(torch.empty_like(self.query))
        edges = heads * len(reaches) * len(DIRECTIONS)
        self.symbols = nn.Parameter(torch.empty(edges, channels * cell_size**2, **factory))
        self.reset_parameters()

    def reset_parameters(self) -> None:
        bound = len(self.symbols) ** -0.5  # as in nn.Linear
        nn.init.uniform_(self.symbols, -bound, bound)
        start = _starting_filters(self.heads, self.cell_size)
        set_values(self.query, start)
        set_values(self.key, start)

    def forward(
        self, images: Float[Tensor, "batch channels height width"]
    ) -> Float[Tensor, "batch channels height width"]:
        """Redraw the images at their own size.

        Args:
            images: Of any size, and in any range of values.
        """
        expect_shape("images", images, "batch", self.channels, "height", "width")
        weights, size, reaches = (self.symbols, self.query, self.key), self.cell_size, self.reaches
        return window_indirection(
            images, *weights, cell_size=size, reaches=reaches, context_norm=True
        )

    def edges(
        self, images: Float[Tensor, "batch channels height width"]
    ) -> Float[Tensor, "batch edges rows columns"]:
        """By head, then reach, then direction: across, down, and the two diagonals.

        Args:
            images: As for `forward`. The result has a row and a column for each cell.
        """
        expect_shape("images", images, "batch", self.channels, "height", "width")
        window = Window(self.cell_size, self.reaches, context_norm=True)
        return window_edges(images, window, balanced(self.query, self.key))

    def extra_repr(self) -> str:
        return (
            f"{self.channels}, heads={self.heads}, cell_size={self.cell_size}, "
            f"reaches={self.reaches}"
        )


def _starting_filters(heads: int, cell_size: int) -> Float[Tensor, "heads side side"]:
    """Smooth ones, since noise would have to be unlearned. Each has length 1."""
    side = 2 * cell_size
    place = torch.arange(side, dtype=torch.float32, device="cpu")
    cell = ((place - cell_size // 2) // cell_size == 0) / cell_size
    away = 2 * place + 1 - side
    tent, step = (side - away.abs()) / (side * cell_size), -away.sign()
    mean, across, down = cell.outer(cell), tent.outer(step), step.outer(tent)
    smooth = torch.stack([mean, across, down, mean - tent.outer(tent)])
    further = place.new_empty(heads, side, side)[len(smooth) :].uniform_(-1, 1)
    filters = torch.cat([smooth[:heads], further])
    return filters / filters.norm(dim=(1, 2), keepdim=True)
