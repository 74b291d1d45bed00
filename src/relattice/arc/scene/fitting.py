"""Finding where a sprite fits: on another object, or in its gaps."""

from relattice.arc.scene.bodies import FREE
from relattice.arc.scene.kernels import helper, in_place
from relattice.arc.scene.scene import NOWHERE, Numbers
from relattice.arc.scene.sprites import (
    COPIES,
    EXAMPLE,
    HEIGHT,
    LEFT,
    SOURCE,
    TOP,
    TRANSPOSE,
    TURN,
    WIDTH,
    colour_at,
)

BY_COLOUR, BY_SHAPE, BY_OUTLINE, SNUGLY, FLUSH = range(5)
MOST_FITTED_CELLS = 900
"""In the box of a sprite, or of what it is fitted to."""


@helper
def _covering(sprite: Numbers, anchor: Numbers, atlas: Numbers, cells: Numbers, way: int) -> int:
    """0 unless it covers each cell of the anchor: in that cell's colour, with the whole of one
    colour of its own, or anyhow. Then 1 more than the cells whose colours agree.

    `cells` counts its source's colours, and last the anchor's cells.
    """
    down, right = anchor[TOP] - sprite[TOP], anchor[LEFT] - sprite[LEFT]
    first, score = NOWHERE, 1
    for row in range(anchor[HEIGHT]):
        for column in range(anchor[WIDTH]):
            below = colour_at(anchor, row, column, atlas)
            if below != NOWHERE:
                above = colour_at(sprite, row + down, column + right, atlas)
                first = above if first == NOWHERE else first
                if above == NOWHERE or (way == BY_COLOUR and above != below):
                    return 0
                if way == BY_SHAPE and (above != first or cells[above] != cells[-1]):
                    return 0
                score += above == below
    return score


@helper
def _in_box(sprite: Numbers, row: int, column: int) -> bool:
    return 0 <= row - sprite[TOP] < sprite[HEIGHT] and 0 <= column - sprite[LEFT] < sprite[WIDTH]


@helper
def _contacts(
    sprite: Numbers, anchor: Numbers, atlas: Numbers, obstacles: Numbers, way: int
) -> int:
    """The sides that it shares with the anchor. 0 if it lands on anything or lies outside the
    anchor's box or, where it must be flush, if it leaves a gap beside itself within that box."""
    grid, contacts, inside = obstacles[sprite[EXAMPLE]], 0, False
    height, width = grid.shape
    for row in range(sprite[TOP], sprite[TOP] + sprite[HEIGHT]):
        for column in range(sprite[LEFT], sprite[LEFT] + sprite[WIDTH]):
            if colour_at(sprite, row - sprite[TOP], column - sprite[LEFT], atlas) == NOWHERE:
                continue
            if not (0 <= row < height and 0 <= column < width):
                return 0
            if grid[row, column] != FREE and grid[row, column] != sprite[SOURCE]:
                return 0
            inside |= _in_box(anchor, row, column)
            for side in range(1, 9, 2):  # of the nine cells around
                r, c = row + side // 3 - 1, column + side % 3 - 1
                if 0 <= r < height and 0 <= c < width:
                    contacts += grid[r, c] == anchor[SOURCE]
                    gap = way == FLUSH and grid[r, c] == FREE and _in_box(anchor, r, c)
                    if gap and not (
                        _in_box(sprite, r, c)
                        and colour_at(sprite, r - sprite[TOP], c - sprite[LEFT], atlas) != NOWHERE
                    ):
                        return 0
    return contacts * inside


@helper
def _places(length: int, margin: int, start: int, extent: int, side: int, way: int) -> range:
    """Where a box of this `length` may begin, along one axis. To cover the anchor it must hold the
    anchor's box. To lie snugly it must meet that box, with only its `margin` outside the grid."""
    if way >= SNUGLY:
        first, last = max(start + 1 - length, -margin), side - length + margin
        return range(first, min(start + extent, last + 1))
    return range(start + extent - length, start + 1)


@in_place
def fit(
    sprites: Numbers,
    anchors: Numbers,
    way: int,
    turns: int,
    scales: Numbers,
    margins: Numbers,
    cells: Numbers,
    atlas: Numbers,
    obstacles: Numbers,
) -> None:
    """Give each sprite its best turn and place on its anchor, at its scale. In place of its
    copies, leave the score of that fit: 0 for none."""
    _, rows, columns = obstacles.shape
    for number in range(len(sprites)):
        sprite, anchor, margin = sprites[number], anchors[number], margins[number]
        own = sprite[HEIGHT] * scales[number], sprite[WIDTH] * scales[number]
        best, found = 0, (0, 0, 0, 1, 1)
        small = max(own[0] * own[1], anchor[HEIGHT] * anchor[WIDTH]) <= MOST_FITTED_CELLS
        for turn in range(turns if small and scales[number] else 0):
            height, width = (own[1], own[0]) if turn & TRANSPOSE else own
            sprite[TURN], sprite[HEIGHT], sprite[WIDTH] = turn, height, width
            for top in _places(height, margin, anchor[TOP], anchor[HEIGHT], rows, way):
                for left in _places(width, margin, anchor[LEFT], anchor[WIDTH], columns, way):
                    sprite[TOP], sprite[LEFT] = top, left
                    if way >= SNUGLY:
                        score = _contacts(sprite, anchor, atlas, obstacles, way)
                    else:
                        score = _covering(sprite, anchor, atlas, cells[number], way)
                    if score > best:
                        best, found = score, (turn, sprite[TOP], sprite[LEFT], height, width)
        sprite[TURN], sprite[TOP], sprite[LEFT], sprite[HEIGHT], sprite[WIDTH] = found
        sprite[COPIES] = best
