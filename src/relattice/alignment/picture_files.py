"""A picture file's brightness, and a drawing of how well an action fits."""

import io
from pathlib import Path

import numpy as np
from jaxtyping import Float
from PIL import Image

from relattice.alignment.actions import AffineAction, ExactAction
from relattice.files import write_whole
from relattice.picture_files import FORMATS, read_pictures

Grey = Float[np.ndarray, "height width"]

# A panel of the overlay is made about this wide: small grids are enlarged, photographs reduced.
PANEL_SIDE = 512
GAP = 8
# The overlay's brightness where the source does not reach.
DIM = 0.4


def read_grey(path: Path) -> Grey:
    """The first frame, upright, as brightness from 0 to 1. A ValueError names file and cause."""
    return read_pictures([path], _brightness)[0]


def save_overlay(
    path: Path, source: Grey, target: Grey, action: ExactAction | AffineAction
) -> None:
    """Side by side: the source, the target, and the moved source in magenta on the target in
    green. The third is grey where the two agree, and dim where the source does not reach."""
    source, target = _stretched(source), _resized(_stretched(target))
    layers = np.stack([source, np.ones_like(source), np.zeros_like(source)])
    moved, white, black = map(_resized, action(layers))
    source, covered = _resized(source), white - black
    blend = covered * moved + (1 - covered) * target
    overlay = np.stack([blend, target, blend], axis=-1) * (DIM + (1 - DIM) * covered[..., None])
    panels = [
        Image.fromarray((255 * each.clip(0, 1)).round().astype(np.uint8))
        for each in (source, target, overlay)
    ]
    size = sum(each.width + GAP for each in panels) - GAP, max(each.height for each in panels)
    sheet, left = Image.new("RGB", size, "white"), 0
    for panel in panels:
        sheet.paste(panel, (left, 0))
        left += panel.width + GAP
    sheet.save(encoded := io.BytesIO(), overlay_format(path))
    write_whole(path, encoded.getvalue())


def overlay_format(path: Path) -> str:
    name = Image.registered_extensions().get(path.suffix.lower())
    if name not in FORMATS:
        raise ValueError(f"{path}: expected a picture's name, such as overlay.png")
    return name


def _brightness(picture: Image.Image) -> Grey:
    if picture.mode == "F":
        return np.array(picture)
    return np.asarray(picture.convert("L"), np.float32) / 255


def _stretched(picture: Grey) -> Grey:
    return (picture - picture.min()) / (np.ptp(picture) or 1)


def _resized(values: Grey) -> Grey:
    ratio = PANEL_SIDE / max(values.shape)
    height, width = (max(round(ratio * size), 1) for size in values.shape)
    method = Image.Resampling.NEAREST if ratio > 1 else Image.Resampling.BOX
    return np.asarray(Image.fromarray(values).resize((width, height), method))
