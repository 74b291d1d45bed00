"""Directions that an object takes from its partner, or from the side that its mark is on."""

from collections.abc import Iterator
from itertools import product

import numpy as np

from relattice.arc.parts.objects.expressions import Relationship, Way, value
from relattice.arc.parts.objects.properties import Build, Built, Foremost, Hued
from relattice.arc.parts.objects.quantities import MIXED, Own, common_colours
from relattice.arc.parts.objects.relationships import BOTH, Such, Tie, Tied
from relattice.arc.scene.bodies import towards
from relattice.arc.scene.objects import Objects
from relattice.arc.scene.scene import Numbers
from relattice.arc.scene.traits import Trait


def _side(inner: Numbers, outer: Numbers) -> Numbers:
    """Towards the side or corner of each outer box that the inner box is nearest to."""
    margins = np.hstack([inner[:, :2] - outer[:, :2], outer[:, 2:] - inner[:, 2:]])
    nearer = margins[:, :2] - margins[:, 2:]
    least = np.where(nearer != 0, np.minimum(margins[:, :2], margins[:, 2:]), np.inf)
    return np.sign(nearer) * (least == least.min(1, keepdims=True))


class Facing(Way):
    """An object within its partner's box is away from it on the side that it is nearest to."""

    partner: Relationship | None
    away: bool = False
    BITS = 2

    def __str__(self) -> str:
        which = f" that {self.partner}" if self.partner else ""
        return f"{'away from' if self.away else 'towards'} the nearest other{which}"

    @classmethod
    def options(cls, objects: Objects) -> Iterator["Facing"]:
        partners: list[Relationship | None] = [None, Tied(Tie.COLOUR), Tied(Tie.CONTACT)]
        partners += [Such(Foremost(Own(Trait.SIZE), least)) for least in BOTH]
        partners += [Such(Built(Build.SPANNING))]
        partners += [Such(Hued(colour)) for colour in common_colours(objects)]
        return (cls(partner, away) for partner, away in product(partners, BOTH))

    def evaluate(self, objects: Objects) -> Numbers:
        if self.away:
            return -value(objects, Facing(self.partner))
        nearest = objects.nearest(value(objects, self.partner) if self.partner else objects.others)
        steps = towards(objects.boxes, objects.boxes[nearest])
        within = -_side(objects.boxes, objects.boxes[nearest])
        return np.where(steps.any(1, keepdims=True), steps, within) * (nearest >= 0)[:, None]


class Marked(Way):
    away: bool = False
    BITS = 2

    def __str__(self) -> str:
        return f"{'away from' if self.away else 'towards'} the side that its mark is on"

    @classmethod
    def options(cls, objects: Objects) -> Iterator["Marked"]:
        return map(cls, BOTH if objects.grouping in MIXED else ())

    def evaluate(self, objects: Objects) -> Numbers:
        if self.away:
            return -value(objects, Marked())
        return _side(objects.colour_boxes[np.arange(objects.count), objects.mark], objects.boxes)
