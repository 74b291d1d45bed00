"""Counts pooled over a cell's segment."""

from collections.abc import Iterator

from relattice.arc.parts.base import Measure
from relattice.arc.parts.heads.pools import SINGLE_COLOURED
from relattice.arc.scene.demonstrations import Demonstrations
from relattice.arc.scene.grouping import Grouping
from relattice.arc.scene.roles import Hue, colour_of, hue_words
from relattice.arc.scene.scene import Numbers, Scene
from relattice.arc.scene.segments import segments
from relattice.arc.scene.steps import SIDES, SideStep
from relattice.arc.scene.traits import Reading, Trait, read, trait

OF_MIXTURES = (Trait.COLOURS, Trait.MARKS, Trait.FILLED, Trait.PIECES)
UNRANKED = (Trait.BORDERS, Trait.PARITY, Trait.MIRRORS, Trait.ASPECT)
LINES = (Grouping.ROW, Grouping.COLUMN)


def traits_of(grouping: Grouping) -> list[Trait]:
    if grouping in LINES:
        return [Trait.COLOURS, Trait.MARKS, Trait.FILLED]
    if grouping in (Grouping.PANEL, Grouping.ROOM):
        return [
            *OF_MIXTURES,
            Trait.SIZE,
            Trait.COPIES,
            Trait.SHAPE_COPIES,
            Trait.MIRRORS,
            Trait.BORDERS,
        ]
    if grouping is Grouping.COLOUR:
        return [
            Trait.SIZE,
            Trait.AREA,
            Trait.GAPS,
            Trait.PIECES,
            Trait.MIRRORS,
            Trait.HEIGHT,
            Trait.WIDTH,
        ]
    idle = OF_MIXTURES if grouping in SINGLE_COLOURED else (Trait.FILLED,)
    return [which for which in Trait if which not in idle]


class Pooled(Measure):
    grouping: Grouping
    trait: Trait
    reading: Reading = Reading.VALUE
    BITS = 1.5

    def __str__(self) -> str:
        return f"its {self.grouping}'s {self.reading}{self.trait}"

    @classmethod
    def propose(cls, demos: Demonstrations) -> Iterator["Pooled"]:
        for grouping in (*demos.groupings, *LINES):
            for which in traits_of(grouping):
                readings = [Reading.VALUE] if which in UNRANKED else list(Reading)
                yield from (cls(grouping, which, reading) for reading in readings)

    def read(self, scene: Scene) -> Numbers:
        found, values = segments(scene, self.grouping), trait(scene, self.grouping, self.trait)
        return found.spread(read(found, self.grouping, values, self.reading))


class Holds(Measure):
    """Cells of a colour in the segment or, for segments of one colour, touching it."""

    grouping: Grouping
    colour: Hue
    reading: Reading = Reading.VALUE
    BITS = 2.5

    def __str__(self) -> str:
        what = "contacts" if self.grouping in SINGLE_COLOURED else "cells"
        return f"its {self.grouping}'s {self.reading}number of {hue_words(self.colour)} {what}"

    @classmethod
    def propose(cls, demos: Demonstrations) -> Iterator["Holds"]:
        for grouping in (*demos.groupings, *LINES):
            for colour in demos.hues:
                if colour is not None and grouping is not Grouping.COLOUR:
                    yield from (cls(grouping, colour, reading) for reading in Reading)

    def read(self, scene: Scene) -> Numbers:
        found = segments(scene, self.grouping)
        counts = found.touching if self.grouping in SINGLE_COLOURED else found.histogram
        return found.spread(
            read(
                found, self.grouping, counts[:, colour_of(scene, self.colour)].copy(), self.reading
            )
        )


class Order(Measure):
    grouping: Grouping
    side: SideStep
    BITS = 4

    def __str__(self) -> str:
        return f"its {self.grouping}'s rank from furthest {self.side.way}"

    @classmethod
    def propose(cls, demos: Demonstrations) -> Iterator["Order"]:
        return (cls(grouping, side) for grouping in demos.groupings for side in SIDES)

    def read(self, scene: Scene) -> Numbers:
        found = segments(scene, self.grouping)
        return found.spread(read(found, self.grouping, found.edge(self.side), Reading.FROM_MOST))


class Whole(Measure):
    """A trait of all the foreground together, the same for every cell."""

    trait: Trait
    BITS = 3

    def __str__(self) -> str:
        return f"the foreground's {self.trait}"

    @classmethod
    def propose(cls, demos: Demonstrations) -> Iterator["Whole"]:
        return map(cls, (Trait.SIZE, Trait.COLOURS, Trait.MIRRORS, Trait.ASPECT, Trait.HOLES))

    def read(self, scene: Scene) -> Numbers:
        return scene.everywhere(trait(scene, Grouping.FOREGROUND, self.trait).sum())
