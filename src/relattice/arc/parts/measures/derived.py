"""Measures made of another: read where a head attends, or taken modulo a number."""

from collections.abc import Iterable, Iterator

from relattice.arc.grids import Length
from relattice.arc.parts.base import Head, Measure, attend, measure
from relattice.arc.parts.heads.rays import Ray
from relattice.arc.parts.measures.boxes import Lean, Offset, Past, Ring
from relattice.arc.parts.measures.local import Alike
from relattice.arc.parts.measures.objects import Order, Pooled
from relattice.arc.parts.measures.position import Margin
from relattice.arc.parts.measures.sight import Distance, Range, Run
from relattice.arc.parts.measures.spread import Nesting, Walk
from relattice.arc.scene.demonstrations import Demonstrations
from relattice.arc.scene.grouping import Grouping
from relattice.arc.scene.scene import Numbers, Scene, follow
from relattice.arc.scene.steps import SIDES, Axis
from relattice.arc.scene.traits import Reading, Trait

MISSING = -99
DESCRIPTIONS = (
    *(Alike(corners) for corners in (False, True)),
    *(Pooled(Grouping.PIECE, Trait.SIZE, reading) for reading in Reading),
)
FULLER_DESCRIPTIONS = (
    *DESCRIPTIONS,
    *(Pooled(Grouping.OBJECT, Trait.SIZE, reading) for reading in Reading),
    *(Pooled(Grouping.PIECE, trait) for trait in (Trait.GAPS, Trait.HOLES, Trait.BORDERS)),
    Pooled(Grouping.OBJECT, Trait.COLOURS),
    *(family(Grouping.OBJECT, side) for family in (Past, Offset, Lean) for side in SIDES),
)


class At(Measure):
    """What kind of thing a head is looking at."""

    head: Head
    reading: Measure
    BITS = -4  # the head is nearly always the clause's paint, and paid for there

    def __str__(self) -> str:
        return f"for {self.head}, {self.reading}"

    @classmethod
    def propose(cls, demos: Demonstrations) -> Iterator["At"]:
        for axis in Axis if demos.draws else ():
            for ray in (Ray(axis.step), Ray(-axis.step)):
                yield from (
                    cls(ray, each) for each in (Run(axis), Run(axis.turned()), *DESCRIPTIONS)
                )

    @classmethod
    def describing(cls, heads: Iterable[Head]) -> Iterator["At"]:
        """More readings, for the few heads that look likely to paint."""
        return (cls(head, reading) for head in heads for reading in FULLER_DESCRIPTIONS)

    def read(self, scene: Scene) -> Numbers:
        return follow(attend(scene, self.head), measure(scene, self.reading), MISSING)


class Cycle(Measure):
    """For stripes, rings and every second object."""

    reading: Measure
    modulo: Length
    BITS, STATIC = 0, True

    def __str__(self) -> str:
        return f"{self.reading} modulo {self.modulo}"

    @classmethod
    def propose(cls, demos: Demonstrations) -> Iterator["Cycle"]:
        first = demos.groupings[0]
        for reading in (*Margin.propose(demos), Ring(first), *(Order(first, s) for s in SIDES)):
            yield from (cls(reading, modulo) for modulo in (2, 3))
        yield from (cls(Nesting(), modulo) for modulo in (2, 4))
        for side in SIDES:
            yield from (cls(Past(first, side), modulo) for modulo in (2, 3, 4))
        for reading in (*Range.propose(demos), *Distance.propose(demos), *Walk.propose(demos)):
            yield cls(reading, 2)

    def read(self, scene: Scene) -> Numbers:
        values = measure(scene, self.reading)
        missing = isinstance(self.reading, Range | Distance | Walk) & (values < 0)
        return values % self.modulo - missing * self.modulo
