"""Layouts of one object: find those that give the targets, and then what singles them out."""

from collections.abc import Iterator
from heapq import nsmallest
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from relattice.arc.parts.layouts.glyphs import Cut, Cutout, Dot, Glyph, dots, picture
from relattice.arc.parts.layouts.likeness import RESHAPED, UNLIKE, LayoutGoal
from relattice.arc.parts.layouts.listing import Listing
from relattice.arc.parts.layouts.subsets import Subsets
from relattice.arc.scene.grouping import Grouping
from relattice.arc.scene.objects import Objects

PICKS_A_GLYPH = 6
LEAST_FOR_A_VERDICT = 4
"""Examples. Some property or other tells fewer apart."""
STANDARDS = ((0, 0), (RESHAPED, 6), (UNLIKE, 12))
"""How far an object may be from its target, with a guess at the bits that this leaves to pay."""


class Pick(NamedTuple):
    bits: float
    objects: Objects
    listing: Listing
    glyph: Glyph
    farthest: float


def picks(subsets: Subsets, goals: list[LayoutGoal]) -> Iterator[Pick]:
    objects = subsets.objects
    if objects.grouping is Grouping.CELL:
        return
    scored: list[tuple[Glyph, NDArray[np.float64]]] = []
    if all(goal.essence.size == 1 for goal in goals):
        wanted = np.array([goal.essence.item() for goal in goals])[objects.example]
        for dot in dots(objects):
            scored.append((dot, np.where(dot.colours(objects).argmax(1) == wanted, 0, np.inf)))
        yield from _verdicts(subsets, goals)
    if any(goal.grid.size > 1 for goal in goals):
        scored += [(Cutout(cut), _distances(objects, Cutout(cut), goals)) for cut in Cut]
    for glyph, distances in scored:
        for farthest, bits in STANDARDS:
            if len(set(objects.example[distances <= farthest].tolist())) < len(goals):
                continue
            firsts = subsets.firsts(distances <= farthest)
            if listings := nsmallest(PICKS_A_GLYPH, firsts, lambda listing: listing.bits):
                for listing in listings:
                    cost = listing.bits + glyph.bits + bits
                    yield Pick(cost, objects, listing, glyph, max(farthest, RESHAPED))
                break


def _verdicts(subsets: Subsets, goals: list[LayoutGoal]) -> Iterator[Pick]:
    """Where the targets are one of two colours: properties that some object has for just one."""
    colours = np.array([goal.essence.item() for goal in goals])
    if len(set(colours.tolist())) == 2 and len(goals) >= LEAST_FOR_A_VERDICT:
        present = subsets.held @ subsets.in_example
        agrees = present == (colours == colours[0])
        for row in np.flatnonzero(agrees.all(1) | ~agrees.any(1))[:2].tolist():
            listing = subsets.listing(row)
            yield Pick(listing.bits + STANDARDS[1][1], subsets.objects, listing, Dot(), UNLIKE)


def _distances(objects: Objects, glyph: Cutout, goals: list[LayoutGoal]) -> NDArray[np.float64]:
    """How far each object's picture is from its target; infinite where its size rules it out."""
    distances = np.full(objects.count, np.inf)
    shapes = list(map(tuple, (objects.extents + 2 * glyph.cut.margin).clip(0).tolist()))
    for example, (scene, goal) in enumerate(zip(objects.scenes, goals, strict=True)):
        start = int(objects.starts[example])
        for number in range(start, start + objects.counts[example]):
            shape = shapes[number]
            if goal.admits(shape) and min(shape) >= min(goal.essence.shape):
                distance = goal.distance(scene.seen(picture(objects, glyph, number)))
                if shape == goal.shape or distance < UNLIKE:
                    distances[number] = distance
        if np.isinf(distances[objects.example == example]).all():
            break
    return distances
