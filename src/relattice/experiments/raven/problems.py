"""The problems of a setting: generated, or read from the official files."""

from functools import partial
from pathlib import Path

import numpy as np
import torch

from relattice.data.raven import Problems, configurations, describe, generate, read, render
from relattice.data.raven.archives import Split
from relattice.data.raven.configurations import Configuration
from relattice.data.raven.drawing import FULL_SIZE
from relattice.experiments.harness.experiment import Data, Splits
from relattice.experiments.raven.outline import RavenConfig
from relattice.experiments.raven.settings import RavenSetting
from relattice.training.examples import Examples

TRANSFERS = {
    "halves": (configurations.UP_DOWN, configurations.LEFT_RIGHT),
    "grids": (configurations.GRID_NINE, configurations.GRID_FOUR),
    "nested": (configurations.OUT_IN_GRID, configurations.OUT_IN_CENTER),
}
"""What each trains on and tests on."""
FOLDERS = {"classic": "RAVEN", "unbiased": "I-RAVEN"}
TRAIN_SEED, IN_DISTRIBUTION_SEED, DEVELOPMENT_SEED, TEST_SEED = range(4)
# Pixels of a panel times problems that are drawn at a time: 13 MB of floats, to stay in the cache.
CHUNK = 8 * FULL_SIZE**2


def read_files(config: RavenConfig, folder: Path | None) -> Data:
    """All that `splits` needs. Unless it is to train on them, absent data sets are left out."""
    if config.official_files and folder is None:
        raise ValueError("official_files: expected --data, a folder with RAVEN/ and I-RAVEN/")
    if folder is not None and not any((folder / name).is_dir() for name in FOLDERS.values()):
        raise FileNotFoundError(
            f"{folder} holds neither RAVEN/ nor I-RAVEN/. Name the folder above them, or leave "
            "out --data to test on generated problems only"
        )
    data = {}
    for setting in config.settings if folder else ():
        place = Path(folder or "", FOLDERS[setting.answers])
        for name, (configuration, split) in _files(config, setting).items():
            if config.official_files or place.is_dir():
                limit = config.train_problems if split == "train" else config.test_problems
                pictures = read(place, configuration.name, split, config.resolution, limit)
                data[f"{setting.name}, {name}"] = pictures.panels
                data[f"{setting.name}, {name}, targets"] = pictures.targets
                if config.figures:
                    full = read(place, configuration.name, split, FULL_SIZE, limit).panels
                    data[f"{setting.name}, {name}, figures"] = describe(full)
    return data


def splits(config: RavenConfig, setting: RavenSetting, data: Data, *, figures: bool) -> Splits:
    """The same problems for every model and seed, as pictures or as their figures' measures."""
    official = {
        name: examples(layout, data[f"{key}, figures" if figures else key], data[f"{key}, targets"])
        for name, (layout, _) in _files(config, setting).items()
        if (key := f"{setting.name}, {name}") in data
    }
    if config.official_files:
        return Splits(official["train"].draw, official["in distribution"], official["test"])

    def shown(problems: Problems) -> Examples:
        size = FULL_SIZE if figures else config.resolution
        step = CHUNK // size**2
        chunks = (render(problems[at : at + step], size) for at in range(0, len(problems), step))
        panels = np.concatenate(list(map(describe, chunks) if figures else chunks))
        return examples(problems.configuration, panels, problems.targets)

    (source, target), answers = TRANSFERS[setting.transfer], setting.answers
    if config.development:
        target = configurations.CENTER
    generated = partial(generate, noise=config.noise)
    pool = generated(source.name, config.train_problems, answers, TRAIN_SEED)

    def draw_pictures(count: int, generator: torch.Generator) -> Examples:
        return shown(pool[torch.randint(len(pool), (count,), generator=generator).numpy()])

    count, seed = config.test_problems, DEVELOPMENT_SEED if config.development else TEST_SEED
    familiar = shown(generated(source.name, (count + 1) // 2, answers, IN_DISTRIBUTION_SEED))
    test = shown(generated(target.name, count, answers, seed))
    further = official
    if answers == "classic":
        without_leak = shown(generated(target.name, count, "unbiased", seed))
        further = {"unbiased answers": without_leak} | official
    # Measures are slow to take and small to keep, and pictures the other way round.
    return Splits(shown(pool).draw if figures else draw_pictures, familiar, test, further)


def examples(configuration: Configuration, panels: np.ndarray, targets: np.ndarray) -> Examples:
    """What the models take, from uint8 `[batch, 16, height, width]` or from `describe`."""
    branches = torch.tensor(configuration.branches).expand(len(panels), -1, -1)
    shown = panels[:, :, None] if panels.dtype == np.uint8 else panels
    return Examples((torch.from_numpy(shown), branches), torch.from_numpy(targets))


def _files(
    config: RavenConfig, setting: RavenSetting
) -> dict[str, tuple[Configuration, Split | None]]:
    source, target = TRANSFERS[setting.transfer]
    if config.official_files:
        held_out: Split = "val" if config.development else "test"
        return {
            "train": (source, "train"),
            "in distribution": (source, held_out),
            "test": (target, held_out),
        }
    if config.development:
        return {}
    return {"official problems": (target, None), "official, in distribution": (source, None)}
