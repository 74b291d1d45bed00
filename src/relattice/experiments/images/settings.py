"""What is trained on and tested on, with the paper's figures for each."""

from typing import Literal, NamedTuple, get_args

from relattice.experiments.harness.outline import Arm, Setting

DataSet = Literal["cifar10", "cifar100", "svhn", "shapes", "own"]
Distortion = Literal["rotation", "flip", "grayscale", "jitter", "inversion", "blur"]
Corruption = Literal["noise", "impulses", "fog", "snow", "jpeg", "pixelation", "motion", "warp"]
Variant = Literal[
    "plain", "inlay", "local", "window", "convolution", "frozen", "deeper", "standardised", "grey"
]

MODEL = "vit"
PAPERS_LAYERS: tuple[Variant, ...] = ("plain", "inlay")
"""No layer in front, and `PatchInLay`."""
LAYERS: tuple[Variant, ...] = (*PAPERS_LAYERS, "local", "window")
"""Those, `LocalInLay` and `WindowInLay`."""
CONTROLS: tuple[Variant, ...] = ("convolution", "frozen", "deeper", "standardised", "grey")
PUBLISHED_DISTORTIONS: tuple[Distortion, ...] = ("rotation", "grayscale", "jitter")

CLASSES: dict[DataSet, int] = {"cifar10": 10, "cifar100": 100, "svhn": 10, "shapes": 6}
TITLES: dict[DataSet, str] = {
    "cifar10": "CIFAR-10",
    "cifar100": "CIFAR-100",
    "svhn": "SVHN",
    "shapes": "Smoke run on drawn shapes",
    "own": "Your pictures",
}


class ImageSetting(NamedTuple):
    data_set: DataSet
    held_back: Distortion | None = None
    """Training sees every other distortion. Without one, it sees none."""

    @property
    def name(self) -> str:
        return f"{self.data_set}-all-but-{self.held_back}" if self.held_back else self.data_set


IMAGE_SETTINGS = {
    ImageSetting(data_set, held_back).name: ImageSetting(data_set, held_back)
    for data_set in get_args(DataSet)
    for held_back in (None, *get_args(Distortion))
}

# Table 8, in percent, in the order of `PUBLISHED_DISTORTIONS`: without augmentation, then with.
TABLE_8 = {
    ("svhn", "plain"): ((11.8, 86.9, 87.2), (17.3, 92.9, 91.8)),
    ("svhn", "inlay"): ((12.5, 91.8, 91.6), (19.1, 94.7, 93.4)),
    ("cifar10", "plain"): ((25.7, 48.3, 46.6), (24.2, 54.2, 50.2)),
    ("cifar10", "inlay"): ((27.9, 62.7, 59.7), (27.3, 69.2, 68.4)),
    ("cifar100", "plain"): ((13.4, 16.4, 18.1), (11.1, 18.5, 19.4)),
    ("cifar100", "inlay"): ((15.0, 23.9, 25.0), (14.0, 27.8, 28.7)),
}
# Table 10's jitter, near 24 for every model, contradicts table 8's and is left out.
TABLE_10 = {
    "plain": {"flip": 32.1, "inversion": 39.4, "blur": 60.2},
    "inlay": {"flip": 35.0, "inversion": 48.3, "blur": 59.5},
    "deeper": {"rotation": 26.4, "flip": 31.5, "grayscale": 48.3, "inversion": 38.6, "blur": 60.8},
}


def published(setting: ImageSetting, variant: str) -> dict[str, float]:
    """The paper's accuracies in [0, 1], by distortion.

    >>> published(ImageSetting("cifar10", "grayscale"), "plain")
    {'grayscale': 0.542}
    """
    data_set, held_back = setting
    percent: dict[str, float] = {}
    if both := TABLE_8.get((data_set, variant)):
        percent |= zip(PUBLISHED_DISTORTIONS, both[held_back is not None], strict=True)
    if setting == ImageSetting("cifar10"):
        percent |= TABLE_10.get(variant, {})
    return {name: each / 100 for name, each in percent.items() if held_back in (None, name)}


def _described(setting: ImageSetting) -> Setting:
    data_set, held_back = setting
    lines = {"chance": 1 / CLASSES[data_set]} if data_set in CLASSES else {}
    if held_back is None:
        return Setting(TITLES[data_set], "without augmentation", lines)
    figures = {Arm(MODEL, each): published(setting, each).get(held_back) for each in LAYERS}
    known = {arm: share for arm, share in figures.items() if share is not None}
    group = f"{TITLES[data_set]}, trained with every other distortion"
    return Setting(group, held_back, lines, published=known)


SETTINGS = {name: _described(setting) for name, setting in IMAGE_SETTINGS.items()}
