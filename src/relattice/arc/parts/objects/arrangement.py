"""A lattice action for each object: which objects, where to, in what colour, and what is left."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

import numpy as np

from relattice.arc.grids import Colour
from relattice.arc.parts.base import Painter, Part
from relattice.arc.parts.objects.expressions import (
    Kind,
    Property,
    Relationship,
    having,
    related,
    synonyms,
)
from relattice.arc.parts.objects.placements import Couples, Placement, Stay
from relattice.arc.parts.objects.relationships import Such
from relattice.arc.scene import sprites as sprite
from relattice.arc.scene.grouping import Grouping
from relattice.arc.scene.objects import Objects, objects_in, stacked
from relattice.arc.scene.roles import Role, colour_of
from relattice.arc.scene.scene import NOWHERE, Numbers, Point, Scene, memoized
from relattice.arc.scene.steps import Choice

MOST_SPRITES = 4096
"""For one action. With more, it is not carried out."""
CONDITION_BITS, PARTNER_BITS = 1.5, 2.5
GROUPING_BITS = {
    Grouping.PATCH: 1.5,
    Grouping.CELL: 2.5,
    Grouping.FOREGROUND: 1.5,
    Grouping.ROOM: 1.5,
    Grouping.PANEL: 1.0,
}
"""Beyond their usual price: these are seldom the things that move, and they fit by accident."""


class Ink(Choice):
    UNCHANGED = "", 0
    ANCHOR = "the colour of {anchor}", 1.5
    ANCHOR_MARK = "the colour of the mark of {anchor}", 3
    MAIN = "the main colour of {source}", 3
    MARK = "the colour of the mark of {source}", 3
    BACKGROUND = "the background's colour", 1.5


class Fate(Choice):
    KEPT = "", 0
    ERASED = "erased", 0.5
    MERGED = "given the colour around it", 2.5


class Choosing(Part):
    """The objects that have all the properties. If there are `relationships`, each takes as its
    partner the nearest object that has them all or, with `every`, each such object in turn."""

    grouping: Grouping
    properties: tuple[Property, ...] = ()
    relationships: tuple[Relationship, ...] | None = None
    every: bool = False

    @property
    def conditions(self) -> int:
        return len(self.properties) + len(self.relationships or ())

    @property
    def bits(self) -> float:
        opening = GROUPING_BITS.get(self.grouping, 0) + PARTNER_BITS * (
            self.relationships is not None
        )
        return super().bits + opening + CONDITION_BITS * self.conditions

    def equivalents(self, objects: Objects, most: int) -> Iterator["Choosing"]:
        """With one condition replaced by each of a few that agree with it on these objects."""
        for place, each in enumerate(self.properties):
            for other in synonyms(objects, Property, each)[:most]:
                yield replace(self, properties=_with(self.properties, place, other))
        for place, tie in enumerate(ties := self.relationships or ()):
            others = synonyms(objects, Relationship, tie)
            if isinstance(tie, Such):
                others = [*map(Such, synonyms(objects, Property, tie.such))]
            yield from (replace(self, relationships=_with(ties, place, o)) for o in others[:most])

    def pairs(self, objects: Objects) -> tuple[Numbers, Numbers]:
        chosen = having(objects, self.properties)
        if self.relationships is None:
            return np.flatnonzero(chosen), np.flatnonzero(chosen)
        allowed = related(objects, self.relationships) & chosen[:, None]
        if self.every:
            return tuple(np.nonzero(allowed))  # type: ignore[return-value]
        partners = objects.nearest(allowed)
        return np.flatnonzero(partners != NOWHERE), partners[partners != NOWHERE]


def _with(conditions: tuple[Kind, ...], place: int, other: Kind) -> tuple[Kind, ...]:
    return (*conditions[:place], other, *conditions[place + 1 :])


class Act(Part):
    """Draw each chosen object, with its partner as the anchor; if it `borrows`, the reverse.
    What is drawn `beneath` shows only on the background."""

    choosing: Choosing
    placement: Placement
    colour: Ink | Colour | Role = Ink.UNCHANGED
    borrows: bool = False
    beneath: bool = False
    source: Fate = Fate.KEPT
    anchor: Fate = Fate.KEPT
    BITS = 4


def inks(couples: Couples, colour: Ink | Colour | Role) -> Numbers:
    """A colour for each couple, or `NOWHERE` to keep the source's own."""
    objects, sources, anchors = couples.objects, couples.sources, couples.anchors
    match colour:
        case Ink.UNCHANGED:
            return np.full(len(sources), NOWHERE)
        case Ink.ANCHOR | Ink.MAIN:
            return objects.colour[anchors if colour is Ink.ANCHOR else sources]
        case Ink.ANCHOR_MARK | Ink.MARK:
            return objects.mark[anchors if colour is Ink.ANCHOR_MARK else sources]
        case Ink.BACKGROUND:
            return objects.background[sources]
    return np.array([colour_of(scene, colour) for scene in objects.scenes])[
        objects.example[sources]
    ]


@memoized
def staged(
    objects: Objects, choosing: Choosing, borrows: bool, placement: Placement
) -> tuple[Couples, Numbers]:
    """The couples that are drawn and their sprites, the largest first so that none is hidden."""
    sources, anchors = choosing.pairs(objects)[:: -1 if borrows else 1]
    order = np.argsort(-objects.extents[sources].prod(1), kind="stable")
    order = order[: len(order) * (len(order) <= MOST_SPRITES)]
    sources, anchors = sources[order], anchors[order]
    once = np.bincount(sources, minlength=objects.count)[sources] == 1
    couples = Couples(objects, sources, anchors, once)
    return couples, placement.sprites(couples)


def performed(
    acts: Sequence[Act], grids: Numbers, table: Callable[[Grouping], Objects | None]
) -> Numbers:
    """The stacked grids once all that leaves is erased, and then each act is drawn."""
    canvas, layers = grids.copy(), []
    for act in acts:
        if (objects := table(act.choosing.grouping)) is None:
            continue
        couples, sprites = staged(objects, act.choosing, act.borrows, act.placement)
        drawn = sprites[:, sprite.COPIES] > 0
        for fate, leaving in ((act.source, couples.sources), (act.anchor, couples.anchors)):
            if fate is not Fate.KEPT:
                fill = objects.background if fate is Fate.ERASED else objects.surroundings
                gone = leaving[drawn]
                sprite.draw_sprites(
                    sprite.unmoved(objects, gone), fill[gone], objects.atlas, canvas
                )
        layers.append((act.beneath, sprites, inks(couples, act.colour), objects))
    for beneath, sprites, colours, objects in layers:
        below = canvas.copy() if beneath else canvas
        sprite.draw_sprites(sprites, colours, objects.atlas, canvas)
        if beneath:
            np.copyto(canvas, below, where=below != objects.backgrounds)
    return np.where(grids == NOWHERE, NOWHERE, canvas)


class Arrangement(Painter):
    """The grid after some acts. Its members are found by `search.arranging`."""

    acts: tuple[Act, ...]

    def __str__(self) -> str:
        return "the grid with its objects rearranged"

    def read(self, scene: Scene) -> Numbers:
        grids = stacked([scene.grid])
        return performed(self.acts, grids, lambda grouping: objects_in(scene, grouping))[0]

    def journeys(self, scene: Scene) -> Iterator[tuple[Point, Point]]:
        """The centre of each object that is copied, and of its copy: across, and then down."""
        for act in self.acts:
            if objects := objects_in(scene, act.choosing.grouping):
                couples, sprites = staged(objects, act.choosing, act.borrows, act.placement)
                # Where the object stays, it is the partner's colour that travels.
                origins = couples.anchors if act.placement == Stay() else couples.sources
                ends = np.array([sprite.unmoved(objects, origins), sprites])
                centres = (ends[..., sprite.CORNER] + ends[..., sprite.EXTENTS] / 2)[..., ::-1]
                moved = (sprites[:, sprite.COPIES] > 0) & (centres[0] != centres[1]).any(1)
                for tail, tip in zip(*centres[:, moved].tolist(), strict=True):
                    yield tuple(tail), tuple(tip)
