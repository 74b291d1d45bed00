"""Numbers of an object: its own traits, its place, and how many others it is related to."""

from collections.abc import Iterator

import numpy as np

from relattice.arc.grids import COLOURS, Colour
from relattice.arc.parts.measures.objects import traits_of
from relattice.arc.parts.objects.expressions import Quantity
from relattice.arc.scene.grouping import Grouping
from relattice.arc.scene.objects import Objects
from relattice.arc.scene.scene import Numbers
from relattice.arc.scene.steps import SIDES, SideStep
from relattice.arc.scene.traits import Trait, trait

MIXED = (
    Grouping.OBJECT,
    Grouping.BLOCK,
    Grouping.CLUSTER,
    Grouping.PANEL,
    Grouping.ROOM,
    Grouping.FIGURE,
    Grouping.NEST,
)


def common_colours(objects: Objects) -> list[int]:
    """Those that most scenes' objects have, which a rule may therefore name."""
    present = sum(found.histogram.any(0) * 1 for found in objects.found)
    return np.flatnonzero(np.multiply(present, 2) > len(objects.found)).tolist()


class Own(Quantity):
    trait: Trait

    def __str__(self) -> str:
        return str(self.trait)

    @classmethod
    def options(cls, objects: Objects) -> Iterator["Own"]:
        return map(cls, traits_of(objects.grouping))

    def evaluate(self, objects: Objects) -> Numbers:
        return objects.joined(lambda scene, _: trait(scene, objects.grouping, self.trait))


class Amount(Quantity):
    colour: Colour
    BITS = 0.5

    def __str__(self) -> str:
        return f"number of {COLOURS[self.colour]} cells"

    @classmethod
    def options(cls, objects: Objects) -> Iterator["Amount"]:
        return map(cls, common_colours(objects) if objects.grouping in MIXED else ())

    def evaluate(self, objects: Objects) -> Numbers:
        return objects.histogram[:, self.colour]


class Clearance(Quantity):
    side: SideStep
    BITS = 1.5

    def __str__(self) -> str:
        edge = {"up": "top", "down": "bottom"}.get(self.side.way, self.side.way)
        return f"distance from the {edge} edge"

    @classmethod
    def options(cls, objects: Objects) -> Iterator["Clearance"]:
        return map(cls, SIDES)

    def evaluate(self, objects: Objects) -> Numbers:
        return clearances(objects)[:, SIDES.index(self.side)]


def clearances(objects: Objects) -> Numbers:
    """[objects, 4]: lines between each box and the border, in the order of `SIDES`."""
    below, right = (objects.grid_extents - 1 - objects.boxes[:, 2:]).T
    return np.stack([objects.boxes[:, 0], right, below, objects.boxes[:, 1]], 1)
