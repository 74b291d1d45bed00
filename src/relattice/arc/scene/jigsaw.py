"""Fitting pictures together by their outlines: exact cover, by backtracking over bit sets."""

from collections.abc import Iterator
from itertools import count

import numpy as np

from relattice.arc.scene.collage import Pictures, collage, orientations, shapes_of
from relattice.arc.scene.grouping import components
from relattice.arc.scene.scene import NOWHERE, Flags, Index

MOST_PIECES = 12
MOST_STEPS = 2000
"""For each space to fill. Puzzles that are made for people take a few dozen."""

Placed = tuple[int, Index, tuple[int, int]]
"""A piece's number, its picture as turned, and its top left corner."""


def rectangle(pieces: Pictures, turns: int) -> Index | None:
    """The squarest rectangle that all the pieces fill. The first of them is never turned."""
    area = sum(int((piece != NOWHERE).sum()) for piece in pieces)
    if len(pieces) > MOST_PIECES or not area:
        return None
    ways = [orientations(piece, turns if number else 1) for number, piece in enumerate(pieces)]
    least = shapes_of(pieces[: 1 if turns > 1 else None]).max(0)
    shapes = [(rows, area // rows) for rows in range(1, area + 1) if area % rows == 0]
    for shape in sorted(shapes, key=sum):
        if (least <= shape).all() and (placed := _cover(np.ones(shape, bool), ways)):
            return _drawn(placed)
    return None


def plugged(host: Index, pieces: Pictures, turns: int) -> Index | None:
    """The host, with each gap in its box filled by pieces where some fill it exactly.

    A piece is used again only for a gap that the unused ones cannot fill.
    """
    gaps = components((host == NOWHERE) - 1, 1)
    if not 0 <= gaps.max() < MOST_PIECES or len(pieces) > MOST_PIECES:
        return None
    ways = [orientations(piece, turns) for piece in pieces]
    placed: list[Placed] = []
    for gap in range(gaps.max() + 1):
        used = {number for number, *_ in placed}
        unused = [[] if number in used else each for number, each in enumerate(ways)]
        placed += _cover(gaps == gap, unused) or _cover(gaps == gap, ways)
    return _drawn([*placed, (NOWHERE, host, (0, 0))]) if placed else None


def _drawn(placed: list[Placed]) -> Index | None:
    _, pictures, corners = zip(*placed, strict=True)
    return collage(pictures, np.array(corners))


def _cover(space: Flags, ways: list[list[Index]]) -> list[Placed]:
    """Pieces that fill the space, each at most once and the least turned first; or none."""
    # Rows are far enough apart that a piece which sticks out at one side meets no free cell.
    stride = space.shape[1] + max((way.shape[1] for each in ways for way in each), default=0)
    options: dict[tuple[int, int], tuple[int, Index, int]] = {}
    for number, each in enumerate(ways):
        for turn, picture in enumerate(each):
            if cells := _bit_set(picture != NOWHERE, stride):
                first = _lowest(cells)
                options.setdefault((number, cells >> first), (turn, picture, first))
    ordered = sorted(options.items(), key=lambda option: option[1][0])
    steps = count()

    def fillings(free: int, used: int) -> Iterator[list[Placed]]:
        if not free:
            yield []
        elif next(steps) < MOST_STEPS:
            cell = _lowest(free)
            for (number, cells), (_, picture, first) in ordered:
                if not used >> number & 1 and not cells << cell & ~free:
                    corner = cell // stride - first // stride, cell % stride - first % stride
                    for rest in fillings(free ^ cells << cell, used | 1 << number):
                        yield [(number, picture, corner), *rest]

    return next(fillings(_bit_set(space, stride), 0), [])


def _bit_set(cells: Flags, stride: int) -> int:
    padded = np.zeros((len(cells), stride), bool)
    padded[:, : cells.shape[1]] = cells
    return int.from_bytes(np.packbits(padded, bitorder="little").tobytes(), "little")


def _lowest(bits: int) -> int:
    return (bits & -bits).bit_length() - 1
