"""`align` and `classify` from the command line, each beside the plain script for the same job."""

import sys
from functools import partial
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps

from benchmarks.speed.alignment import DEGREES
from benchmarks.speed.commands import RELATTICE, Command

PLAIN = Path(__file__).parent / "plain"
BACKBONE = "facebook/dinov2-small"
# Half the backbone's own, so that reading and storing pictures count for more.
SIZE = "112"
CLASSES = ("astronaut", "chelsea", "coffee", "rocket")
CROP = 256


def write_pairs(count: int, size: tuple[int, int], folder: Path) -> None:
    from skimage.data import astronaut

    target = Image.fromarray(astronaut()).resize(size)
    target.save(folder / "target.jpg")
    for number in range(count):
        target.rotate(DEGREES + number, Image.Resampling.BILINEAR).save(folder / f"{number}.jpg")


def write_classes(labelled: int, new: int, folder: Path) -> None:
    """Crops of four photographs. The new ones are grey, which is a shift to adapt to."""
    from huggingface_hub import snapshot_download
    from skimage import data

    snapshot_download(BACKBONE, allow_patterns=["*.json", "*.safetensors"])  # Not to be timed.
    random = np.random.default_rng(0)
    for name in CLASSES:
        whole = Image.fromarray(getattr(data, name)())
        for part, count in {"labelled": labelled, "new": new}.items():
            (folder / part / name).mkdir(parents=True)
            for number in range(count // len(CLASSES)):
                left, top = random.integers(np.array(whole.size) - CROP)
                crop = whole.crop((left, top, left + CROP, top + CROP))
                crop = ImageOps.grayscale(crop) if part == "new" else crop
                crop.save(folder / part / name / f"{number}.jpg")


def align(count: int, width: int, height: int, rounds: int) -> Command:
    files = *(f"{number}.jpg" for number in range(count)), "target.jpg"
    return Command(
        f"`align`, {count} picture{'s' * (count > 1)} of {width}×{height}",
        (RELATTICE, "align", *files, "--out", "moved/"),
        (sys.executable, str(PLAIN / "align.py"), *files),
        rounds,
        partial(write_pairs, count, (width, height)),
    )


def classify(labelled: int, new: int) -> Command:
    options = "--backbone", BACKBONE, "--size", SIZE, "--out", "labels.csv"
    return Command(
        f"`classify`, {labelled} labelled and {new} new pictures",
        (RELATTICE, "classify", "labelled", "new", *options),
        (sys.executable, str(PLAIN / "classify.py"), BACKBONE, SIZE),
        prepare=partial(write_classes, labelled, new),
        again=True,
    )


COMMANDS = [
    align(1, 256, 256, rounds=3),
    align(1, 4000, 3000, rounds=1),
    align(40, 640, 480, rounds=1),
    classify(8, 8),
    classify(80, 160),
]
