"""Which pieces a line joins to which."""

import numpy as np

from relattice.arc.parts.base import Part
from relattice.arc.parts.objects.expressions import Property, Relationship, value
from relattice.arc.parts.objects.properties import Hued
from relattice.arc.parts.objects.relationships import Such, Tie, Tied
from relattice.arc.parts.shortlist import mostly_adds, telling
from relattice.arc.scene.demonstrations import Demonstrations
from relattice.arc.scene.distances import flood
from relattice.arc.scene.grouping import Grouping
from relattice.arc.scene.objects import MOST_LISTED, Objects, objects_in
from relattice.arc.scene.scene import Scene, memoized
from relattice.arc.scene.steps import Choice

MOST_PAIRINGS, MOST_PAIRS = 4, 12
"""Ways to pair that are drawn, and pairs in the example that they are chosen on."""
LEAST_TOUCHED = 0.8
"""The share of the paired pieces that a change must touch, unless there are only two."""


class Linking(Choice):
    NEAREST = "the nearest other{}", 0.5
    TREE = "another{}, with the shortest links that join them all", 2
    ALL = "every other{}", 2


class Linkage(Part):
    """Where two pieces choose each other, the line starts at the first in reading order."""

    such: Property | None
    partner: Relationship | None
    linking: Linking

    def __str__(self) -> str:
        first, second = (f" that {each}" if each else "" for each in (self.such, self.partner))
        return f"from each piece{first} to {self.linking.words.format(second)}"

    def among(self, objects: Objects) -> list[tuple[int, int]]:
        related = value(objects, self.partner) if self.partner else objects.others
        related = related & value(objects, self.such)[:, None] if self.such else related
        if self.linking is Linking.NEAREST:
            related = objects.nearest(related)[:, None] == np.arange(objects.count)
        pairs = np.argwhere(related & ~np.tril(related.T))
        pairs = pairs[np.argsort(objects.distances[*pairs.T], kind="stable")].tolist()
        if self.linking is not Linking.TREE:
            return pairs[:MOST_LISTED]
        trees, kept = np.arange(objects.count), []
        for first, second in pairs:  # Kruskal's algorithm
            if trees[first] != trees[second]:
                trees[trees == trees[first]] = trees[second]
                kept.append((first, second))
        return kept[:MOST_LISTED]


@memoized
def paired(scene: Scene, pairs: Linkage) -> list[tuple[int, int]]:
    """The longest first, so that shorter lines are drawn over them."""
    objects = objects_in(scene, Grouping.PIECE)
    if objects is None or objects.count > MOST_LISTED:
        return []
    return [(first, second) for first, second in pairs.among(objects)[::-1]]


@memoized
def pairings(demos: Demonstrations) -> list[Linkage]:
    """Those whose pieces, in one example, are at the ends of what is drawn."""
    if not telling(demos) or (demos.erases and not mostly_adds(demos)):
        return []
    scene, changed = demos.scenes[telling(demos)[0]], demos.changed[telling(demos)[0]]
    objects = objects_in(scene, Grouping.PIECE)
    if objects is None or not 1 < objects.count <= MOST_LISTED:
        return []
    labels = objects.found[0].labels
    near = flood(changed, ~changed, True) <= 1
    touched = np.isin(np.arange(objects.count), labels[near]) | (objects.count == 2)
    named = (hue for hue in demos.hues if hue is not None)
    hues = [
        hue
        for hue in map(Hued, named)
        if touched[held := value(objects, hue)].sum() > held.sum() / 2
    ]
    options: list[tuple[Property | None, Relationship | None]]
    options = [(such, tie) for such in (None, *hues) for tie in (None, Tied(Tie.COLOUR))]
    options += [(such, Such(hue)) for such in (None, *hues) for hue in hues if hue != such]
    members = [Linkage(*option, linking) for option in options for linking in Linking]
    best: dict[object, Linkage] = {}
    most = min(MOST_PAIRS, changed.sum())
    for pairs in sorted(members, key=lambda pairs: pairs.bits):
        ends = paired(scene, pairs)
        if 0 < len(ends) <= most and touched[np.array(ends)].mean() >= LEAST_TOUCHED:
            everywhere = (pair for each in demos.scenes for pair in paired(each, pairs))
            best.setdefault(tuple(everywhere), pairs)
        if len(best) == MOST_PAIRINGS:
            break
    return list(best.values())
