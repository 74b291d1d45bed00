"""The sets of objects that short properties describe."""

from collections.abc import Iterator
from functools import cached_property
from itertools import product

import numpy as np

from relattice.arc.parts.base import FLAG_BITS
from relattice.arc.parts.layouts.listing import Listing, Order, Ranking, Sorting, drawn, originals
from relattice.arc.parts.objects.expressions import Property, Quantity, options, value
from relattice.arc.parts.objects.properties import Build, Built, Hued
from relattice.arc.scene.grouping import Grouping
from relattice.arc.scene.objects import Objects
from relattice.arc.scene.scene import Flags, Numbers

MOST_COMPARED = 160
"""Objects in all the examples. Relating more takes too long."""
SIZABLE = Built(Build.DOT, negated=True)
PAIRED = 24
"""So many of the shortest properties are also tried two at a time."""


class Subsets:
    """Different subsets of a table of objects, the shortest description first."""

    def __init__(self, objects: Objects, related: bool) -> None:
        """Unless `related`, the objects are told apart by colour and size alone."""
        self.objects = objects
        related &= objects.count <= MOST_COMPARED and objects.grouping is not Grouping.CELL
        self.quantities: list[Quantity] = options(objects, Quantity) if related else []
        singles = options(objects, Property) if related else [*Hued.options(objects), SIZABLE]
        held = np.array([drawn(objects), *(value(objects, each) for each in singles)])
        described = [(), *((each,) for each in singles)]
        bits = np.array([0, *(each.bits for each in singles)])
        first, second = np.array(np.triu_indices(min(PAIRED, len(singles)), 1)) + 1
        described += [described[a] + described[b] for a, b in zip(first, second, strict=True)]
        held = np.vstack([held, held[first] & held[second], held[0] & originals(objects)])
        bits = np.concatenate([bits, bits[first] + bits[second], [FLAG_BITS]])
        rows: dict[bytes, int] = {}
        for row in bits.argsort(kind="stable").tolist():
            rows.setdefault(held[row].tobytes(), row)
        kept = list(rows.values())
        self._described = [described[row] if row < len(described) else None for row in kept]
        self.held: Flags = held[kept]
        """[subsets, objects]"""
        self.bits = bits[kept]
        self.in_example = objects.example[:, None] == np.arange(len(objects.scenes))

    def listing(self, row: int, order: Order = Sorting.ALONG) -> Listing:
        properties = self._described[row]
        return Listing(self.objects.grouping, properties or (), order, properties is None)

    def sums(self, values: Numbers) -> Numbers:
        """[objects, kinds] -> [subsets, examples, kinds]"""
        spread = self.in_example[..., None] * values[:, None].astype(np.float32)
        sums = self.held.astype(np.float32) @ spread.reshape(len(values), -1)
        return sums.reshape(len(self.held), *spread.shape[1:]).astype(np.int64)

    def greatest(self, values: Numbers, rows: Numbers | slice = slice(None)) -> Numbers:
        """[objects, kinds] -> [subsets, examples, kinds], for values that are not negative."""
        spread = self.held[rows, :, None] * values
        bounds = zip(self.objects.starts, self.objects.counts, strict=True)
        return np.stack([spread[:, a : a + n].max(1, initial=0) for a, n in bounds], 1)

    @cached_property
    def rankings(self) -> list[Ranking]:
        return [Ranking(*each) for each in product(self.quantities, (False, True))]

    @cached_property
    def orders(self) -> list[Order]:
        orders: list[Order] = [*Sorting, *self.rankings]
        return sorted(orders, key=lambda order: order.bits)

    def firsts(self, wanted: Flags) -> Iterator[Listing]:
        """Listings that start with a wanted object in every example, and owe that to no tie."""
        hits, misses = np.moveaxis(self.sums(np.stack([wanted, ~wanted], 1)), 2, 0)
        possible = hits.all(1)
        yield from map(self.listing, np.flatnonzero(possible & ~misses.any(1))[:PAIRED].tolist())
        rows = np.flatnonzero(possible & misses.any(1))[:PAIRED]
        rankings = self.rankings
        if len(rows) and rankings:
            keys = np.array([ranking.keys(self.objects) for ranking in rankings]).T
            merits = keys.max() + 1 - keys
            best, rival = (self.greatest(merits * f[:, None], rows) for f in (wanted, ~wanted))
            for row, ranking in np.argwhere((best > rival).all(1)).tolist():
                yield self.listing(rows[row], rankings[ranking])
