"""Joining pictures where their marks agree. A mark is a cell off its picture's main colour."""

from typing import NamedTuple

import numpy as np

from relattice.arc.grids import MAX_SIDE, NO_COLOUR, Grid
from relattice.arc.scene.collage import Pictures, collage, orientations
from relattice.arc.scene.jigsaw import MOST_PIECES
from relattice.arc.scene.kernels import in_place
from relattice.arc.scene.scene import NOWHERE, Index, Numbers, Scene

MOST_MARKS = 120
"""With more, they are a texture."""
MARK_WEIGHT = 1000
"""One more mark that agrees outweighs any overlap of the bodies."""


class Join(NamedTuple):
    score: int
    piece: int
    picture: Index
    corner: tuple[int, int]


def joined(scene: Scene, pictures: Pictures, turns: int, scales: int) -> Index | None:
    """The first picture, then always the one that agrees best with the marks so far, on top.

    Pictures that agree with no mark are left out.
    """
    if len(pictures) > MOST_PIECES:
        return None
    placed, corners, loose = (
        [pictures[0]],
        np.zeros((1, 2), np.int64),
        dict(enumerate(pictures[1:])),
    )
    while (canvas := collage(placed, corners)) is not None:
        marks = collage([_marks(scene, each) for each in placed], corners)
        lowest = collage(placed[::-1], corners[::-1])
        assert marks is not None  # it has the canvas's size
        # Marks that have joined two pictures already are a second choice.
        joins = _joins(
            scene, canvas, np.where(lowest == canvas, marks, NOWHERE), loose, turns, scales
        )
        joins = joins or _joins(
            scene, canvas, np.where(marks == canvas, marks, NOWHERE), loose, turns, scales
        )
        if not joins:
            break
        best = max(joins, key=lambda join: join.score)
        del loose[best.piece]
        placed, corners = (
            [best.picture, *placed],
            np.vstack([best.corner, corners - corners.min(0)]),
        )
    return canvas if len(placed) > 1 else None


def _marks(scene: Scene, picture: Index) -> Index:
    colours = scene.cells[picture]
    main = np.bincount(colours.ravel(), minlength=NO_COLOUR)[:NO_COLOUR].argmax()
    return np.where(colours == main, NOWHERE, picture)


def _joins(
    scene: Scene, canvas: Index, marks: Index, loose: dict[int, Index], turns: int, scales: int
) -> list[Join]:
    if not 0 < (marks != NOWHERE).sum() <= MOST_MARKS:
        return []
    joins = []
    shown, marked = scene.cells[canvas], scene.cells[marks]
    for piece, picture in loose.items():
        for scale in range(1, min(scales, MAX_SIDE // max(picture.shape)) + 1):
            for way in orientations(picture.repeat(scale, 0).repeat(scale, 1), turns):
                colours = np.ascontiguousarray(scene.cells[way])
                score, top, left = _best_place(shown, marked, colours)
                joins.append(Join(score, piece, way, (top, left)))
    return [join for join in joins if join.score > 0]


def _best_place(shown: Grid, marks: Grid, piece: Grid) -> tuple[int, int, int]:
    """Score, top and left. Marks that agree count for a place. Against it count marks that are
    hidden by another colour, and the piece's cells in an agreeing colour that meet no mark."""
    (height, width), (rows, columns) = shown.shape, piece.shape
    agreed = np.zeros((height + rows, width + columns, NO_COLOUR), np.int32)
    return _search(shown, marks, piece, np.bincount(piece.ravel(), minlength=NO_COLOUR), agreed)


@in_place
def _search(
    shown: Grid, marks: Grid, piece: Grid, held: Numbers, agreed: np.ndarray
) -> tuple[int, int, int]:
    (height, width), (rows, columns) = shown.shape, piece.shape
    for row in range(height):
        for column in range(width):
            if marks[row, column] != NO_COLOUR:
                for r in range(rows):
                    for c in range(columns):
                        if piece[r, c] == marks[row, column]:
                            agreed[row - r + rows, column - c + columns, piece[r, c]] += 1
    best = best_top = best_left = 0
    for top in range(-rows, height):
        for left in range(-columns, width):
            score = 0
            for colour in range(NO_COLOUR):
                met = agreed[top + rows, left + columns, colour]
                score += MARK_WEIGHT * (4 * met - held[colour]) if met else 0
            if score <= best:
                continue
            for r in range(max(-top, 0), min(rows, height - top)):
                for c in range(max(-left, 0), min(columns, width - left)):
                    if piece[r, c] != NO_COLOUR and shown[top + r, left + c] != NO_COLOUR:
                        mark = marks[top + r, left + c]
                        hidden = (mark != NO_COLOUR) & (mark != piece[r, c])
                        score -= 2 * MARK_WEIGHT if hidden else 1
            if score > best:
                best, best_top, best_left = score, top, left
    return best, best_top, best_left
