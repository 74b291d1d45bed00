"""Placing objects one after another, in the order of some number."""

from collections.abc import Iterator
from itertools import product

import numpy as np

from relattice.arc.parts.objects.expressions import Quantity, value
from relattice.arc.parts.objects.placements import Couples, Placement
from relattice.arc.parts.objects.quantities import Clearance, Own
from relattice.arc.scene import sprites as sprite
from relattice.arc.scene.objects import Objects
from relattice.arc.scene.scene import Numbers
from relattice.arc.scene.steps import SIDES, SideStep
from relattice.arc.scene.traits import Trait


class Queued(Placement):
    """From the border on one `side`. Across the queue each stays, or goes to the `wall`."""

    side: SideStep
    order: Quantity
    greatest: bool = False
    wall: SideStep | None = None
    spaced: bool = False
    BITS = 3

    def words(self, anchor: str) -> str:
        wall = f", as far {self.wall.way} as it goes" if self.wall else ""
        first = f"{'greatest' if self.greatest else 'least'} {self.order} first"
        return f"{self.side.way} into a queue{' with gaps' * self.spaced}{wall}, {first}"

    @classmethod
    def options(cls, objects: Objects, anchored: bool) -> Iterator["Queued"]:
        for side, spaced in product(SIDES, (False, True)) if not anchored else ():
            orders = [(Clearance(side), False), (Own(Trait.SIZE), False), (Own(Trait.SIZE), True)]
            for order, wall in product(orders, (None, side.turned(), -side.turned())):
                yield cls(side, *order, wall, spaced)

    def sprites(self, couples: Couples) -> Numbers:
        sprites, axis = couples.unmoved.copy(), abs(self.side.columns)
        keys = value(couples.objects, self.order)[couples.sources] * (-1 if self.greatest else 1)
        order = np.lexsort((keys, sprites[:, sprite.EXAMPLE]))
        # One that is at the head of the queue already takes room, though it does not move.
        queuing = couples.moving | (
            value(couples.objects, Clearance(self.side))[couples.sources] == 0
        )
        lengths = (queuing * (sprites[:, sprite.HEIGHT + axis] + self.spaced))[order]
        before, examples = lengths.cumsum() - lengths, sprites[order, sprite.EXAMPLE]
        depths = np.empty_like(before)
        depths[order] = before - before[examples.searchsorted(examples)]
        room = couples.grid[:, 2:] + 1 - sprites[:, sprite.EXTENTS]
        for side, depth in ((self.side, depths), (self.wall, 0)):
            if side:
                axis = abs(side.columns)
                sprites[:, sprite.TOP + axis] = room[:, axis] - depth if sum(side) > 0 else depth
        return sprites
