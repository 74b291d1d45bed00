"""How an object stands among all the others: what lies over it, and what sets it apart."""

from collections.abc import Iterator

import numpy as np

from relattice.arc.parts.objects.expressions import Property, Quantity, options, value
from relattice.arc.parts.objects.quantities import Amount, Own
from relattice.arc.scene.depths import layers_above
from relattice.arc.scene.grouping import Grouping
from relattice.arc.scene.objects import Objects
from relattice.arc.scene.scene import Flags, Numbers


class Covered(Quantity):
    BITS = 3

    def __str__(self) -> str:
        return "number of others that lie over it"

    @classmethod
    def options(cls, objects: Objects) -> Iterator["Covered"]:
        if objects.grouping in (Grouping.COLOUR, Grouping.PIECE):
            yield cls()

    def evaluate(self, objects: Objects) -> Numbers:
        return objects.joined(lambda _, found: layers_above(found))


class Remoteness(Quantity):
    BITS = 4

    def __str__(self) -> str:
        return "distance from the grid's centre"

    @classmethod
    def options(cls, objects: Objects) -> Iterator["Remoteness"]:
        yield cls()

    def evaluate(self, objects: Objects) -> Numbers:
        offsets = objects.boxes[:, :2] + objects.boxes[:, 2:] + 1 - objects.grid_extents
        return np.abs(offsets).sum(1) // 2


class Odd(Property):
    """The odd one out."""

    quantity: Quantity
    BITS = 2

    def __str__(self) -> str:
        return f"has a {self.quantity} that no other has"

    @classmethod
    def options(cls, objects: Objects) -> Iterator["Odd"]:
        return (cls(each) for each in options(objects, Quantity) if isinstance(each, Own | Amount))

    def evaluate(self, objects: Objects) -> Flags:
        values = value(objects, self.quantity)
        return ~(objects.others & (values == values[:, None])).any(1)
