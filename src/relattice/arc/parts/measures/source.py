"""Measures that look past the frame, at the layer's whole input."""

from collections.abc import Iterator
from typing import Annotated

import numpy as np
from msgspec import Meta

from relattice.arc.parts.base import Measure, measure
from relattice.arc.parts.measures.objects import Pooled, Whole
from relattice.arc.scene.demonstrations import Demonstrations
from relattice.arc.scene.grouping import Grouping
from relattice.arc.scene.scene import Numbers, Scene, follow
from relattice.arc.scene.sheets import MOST_SHEETS, layout, sheet
from relattice.arc.scene.traits import Trait

SheetCount = Annotated[int, Meta(ge=1, le=MOST_SHEETS)]


class Earlier(Measure):
    reading: Measure
    BITS, STATIC = 1.5, True

    def __str__(self) -> str:
        return f"{self.reading} (in the whole input)"

    @classmethod
    def propose(cls, demos: Demonstrations) -> Iterator["Earlier"]:
        if demos.framed:
            whole = demos.unframed
            yield from map(cls, Whole.propose(whole))
            for pooled in Pooled.propose(whole):
                if pooled.grouping is Grouping.PANEL or pooled.trait is Trait.SIZE:
                    yield cls(pooled)

    def read(self, scene: Scene) -> Numbers:
        return follow(scene.frame, measure(scene.source, self.reading))


class Tile(Measure):
    """Which input-sized tile of a larger canvas the cell is in, in reading order."""

    BITS, STATIC = 2, True

    def __str__(self) -> str:
        return "the tile's number"

    @classmethod
    def propose(cls, demos: Demonstrations) -> Iterator["Tile"]:
        if demos.framed:
            yield cls()

    def read(self, scene: Scene) -> Numbers:
        height, width = scene.source.shape
        return scene.rows // height * -(-scene.shape[1] // width) + scene.columns // width + 1


class Stacked(Measure):
    rows: SheetCount
    columns: SheetCount
    BITS = 0

    def __str__(self) -> str:
        return f"the number of the input's {self.rows * self.columns} sheets with foreground here"

    @classmethod
    def propose(cls, demos: Demonstrations) -> Iterator["Stacked"]:
        return (cls(row + 1, column + 1) for row, column in layout(demos.scenes)[-1:])

    def read(self, scene: Scene) -> Numbers:
        shows = np.append(scene.source.foreground, False)
        places = np.ndindex(self.rows, self.columns)
        return np.sum([shows[sheet(scene, *place)] for place in places], axis=0)
