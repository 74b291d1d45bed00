"""The pictures that are trained and tested on."""

from dataclasses import replace
from pathlib import Path

import torch

from relattice.data.corruptions import CORRUPTIONS
from relattice.data.distortions import DISTORTIONS, distort
from relattice.data.pictures import Labelled, load_pictures
from relattice.data.pictures.folders import (
    hold_out,
    holds_own_pictures,
    holds_published_pictures,
    load_folders,
)
from relattice.data.pictures.labelled import joined
from relattice.data.pictures.layouts import find_layout
from relattice.experiments.images.outline import PUBLISHED_SIZE, ImagesConfig
from relattice.experiments.images.settings import DataSet
from relattice.experiments.images.shapes import draw_shapes
from relattice.experiments.results import SHIFTED
from relattice.picture_files.eight_bits import bit_depth
from relattice.training.examples import Examples

NO_FOLDER = "data: expected a folder with a subfolder of pictures for each class"
DEVELOPMENT_SHARE = 0.1
# Plenty for six classes, and drawn in a moment.
TRAINING_SHAPES, TEST_SHAPES = 3000, 1000


def for_folder(config: ImagesConfig, folder: Path | str) -> ImagesConfig:
    """The config for training on `folder` if that has a subfolder for each class, else `config`."""
    # Shapes need no folder. Whoever names one that lacks pictures is told so by the reader.
    wanted = {*config.data_sets} <= {"shapes", "own"} and not holds_published_pictures(folder)
    if not (wanted or holds_own_pictures(folder)):
        return config
    layout = find_layout(Path(folder).expanduser())
    return replace(
        config, data_sets=("own",), classes=(*layout.train,), bits=bit_depth(layout.paths)
    )


def unread(config: ImagesConfig, folder: Path) -> int:
    """How many of a user's pictures `train_pictures` leaves out."""
    found = sum(map(len, find_layout(folder.expanduser()).train.values()))
    return max(0, found - (config.train_pictures or found))


def shifted_split(place: int) -> str:
    """The name in `load_splits` of the shifted folder at this place."""
    return f"{SHIFTED} {place + 1}" if place else SHIFTED


def load_splits(
    config: ImagesConfig, data_set: DataSet, folder: Path | None
) -> dict[str, Labelled]:
    """The pictures for "train" and "test", and those of any shifted folder."""
    if data_set == "own":
        train, tests = _own(config, folder)
    elif config.shifted:
        raise ValueError("shifted: expected only beside --data with a subfolder for each class")
    elif data_set == "shapes":
        count = min(TRAINING_SHAPES, config.train_pictures or TRAINING_SHAPES)
        train = draw_shapes(count, config.image_size, seed=0)
        tests = {"test": draw_shapes(config.test_pictures or TEST_SHAPES, config.image_size, 1)}
    elif config.image_size != PUBLISHED_SIZE:
        raise ValueError(
            f"image_size: expected {PUBLISHED_SIZE} for {data_set}, received {config.image_size}"
        )
    else:
        train = load_pictures(data_set, "train", folder, limit=config.train_pictures)
        tests = {} if config.development else {"test": load_pictures(data_set, "test", folder)}
    if config.development:
        train, held = hold_out(train, DEVELOPMENT_SHARE)
        tests = {"test": held}
    thinned = {name: joined([part], config.test_pictures) for name, part in tests.items()}
    return {"train": train, **thinned}


def _own(config: ImagesConfig, folder: Path | None) -> tuple[Labelled, dict[str, Labelled]]:
    if folder is None:
        raise ValueError(NO_FOLDER)
    own, shifted = load_folders(folder, config.image_size, config.shifted, config.train_pictures)
    if own.classes != config.classes:
        raise ValueError(
            f"{folder}: expected the classes {config.classes!r:.200}, "
            f"received {own.classes!r:.200}; `for_folder` sets them"
        )
    return own.train, {"test": own.test} | {
        shifted_split(i): each for i, each in enumerate(shifted)
    }


def distorted(examples: Examples, name: str) -> Examples:
    """The same for every model and seed."""
    generator = torch.Generator().manual_seed(0)
    pictures = distort(examples.inputs[0], name, generator, {**DISTORTIONS, **CORRUPTIONS})
    return Examples((pictures,), examples.labels)
