"""What may be true of an object: a colour, a number, being the extreme, or having a partner."""

from collections.abc import Iterator
from itertools import product

import numpy as np

from relattice.arc.grids import COLOURS, Colour
from relattice.arc.parts.objects.expressions import (
    Property,
    Quantity,
    Relationship,
    options,
    predicate,
    related,
    value,
)
from relattice.arc.parts.objects.quantities import MIXED, Amount, Clearance, Own, common_colours
from relattice.arc.parts.objects.relationships import BOTH, Lying, Such, Tie, Tied
from relattice.arc.scene.objects import Objects
from relattice.arc.scene.roles import Role, colour_of
from relattice.arc.scene.scene import Flags, Numbers
from relattice.arc.scene.steps import SIDES, Choice
from relattice.arc.scene.traits import Trait

LARGEST_NAMED = 4
"""No property names a greater number."""
NEIGHBOURLY = (Tie.CONTACT, Tie.AROUND, Tie.INSIDE, Tie.IN_LINE)


class Hued(Property):
    colour: Colour | Role
    negated: bool = False

    def __str__(self) -> str:
        named = isinstance(self.colour, int)
        words = f"is {COLOURS[self.colour]}" if named else f"has the {self.colour}"  # type: ignore[index]
        return predicate(words, self.negated)

    @classmethod
    def options(cls, objects: Objects) -> Iterator["Hued"]:
        hues = [*np.unique(objects.colour).tolist(), Role.COMMONEST, Role.RAREST]
        return (cls(hue, negated) for hue, negated in product(hues, BOTH))

    def evaluate(self, objects: Objects) -> Flags:
        colours = np.array([colour_of(scene, self.colour) for scene in objects.scenes])
        return (objects.colour == colours[objects.example]) != self.negated


class Build(Choice):
    DOT = "is a single cell", 2.5
    SOLID = "is a solid rectangle", 3
    LINE = "is a straight line", 3.5
    SQUARE = "is as high as it is wide", 4
    TALL = "is higher than it is wide", 4
    WIDE = "is wider than it is high", 4
    HOLLOW = "has a hole", 3
    MIXED = "has several colours", 2.5
    SYMMETRIC = "is symmetric", 4
    OUTER = "is at the border", 3
    SPANNING = "is as long as the grid", 3
    BLANK = "is background", 2

    def turned(self) -> "Build":
        return {Build.TALL: Build.WIDE, Build.WIDE: Build.TALL}.get(self, self)


class Built(Property):
    build: Build
    negated: bool = False

    def __str__(self) -> str:
        return predicate(str(self.build), self.negated)

    @classmethod
    def options(cls, objects: Objects) -> Iterator["Built"]:
        return (cls(build, negated) for build, negated in product(Build, BOTH))

    def evaluate(self, objects: Objects) -> Flags:
        return ~value(objects, Built(self.build)) if self.negated else self._holds(objects)

    def _holds(self, objects: Objects) -> Flags:
        counted = {
            Build.HOLLOW: Trait.HOLES,
            Build.SYMMETRIC: Trait.MIRRORS,
            Build.OUTER: Trait.BORDERS,
        }
        signs = {Build.SQUARE: 0, Build.TALL: 1, Build.WIDE: -1}
        match self.build:
            case Build.DOT:
                return objects.extents.max(1) == 1
            case Build.SOLID:
                return value(objects, Own(Trait.GAPS)) == 0
            case Build.LINE:
                return (objects.extents == 1).sum(1) == 1
            case Build.MIXED:
                return objects.colour != objects.mark
            case Build.SPANNING:
                return (objects.extents == objects.grid_extents).any(1)
            case Build.BLANK:
                return objects.colour == objects.background
            case build if build in signs:
                return np.sign(value(objects, Own(Trait.ASPECT))) == signs[build]
        return value(objects, Own(counted[self.build])) > 0


class Counted(Property):
    quantity: Quantity
    number: int
    negated: bool = False
    BITS = 1.5

    def __str__(self) -> str:
        return predicate(f"has a {self.quantity} of {self.number}", self.negated)

    @classmethod
    def options(cls, objects: Objects) -> Iterator["Counted"]:
        for quantity in options(objects, Quantity):
            if not isinstance(quantity, Clearance):
                shared = np.bincount(value(objects, quantity).clip(-1, LARGEST_NAMED + 1) + 1)
                for number in np.flatnonzero(shared[1 : LARGEST_NAMED + 2] > 1).tolist():
                    yield from (cls(quantity, number, negated) for negated in BOTH)

    def evaluate(self, objects: Objects) -> Flags:
        return (value(objects, self.quantity) == self.number) != self.negated


class Foremost(Property):
    """`among` narrows those that it is compared with."""

    quantity: Quantity
    least: bool = False
    among: Relationship | None = None
    negated: bool = False
    BITS = 1.5

    @property
    def bits(self) -> float:
        """Of a clearance it is the least that people speak of: the object furthest that way."""
        return super().bits + isinstance(self.quantity, Clearance) * (-1.5 if self.least else 2)

    def __str__(self) -> str:
        words = f"has the {'least' if self.least else 'greatest'} {self.quantity}"
        if isinstance(self.quantity, Clearance) and self.least:
            words = f"is furthest {self.quantity.side.way}"
        rivals = f", compared with any that {self.among}" if self.among else ""
        return predicate(words, self.negated) + rivals

    @classmethod
    def options(cls, objects: Objects) -> Iterator["Foremost"]:
        for quantity, least, negated in product(options(objects, Quantity), BOTH, BOTH):
            yield cls(quantity, least, None, negated)
        for least, negated in product(BOTH, BOTH):
            yield cls(Own(Trait.SIZE), least, Tied(Tie.COLOUR), negated)

    def evaluate(self, objects: Objects) -> Flags:
        if self.negated:
            return ~value(objects, Foremost(self.quantity, self.least, self.among))
        values = value(objects, self.quantity) * (-1 if self.least else 1)
        rivals = value(objects, self.among) if self.among else objects.others
        return ~(rivals & (values > values[:, None])).any(1)


class Partnered(Property):
    relationships: tuple[Relationship, ...]
    negated: bool = False
    BITS = 2

    def __str__(self) -> str:
        count = "no" if self.negated else "a"
        return f"has {count} partner that {' and '.join(map(str, self.relationships))}"

    @classmethod
    def options(cls, objects: Objects) -> Iterator["Partnered"]:
        colours = [Such(Hued(colour)) for colour in common_colours(objects)]
        lists: list[tuple[Relationship, ...]] = [(Tied(tie),) for tie in Tie]
        lists += product(map(Tied, NEIGHBOURLY), [Tied(Tie.COLOUR), *colours])
        lists += product([Tied(Tie.SHAPE)], colours)
        lists += product(map(Lying, SIDES), [Such(Built(Build.SPANNING)), *colours])
        return (cls(each, negated) for each, negated in product(lists, BOTH))

    def evaluate(self, objects: Objects) -> Flags:
        if self.negated:
            return ~value(objects, Partnered(self.relationships))
        return related(objects, self.relationships).sum(1) > 0


class Holding(Property):
    colour: Colour
    negated: bool = False
    BITS = 0.5

    def __str__(self) -> str:
        return predicate(f"has {COLOURS[self.colour]} in it", self.negated)

    @classmethod
    def options(cls, objects: Objects) -> Iterator["Holding"]:
        colours = common_colours(objects) if objects.grouping in MIXED else ()
        return (cls(colour, negated) for colour, negated in product(colours, BOTH))

    def evaluate(self, objects: Objects) -> Flags:
        return (value(objects, Amount(self.colour)) > 0) != self.negated


class Degree(Quantity):
    """The number of its partners."""

    relationship: Relationship
    BITS = 3

    def __str__(self) -> str:
        return f"number of partners (any other that {self.relationship})"

    @classmethod
    def options(cls, objects: Objects) -> Iterator["Degree"]:
        return (cls(Tied(tie)) for tie in NEIGHBOURLY[:3])

    def evaluate(self, objects: Objects) -> Numbers:
        return value(objects, self.relationship).sum(1)
