"""Reading picture files as people save them: upright, opaque, and with errors that name them."""

import os
import warnings
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import TypeVar

import numpy as np
from PIL import Image, ImageOps

T = TypeVar("T")

# More than a phone's usual largest photograph, which has 50 million.
MAX_PIXELS = 64_000_000
# Pillow's other readers include one that starts a PostScript interpreter.
FORMATS = ("PNG", "JPEG", "WEBP", "TIFF", "GIF", "BMP", "PPM", "AVIF")
# Behind what is transparent, so that neither black nor white ink is lost.
BACKDROP = 128
# Each may hold a picture of MAX_PIXELS.
MOST_THREADS = 8


def read_pictures(
    paths: Sequence[Path], convert: Callable[[Image.Image], T], *, least_side: int | None = None
) -> list[T]:
    """`convert` of each file's first frame, read in threads. A ValueError names file and cause.

    `convert` is given a picture of mode L or RGB, or of mode F for more than 8 bits of grey, where
    white is 1. A JPEG may be decoded at down to `least_side`, which is several times faster.
    """

    def read(path: Path) -> T:
        with path.open("rb") as file:
            try:
                picture = Image.open(file, formats=FORMATS)
                if picture.width * picture.height > MAX_PIXELS:
                    raise Image.DecompressionBombError
                if least_side:
                    picture.draft(None, (least_side, least_side))
                ImageOps.exif_transpose(picture, in_place=True)
                return convert(_opaque(picture))
            except Image.DecompressionBombError:
                raise ValueError(f"{path}: expected at most {MAX_PIXELS:,} pixels") from None
            except Image.UnidentifiedImageError:
                raise ValueError(f"{path}: not a picture in one of {', '.join(FORMATS)}") from None
            # On damaged input Pillow raises a dozen types that share no base.
            except Exception as error:
                raise ValueError(f"{path}: cannot read the picture: {error}") from error

    threads = min(MOST_THREADS, os.cpu_count() or 1)
    with warnings.catch_warnings(), ThreadPoolExecutor(threads) as pool:
        # Pillow warns of damaged metadata, and of sizes that are refused above.
        warnings.filterwarnings("ignore", module="PIL")
        return list(pool.map(read, paths))


def _opaque(picture: Image.Image) -> Image.Image:
    if picture.mode.startswith(("I", "F")):
        values = np.asarray(picture, np.float32)
        if not np.isfinite(values).all():
            raise ValueError("it holds NaN or infinity")
        return picture if picture.mode == "F" else Image.fromarray(values / 65535)
    if picture.has_transparency_data:
        ink = picture.convert("RGBA")
        picture = Image.new("RGB", ink.size, (BACKDROP,) * 3)
        picture.paste(ink, mask=ink)
    return picture if picture.mode in ("L", "RGB") else picture.convert("RGB")
