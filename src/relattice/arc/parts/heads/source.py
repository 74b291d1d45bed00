"""Heads that look past the frame, at parts of the layer's input that the canvas does not show."""

from collections.abc import Iterator
from itertools import islice
from math import factorial, log2

import numpy as np

from relattice.arc.grids import LineNumber
from relattice.arc.parts.base import Head, attend
from relattice.arc.parts.heads.actions import Turn
from relattice.arc.parts.heads.panels import Overlay
from relattice.arc.parts.heads.pools import Touching, Vote
from relattice.arc.parts.heads.roles import Landmark, Ranked, Spot
from relattice.arc.parts.heads.symmetry import Restore
from relattice.arc.scene.demonstrations import Demonstrations
from relattice.arc.scene.motions import first_foreground, index_map
from relattice.arc.scene.scene import Index, Scene, follow
from relattice.arc.scene.segments import Segments
from relattice.arc.scene.sheets import MOST_SHEETS, layout, sheet, sheets
from relattice.arc.scene.votes import Reduction, elected
from relattice.lattice import Dihedral

MOST_REORDERED, PILE_ORDERS = 6, 3
"""The sheets in a pile whose order is sought, and the orders kept where several fit."""


class Before(Head):
    """Another head's action on the whole input, seen through the frame."""

    head: Head
    BITS, STATIC, READS_SOURCE = 1.5, True, True

    def __str__(self) -> str:
        return f"{self.head} (in the whole input)"

    @classmethod
    def propose(cls, demos: Demonstrations) -> Iterator["Before"]:
        if demos.framed:
            for family in (Turn, Spot, Ranked, Landmark, Restore, Overlay, Vote, Touching):
                yield from map(cls, family.propose(demos.unframed))

    def mask(self, scene: Scene) -> Index:
        return follow(scene.frame, attend(scene.source, self.head))


class Input(Head):
    BITS, STATIC, READS_SOURCE = 1, True, True

    def __str__(self) -> str:
        return "the cell as the input has it"

    @classmethod
    def propose(cls, demos: Demonstrations) -> Iterator["Input"]:
        if demos.framed and all(scene.shape == scene.source.shape for scene in demos.scenes):
            yield cls()

    def mask(self, scene: Scene) -> Index:
        return scene.source.at(scene.rows, scene.columns)


class Sheet(Head):
    row: LineNumber
    column: LineNumber
    mirrored: bool = False
    BITS, STATIC, READS_SOURCE = 2, True, True

    def __str__(self) -> str:
        place = f"row {self.row + 1}, column {self.column + 1}"
        return f"the input's sheet in {place}" + ", folded over" * self.mirrored

    @classmethod
    def propose(cls, demos: Demonstrations) -> Iterator["Sheet"]:
        for place in layout(demos.scenes):
            yield from (cls(*place, mirrored) for mirrored in (False, True))

    def mask(self, scene: Scene) -> Index:
        fold = Dihedral(flip_rows=self.row % 2 == 1, flip_columns=self.column % 2 == 1)
        index = sheet(scene, self.row, self.column)
        return index.ravel()[index_map(fold, scene.shape)] if self.mirrored else index


class Pile(Head):
    """All the input's sheets on top of each other, with the background see-through.

    `order` lists them from the top down, by their numbers in reading order, unless that is it.
    """

    order: tuple[LineNumber, ...] = ()
    BITS, READS_SOURCE = 6, True

    def __str__(self) -> str:
        order = ", ".join(str(number + 1) for number in self.order)
        return f"the first of the input's sheets{order and f' {order}'} with foreground here"

    @property
    def bits(self) -> float:
        return self.BITS + log2(factorial(len(self.order)))

    @classmethod
    def propose(cls, demos: Demonstrations) -> Iterator["Pile"]:
        if places := layout(demos.scenes):
            yield cls()
            if 2 < len(places) <= MOST_REORDERED:
                yield from map(cls, islice(_pile_orders(demos, places), PILE_ORDERS))

    def mask(self, scene: Scene) -> Index:
        places = list(np.ndindex(*np.clip(sheets(scene), 1, MOST_SHEETS)))
        places = [places[number] for number in self.order if number < len(places)] or places
        return first_foreground(scene.source, [sheet(scene, *place) for place in places])


def _pile_orders(demos: Demonstrations, places: list[tuple[int, int]]) -> Iterator[tuple[int, ...]]:
    """The other orders in which the sheets give the targets, wherever any has foreground."""
    seen = [np.array([s.source.seen(sheet(s, *p)).ravel() for p in places]) for s in demos.scenes]
    shows = np.hstack([each != s.background for each, s in zip(seen, demos.scenes, strict=True)])
    wrong = shows & (np.hstack(seen) != np.hstack([target.ravel() for target in demos.targets]))

    def orders(above: tuple[int, ...]) -> Iterator[tuple[int, ...]]:
        if len(above) == len(places):
            yield above
        hidden = shows[list(above)].any(0)
        for number in range(len(places)):
            if number not in above and not (wrong[number] & ~hidden).any():
                yield from orders((*above, number))

    return (order for order in orders(()) if order != tuple(sorted(order)))


class Stretched(Head):
    """The whole input scaled to the canvas; scaling down, each block holds a vote."""

    reduction: Reduction
    BITS, READS_SOURCE = 2, True

    def __str__(self) -> str:
        return f"the {self.reduction} here in the input scaled to the canvas"

    @classmethod
    def propose(cls, demos: Demonstrations) -> Iterator["Stretched"]:
        return map(cls, Reduction if demos.framed else ())

    def mask(self, scene: Scene) -> Index:
        source = scene.source
        (height, width), (rows, columns) = source.shape, np.minimum(source.shape, scene.shape)
        blocks = source.rows * rows // height * columns + source.columns * columns // width
        own = (
            scene.rows * rows // scene.shape[0] * columns
            + scene.columns * columns // scene.shape[1]
        )
        return elected(Segments(source, blocks), self.reduction)[own]
