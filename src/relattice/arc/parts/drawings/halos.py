"""Squares and diamonds around objects, of a size that a number gives. They may overlap."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import product

import numpy as np

from relattice.arc.parts.base import Head
from relattice.arc.parts.drawings.outlets import Precedence
from relattice.arc.parts.objects.expressions import Property, Quantity, options, value
from relattice.arc.parts.objects.properties import Hued
from relattice.arc.parts.shortlist import mostly_adds, promising, telling, with_variants
from relattice.arc.scene.demonstrations import Demonstrations
from relattice.arc.scene.grouping import Grouping
from relattice.arc.scene.objects import MOST_LISTED, Objects, objects_in, objects_of
from relattice.arc.scene.scene import NOWHERE, Flags, Index, Numbers, Scene, memoized
from relattice.arc.scene.steps import Choice

WIDEST = 12
"""Rings further out than this are not compared with the examples."""
LEAST_FITTING = 0.85
"""The share of the objects whose outermost ring a radius must give."""
MOST_RADII = 4


class Growth(Choice):
    WHOLE = "its {}", 0.5
    LESS = "one less than its {}", 2
    HALF = "half its {}", 2

    def of(self, numbers: Numbers) -> Numbers:
        return numbers // 2 if self is Growth.HALF else numbers - (self is Growth.LESS)


@memoized
def _distances(objects: Objects, number: int, diamond: bool) -> Numbers:
    """[objects, height, width]: from each box in one of the table's scenes."""
    (height, width), boxes = objects.scenes[number].shape, objects.found[number].boxes.T[..., None]
    down = np.maximum(boxes[0] - np.arange(height), np.arange(height) - boxes[2]).clip(0)[..., None]
    right = np.maximum(boxes[1] - np.arange(width), np.arange(width) - boxes[3]).clip(0)[:, None]
    return down + right if diamond else np.maximum(down, right)


class Halo(Head):
    """In each object's colour. Without a precedence, a cell belongs to the nearest."""

    grouping: Grouping
    such: Property | None
    radius: Quantity | int
    growth: Growth = Growth.WHOLE
    diamond: bool = False
    hollow: bool = False
    precedence: Precedence | None = None
    BITS, COSTLY = 5, True

    def __str__(self) -> str:
        figure = "hollow " * self.hollow + ("diamond" if self.diamond else "box")
        who = f"each {self.grouping}" + (f" that {self.such}" if self.such else "")
        far = self.radius if isinstance(self.radius, int) else self.growth.words.format(self.radius)
        return f"the {figure} around {who}, further out by {far}" + (
            f" ({self.precedence})" if self.precedence else ""
        )

    @classmethod
    def propose(cls, demos: Demonstrations) -> list["Halo"]:
        found = promising(demos, cls._members(demos), rounds=2)
        return with_variants(demos, found, cls._stacked)

    def _stacked(self) -> Iterator["Halo"]:
        return (replace(self, precedence=each) for each in Precedence)

    @classmethod
    def _members(cls, demos: Demonstrations) -> Iterator["Halo"]:
        groupings = [Grouping.PIECE, *[Grouping.OBJECT] * (Grouping.OBJECT in demos.groupings)]
        for grouping, diamond in product(groupings if mostly_adds(demos) else (), (False, True)):
            objects = objects_of(demos, grouping)
            if objects and (rings := _outermost(demos, objects, diamond)).any():
                for choice in _radii(demos, objects, rings):
                    yield from (cls(grouping, *choice, diamond, hollow) for hollow in (False, True))

    def mask(self, scene: Scene) -> Index:
        objects = objects_in(scene, self.grouping)
        if objects is None or objects.count > MOST_LISTED:
            return scene.everywhere(NOWHERE)
        radii = _sizes(objects, self.radius, self.growth)[:, None, None]
        distances = _distances(objects, 0, self.diamond)
        covers = (distances == radii if self.hollow else distances <= radii) & (distances > 0)
        covers &= value(objects, self.such)[:, None, None] if self.such else True
        merits, owners = -distances, np.arange(objects.count)
        if self.precedence:
            merits += (
                sum(scene.shape) * self.precedence.ranks(objects, owners, 0 * owners)[:, None, None]
            )
        top = np.where(covers, merits, merits.min() - 1).argmax(0)
        return np.where(covers.any(0), objects.found[0].cell_of(objects.colour)[top], NOWHERE)


def _sizes(objects: Objects, radius: Quantity | int, growth: Growth) -> Numbers:
    if isinstance(radius, int):
        return np.full(objects.count, radius)
    return growth.of(value(objects, radius))


def _outermost(demos: Demonstrations, objects: Objects, diamond: bool) -> Flags:
    """[objects, radii]: whether that ring is drawn whole, and the next one out is not."""
    whole = np.zeros((objects.count, WIDEST + 2), bool)
    for number in telling(demos):
        count, start = objects.counts[number], objects.starts[number]
        rings = _distances(objects, number, diamond).clip(max=WIDEST + 1)
        rings = rings + (WIDEST + 2) * np.arange(count)[:, None, None]
        changed = demos.changed[number]
        drawn, blank = (
            np.bincount(rings[:, cells].ravel(), minlength=count * (WIDEST + 2)).reshape(
                count, WIDEST + 2
            )
            for cells in (changed, ~changed & ~demos.scenes[number].foreground)
        )
        whole[start : start + count, 1:-1] = ((drawn > 0) & (blank == 0))[:, 1:-1]
    return whole & ~np.roll(whole, -1, 1)


def _radii(
    demos: Demonstrations, objects: Objects, rings: Flags
) -> list[tuple[Property | None, Quantity | int, Growth]]:
    """The shortest ways to choose objects and give the rings of nearly all of them."""
    radii: list[tuple[Quantity | int, Growth]] = [(n, Growth.WHOLE) for n in range(1, WIDEST)]
    radii += product(options(objects, Quantity), Growth)
    sizes = np.array([_sizes(objects, *radius) for radius in radii]).clip(0, WIDEST + 1)
    fits, shown = rings[np.arange(objects.count), sizes], np.isin(objects.example, telling(demos))
    found: list[tuple[Property | None, Quantity | int, Growth]] = []
    for such in (None, *(Hued(hue) for hue in demos.hues if hue is not None)):
        chosen = shown & value(objects, such) if such else shown
        fitting = fits[:, chosen].sum(1) >= max(2, LEAST_FITTING * chosen.sum())
        found += [(such, *radii[number]) for number in np.flatnonzero(fitting).tolist()]
    return sorted(found, key=lambda choice: Halo(objects.grouping, *choice).bits)[:MOST_RADII]
