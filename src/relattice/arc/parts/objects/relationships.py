"""How one object stands to another: alike, near, or next in some order."""

from collections.abc import Iterator
from itertools import product

import numpy as np

from relattice.arc.parts.objects.expressions import (
    Property,
    Quantity,
    Relationship,
    predicate,
    ranks,
    value,
)
from relattice.arc.parts.objects.quantities import MIXED, Clearance, Own
from relattice.arc.scene.objects import Objects
from relattice.arc.scene.scene import Flags
from relattice.arc.scene.steps import LEFT, SIDES, UP, Choice, SideStep
from relattice.arc.scene.traits import Trait

BOTH = (False, True)
PLACES = (Clearance(LEFT), Clearance(UP))


class Tie(Choice):
    COLOUR = "has its colour", 1
    SHAPE = "has its shape", 1.5
    TURNED_SHAPE = "has its shape, however turned", 2.5
    COPY = "is an exact copy of it", 3.5
    BOX = "has a box like its own", 3.5
    ANY_COLOUR = "has a colour in common with it", 2.5
    MARK = "has the same mark colour", 3.5
    ITS_MARK = "has the colour of its mark", 3
    AS_MARK = "has its colour as a mark", 3
    CONTACT = "is in contact with it", 1.5
    AROUND = "is around it", 2
    INSIDE = "is inside it", 2
    IN_LINE = "is in line with it", 2
    ROW = "is in its rows", 3
    COLUMN = "is in its columns", 3
    DIAGONAL = "is on a diagonal with it", 4.5
    HOLE = "has a hole or notch of its shape", 2.5
    PLUG = "has the shape of its hole or notch", 2.5

    def turned(self) -> "Tie":
        return {Tie.ROW: Tie.COLUMN, Tie.COLUMN: Tie.ROW}.get(self, self)


OF_MIXTURES = (Tie.ANY_COLOUR, Tie.MARK, Tie.ITS_MARK, Tie.AS_MARK)


def _equal(keys: np.ndarray) -> Flags:
    return keys[:, None] == keys


class Tied(Relationship):
    tie: Tie
    negated: bool = False

    def __str__(self) -> str:
        return predicate(str(self.tie), self.negated)

    @classmethod
    def options(cls, objects: Objects) -> Iterator["Tied"]:
        ties = [tie for tie in Tie if objects.grouping in MIXED or tie not in OF_MIXTURES]
        return (cls(tie, negated) for tie, negated in product(ties, BOTH))

    def evaluate(self, objects: Objects) -> Flags:
        holds = ~value(objects, Tied(self.tie)) if self.negated else self._holds(objects)
        return holds & objects.others

    def _holds(self, objects: Objects) -> Flags:
        match self.tie:
            case Tie.COLOUR:
                return _equal(objects.colour)
            case Tie.SHAPE:
                return _equal(objects.joined(lambda _, found: found.outlines[:, 0]))
            case Tie.TURNED_SHAPE:
                return _equal(objects.joined(lambda _, found: found.outlines.min(1)))
            case Tie.COPY:
                return _equal(objects.joined(lambda _, found: found.fingerprints[:, 0]))
            case Tie.BOX:
                return _equal(objects.extents[:, 0]) & _equal(objects.extents[:, 1])
            case Tie.ANY_COLOUR:
                return (objects.inked > 0) @ (objects.inked > 0).T
            case Tie.MARK:
                return _equal(objects.mark)
            case Tie.ITS_MARK:
                return objects.mark[:, None] == objects.colour
            case Tie.AS_MARK:
                return objects.colour[:, None] == objects.mark
            case Tie.CONTACT:
                return objects.contacts
            case Tie.AROUND:
                outwards = (objects.boxes - objects.boxes[:, None]) * (-1, -1, 1, 1)
                return (outwards >= 0).all(2)
            case Tie.INSIDE:
                return value(objects, Tied(Tie.AROUND)).T
            case Tie.IN_LINE:
                return objects.gaps.min(2) < 0
            case Tie.ROW | Tie.COLUMN:
                return objects.gaps[..., int(self.tie is Tie.COLUMN)] < 0
            case Tie.DIAGONAL:
                return (objects.gaps[..., 0] == objects.gaps[..., 1]) & (objects.gaps[..., 0] >= 0)
            case Tie.HOLE:
                return objects.sockets
            case Tie.PLUG:
                return objects.sockets.T


class Lying(Relationship):
    side: SideStep
    BITS = 2

    def __str__(self) -> str:
        way = self.side.way
        return f"is {({'up': 'above', 'down': 'below'}).get(way, f'{way} of')} it"

    @classmethod
    def options(cls, objects: Objects) -> Iterator["Lying"]:
        return map(cls, SIDES)

    def evaluate(self, objects: Objects) -> Flags:
        near = -objects.joined(lambda _, found: found.edge(-self.side))
        far = objects.joined(lambda _, found: found.edge(self.side))
        return (near > far[:, None]) & objects.others


class Comparison(Choice):
    SAME = "the same {} as it", 1.5
    MORE = "a greater {} than it", 2.5
    LESS = "a lesser {} than it", 2.5
    NEXT = "the next {} after its own, going round", 3
    PREVIOUS = "the last {} before its own, going round", 3
    OPPOSITE = "the opposite rank by {}", 3


class Compared(Relationship):
    quantity: Quantity
    comparison: Comparison

    def __str__(self) -> str:
        return f"has {self.comparison.words.format(self.quantity)}"

    @classmethod
    def options(cls, objects: Objects) -> Iterator["Compared"]:
        for quantity in (Own(Trait.SIZE), Own(Trait.LENGTH), *PLACES):
            yield from (cls(quantity, comparison) for comparison in Comparison)
        for which in (Trait.HEIGHT, Trait.WIDTH, Trait.HOLES, Trait.COLOURS, Trait.MARKS):
            yield cls(Own(which), Comparison.SAME)

    def evaluate(self, objects: Objects) -> Flags:
        values = value(objects, self.quantity)
        rank, count = ranks(objects, values), objects.counts[objects.example]
        wanted = {
            Comparison.NEXT: rank + 1,
            Comparison.PREVIOUS: rank - 1,
            Comparison.OPPOSITE: -1 - rank,
        }
        if self.comparison in wanted:
            return ((wanted[self.comparison] % count)[:, None] == rank) & objects.others
        sign = {Comparison.SAME: 0, Comparison.MORE: 1, Comparison.LESS: -1}[self.comparison]
        return (np.sign(values - values[:, None]) == sign) & objects.others


class Matched(Relationship):
    """One number of the partner equals another of the object, or has the same rank."""

    theirs: Quantity
    own: Quantity
    ranked: bool = False
    BITS = 1.5

    def __str__(self) -> str:
        if self.ranked:
            return f"has the rank by {self.theirs} that it has by {self.own}"
        return f"has a {self.theirs} equal to its {self.own}"

    @classmethod
    def options(cls, objects: Objects) -> Iterator["Matched"]:
        for size in (Own(Trait.SIZE), Own(Trait.LENGTH)):
            for other in map(Clearance, SIDES):
                yield from (cls(size, other, True), cls(other, size, True))
            for count in map(Own, (Trait.HOLES, Trait.MARKS, Trait.COLOUR_COPIES)):
                yield from (cls(size, count), cls(count, size))

    def evaluate(self, objects: Objects) -> Flags:
        theirs, own = value(objects, self.theirs), value(objects, self.own)
        if self.ranked:
            theirs, own = ranks(objects, theirs), ranks(objects, own)
        return (own[:, None] == theirs) & objects.others


class Such(Relationship):
    """Any other object with a property. `properties` offers its members."""

    such: Property

    def __str__(self) -> str:
        return str(self.such)

    def evaluate(self, objects: Objects) -> Flags:
        return objects.others & value(objects, self.such)
