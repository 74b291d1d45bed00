"""Which outlets the examples draw from, judged by the cells that change straight ahead of them."""

from dataclasses import replace
from itertools import product
from typing import Any

import numpy as np

from relattice.arc.parts.drawings.aims import Facing, Marked
from relattice.arc.parts.drawings.outlets import (
    HEADING,
    OWNER,
    Fan,
    Nozzle,
    Outlet,
    all_starts,
    headings,
    with_rim,
)
from relattice.arc.parts.objects.expressions import Property, Way, options, value
from relattice.arc.parts.objects.properties import Build, Built, Hued
from relattice.arc.parts.objects.ways import Compass, Pointed
from relattice.arc.parts.shortlist import mostly_adds, telling
from relattice.arc.scene.demonstrations import Demonstrations
from relattice.arc.scene.grouping import Grouping
from relattice.arc.scene.objects import Objects, objects_of, stacked
from relattice.arc.scene.scene import Flags, Numbers, memoized
from relattice.arc.scene.walkers import WAYS

LOOK_AHEAD = 12
"""Cells ahead of a start that are compared with the output."""
MOST_IDLE = 0.2
"""Starts with nothing drawn ahead, for each that has something."""
IDLE_BITS, DOUBLING_BITS = 4, 5
"""An outlet is ranked by its length, more for each idle start, and less for each doubling of the
cells that are drawn straight ahead of it in every example."""
LEAST_EXAMPLES = 0.6
"""The share of the examples that an outlet must draw in."""
MOST_OUTLETS, MOST_RIVALS = 4, 2
MOST_RANKED = 4 * MOST_OUTLETS
"""More than are kept, since many outlets have the same starts."""


@memoized
def _states(demos: Demonstrations) -> Numbers:
    """0 for background that stays, 1 for foreground that stays, and 2 for a cell that changes."""
    pairs = zip(demos.scenes, demos.changed, strict=True)
    states = stacked([np.where(changed, 2, scene.foreground) for scene, changed in pairs])
    return with_rim(states.astype(np.int8), LOOK_AHEAD)


def drawn_ahead(demos: Demonstrations, objects: Objects, starts: Numbers) -> tuple[Numbers, Flags]:
    """How many cells change straight ahead of each start before the background shows, and whether
    they end in the open: at no obstacle or border."""
    states = _states(demos)
    _, height, width = states.shape
    rows, columns = starts[:, :2].T + LOOK_AHEAD
    places = (objects.example[starts[:, OWNER]] * height + rows) * width + columns
    moves = (WAYS @ (width, 1))[starts[:, HEADING]]
    ahead = states.ravel().take(places + moves * np.arange(1, LOOK_AHEAD + 1)[:, None])
    reached = np.logical_and.accumulate(ahead > 0)
    runs = np.maximum((reached & (ahead == 2)).sum(0), ahead[1] == 2)
    return runs, ahead[(ahead != 2).argmax(0), np.arange(len(starts))] == 0


@memoized
def outlets(demos: Demonstrations, unbroken: bool) -> list[Outlet]:
    """Those that the examples draw from, the best first: `unbroken` up to an obstacle or the
    border, or else only for some way."""
    ranked: list[tuple[float, Outlet, Objects]] = []
    groupings = [Grouping.PIECE if objects_of(demos, Grouping.PIECE) else Grouping.COLOUR]
    groupings += [Grouping.OBJECT] * (Grouping.OBJECT in demos.groupings)
    for grouping in groupings if mostly_adds(demos) else ():
        if objects := objects_of(demos, grouping):
            ranked += [(*each, objects) for each in _ranked(demos, objects, unbroken)]
    best: dict[object, Outlet] = {}
    for _, outlet, objects in sorted(ranked, key=lambda item: item[0])[:MOST_RANKED]:
        starts = outlet.starts(objects)
        starts[:, OWNER] = objects.example[starts[:, OWNER]]
        best.setdefault((outlet.grouping, frozenset(map(tuple, starts.tolist()))), outlet)
        if len(best) == MOST_OUTLETS:
            break
    return list(best.values())


def rivals(demos: Demonstrations, outlet: Outlet) -> list[Outlet]:
    """A few that the examples cannot tell from it, though a new input may: with another direction,
    or another way to choose the objects."""
    objects = objects_of(demos, outlet.grouping)
    assert objects
    starts = all_starts(objects, outlet.nozzle)
    runs, loose = drawn_ahead(demos, objects, starts)
    owners, aims = starts[(runs > 0) | loose][:, [OWNER, HEADING]].T  # the rest draw nothing

    def shown(other: Outlet) -> bytes:
        return (
            headings(objects, other.way)[owners, aims] & other.chosen(objects)[owners]
        ).tobytes()

    ways = (way for family in (Compass, Pointed, Marked, Facing) for way in family.options(objects))
    plain = (None, *map(Hued, demos.colours), Built(Build.DOT), Built(Build.OUTER))
    kinds = (replace(outlet, way=way) for way in ways), (replace(outlet, such=p) for p in plain)
    alike = (
        [each for each in kind if each != outlet and shown(each) == shown(outlet)] for kind in kinds
    )
    return [
        each for kind in alike for each in sorted(kind, key=lambda each: each.bits)[:MOST_RIVALS]
    ]


@memoized
def _evidence(
    demos: Demonstrations, objects: Objects
) -> tuple[list[tuple[Nozzle, Way | Fan]], Any]:
    """Every nozzle and way, and [4, objects, those]: the cells drawn ahead; the starts that draw,
    those of them that end in the open, and those that are free to draw and do not."""
    nozzles, ways = list(Nozzle), [*Fan, *options(objects, Way)]
    tables = [all_starts(objects, nozzle) for nozzle in nozzles]
    starts = np.vstack(tables)
    runs, loose = drawn_ahead(demos, objects, starts)
    nozzle = np.repeat(np.arange(len(nozzles)), list(map(len, tables)))
    shape = objects.count, len(nozzles), len(WAYS)
    slots = np.ravel_multi_index((starts[:, OWNER], nozzle, starts[:, HEADING]), shape)
    facts = runs, runs > 0, loose & (runs > 0), loose & (runs == 0)
    sums = np.array([np.bincount(slots, each, np.prod(shape)) for each in facts], np.float32)
    aims = np.array([headings(objects, way) for way in ways], np.float32).transpose(1, 2, 0)
    by_object = sums.reshape(len(facts), *shape) @ aims
    return list(product(nozzles, ways)), by_object.reshape(len(facts), objects.count, -1)


@memoized
def _choices(objects: Objects) -> tuple[list[Property | None], Any, Any]:
    """The ways to choose some objects, their lengths, and [those, objects]: which they choose."""
    properties = options(objects, Property)
    held = np.array([np.ones(objects.count), *(value(objects, each) for each in properties)])
    bits = np.array([0, *(each.bits for each in properties)])
    return [None, *properties], bits, held.astype(np.float32)


def _ranked(demos: Demonstrations, objects: Objects, unbroken: bool) -> list[tuple[float, Outlet]]:
    """For each nozzle and way, the best property to choose the objects by, if any is good."""
    choices, (cells, busy, loose, idle) = _evidence(demos, objects)
    busy, idle = (busy - loose, idle + loose) if unbroken else (busy, idle)
    examples = np.float32(objects.example == np.array(telling(demos))[:, None])
    columns = np.flatnonzero((examples @ (busy > idle) > 0).mean(0) >= LEAST_EXAMPLES)
    if not len(columns):
        return []
    properties, bits, held = _choices(objects)
    busy, idle = held @ busy[:, columns], held @ idle[:, columns]
    rows, places = np.nonzero((idle <= MOST_IDLE * busy) & (busy > 0))
    drawn = (held[rows] * cells.T[columns[places]]) @ examples.T
    drawn = np.minimum(drawn, demos.overwritten.sum(1)[telling(demos)])
    costs = np.full(idle.shape, np.inf)
    guesses = (
        bits[rows] + IDLE_BITS * idle[rows, places] - DOUBLING_BITS * np.log2(1 + drawn).mean(1)
    )
    costs[rows, places] = np.where((drawn > 0).mean(1) >= LEAST_EXAMPLES, guesses, np.inf)
    least = costs.min(0) + [sum(each.bits for each in choices[n]) for n in columns.tolist()]
    ranked = []
    for n in least.argsort(kind="stable")[:MOST_RANKED].tolist():
        if least[n] < np.inf:
            (nozzle, way), such = choices[columns[n]], properties[costs[:, n].argmin()]
            ranked.append((least[n], Outlet(objects.grouping, nozzle, way, such)))
    return ranked
