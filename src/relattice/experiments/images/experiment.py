"""The models and tests of the experiment on distorted pictures."""

from dataclasses import replace
from functools import partial
from pathlib import Path

import torch
from torch import Tensor, nn

from relattice.data.corruptions import CORRUPTIONS
from relattice.data.distortions import DISTORTIONS, augment
from relattice.experiments.harness.experiment import Data, ModelExperiment, Splits
from relattice.experiments.harness.outline import Run
from relattice.experiments.images.classifier import (
    ConvolutionalStem,
    Grey,
    PictureClassifier,
    Standardise,
)
from relattice.experiments.images.outline import ImagesConfig
from relattice.experiments.images.pictures import NO_FOLDER, distorted, load_splits, shifted_split
from relattice.experiments.images.settings import CLASSES, IMAGE_SETTINGS, ImageSetting
from relattice.models.vision_transformer import VisionTransformer
from relattice.nn.local_inlay import LocalInLay
from relattice.nn.patch_inlay import PatchInLay
from relattice.nn.window_inlay import WindowInLay
from relattice.training.examples import Examples
from relattice.training.schedule import Schedule

CHANNELS = 3


class ImagesExperiment(ModelExperiment[ImagesConfig]):
    _last: tuple[str, Data, Splits] | None = None

    def load(self, folder: Path | None) -> Data:
        return {
            f"{data_set} {split} {part}": array
            for data_set in dict.fromkeys(self.config.data_sets)
            for split, pictures in load_splits(self.config, data_set, folder).items()
            for part, array in pictures._asdict().items()
        }

    def build(self, run: Run) -> PictureClassifier:
        config, data_set = self.config, IMAGE_SETTINGS[run.setting].data_set
        classes = config.classes if data_set == "own" else [*map(str, range(CLASSES[data_set]))]
        if not classes:
            raise ValueError(NO_FOLDER)
        transformer = VisionTransformer(
            CHANNELS,
            config.image_size,
            len(classes),
            patch_size=config.patch_size,
            dim=config.dim,
            layers=config.layers + (run.variant == "deeper"),
            heads=config.attention_heads,
            hidden=config.hidden,
            dropout=config.dropout,
        )
        return PictureClassifier(self._front(run.variant), transformer, classes, config.bits)

    def schedule(self, run: Run) -> Schedule:
        if run.variant == "inlay" and self.config.inlay_rate:
            return replace(self.config.schedule, learning_rate=self.config.inlay_rate)
        return self.config.schedule

    def task(self, run: Run, data: Data) -> Splits:
        """A setting's runs follow one another, and share its distorted pictures."""
        if not (self._last and self._last[0] == run.setting and self._last[1] is data):
            self._last = run.setting, data, self._splits(IMAGE_SETTINGS[run.setting], data)
        return self._last[2]

    def example_inputs(self, run: Run, count: int) -> tuple[Tensor, ...]:
        side = self.config.image_size
        return (torch.randint(256, (count, CHANNELS, side, side), dtype=torch.uint8),)

    def _splits(self, setting: ImageSetting, data: Data) -> Splits:
        """Accuracy is the mean over the distortions that are tested, unless a folder is shifted."""
        data_set, held_back = setting
        train, clean = (_examples(data, f"{data_set} {split}") for split in ("train", "test"))
        shifted = {
            name: _examples(data, f"{data_set} {shifted_split(place)}")
            for place, name in enumerate(self.config.shifted_tests)
        }
        own = shifted if data_set == "own" else None
        if held_back:
            others = [name for name in DISTORTIONS if name != held_back]
            draw = partial(_augmented, train, others)
            return Splits(draw, clean, distorted(clean, held_back), shifted=own)
        tests = {name: distorted(clean, name) for name in DISTORTIONS}
        corrupted = self.config.corruptions and data_set == self.config.data_sets[0] != "own"
        side = {name: distorted(clean, name) for name in CORRUPTIONS if corrupted}
        return Splits(train.draw, clean, next(iter(shifted.values()), None), tests, own, side)

    def _front(self, variant: str) -> nn.Module:
        config = self.config
        match variant:
            case "inlay":
                return PatchInLay(
                    CHANNELS,
                    config.image_size,
                    heads=config.heads,
                    head_input=config.head_input,
                    channels_first=config.channels_first,
                )
            case "local":
                return LocalInLay(CHANNELS)
            case "window":
                return WindowInLay(CHANNELS)
            case "frozen":
                layer = WindowInLay(CHANNELS)
                layer.query.requires_grad = layer.key.requires_grad = False
                return layer
            case "convolution":
                return ConvolutionalStem(CHANNELS)
            case "standardised":
                return nn.InstanceNorm2d(CHANNELS)
            case "grey":
                return nn.Sequential(Grey(), Standardise())
            case _:
                return Standardise()


def _examples(data: Data, name: str) -> Examples:
    images, labels = (torch.from_numpy(data[f"{name} {part}"]) for part in ("images", "labels"))
    return Examples((images,), labels)


def _augmented(
    examples: Examples, names: list[str], count: int, generator: torch.Generator
) -> Examples:
    batch = examples.draw(count, generator)
    return Examples((augment(batch.inputs[0], names, generator),), batch.labels)


EXPERIMENT = ImagesExperiment
