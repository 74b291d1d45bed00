"""The config and presets of the experiment on distorted pictures."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Literal, Self

from relattice.experiments.harness.outline import Arm, Config, Outline, Run, cross, expect_positive
from relattice.experiments.images.settings import (
    CONTROLS,
    LAYERS,
    MODEL,
    PAPERS_LAYERS,
    PUBLISHED_DISTORTIONS,
    SETTINGS,
    DataSet,
    Distortion,
    ImageSetting,
)
from relattice.training.schedule import Schedule

PUBLISHED_SIZE = 32
# Three seeds give so wide an interval that it would seldom answer a user's question.
OWN_SEEDS = 5


@dataclass(frozen=True)
class ImagesConfig(Config):
    schedule: Schedule
    inlay_rate: float | None
    """The learning rate with PatchInLay in front, if it differs from the schedule's."""
    data_sets: tuple[DataSet, ...]
    """shapes are drawn, and need no download. own is set when --data holds a folder per class."""
    augmented: tuple[Distortion, ...]
    """For each of these, also train with every other distortion and test on this one."""
    controls: bool
    """Also train behind a convolutional stem, behind WindowInLay with frozen queries and keys, a
    deeper ViT, one on standardised pictures, and one that sees only grey."""
    patch_size: int
    """Of the ViT."""
    dim: int
    """Features of a patch in the ViT."""
    layers: int
    """Of the ViT."""
    attention_heads: int
    """Of the ViT."""
    hidden: int
    """Width of the ViT's feed-forward layers."""
    dropout: float
    """In the ViT."""
    heads: int
    """Of the paper's layer, PatchInLay."""
    head_input: Literal["slice", "all"]
    """Whether each of those heads sees its own slice of a patch, or all of it."""
    train_pictures: int | None
    """Use at most this many of a data set."""
    test_pictures: int | None
    """Use at most this many in each test."""
    channels_first: bool = False
    """Order the values of PatchInLay's patches by channel."""
    corruptions: bool = False
    """Also test the first data set's models on noise, fog and six more, unless it is your own."""
    only_published: bool = False
    """Leave out LocalInLay and WindowInLay, which are not in the paper."""
    development: bool = False
    """Test on a tenth of the training pictures, held out, and not on the test pictures."""
    image_size: int = PUBLISHED_SIZE
    """Your own pictures are stretched to this side."""
    shifted: tuple[str, ...] = ()
    """Folders of your own pictures, taken under other conditions, to test on. A later command may
    add more, and tests the trained models on them."""
    classes: tuple[str, ...] = ()
    """The names of your own classes. They are read from --data."""
    bits: int | None = None
    """How many bits your 16-bit files use. It is read from --data."""

    def __post_init__(self) -> None:
        object.__setattr__(self, "shifted", _distinct_folders(self.shifted))
        sizes = ("patch_size", "dim", "layers", "attention_heads", "hidden", "heads", "image_size")
        expect_positive(self, "data_sets", "train_pictures", "test_pictures", *sizes)
        if self.inlay_rate is not None and not 0 < self.inlay_rate < float("inf"):
            raise ValueError(f"inlay_rate: expected more than 0, received {self.inlay_rate}")
        if not 0 <= self.dropout < 1:
            raise ValueError(f"dropout: expected from 0 to below 1, received {self.dropout}")

    @property
    def shifted_tests(self) -> tuple[str, ...]:
        return () if self.development else self.shifted

    def with_tests_of(self, stored: Mapping[str, Any]) -> Self:
        if not self.classes or [*self.classes] != stored.get("classes"):
            return self  # the run folder is of other pictures, and will refuse these
        earlier = _distinct_folders(stored.get("shifted"))
        if missing := [each for each in earlier if not Path(each).expanduser().is_dir()]:
            raise FileNotFoundError(
                f"the models of this run folder are also tested on {missing[0]}, which is missing; "
                "put it back, or choose another folder with --out"
            )
        return replace(self, shifted=(*earlier, *self.shifted))

    def runs(self, seeds: int | None) -> list[Run]:
        """The first data set without augmentation is the headline, and gets the most seeds."""
        layers = [
            Arm(MODEL, variant) for variant in (PAPERS_LAYERS if self.only_published else LAYERS)
        ]
        arms = layers + [Arm(MODEL, variant) for variant in CONTROLS if self.controls]
        first, *others = data_sets = list(dict.fromkeys(self.data_sets))
        augmented = [ImageSetting(each, name).name for each in data_sets for name in self.augmented]
        return [
            *cross(arms, [first], seeds or (OWN_SEEDS if first == "own" else 3)),
            *cross(arms, others, seeds or 1),
            *cross(layers, augmented, seeds or 1),
        ]


def _distinct_folders(given: Any) -> tuple[str, ...]:
    """Each under its first spelling. Version 0.1 took one folder, or None."""
    found: dict[Path, str] = {}
    for folder in map(Path, [given] if given and isinstance(given, str | Path) else given or ()):
        found.setdefault(folder.expanduser().resolve(), str(folder))
    return tuple(found.values())


def cpu() -> ImagesConfig:
    return ImagesConfig(
        # The plain ViT's best of three rates. PatchInLay does better at a lower one.
        Schedule(steps=1500, batch_size=64, learning_rate=5e-3),
        inlay_rate=2e-3,
        data_sets=("cifar10", "cifar100"),
        augmented=PUBLISHED_DISTORTIONS,
        controls=True,
        patch_size=8,
        dim=64,
        layers=2,
        attention_heads=4,
        hidden=128,
        dropout=0.0,
        heads=8,
        head_input="slice",
        train_pictures=20_000,
        test_pictures=None,
        channels_first=True,
        corruptions=True,
    )


def quick() -> ImagesConfig:
    return replace(
        cpu(),
        schedule=replace(cpu().schedule, steps=400, batch_size=32),
        data_sets=("shapes",),
        augmented=(),
        controls=False,
        corruptions=False,
        # A saved model takes from this preset the options that its file lacks, as those of 0.1 do.
        channels_first=False,
    )


def gpu() -> ImagesConfig:
    """The paper's comparison on CIFAR-10, at half its epochs: six runs for 20 minutes of a GPU.

    That is an estimate. A step is 0.9 TFLOP, which should take a recent data-centre GPU 15 ms,
    mostly to launch kernels. So the paper's batches of 32 would take as long, and see far less.
    """
    return replace(
        paper(),
        schedule=Schedule(steps=10_000, batch_size=512, learning_rate=5e-4, mixed_precision="bf16"),
        data_sets=("cifar10",),
        augmented=(),
        controls=False,
        only_published=True,
    )


def paper() -> ImagesConfig:
    """Appendix K.2. It gives no `dim`, so that is a quarter of `hidden`, as is usual."""
    # 200 epochs of CIFAR's 50,000 pictures. SVHN has more pictures and gets the same steps.
    steps = 200 * 50_000 // 32
    return replace(
        cpu(),
        schedule=Schedule(steps, batch_size=32, learning_rate=5e-4, decay=False),
        inlay_rate=None,
        data_sets=("cifar10", "cifar100", "svhn"),
        dim=512,
        layers=6,
        attention_heads=16,
        hidden=2048,
        dropout=0.1,
        heads=32,
        train_pictures=None,
    )


OUTLINE = Outline(
    title="Distorted images",
    summary="A Vision Transformer is trained on clean pictures, and tested on pictures that are "
    "rotated, flipped, grey, jittered in colour, inverted or blurred.",
    presets={"quick": quick, "cpu": cpu, "gpu": gpu, "paper": paper},
    settings=SETTINGS,
    data_options=("shifted", "test_pictures", "bits"),
)
