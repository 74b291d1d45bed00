"""Finding the layouts that are worth a place in the search.

Counts come first: the cells and colours of a subset's pictures must add up to the targets'. Only
the subsets that pass are drawn, and only a formation of the right size is tried in every order.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from itertools import islice
from math import inf
from typing import Any

import numpy as np

from relattice.arc.parts.frames.extents import extents
from relattice.arc.parts.layouts.formations import FIRST, Formation, laid_out
from relattice.arc.parts.layouts.glyphs import Glyph
from relattice.arc.parts.layouts.leads import Lead, leads
from relattice.arc.parts.layouts.likeness import UNLIKE, LayoutGoal
from relattice.arc.parts.layouts.listing import Listing
from relattice.arc.parts.layouts.picks import picks
from relattice.arc.parts.layouts.sizing import formations
from relattice.arc.parts.layouts.subsets import Subsets
from relattice.arc.scene.demonstrations import Demonstrations
from relattice.arc.scene.grouping import Grouping
from relattice.arc.scene.objects import MOST_RELATED, Objects, objects_of
from relattice.arc.scene.scene import Numbers, Scene
from relattice.arc.scene.segments import segments

Parts = tuple[Listing, Glyph, Formation]

MOST_LEADS, MOST_PICKS, MOST_DRAWINGS = 32, 12, 300
MOST_ORDERS = 4
"""Of those that suit one example best, so many are tried on the rest."""
MOST_EXACT, MOST_INEXACT = 10, 2
"""An inexact layout is followed by a search over cells, which is a large share of all the work."""
LAYOUT_SLACK = 5
"""How much longer than an exact layout another may be, and still be sought."""
UNLIKE_BITS = 30
"""A guess at what it takes to paint the targets on canvases that say nothing of them."""
FARTHEST = 0.5
"""The mean distance past which a layout is taken for an accident."""
SMALL_TARGET = 36
"""Cells. A larger output of its input's size is an edit of the input, and no layout."""


@dataclass(frozen=True)
class TriedLayout:
    parts: Parts
    distance: float
    canvases: list[Scene]

    @property
    def bits(self) -> float:
        return sum(part.bits for part in self.parts) + UNLIKE_BITS * self.distance


def best_layouts(demos: Demonstrations) -> Iterator[Parts]:
    if demos.sized and max(target.size for target in demos.targets) > SMALL_TARGET:
        return
    trials = LayoutSearch(demos).run()
    exact = [trial for trial in trials if not trial.distance]
    # Rivals that differ in their grouping alone seldom differ on a test, so they come last.
    varied = _firsts(exact, lambda t: (t.parts[0].properties, t.parts[0].order, *t.parts[1:]))
    yield from islice(dict.fromkeys(t.parts for t in exact[:2] + varied + exact), MOST_EXACT)
    inexact = [t for t in trials if t.distance and (not exact or t.bits < exact[0].bits)]
    inexact = _firsts(inexact, lambda t: b"".join(canvas.grid.tobytes() for canvas in t.canvases))
    for single in (False, True):
        alike = (t for t in inexact if (t.parts[2] == FIRST) == single)
        yield from islice((t.parts for t in alike if _resizable(t, demos)), MOST_INEXACT)


def _firsts(trials: list[TriedLayout], key: Callable[[TriedLayout], Any]) -> list[TriedLayout]:
    first: dict[Any, TriedLayout] = {}
    for trial in trials:
        first.setdefault(key(trial), trial)
    return list(first.values())


def _resizable(trial: TriedLayout, demos: Demonstrations) -> bool:
    """Whether the canvases have the targets' size, or a further frame can give it to them."""
    after = Demonstrations(trial.canvases, demos.targets)
    turned = all(scene.shape[::-1] == target.shape for scene, target in after)
    return after.sized or turned or all(extents(after, axis) for axis in (0, 1))


def _tables(demos: Demonstrations) -> Iterator[Subsets]:
    # Where each side of the output is a multiple of the input's, it is made of the whole input.
    whole = not any(np.mod(target.shape, scene.shape).any() for scene, target in demos)
    groupings = [Grouping.PIECE] if whole else demos.groupings
    for grouping in dict.fromkeys([*groupings, Grouping.COLOUR, Grouping.CELL]):
        counts = [segments(scene, grouping).count for scene in demos.scenes]
        if 0 < sum(counts) <= 2 * MOST_RELATED:
            objects = objects_of(demos, grouping) or Objects(demos.scenes, grouping)
            yield Subsets(objects, related=not whole)


class LayoutSearch:
    def __init__(self, demos: Demonstrations) -> None:
        self.goals = [LayoutGoal(target, scene.background) for scene, target in demos]
        self.tables = list(_tables(demos))
        self.found: list[TriedLayout] = []
        self.most_bits, self.drawings = inf, 0

    def run(self) -> list[TriedLayout]:
        """The most promising first."""
        chosen = (pick for subsets in self.tables for pick in picks(subsets, self.goals))
        for pick in sorted(chosen, key=lambda pick: pick.bits)[:MOST_PICKS]:
            members = pick.listing.members(pick.objects)
            self._try(pick.objects, members, (pick.listing, pick.glyph, FIRST), pick.farthest)
        suggested = (lead for subsets in self.tables for lead in leads(subsets, self.goals))
        for lead in sorted(suggested, key=lambda lead: lead.bits)[:MOST_LEADS]:
            if self.drawings < MOST_DRAWINGS and lead.bits < self.most_bits:
                self._follow(lead)
        return sorted(self.found, key=lambda trial: trial.bits)

    def _canvas(self, objects: Objects, example: int, *layout: Any) -> np.ndarray | None:
        self.drawings += 1
        index = laid_out(objects, example, *layout)
        if index is None or not self.goals[example].admits(index.shape):
            return None
        return objects.scenes[example].seen(index)

    def _try(self, objects: Objects, members: Numbers, parts: Parts, farthest: float) -> None:
        canvases, distance = [], 0.0
        for example, goal in enumerate(self.goals):
            canvas = self._canvas(objects, example, members, *parts[1:])
            if canvas is None:
                return
            canvases.append(Scene(canvas, goal.background))
            distance += goal.distance(canvas)
            if distance > farthest * len(self.goals):
                return
        self.found.append(trial := TriedLayout(parts, distance / len(self.goals), canvases))
        if not distance:
            self.most_bits = min(self.most_bits, trial.bits + LAYOUT_SLACK)

    def _follow(self, lead: Lead) -> None:
        """Every order is drawn for the example with the most objects, and the best for all."""
        objects, listing = lead.subsets.objects, lead.subsets.listing(lead.row)
        busiest, goal = lead.busiest, self.goals[lead.busiest]
        for formation, orders in formations(lead, self.goals):
            known: dict[bytes, float] = {}
            scored = []
            for order in orders:
                if lead.bits + formation.bits + order.bits > self.most_bits:
                    break
                members, look = lead.ordered(order)
                if look not in known:
                    canvas = self._canvas(objects, busiest, members, lead.glyph, formation)
                    known[look] = UNLIKE if canvas is None else goal.distance(canvas)
                if known[look] <= FARTHEST:
                    scored.append((order.bits + UNLIKE_BITS * known[look], known[look], order))
            scored.sort(key=lambda each: each[0])
            for _, distance, order in scored[:MOST_ORDERS]:
                parts = (replace(listing, order=order), lead.glyph, formation)
                self._try(objects, lead.ordered(order)[0], parts, FARTHEST)
                if distance:
                    break
