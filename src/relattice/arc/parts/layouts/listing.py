"""Which objects a layout takes, and in what order."""

import numpy as np

from relattice.arc.parts.base import Part
from relattice.arc.parts.objects.expressions import Property, Quantity, having, value
from relattice.arc.parts.objects.properties import Hued
from relattice.arc.parts.objects.quantities import Own
from relattice.arc.scene.grouping import Grouping
from relattice.arc.scene.objects import Objects, objects_in
from relattice.arc.scene.scene import Flags, Numbers, Scene, memoized
from relattice.arc.scene.segments import Segments
from relattice.arc.scene.steps import Choice


def lie_across(found: Segments) -> bool:
    return bool(found.count and np.ptp(found.left) > np.ptp(found.top))


class Sorting(Choice):
    ALONG = "in the order that they lie", 0.5
    RIGHTWARDS = "from left to right", 1.5
    DOWNWARDS = "from top to bottom", 1.5
    READING = "in reading order", 2
    BACK = "against the order that they lie", 3

    def keys(self, objects: Objects) -> Numbers:
        """[objects]: the least comes first."""
        if self is Sorting.READING:
            return np.arange(objects.count)
        if self in (Sorting.RIGHTWARDS, Sorting.DOWNWARDS):
            return objects.boxes[:, int(self is Sorting.RIGHTWARDS)]
        along = objects.joined(lambda _, found: found.left if lie_across(found) else found.top)
        return along if self is Sorting.ALONG else -along


class Ranking(Part):
    quantity: Quantity
    least: bool = False
    BITS = 0.5

    def __str__(self) -> str:
        return f"from the {'least' if self.least else 'greatest'} {self.quantity}"

    def keys(self, objects: Objects) -> Numbers:
        return value(objects, self.quantity) * (1 if self.least else -1)


Order = Sorting | Ranking


class Listing(Part):
    """Ties in the order are left in reading order. `distinct` drops later exact copies."""

    grouping: Grouping
    properties: tuple[Property, ...] = ()
    order: Order = Sorting.ALONG
    distinct: bool = False

    def __str__(self) -> str:
        which = " that " + " and ".join(map(str, self.properties)) if self.properties else ""
        return f"{'different ' * self.distinct}{self.grouping}{which}"

    def table(self, scene: Scene, shown: Quantity | None) -> Objects | None:
        """None where there are too many objects to relate, and this listing or the number that
        is `shown` of each may relate them."""
        key = self.order.quantity if isinstance(self.order, Ranking) else None
        plain = all(isinstance(part, Hued | Own | None) for part in (*self.properties, key, shown))
        return objects_in(scene, self.grouping) or (_table(scene, self.grouping) if plain else None)

    def members(self, objects: Objects) -> Numbers:
        """Their rows in the table, in order."""
        chosen = having(objects, self.properties)
        chosen &= originals(objects) if self.distinct else True
        chosen &= True if self.properties else drawn(objects)
        ordered = in_order(objects, self.order)
        return ordered[chosen[ordered]]


@memoized
def in_order(objects: Objects, order: Order) -> Numbers:
    return np.argsort(order.keys(objects), kind="stable")


@memoized
def _table(scene: Scene, grouping: Grouping) -> Objects:
    return Objects([scene], grouping)


def drawn(objects: Objects) -> Flags:
    """All but the patches of background, which are listed only for some property."""
    return (objects.colour != objects.background) | (objects.grouping is not Grouping.PATCH)


@memoized
def originals(objects: Objects) -> Flags:
    """Whether each is the first of its exact copies."""
    prints = objects.joined(lambda _, found: found.fingerprints[:, 0])
    firsts = np.unique(prints + objects.example, return_index=True)[1]
    return np.isin(np.arange(objects.count), firsts)
