"""A grid's own symmetries, found by correlating it with itself."""

import numpy as np

from relattice.arc.grids import Grid
from relattice.arc.scene.kernels import helper, in_place
from relattice.arc.scene.motions import index_map
from relattice.arc.scene.scene import NOWHERE, Flags, Index, Numbers, Scene, follow, full, memoized
from relattice.lattice import DIHEDRAL, Dihedral

MOST_SYMMETRIES = 24
"""The best attested; their compositions reach the rest."""
LEAST_OVERLAP = 0.15
"""Share of the known cells that a symmetry must be checked on."""
MOST_VOTERS = 150
"""Cells that vote for an offset. More would cost time and not change the winner."""


def placed(scene: Scene, action: Dihedral, down: int, right: int) -> Index:
    """`action` on the whole grid, then a translation."""
    turned = index_map(action, scene.shape)
    height, width = turned.shape
    index = scene.everywhere(NOWHERE)
    rows = slice(max(down, 0), min(height + down, scene.shape[0]))
    columns = slice(max(right, 0), min(width + right, scene.shape[1]))
    index[rows, columns] = turned[
        rows.start - down : rows.stop - down, columns.start - right : columns.stop - right
    ]
    return index


@memoized
def restored(scene: Scene, hidden: int) -> Index:
    """Cells of the `hidden` colour attend to their images under symmetries of the other cells."""
    known = np.where(scene.grid == hidden, NOWHERE, scene.grid)
    index = np.where(known == NOWHERE, NOWHERE, scene.index)
    if not 0 < scene.histogram[hidden] < known.size:
        return index
    least = max(2, int(LEAST_OVERLAP * (known.size - scene.histogram[hidden])))
    # The foreground rules out most offsets, so it goes first; else each offset on an almost empty
    # grid would cost a whole scan.
    ahead = _ahead(scene, scene.foreground & (known != NOWHERE)), _ahead(scene, known != NOWHERE)
    found = []
    for number, action in enumerate(DIHEDRAL):
        turned = known.ravel()[index_map(action, scene.shape)]
        support = _offsets(scene, turned)
        _support(known, turned, *ahead, least, support)
        if not number:
            support[scene.shape[0] - 1, scene.shape[1] - 1] = 0
        sound = support.ravel().nonzero()[0]
        for best in sound[(-support.take(sound)).argsort(kind="stable")[:MOST_SYMMETRIES]].tolist():
            found.append((-support.item(best), number, *_offset(best, support, turned)))
    masks = [placed(scene, DIHEDRAL[n], *at) for _, n, *at in sorted(found)[:MOST_SYMMETRIES]]
    missing = known.size + 1
    while missing > (missing := int((index == NOWHERE).sum())) > 0:
        for mask in masks:
            index = np.where(index == NOWHERE, follow(mask, index), index)
    return index


@memoized
def best_placement(scene: Scene, action: Dihedral) -> tuple[int, int] | None:
    """The translation after `action` that lays the most foreground on its own colour."""
    turned = index_map(action, scene.shape)
    cells, votes = np.flatnonzero(scene.foreground), _offsets(scene, turned)
    places = (scene.rows * votes.shape[1] + scene.columns).take(cells)
    _vote(scene.cells, scene.background, cells, places, turned, votes.shape[1], votes.ravel())
    best = int(votes.argmax())
    return _offset(best, votes, turned) if votes.flat[best] > 0 else None


@memoized
def period(scene: Scene, axis: int, exact: bool) -> int:
    """The shift along `axis` that disturbs the grid least; the whole side if none stands out."""
    lines = scene.grid if axis == 0 else scene.grid.T
    side = len(lines)
    differ = (lines[:, None] != lines[None]).mean(2)
    shifts = range(1, side if exact else side * 2 // 3 + 1)
    errors = [differ.diagonal(shift).mean() for shift in shifts]
    if not errors or min(errors) > (0 if exact else 0.8 * differ.mean()):
        return side
    # With noise the best shift is any multiple of the period, so look among its divisors.
    best, tolerated = shifts[np.argmin(errors)], min(errors) + 0.3 * differ.mean() * (not exact)
    return next(s for s in shifts if best % s == 0 and errors[s - 1] <= tolerated)


def _offsets(scene: Scene, turned: Numbers) -> Numbers:
    """A zero for each offset at which the two overlap."""
    (height, width), (rows, columns) = scene.shape, turned.shape
    return full((height + rows - 1, width + columns - 1), 0)


def _offset(position: int, table: Numbers, turned: Numbers) -> tuple[int, int]:
    row, column = divmod(position, table.shape[1])
    return row - turned.shape[0] + 1, column - turned.shape[1] + 1


def _ahead(scene: Scene, cells: Flags) -> Numbers:
    """[height, width + 1]: the column of the first of the cells from each one on, or the width."""
    height, width = scene.shape
    columns = full((height, width + 1), width)
    np.copyto(columns[:, :-1], scene.columns, where=cells)
    return np.minimum.accumulate(columns[:, ::-1], 1)[:, ::-1].copy()


@in_place
def _support(
    known: Grid, turned: Grid, foreground: Numbers, cells: Numbers, least: int, support: Numbers
) -> None:
    """For every offset, the foreground cells that agree; 0 if any known cells disagree."""
    (height, width), (rows, columns) = known.shape, turned.shape
    for down in range(1 - rows, height):
        top, bottom = max(down, 0), min(rows + down, height)
        for right in range(1 - columns, width):
            left, end = max(right, 0), min(columns + right, width)
            overlap = (top, bottom, left, end, down, right)
            if (bottom - top) * (end - left) >= least:
                agreed = _agreeing(known, turned, foreground, overlap)
                if agreed and _agreeing(known, turned, cells, overlap) >= least:
                    support[down + rows - 1, right + columns - 1] = agreed


@helper
def _agreeing(known: Grid, turned: Grid, ahead: Numbers, overlap: tuple[int, ...]) -> int:
    """Of the cells that `ahead` leads to, those with a known image; 0 if any differs from it."""
    top, bottom, left, end, down, right = overlap
    count = 0
    for row in range(top, bottom):
        column = ahead[row, left]
        while column < end:
            image = turned[row - down, column - right]
            if image != NOWHERE:
                if image != known[row, column]:
                    return 0
                count += 1
            column = ahead[row, column + 1]
    return count


@in_place
def _vote(
    colours: Numbers,
    background: int,
    cells: Index,
    places: Index,
    turned: Index,
    span: int,
    votes: Numbers,
) -> None:
    """For every offset, pairs of different foreground `cells` that agree less those that clash.
    `places` are the same cells in the rows of `votes`, which are `span` long."""
    (rows, columns), voter = turned.shape, 0
    for row in range(rows):
        for column in range(columns):
            source = turned[row, column]
            colour = colours[source]
            voter += colour != background
            if colour != background and voter % (len(cells) // MOST_VOTERS + 1) == 0:
                origin = (rows - 1 - row) * span + columns - 1 - column
                for i in range(len(cells)):
                    if cells[i] != source:
                        votes[origin + places[i]] += 1 if colours[cells[i]] == colour else -2
