"""Panels as pictures, put together from shapes that are drawn once at the size asked for."""

from functools import cache
from itertools import product
from typing import NamedTuple

import numpy as np
from jaxtyping import Float, UInt8
from numba import njit
from threadpoolctl import threadpool_limits

from relattice.data.raven.configurations import SIZES, TYPES
from relattice.data.raven.problems import ANGLES, PANELS, Problems
from relattice.kernel_cache import keyed

# These measures are those of the official pictures, in their pixels.
FULL_SIZE = 160
OUTLINE_WIDTH = 2.8
GREYS = np.array([255, 224, 196, 168, 140, 112, 84, 56, 28, 0], np.float32)
SQUARE, CIRCLE = 2, 5


class Sprites(NamedTuple):
    """Every type, size and angle of shape in one slot, as shares of each pixel."""

    top: int
    left: int
    clear: Float[np.ndarray, "types sizes angles height width"]
    """What lies outside the outline."""
    inside: Float[np.ndarray, "types sizes angles height width"]


def render(problems: Problems, size: int = FULL_SIZE) -> UInt8[np.ndarray, "batch 16 size size"]:
    """Grey shapes with black outlines on white: the eight given panels, then the candidates."""
    configuration = problems.configuration
    canvas = np.tile(_background(configuration.divider, size), (len(problems), PANELS, 1, 1))
    for place, component in enumerate(configuration.components):
        for slot, centre in enumerate(component.slots):
            values, angles = problems.in_slot(place, slot), problems.angles[:, :, place]
            _stamp(canvas, values, angles, slot, *_sprites(centre, component.slot_side, size))
    return _rounded(canvas)


def shrink(
    pictures: UInt8[np.ndarray, "*batch 160 160"], size: int
) -> UInt8[np.ndarray, "*batch size size"]:
    """Full-size pictures as `render` would draw them at `size`."""
    return _rounded(_averaging(size) @ pictures @ _averaging(size).T)


@njit(cache=True, boundscheck=True)
@keyed
def _stamp(
    canvas: np.ndarray,
    values: np.ndarray,
    angles: np.ndarray,
    slot: int,
    top: int,
    left: int,
    clear: np.ndarray,
    inside: np.ndarray,
) -> None:
    """Draw one slot's shape in each panel that has one."""
    for problem, panel in np.ndindex(canvas.shape[:2]):
        layout, kind, level, color = values[problem, panel]
        if layout >> slot & 1:
            shape = (kind - 1, level - 1, angles[problem, panel, slot])
            kept, filled, grey = clear[shape], inside[shape], GREYS[color]
            for row in range(kept.shape[0]):
                line = canvas[problem, panel, top + row, left:]
                for column in range(kept.shape[1]):
                    line[column] = line[column] * kept[row, column] + grey * filled[row, column]


@cache
def _averaging(size: int) -> Float[np.ndarray, "size 160"]:
    """The share of each small pixel that each full-size pixel covers, along one axis."""
    if not 1 <= size <= FULL_SIZE:
        raise ValueError(f"size: expected 1 to {FULL_SIZE} pixels, received {size}")
    edges = np.linspace(0, FULL_SIZE, size + 1)[:, None]
    covered = np.diff((edges - np.arange(FULL_SIZE)).clip(0, 1), axis=0)
    return (covered * size / FULL_SIZE).astype(np.float32)


@cache
def _background(divider: str | None, size: int) -> Float[np.ndarray, "size size"]:
    line = 1 - _averaging(size)[:, FULL_SIZE // 2]
    shade = {None: 1, "vertical": line, "horizontal": line[:, None]}[divider]
    return np.full((size, size), GREYS[0]) * shade


@cache
@threadpool_limits.wrap(1)  # on a busy machine, threads slow these many small products down
def _sprites(centre: tuple[float, float], slot_side: float, size: int) -> Sprites:
    half_side = slot_side * FULL_SIZE / 2
    offsets, weights, starts = [], [], []
    for share in centre:
        offset = np.arange(FULL_SIZE, dtype=np.float32) - int(share * FULL_SIZE)
        near = abs(offset) <= half_side + OUTLINE_WIDTH
        touched = np.flatnonzero(_averaging(size)[:, near].any(axis=1))
        offsets.append(offset[near])
        weights.append(_averaging(size)[touched][:, near])
        starts.append(int(touched[0]))

    down, across = np.meshgrid(*offsets, indexing="ij")
    covered, inside = np.zeros((2, len(TYPES), len(SIZES), ANGLES, *map(len, weights)), "f")
    for kind, level, angle in product(TYPES, SIZES, range(ANGLES)):
        # The sizes reach from 0.4 to 0.9 of the slot.
        distance = _distance(down, across, kind, int(half_side * (level + 3) / 10), angle)
        for layer, reach in ((covered, OUTLINE_WIDTH / 2), (inside, -OUTLINE_WIDTH / 2)):
            within = (reach - distance + 0.5).clip(0, 1)
            layer[kind - 1, level - 1, angle] = weights[0] @ within @ weights[1].T
    return Sprites(starts[0], starts[1], 1 - covered, inside)


def _distance(
    down: np.ndarray, across: np.ndarray, kind: int, radius: int, angle: int
) -> np.ndarray:
    """From each point to the shape's edge, negative inside. `radius` reaches the corners."""
    reach = np.hypot(down, across)
    if kind == CIRCLE:
        return reach - radius
    wedge = np.pi / (kind + 2)
    # Unturned, a square lies on a side and the others have a corner at the top.
    corner = 2 * np.pi * angle / ANGLES + (wedge if kind == SQUARE else 0)
    bearing = abs((np.arctan2(-across, -down) - corner) % (2 * wedge) - wedge)
    beyond = reach * np.cos(bearing) - radius * np.cos(wedge)
    aside = reach * np.sin(bearing) - radius * np.sin(wedge)
    return np.copysign(np.hypot(beyond, aside.clip(min=0)), beyond)


def _rounded(pictures: np.ndarray) -> np.ndarray:
    return np.rint(pictures, out=pictures).astype(np.uint8)
