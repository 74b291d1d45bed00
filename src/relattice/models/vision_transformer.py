"""A plain Vision Transformer (Dosovitskiy et al., 2021)."""

import torch
from einops import rearrange
from jaxtyping import Float
from torch import Tensor, nn

from relattice.lattice.shapes import expect_shape

# Small enough that positions do not drown the normalised patches at the start.
POSITION_SCALE = 0.1


class VisionTransformer(nn.Module):
    """Classifies square pictures from the mean of their patches' last features.

    Patches are normalised after their embedding, so that raw pixels and the output of a layer in
    front reach the blocks at the same scale.

    >>> model = VisionTransformer(3, 32, 10, patch_size=8, dim=16, layers=1, heads=2, hidden=32)
    >>> model(torch.rand(5, 3, 32, 32)).shape
    torch.Size([5, 10])
    """

    def __init__(
        self,
        channels: int,
        image_size: int,
        classes: int,
        *,
        patch_size: int,
        dim: int,
        layers: int,
        heads: int,
        hidden: int,
        dropout: float = 0,
    ) -> None:
        super().__init__()
        if image_size % patch_size:
            raise ValueError(
                f"patch_size: expected a divisor of {image_size=}, received {patch_size}"
            )
        if dim % heads:
            raise ValueError(f"heads: expected a divisor of {dim=}, received {heads}")
        self.channels, self.image_size, self.patch_size = channels, image_size, patch_size
        self.embedding = nn.Sequential(nn.Linear(channels * patch_size**2, dim), nn.LayerNorm(dim))
        patches = (image_size // patch_size) ** 2
        self.positions = nn.Parameter(POSITION_SCALE * torch.randn(patches, dim))
        self.readout = nn.Sequential(nn.LayerNorm(dim), nn.Linear(dim, classes))
        # Made last, so that a deeper model starts from the same weights in all that it shares.
        self.blocks = nn.Sequential(
            *(
                nn.TransformerEncoderLayer(
                    dim, heads, hidden, dropout, batch_first=True, norm_first=True
                )
                for _ in range(layers)
            )
        )

    def forward(
        self, images: Float[Tensor, "batch channels height width"]
    ) -> Float[Tensor, "batch classes"]:
        expect_shape("images", images, "batch", self.channels, self.image_size, self.image_size)
        patches = rearrange(
            images,
            "batch channels (rows down) (columns across) "
            "-> batch (rows columns) (channels down across)",
            down=self.patch_size,
            across=self.patch_size,
        )
        return self.readout(self.blocks(self.embedding(patches) + self.positions).mean(dim=1))
