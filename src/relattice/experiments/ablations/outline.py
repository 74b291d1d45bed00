"""The ablations' runs, presets and published figures."""

from dataclasses import dataclass, replace

from relattice.experiments.fine import outline as fine
from relattice.experiments.fine.settings import FINE_SETTINGS, FineSetting
from relattice.experiments.harness.outline import (
    Arm,
    Config,
    Outline,
    Run,
    Setting,
    cross,
    expect_positive,
)
from relattice.experiments.images import outline as images
from relattice.experiments.images import settings as image_settings
from relattice.training.schedule import Schedule

ON_FINE, ON_IMAGES = "ntm", image_settings.MODEL
BARE = "bare"
"""The variant with neither InLay nor a context norm."""
TESTED = "grayscale"

FINE_VARIANTS = ("plain", "inlay", BARE, "unnormed", "linear", "softmax", "relu", "sliced")
IMAGE_VARIANTS = (
    *("plain", "inlay", "linear", "softmax", "relu", "square", "unprojected"),
    *("fixed-small", "fixed", "fixed-large", "random", "data", "added", "normed", "unsliced"),
    *("copied", "masked", "zeroed"),
)


@dataclass(frozen=True)
class AblationsConfig(Config):
    fine: fine.FineConfig
    """Sizes and problems of the NTM on FINE."""
    images: images.ImagesConfig
    """Sizes and pictures of the ViT, which is tested on grey pictures."""
    repeats: int
    """Seeds of each run."""

    def __post_init__(self) -> None:
        expect_positive(self, "repeats")
        if "own" in self.images.data_sets:
            raise ValueError("images.data_sets: expected published data sets or shapes, not own")

    def runs(self, seeds: int | None) -> list[Run]:
        transfers, families, seeds = self.fine.transfers, self.fine.families, seeds or self.repeats
        problems = [FineSetting(t, f).name for t in transfers for f in families]
        return [
            *cross([Arm(ON_IMAGES, each) for each in IMAGE_VARIANTS], self.images.data_sets, seeds),
            *cross([Arm(ON_FINE, each) for each in FINE_VARIANTS], problems, seeds),
        ]


def _within(
    problems: fine.FineConfig, pictures: images.ImagesConfig, repeats: int
) -> AblationsConfig:
    """Only the settings that the paper ablates, and `PatchInLay` in its default order."""
    return AblationsConfig(
        replace(problems, transfers=problems.transfers[-1:], all_models=False),
        replace(
            pictures,
            data_sets=pictures.data_sets[:1],
            augmented=(),
            controls=False,
            corruptions=False,
            channels_first=False,
        ),
        repeats,
    )


def quick() -> AblationsConfig:
    """Too short to tell the variants apart."""
    problems, pictures = fine.quick(), images.quick()
    return _within(
        replace(problems, schedule=replace(problems.schedule, steps=200), test_problems=500),
        replace(pictures, schedule=replace(pictures.schedule, steps=100), test_pictures=500),
        repeats=1,
    )


def cpu() -> AblationsConfig:
    """The ViT trains for less long than in `images`, since there are 18 of them."""
    schedule = Schedule(steps=1000, batch_size=64, learning_rate=5e-3)
    pictures = replace(images.cpu(), schedule=schedule, train_pictures=20_000, test_pictures=5000)
    return _within(fine.cpu(), pictures, repeats=1)


def gpu() -> AblationsConfig:
    return _within(fine.gpu(), images.gpu(), repeats=3)


def paper() -> AblationsConfig:
    return _within(fine.paper(), images.paper(), repeats=3)


# Tables 12 and 15, in percent: MNIST → CIFAR-100 by translation, rotation, shear and scale.
PUBLISHED_ON_FINE = {
    "plain": (35.2, 30.0, 29.6, 31.9),
    "inlay": (69.2, 34.5, 56.0, 48.7),
    BARE: (33.9, 28.7, 32.3, 37.1),
    "unnormed": (44.0, 41.3, 43.6, 36.3),
    "linear": (58.1, 31.2, 52.5, 47.8),
    "softmax": (62.1, 31.9, 58.4, 41.2),
    "relu": (52.7, 32.3, 51.2, 33.5),
}
# Table 13 and appendix H.2. Figure 3 prints no numbers.
PUBLISHED_ON_CIFAR10 = {"plain": 48.3, "inlay": 62.7, "copied": 62.5, "zeroed": 61.4}


def _on_fine(column: int, name: str) -> Setting:
    setting, (transfer, family) = fine.OUTLINE.settings[name], FINE_SETTINGS[name]
    rows = PUBLISHED_ON_FINE if transfer == "mnist-cifar100" else {}
    return replace(
        setting,
        group=f"NTM on FINE, {setting.label.removesuffix(f', {family}')}",
        label=family,
        published={Arm(ON_FINE, each): row[column % len(row)] / 100 for each, row in rows.items()},
    )


def _on_images(data_set: image_settings.DataSet) -> Setting:
    figures = PUBLISHED_ON_CIFAR10 if data_set == "cifar10" else {}
    return Setting(
        group=f"ViT on {data_set}",
        label=TESTED,
        lines=image_settings.SETTINGS[data_set].lines,
        published={Arm(ON_IMAGES, each): percent / 100 for each, percent in figures.items()},
    )


OUTLINE = Outline(
    title="Ablations",
    summary="InLay with one design choice changed at a time: before a Vision Transformer that is "
    "tested on grey pictures, and before an NTM that is tested on FINE's unseen rules.",
    presets={"quick": quick, "cpu": cpu, "gpu": gpu, "paper": paper},
    settings={
        **{data_set: _on_images(data_set) for data_set in image_settings.CLASSES},
        **{name: _on_fine(column, name) for column, name in enumerate(FINE_SETTINGS)},
    },
    data_options=("images.shifted",),
)
