"""Omniglot and ESBN's glyphs: PNG files of black ink on white, returned as white on black."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from PIL import Image

from relattice.data.pictures.labelled import Images, Labelled, evenly_spaced
from relattice.data.reading import decoding, locate, visible

OMNIGLOT_HOMES = ("omniglot-py", "omniglot", "omniglot/python", "python")
OMNIGLOT_FOLDERS = {"train": "images_background", "test": "images_evaluation"}
OMNIGLOT_SIZE = 105
GLYPH_HOMES = ("emergent_symbols/imgs", "imgs")
GLYPH_FILES = tuple(f"{number}.png" for number in range(100))
GLYPH_SIZE = 32


def read_omniglot(folder: Path, split: str, limit: int | None) -> Labelled:
    """A label is a character's place in the split, sorted by alphabet and then by name."""
    root = locate(folder, OMNIGLOT_HOMES, [OMNIGLOT_FOLDERS[split]])
    characters = [
        character for alphabet in _subfolders(root) for character in _subfolders(alphabet)
    ]
    drawings = [_drawings(character) for character in characters]
    most = max(map(len, drawings), default=0)
    if most == 0:
        raise FileNotFoundError(f"{root} holds no drawings (ALPHABET/CHARACTER/*.png)")
    # Everybody drew every character, so a shorter list has lost files.
    for character, paths in zip(characters, drawings, strict=True):
        if len(paths) < most:
            raise FileNotFoundError(f"{character} holds {len(paths)} of {most} drawings")
    labels, drawers = np.divmod(evenly_spaced(len(characters) * most, limit), most)
    chosen = [drawings[label][drawer] for label, drawer in zip(labels, drawers, strict=True)]
    return Labelled(_read_ink(chosen, OMNIGLOT_SIZE), labels)


def read_esbn_glyphs(folder: Path) -> Images:
    home = locate(folder, GLYPH_HOMES, GLYPH_FILES).parent
    return _read_ink([home / name for name in GLYPH_FILES], GLYPH_SIZE)


def _subfolders(folder: Path) -> list[Path]:
    return [path for path in visible(folder) if path.is_dir()]


def _drawings(character: Path) -> list[Path]:
    return [path for path in visible(character) if path.suffix == ".png"]


def _read_ink(paths: Sequence[Path], size: int) -> Images:
    images = np.empty((len(paths), 1, size, size), np.uint8)
    for image, path in zip(images, paths, strict=True):
        with decoding(path), Image.open(path, formats=["PNG"]) as picture:
            if picture.size != (size, size):
                raise ValueError(f"expected {size}×{size} pixels, received {picture.size}")
            image[0] = np.asarray(picture.convert("L"))
    return np.invert(images, out=images)
