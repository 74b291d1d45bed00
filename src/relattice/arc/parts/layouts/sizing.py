"""The formations in which a lead's pictures can have the targets' size."""

from collections.abc import Iterable, Iterator
from itertools import product

import numpy as np

from relattice.arc.grids import MAX_SIDE
from relattice.arc.parts.layouts.formations import (
    Assembly,
    Flush,
    Formation,
    Heap,
    Joining,
    Lineup,
    Multiple,
    Queue,
    Rings,
    Seating,
    Slots,
    Table,
    Turning,
)
from relattice.arc.parts.layouts.glyphs import Cutout, Dot
from relattice.arc.parts.layouts.leads import Lead
from relattice.arc.parts.layouts.likeness import LayoutGoal
from relattice.arc.parts.layouts.listing import Order, Ranking, Sorting
from relattice.arc.parts.objects.quantities import Own
from relattice.arc.scene.jigsaw import MOST_PIECES
from relattice.arc.scene.steps import CORNERS, Step
from relattice.arc.scene.traits import Trait

LARGEST_FIRST = (Ranking(Own(Trait.SIZE)), Ranking(Own(Trait.AREA)))
"""An assembly starts from its largest piece."""
MOST_ORDERED = 20
"""More objects than this are taken only as they lie."""

Shapes = list[tuple[int, ...]]


def formations(lead: Lead, goals: list[LayoutGoal]) -> Iterator[tuple[Formation, Iterable[Order]]]:
    """Each with the orders to try, shortest first."""
    most = max(map(len, lead.shapes))
    orders = lead.subsets.orders if most <= MOST_ORDERED else tuple(Sorting)
    even = all(len(set(shapes)) < 2 for shapes in lead.shapes)
    if even and len({goal.shape for goal in goals}) == 1:
        slots = np.array(goals[0].shape) // np.maximum(lead.shapes[lead.busiest][0], 1)
        if slots.prod() > 1 and 0 < slots.min() <= slots.max() <= MAX_SIDE:
            yield Slots(*slots.tolist()), orders
    if not all(lead.shapes):
        return
    examples = list(zip(lead.shapes, goals, strict=True))
    if even and all(goal.shape == tuple(len(s) * side for side in s[0]) for s, goal in examples):
        yield from ((Multiple(tiled), [Sorting.ALONG]) for tiled in (False, True))
    gaps = (0, 1) if goals[lead.busiest].ruled else (0,)
    for gap, course in product(gaps, Lineup):
        if all(_queues(shapes, goal, course, gap) for shapes, goal in examples):
            flushes = [Flush.START] if even or course is Lineup.DIAGONAL else Flush
            yield from ((Queue(course, flush, gap), orders) for flush in flushes)
    # Noise may break an object into several, which then share a place.
    if all(sum(h * w for h, w in shapes) <= 2 * goal.grid.size for shapes, goal in examples):
        for gap, seating in product(gaps, Seating):
            shaped = isinstance(lead.glyph, Cutout)
            # To leave all the objects where they lie is to crop.
            unmoved = shaped and not gap and bool(lead.subsets.bits[lead.row])
            if {Seating.LEANING: shaped, Seating.UNMOVED: unmoved}.get(seating, True):
                yield Table(seating, gap), [Sorting.ALONG]
    if isinstance(lead.glyph, Dot):
        for core in (1, 2):
            if all(goal.shape == (2 * len(s) - 2 + core,) * 2 for s, goal in examples):
                yield Rings(core), orders
    elif most <= MOST_PIECES:
        if all(_hull(shapes) in (goal.shape, goal.inner) for shapes, goal in examples):
            corners = (Step(0, 0), *(() if even else CORNERS))
            yield from ((Heap(corner), orders) for corner in corners)
        if lead.glyph == Cutout():
            for fit, freedom in product(_fits(lead, goals), Turning):
                yield Assembly(fit, freedom), LARGEST_FIRST


def _hull(shapes: Shapes) -> tuple[int, ...]:
    return tuple(map(max, zip(*shapes, strict=True)))


def _queues(shapes: Shapes, goal: LayoutGoal, course: Lineup, gap: int) -> bool:
    height, width = _hull(shapes)
    down, across = (sum(sides) + gap * (len(shapes) - 1) for sides in zip(*shapes, strict=True))
    sizes = {
        Lineup.ROW: [(height, across)],
        Lineup.COLUMN: [(down, width)],
        Lineup.DIAGONAL: [(down, across)],
        Lineup.LYING: [(height, across), (down, width)],
    }[course]
    if gap or course is Lineup.DIAGONAL:
        return goal.shape in sizes or goal.inner in sizes
    return any(map(goal.admits, sizes))


def _fits(lead: Lead, goals: list[LayoutGoal]) -> Iterator[Joining]:
    objects, members = lead.subsets.objects, lead.members
    cells = np.bincount(objects.example[members], objects.inked[members].sum(1), len(goals))
    if (cells == [goal.grid.size for goal in goals]).all():
        yield Joining.JIGSAW
    hosted = all(goal.shape in shapes for shapes, goal in zip(lead.shapes, goals, strict=True))
    if hosted:
        yield Joining.PLUGS
    if (objects.mark != objects.colour)[members].sum() >= len(goals):
        yield Joining.MARKS
        if hosted:
            yield Joining.SCALED_MARKS
