"""A small part of the grid as a chart of a larger: of its panels, its objects, or each of them."""

from collections.abc import Iterator
from itertools import product

import numpy as np

from relattice.arc.parts.base import Head
from relattice.arc.parts.heads.panels import divided
from relattice.arc.parts.selection import Box, Extreme, Selection
from relattice.arc.parts.shortlist import promising
from relattice.arc.scene.demonstrations import Demonstrations
from relattice.arc.scene.grouping import Grouping
from relattice.arc.scene.motions import crossed, filled
from relattice.arc.scene.panels import Bands, panels
from relattice.arc.scene.scene import NOWHERE, Index, Scene
from relattice.arc.scene.segments import segments
from relattice.arc.scene.steps import Choice
from relattice.arc.scene.templates import MOST_OBJECTS
from relattice.arc.scene.traits import Trait

PANEL_KEYS = tuple(
    Extreme(Grouping.PANEL, trait, least)
    for trait, least in product((Trait.FILLED, Trait.COLOURS, Trait.COPIES), (False, True))
)
KEYS = (
    *(Extreme(grouping, Trait.COLOURS) for grouping in (Grouping.OBJECT, Grouping.CLUSTER)),
    Extreme(Grouping.OBJECT, Trait.SIZE, least=True),
)


class Charted(Choice):
    EACH_PANEL = "at the same place", 0
    PANELS = "a cell to a panel", 1.5
    OBJECTS = "a cell to each other object, by rows and columns", 3.5
    REST = "stretched over the box of the rest", 3.5
    EACH_OBJECT = "stretched over each other object's box", 4


class Chart(Head):
    key: Selection
    charted: Charted
    BITS = 2

    def __str__(self) -> str:
        return f"{self.key}, {self.charted}"

    @classmethod
    def propose(cls, demos: Demonstrations) -> Iterator["Chart"]:
        if divided(demos):
            ways = (Charted.EACH_PANEL, Charted.PANELS)
            yield from (cls(key, way) for key in PANEL_KEYS for way in ways)
        keys = demos.distinct(KEYS, lambda scene, key: key.cells(scene))
        keys = [key for key in keys if all(key.cells(scene).sum() > 2 for scene in demos.scenes)]
        spreads = tuple(Charted)[1 if divided(demos) else 2 :]
        yield from promising(demos, (cls(key, way) for key in keys for way in spreads))

    def mask(self, scene: Scene) -> Index:
        if (box := self.key.box(scene)) is None:
            return scene.everywhere(NOWHERE)
        if self.charted not in (Charted.EACH_PANEL, Charted.PANELS):
            return self._over_objects(scene, box)
        lines = (
            np.where(bands.number < 0, NOWHERE, start + bands.number)
            if self.charted is Charted.PANELS
            else bands.moved_to(bands.number[start])
            for bands, start in ((panels(scene).rows, box[0]), (panels(scene).columns, box[1]))
        )
        return crossed(scene, *lines)

    def _over_objects(self, scene: Scene, box: Box) -> Index:
        index, window = scene.everywhere(NOWHERE), np.s_[box[0] : box[2] + 1, box[1] : box[3] + 1]
        rest, chart = scene.grid.copy(), scene.index[window]
        rest[window] = scene.background
        others = Scene(rest, scene.background)
        if self.charted is Charted.OBJECTS:
            rows, columns = (Bands.between(others.foreground.sum(axis) == 0) for axis in (1, 0))
            if others.foreground.any():
                chart = np.pad(
                    filled(chart, "scaled", (len(rows), len(columns))),
                    (0, 1),
                    constant_values=NOWHERE,
                )
                index = chart[rows.number][:, columns.number]
        else:
            whole = self.charted is Charted.REST
            found = segments(others, Grouping.FOREGROUND if whole else Grouping.OBJECT)
            for place in map(found.window, range(found.count * (found.count <= MOST_OBJECTS))):
                index[place] = filled(chart, "scaled", index[place].shape)
        index[window] = NOWHERE
        return index
