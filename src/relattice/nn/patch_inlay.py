"""InLay for images: overlapping patches are the objects."""

import math

import torch
from einops import rearrange
from jaxtyping import Float, Int
from torch import Tensor, nn

from relattice.lattice.shapes import expect_shape
from relattice.nn.inlay import HeadInput, InLay, Output
from relattice.nn.weights import Device

# The paper cuts 32 pixels at stride 4, and gives the 49 patches 32 heads.
STRIDES_PER_SIDE = 8
PAPER_HEADS = 32
# Weights grow with the fourth power of the stride, so beyond this the patches multiply instead.
MAX_DEFAULT_STRIDE = 16


class PatchInLay(nn.Module):
    """Redraw an image from the relations between its patches (section 4.2 of the InLay paper).

    Where patches overlap their outputs are averaged. If the stride does not fit a side, the last
    patch moves back to end at the edge, so no pixel is dropped or invented. The output for `-x`
    equals that for `x`; feed values in [0, 1] if the sign should matter.

    Args:
        channels: Channels of the image.
        image_size: Its side, or its height and width.
        patch_size: Side of a patch. By default a quarter of the image, and at most 32.
        stride: Distance between patches. By default half a patch.
        heads: By default the most, up to 32, that divide the values of a patch.
        head_input: Whether a head sees its own "slice" of a patch's values or "all" of them.
        channels_first: Order a patch's values by channel, as `unfold` does, so that most heads'
            slices hold a single colour. Otherwise each holds every colour of some pixels.
        context_norm: Standardise each value across the patches, before and after `InLay`.
        output: "replace" returns the redrawn image, "add" its sum with the input, and "concat"
            both, with twice the channels.
        device: Where the weights are made.
        dtype: The weights' type.

    >>> layer = PatchInLay(3, 32)
    >>> layer.inlay.max_objects, layer.inlay.dim, layer(torch.rand(2, 3, 32, 32)).shape
    (49, 192, torch.Size([2, 3, 32, 32]))
    """

    def __init__(
        self,
        channels: int,
        image_size: int | tuple[int, int],
        *,
        patch_size: int | None = None,
        stride: int | None = None,
        heads: int | None = None,
        head_input: HeadInput = "slice",
        channels_first: bool = False,
        context_norm: bool = False,
        output: Output = "replace",
        device: Device = None,
        dtype: torch.dtype | None = None,
    ) -> None:
        super().__init__()
        height, width = (image_size, image_size) if isinstance(image_size, int) else image_size
        if min(channels, height, width) < 1:
            raise ValueError(f"expected positive sizes, received {channels=}, {image_size=}")
        if patch_size is None:
            half = min(math.ceil(math.sqrt(height * width) / STRIDES_PER_SIDE), MAX_DEFAULT_STRIDE)
            patch_size = min(2 * half, height, width)
        if stride is None:
            stride = math.ceil(patch_size / 2)
        if not 1 <= stride <= patch_size <= min(height, width):
            raise ValueError(
                f"expected 1 <= stride <= patch_size <= {min(height, width)}, the image's shorter "
                f"side, received {stride=}, {patch_size=}"
            )
        self.channels, self.height, self.width = channels, height, width
        self.patch_size, self.stride = patch_size, stride
        self.channels_first = channels_first

        dim = channels * patch_size**2
        if heads is None:
            heads = max(count for count in range(1, PAPER_HEADS + 1) if dim % count == 0)
        objects = self._patches_along(height) * self._patches_along(width)
        self.inlay = InLay(
            dim,
            objects,
            heads,
            head_input=head_input,
            context_norm=context_norm,
            output=output,
            device=device,
            dtype=dtype,
        )

    def forward(
        self,
        images: Float[Tensor, "batch channels height width"],
        *,
        return_adjacency: bool = False,
    ) -> Tensor | tuple[Tensor, Float[Tensor, "batch heads objects objects"]]:
        """Redraw the images at their own size.

        Args:
            images: Of exactly `image_size`.
            return_adjacency: Return the edge weights between patches, which are numbered row by
                row, after the output.
        """
        expect_shape("images", images, "batch", self.channels, self.height, self.width)
        pixels = self._pixels(images.device)
        patches = rearrange(
            images.flatten(2).index_select(2, pixels),
            f"batch channels (objects pixels) -> batch objects ({self._order})",
            pixels=self.patch_size**2,
        )
        if return_adjacency:
            output, weights = self.inlay(patches, return_adjacency=True)
            return self._reassemble(output, pixels), weights
        return self._reassemble(self.inlay(patches), pixels)

    @property
    def _order(self) -> str:
        return "channels pixels" if self.channels_first else "pixels channels"

    def _reassemble(self, patches: Tensor, pixels: Tensor) -> Tensor:
        values = rearrange(
            patches,
            f"batch objects (copies {self._order}) -> batch (copies channels) (objects pixels)",
            pixels=self.patch_size**2,
            channels=self.channels,
        )
        cells = self.height * self.width
        # Not `index_add`: onnxruntime's threads race on it, and lose overlapping patches.
        total = values.new_zeros(*values.shape[:2], cells)
        total = total.scatter_add(2, pixels.expand_as(values), values)
        overlap = values.new_zeros(cells).scatter_add(0, pixels, values.new_ones(pixels.shape))
        return (total / overlap).unflatten(2, (self.height, self.width))

    def _pixels(self, device: torch.device) -> Int[Tensor, " values"]:
        """The row-major position in the image of each pixel of each patch."""
        rows, columns = (self._windows(side, device) for side in (self.height, self.width))
        return (rows[:, None, :, None] * self.width + columns[None, :, None, :]).flatten()

    def _windows(self, side: int, device: torch.device) -> Int[Tensor, "patches patch_size"]:
        starts = self.stride * torch.arange(self._patches_along(side), device=device)
        starts = starts.clamp(max=side - self.patch_size)
        return starts[:, None] + torch.arange(self.patch_size, device=device)

    def _patches_along(self, side: int) -> int:
        return math.ceil((side - self.patch_size) / self.stride) + 1

    def extra_repr(self) -> str:
        return (
            f"{self.channels}, image_size={(self.height, self.width)}, "
            f"patch_size={self.patch_size}, stride={self.stride}"
            f"{', channels_first=True' * self.channels_first}"
        )
