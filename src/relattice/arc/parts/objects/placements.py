"""Where the copy of an object goes. It may be placed by a second object, its anchor."""

from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import product
from typing import Any, Self

import numpy as np

from relattice.arc.parts.base import Part
from relattice.arc.parts.objects.quantities import MIXED
from relattice.arc.scene import fitting
from relattice.arc.scene.bodies import FREE
from relattice.arc.scene.objects import Objects
from relattice.arc.scene.scene import Flags, Numbers
from relattice.arc.scene.sprites import COPIES, CORNER, EXTENTS, unmoved
from relattice.arc.scene.steps import Choice
from relattice.lattice import DIHEDRAL

MOST_SNUG_CELLS, SNUG_EXCESS = 40, 8
"""An object is fitted into another only if it is small, and not many times the size of the gaps."""


class Couples:
    """Objects to be copied, each with its anchor. `moving` says which of them give way to the
    others as they slide."""

    def __init__(self, objects: Objects, sources: Numbers, anchors: Numbers, moving: Flags) -> None:
        self.objects, self.sources, self.anchors, self.moving = objects, sources, anchors, moving
        self.unmoved = unmoved(objects, sources)
        self.own, self.theirs = objects.boxes[sources], objects.boxes[anchors]
        self.cache: dict[object, Any] = {}

    @cached_property
    def grid(self) -> Numbers:
        """The box of the whole grid."""
        return np.hstack([0 * self.own[:, :2], self.objects.grid_extents[self.sources] - 1])

    @cached_property
    def obstacles(self) -> Numbers:
        objects = self.objects
        return np.where(objects.grids == objects.backgrounds, FREE, objects.labels)


class Placement(Part, abstract=True):
    @classmethod
    def options(cls, objects: Objects, anchored: bool) -> Iterable[Self]:
        """The members that are worth trying, of those that need an anchor or of the others."""
        return ()

    def sprites(self, couples: Couples) -> Numbers:
        raise NotImplementedError

    def words(self, anchor: str) -> str:
        """They follow "Move each piece"."""
        raise NotImplementedError

    def __str__(self) -> str:
        return self.words("its partner")


class Stay(Placement):
    def words(self, anchor: str) -> str:
        return "where it is"

    @classmethod
    def options(cls, objects: Objects, anchored: bool) -> Iterator["Stay"]:
        yield cls()  # with an anchor too, which may then give the colour

    def sprites(self, couples: Couples) -> Numbers:
        return couples.unmoved


class Pinned(Placement):
    """An object of one colour counts as its own mark."""

    scaling: bool = False
    BITS = 4

    def words(self, anchor: str) -> str:
        return f"so that its mark lies on the mark of {anchor}" + ", scaled to match" * self.scaling

    @classmethod
    def options(cls, objects: Objects, anchored: bool) -> Iterator["Pinned"]:
        return map(cls, (False, True) if anchored and objects.grouping in MIXED else ())

    def sprites(self, couples: Couples) -> Numbers:
        sprites, objects = couples.unmoved.copy(), couples.objects
        marks, anchors = objects.mark[couples.sources], couples.anchors
        # The anchor's cells of the same colour, if it has any, and else its own mark.
        pins = np.where(objects.inked[anchors, marks], marks, objects.mark[anchors])
        own, theirs = (
            objects.colour_boxes[couples.sources, marks],
            objects.colour_boxes[anchors, pins],
        )
        ratios = (theirs[:, 2:] + 1 - theirs[:, :2]) // (own[:, 2:] + 1 - own[:, :2])
        scales = np.maximum(ratios * self.scaling, 1)
        sprites[:, CORNER] = theirs[:, :2] - scales * (own[:, :2] - couples.own[:, :2])
        sprites[:, EXTENTS] *= scales
        return sprites


class Fit(Choice):
    COLOUR = "onto {}, so that their colours agree", 1
    SHAPE = "so that its part of that shape lies on {}", 2.5
    OUTLINE = "onto {}, so that their outlines agree", 1.5
    SNUG = "to where it fits {} best", 2
    FLUSH = "into the hole or notch that it fills in {}", 1.5


class Fitted(Placement):
    fit: Fit
    turning: bool = False
    scaling: bool = False
    BITS = 1.5

    def words(self, anchor: str) -> str:
        freedoms = " and ".join(["turned"] * self.turning + ["scaled"] * self.scaling)
        return self.fit.words.format(anchor) + f", {freedoms} as needed" * bool(freedoms)

    @classmethod
    def options(cls, objects: Objects, anchored: bool) -> Iterator["Fitted"]:
        for fit, turning, scaling in product(Fit, (False, True), (False, True)) if anchored else ():
            if fit in (Fit.COLOUR, Fit.OUTLINE) or not scaling:
                yield cls(fit, turning, scaling)

    def sprites(self, couples: Couples) -> Numbers:
        objects, sprites = couples.objects, couples.unmoved.copy()
        own, theirs = objects.inked[couples.sources], objects.inked[couples.anchors]
        size, covered = own.sum(1), theirs.sum(1)
        if self.fit in (Fit.SNUG, Fit.FLUSH):
            gaps = objects.extents[couples.anchors].prod(1) - covered
            scales = (size <= np.minimum(MOST_SNUG_CELLS, SNUG_EXCESS * gaps)) * 1
        elif self.fit is Fit.SHAPE:
            scales = (own == covered[:, None]).any(1) * 1
        elif self.fit is Fit.OUTLINE:
            scales = np.rint(np.sqrt(covered / size) ** self.scaling).astype(np.int64)
            scales *= scales**2 * size == covered
        elif self.scaling:  # the least at which it has as many cells of each colour
            scales = np.ceil(np.sqrt((theirs / np.maximum(own, 1)).max(1))).astype(np.int64)
            scales *= ((own > 0) >= (theirs > 0)).all(1) & (scales**2 * size > covered)
        else:
            scales = ((own >= theirs).all(1) & (size > covered)) * 1
        fitting.fit(
            sprites,
            unmoved(objects, couples.anchors),
            list(Fit).index(self.fit),
            len(DIHEDRAL) if self.turning else 1,
            scales * (objects.colour != objects.background)[couples.sources],
            objects.margins[couples.sources],
            np.column_stack([own, covered]),
            objects.atlas,
            couples.obstacles,
        )
        scores, best = sprites[:, COPIES], np.ones(objects.count, np.int64)
        if self.fit is Fit.FLUSH:  # of several anchors, only those that it fits best
            np.maximum.at(best, couples.sources, scores)
        sprites[:, COPIES] = scores >= best[couples.sources]
        return sprites
