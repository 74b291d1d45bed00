"""Sprites: copies of objects, each under a lattice action of its own.

A sprite is a row of integers. It names a source object, a dihedral action, the box to fill, how to
fill it, a stride at which to repeat, and any change of colours. With no copies it draws nothing.
"""

from functools import cache

import numpy as np

from relattice.arc.scene.kernels import helper, in_place
from relattice.arc.scene.motions import matrix
from relattice.arc.scene.objects import Objects
from relattice.arc.scene.scene import NOWHERE, Numbers
from relattice.lattice import Dihedral

SOURCE, EXAMPLE, TURN, TOP, LEFT, HEIGHT, WIDTH, DOWN, RIGHT, COPIES, FORM = range(11)
MAIN, MARKS, FIELDS = range(11, 14)
AS_IT_IS = -2
"""For `MAIN` or `MARKS`, in place of a new colour for the main one, or for all the others."""
CORNER, EXTENTS, STRIDE = slice(TOP, HEIGHT), slice(HEIGHT, DOWN), slice(DOWN, COPIES)
FLIP_ROWS, FLIP_COLUMNS, TRANSPOSE = 1, 2, 4
"""The bits of a turn."""
SCALED, STRETCHED, TILED, SOLID, OUTLINED = range(5)
"""The forms. A stretched sprite keeps its ends and repeats its middle line."""


def unmoved(objects: Objects, sources: Numbers) -> Numbers:
    sprites = np.zeros((len(sources), FIELDS), np.int64)
    sprites[:, SOURCE], sprites[:, EXAMPLE] = sources, objects.example[sources]
    sprites[:, CORNER], sprites[:, EXTENTS] = objects.boxes[sources, :2], objects.extents[sources]
    sprites[:, COPIES], sprites[:, MAIN:] = 1, AS_IT_IS
    return sprites


@cache
def turn_code(action: Dihedral) -> int:
    a, b, c, d = matrix(action)
    return FLIP_ROWS * (a + b < 0) + FLIP_COLUMNS * (c + d < 0) + TRANSPOSE * (a == 0)


@helper
def _source_line(line: int, length: int, own: int, form: int) -> int:
    if form == TILED:
        return line % own
    if length == own or (form == STRETCHED and line < own // 2):
        return line
    if form == STRETCHED:
        return max(own // 2, line - length + own)
    return line * own // length


@helper
def colour_at(sprite: Numbers, row: int, column: int, atlas: Numbers) -> int:
    """At a place in the sprite's box; `NOWHERE` where it is transparent. See `Objects.atlas`."""
    height, width, form = sprite[HEIGHT], sprite[WIDTH], sprite[FORM]
    entry = 4 * sprite[SOURCE]
    if form >= SOLID:
        inside = 0 < row < height - 1 and 0 < column < width - 1
        return NOWHERE if inside and form == OUTLINED else atlas[entry + 3]
    if sprite[TURN] & TRANSPOSE:
        row, column, height, width = column, row, width, height
    rows, columns = atlas[entry + 1], atlas[entry + 2]
    row, column = _source_line(row, height, rows, form), _source_line(column, width, columns, form)
    if sprite[TURN] & FLIP_ROWS:
        row = rows - 1 - row
    if sprite[TURN] & FLIP_COLUMNS:
        column = columns - 1 - column
    colour = atlas[atlas[entry] + row * columns + column]
    changed = sprite[MAIN if colour == atlas[entry + 3] else MARKS]
    return colour if colour == NOWHERE or changed == AS_IT_IS else changed


@helper
def window(sprite: Numbers, copy: int, height: int, width: int) -> tuple[int, ...]:
    """A copy's top and left, and the rows and columns of it that a grid of this size shows."""
    top, left = sprite[TOP] + copy * sprite[DOWN], sprite[LEFT] + copy * sprite[RIGHT]
    bottom, right = min(top + sprite[HEIGHT], height), min(left + sprite[WIDTH], width)
    return top, left, max(top, 0), bottom, max(left, 0), right


@in_place
def draw_sprites(sprites: Numbers, inks: Numbers, atlas: Numbers, canvas: Numbers) -> None:
    """In order, on `[scenes, height, width]`. An ink of `NOWHERE` keeps the source's colours."""
    _, height, width = canvas.shape
    for number in range(len(sprites)):
        sprite = sprites[number]
        for copy in range(sprite[COPIES]):
            top, left, first, bottom, start, right = window(sprite, copy, height, width)
            for row in range(first, bottom):
                for column in range(start, right):
                    colour = colour_at(sprite, row - top, column - left, atlas)
                    if colour != NOWHERE:
                        ink = inks[number]
                        canvas[sprite[EXAMPLE], row, column] = colour if ink == NOWHERE else ink
