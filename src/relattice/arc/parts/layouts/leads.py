"""The subsets and glyphs whose cells and colours add up to the targets', before any is drawn."""

from collections.abc import Iterator
from functools import cached_property

import numpy as np

from relattice.arc.grids import COLOUR_COUNT
from relattice.arc.parts.layouts.glyphs import (
    Bar,
    Cut,
    Cutout,
    Dot,
    Glyph,
    Replica,
    Stance,
    dots,
    picture,
)
from relattice.arc.parts.layouts.likeness import LayoutGoal
from relattice.arc.parts.layouts.listing import Order, in_order
from relattice.arc.parts.layouts.subsets import Subsets
from relattice.arc.parts.objects.quantities import Clearance
from relattice.arc.parts.selection import landmarks
from relattice.arc.scene.demonstrations import Demonstrations
from relattice.arc.scene.grouping import Grouping
from relattice.arc.scene.scene import Numbers

OTHER_COLOURS_BITS, OTHER_COUNT_BITS, ROUGH_COUNT_BITS = 5, 6, 2
"""What a lead loses for each way in which the targets do not bear it out."""
LEADS_A_GLYPH = 3
MOST_LAID = 100
"""Objects in one example's layout."""


class Lead:
    """A subset, and a picture for each of its objects. `bits` is a guess at the layout's cost."""

    def __init__(self, subsets: Subsets, row: int, glyph: Glyph, bits: float) -> None:
        self.subsets, self.row, self.glyph, self.bits = subsets, row, glyph, bits
        self._orders: dict[Order, tuple[Numbers, bytes]] = {}

    @cached_property
    def members(self) -> Numbers:
        return np.flatnonzero(self.subsets.held[self.row])

    @cached_property
    def busiest(self) -> int:
        """The example with the most members."""
        return int(np.bincount(self.subsets.objects.example[self.members]).argmax())

    @cached_property
    def shapes(self) -> list[list[tuple[int, ...]]]:
        """Of the pictures, for each example."""
        objects = self.subsets.objects
        shapes: list[list[tuple[int, ...]]] = [[] for _ in objects.scenes]
        for number in self.members.tolist():
            shapes[objects.example[number]].append(picture(objects, self.glyph, number).shape)
        return shapes

    @cached_property
    def _looks(self) -> Numbers:
        """[objects]: equal for members of the busiest example that look alike; 0 for the rest."""
        objects = self.subsets.objects
        looks, kinds = np.zeros(objects.count, np.int64), {b"": 0}
        for number in self.members[objects.example[self.members] == self.busiest].tolist():
            shown = objects.scenes[self.busiest].cells[picture(objects, self.glyph, number)]
            looks[number] = kinds.setdefault(bytes(len(shown)) + shown.tobytes(), len(kinds))
        return looks

    def ordered(self, order: Order) -> tuple[Numbers, bytes]:
        """The members, and a key that orders share if the busiest example cannot tell them."""
        if order not in self._orders:
            rows = in_order(self.subsets.objects, order)
            members = rows[self.subsets.held[self.row, rows]]
            self._orders[order] = members, self._looks[members].tobytes()
        return self._orders[order]


def _glyphs(subsets: Subsets, goals: list[LayoutGoal]) -> Iterator[Glyph]:
    objects = subsets.objects
    yield from dots(objects)
    if objects.grouping is not Grouping.CELL:
        yield from map(Cutout, Cut)
    for length in subsets.quantities:
        if not isinstance(length, Clearance):
            yield from (Bar(length, stance) for stance in (Stance.UPRIGHT, Stance.SQUARE))
    if objects.grouping in (Grouping.CELL, Grouping.PIECE, Grouping.COLOUR):
        yield Replica(None)
        for original in landmarks(Demonstrations(objects.scenes, [goal.grid for goal in goals])):
            if all(np.count_nonzero(original.cells(scene)) > 1 for scene in objects.scenes):
                yield from (Replica(original, tinted) for tinted in (False, True))


def leads(subsets: Subsets, goals: list[LayoutGoal]) -> Iterator[Lead]:
    objects = subsets.objects
    foreground = np.arange(COLOUR_COUNT) != np.array([goal.background for goal in goals])[:, None]
    wanted = np.array([goal.histogram for goal in goals]) * foreground
    # A colour that the input lacks, or black, may be the output's own background.
    known = wanted * np.array([scene.histogram > 0 for scene in objects.scenes])
    inks = np.array([wanted.sum(1), known.sum(1), wanted[:, 1:].sum(1)])
    counts = subsets.sums(np.ones((objects.count, 1), np.int64))
    sides = np.array([[*g.shape, *g.essence.shape, (min(g.shape) + 1) // 2] for g in goals])
    lined = (counts == sides).any(2).all(1)
    spare = [goal.shape for goal in goals] - subsets.greatest(objects.extents)
    most = counts.max((1, 2))
    glyphs = list(_glyphs(subsets, goals))
    colours = np.array([glyph.colours(objects) for glyph in glyphs]) * foreground[objects.example]
    cells = subsets.sums(colours.sum(2).T)
    # A single object is a pick, unless it is shown as a number.
    least = [1 if isinstance(glyph, Bar) else 2 for glyph in glyphs]
    sizable = (most[:, None] >= least) & (most[:, None] <= MOST_LAID) & cells.any(1)
    adding = (cells[:, None] == inks[..., None]).all(2).any(1) & sizable
    # One picture, as many times as high and as wide as there are objects.
    squared = ((cells * counts)[:, None] == inks[..., None]).all(2).any(1) & sizable
    adding |= squared & [isinstance(glyph, Replica) for glyph in glyphs]
    seen = set()
    for glyph, own, adds_up, several in zip(glyphs, colours, adding.T, sizable.T, strict=True):
        look = type(glyph), own.tobytes()
        if look in seen or (isinstance(glyph, Bar | Replica) and not adds_up.any()):
            continue
        seen.add(look)
        rough = lined & isinstance(glyph, Dot)
        if isinstance(glyph, Cutout):
            rough = (spare == 2 * glyph.cut.margin).any(2).all(1)
        alike = ((subsets.sums(own) > 0) == (known > 0)).all((1, 2)) & known.any()
        bits = subsets.bits + glyph.bits + objects.grouping.bits + OTHER_COLOURS_BITS * ~alike
        bits += np.where(adds_up, 0, np.where(rough, ROUGH_COUNT_BITS, OTHER_COUNT_BITS))
        whole = (alike | (subsets.bits == 0)) & (glyph in (Dot(), Cutout()))
        rows = np.flatnonzero(several & (adds_up | rough | whole))
        stances = [glyph]
        if isinstance(glyph, Bar) and glyph.stance is Stance.UPRIGHT:
            stances.append(Bar(glyph.length, Stance.LEVEL))
        for row in rows[bits[rows].argsort(kind="stable")][:LEADS_A_GLYPH].tolist():
            yield from (Lead(subsets, row, each, bits[row]) for each in stances)
