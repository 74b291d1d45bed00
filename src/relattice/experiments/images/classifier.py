"""The model of every arm: a Vision Transformer, and what stands in front of it."""

from collections.abc import Iterable, Sequence
from pathlib import Path

import torch
from jaxtyping import Float
from torch import Tensor, nn

from relattice.data.distortions import Pictures, grayscale
from relattice.data.pictures import read_squares
from relattice.models.vision_transformer import VisionTransformer
from relattice.training.evaluation import predict
from relattice.training.examples import Examples

# Photographs in [0, 1] have about this mean and standard deviation.
MID_GREY, USUAL_SPREAD = 0.5, 0.25
# With these the stem has 320 weights, as has `WindowInLay(3)`, and cells of the same size.
STEM_FILTERS, STEM_CELL = 8, 2


class Standardise(nn.Module):
    """The same shift and scale for every picture, from which a plain ViT learns a little faster."""

    def forward(self, images: Pictures) -> Pictures:
        return (images - MID_GREY) / USUAL_SPREAD


class Grey(nn.Module):
    def forward(self, images: Pictures) -> Pictures:
        return grayscale(images)


class ConvolutionalStem(nn.Module):
    """The control for `WindowInLay`: local and learned too, but of features and not relations."""

    def __init__(self, channels: int) -> None:
        super().__init__()
        self.layers = nn.Sequential(
            Standardise(),
            nn.Conv2d(channels, STEM_FILTERS, 3, padding=1, padding_mode="replicate"),
            nn.MaxPool2d(3, STEM_CELL, padding=1),
            nn.ReLU(),
            nn.BatchNorm2d(STEM_FILTERS, affine=False),
            nn.Conv2d(STEM_FILTERS, channels * STEM_CELL**2, 1, bias=False),
            nn.PixelShuffle(STEM_CELL),
        )

    def forward(self, images: Pictures) -> Pictures:
        # Pooling is faster with the channels last. An odd side gains a pixel, which is cut off.
        redrawn = self.layers(images.contiguous(memory_format=torch.channels_last))
        return redrawn[:, :, : images.shape[2], : images.shape[3]]


class PictureClassifier(nn.Module):
    """Takes RGB pictures in [0, 1], and returns a score for each of the names in `classes`."""

    def __init__(
        self,
        front: nn.Module,
        transformer: VisionTransformer,
        classes: Sequence[str],
        bits: int | None = None,
    ) -> None:
        super().__init__()
        self.front, self.transformer, self.classes = front, transformer, tuple(classes)
        self.image_size, self.bits = transformer.image_size, bits

    def forward(self, images: Pictures) -> Float[Tensor, "batch classes"]:
        return self.transformer(self.front(images))

    def predict(self, paths: Iterable[Path | str] | Path | str) -> list[str]:
        """The class of each picture file, which is read just as the training pictures were."""
        if not (files := [paths] if isinstance(paths, Path | str) else list(paths)):
            return []
        pictures = torch.from_numpy(read_squares(files, self.image_size, bits=self.bits))
        answers = predict(self, Examples((pictures,), torch.zeros(len(files), dtype=torch.long)))
        return [self.classes[answer] for answer in answers.tolist()]
