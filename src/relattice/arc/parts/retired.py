"""Families that saved rules may name, and that the search does not propose.

Acts and layouts say the same in general terms, but not cell for cell where objects overlap, so a
saved rule keeps its predictions only by keeping these.
"""

import numpy as np

from relattice.arc.parts.base import Head, Measure
from relattice.arc.parts.heads.moves import bodies
from relattice.arc.parts.selection import Selection
from relattice.arc.scene.bodies import moved
from relattice.arc.scene.grouping import Grouping
from relattice.arc.scene.scene import NOWHERE, Index, Numbers, Scene
from relattice.arc.scene.segments import segments
from relattice.arc.scene.steps import Axis, Choice, SideStep
from relattice.arc.scene.templates import MOST_OBJECTS, cut_out, press


class Centre(Head):
    anchor: Selection

    def __str__(self) -> str:
        return f"the grid once the rest is centred on {self.anchor}"

    def mask(self, scene: Scene) -> Index:
        found, box = bodies(scene, Grouping.FOREGROUND, self.anchor), self.anchor.box(scene)
        if box is None:
            return scene.everywhere(NOWHERE)
        gaps = box - found.boxes
        return moved(scene, found, (gaps[:, :2] + gaps[:, 2:]) // 2)


class Align(Head):
    side: SideStep
    anchor: Selection

    def __str__(self) -> str:
        return f"the grid once each piece reaches as far {self.side.way} as {self.anchor}"

    def mask(self, scene: Scene) -> Index:
        found, fixed = bodies(scene, Grouping.PIECE, self.anchor), self.anchor.find(scene)
        if fixed is None:
            return scene.everywhere(NOWHERE)
        gaps = fixed[0].edge(self.side)[fixed[1]] - found.edge(self.side)
        return moved(scene, found, gaps[:, None] * self.side)


class Hop(Head):
    side: SideStep
    grouping: Grouping

    def __str__(self) -> str:
        return f"each {self.grouping} moved {self.side.way} by its own extent"

    def mask(self, scene: Scene) -> Index:
        found = segments(scene, self.grouping)
        return moved(scene, found, np.stack([found.height, found.width], 1) * self.side)


class Pin(Choice):
    CENTRE = "centred", 1
    MARK = "with its commonly held colour at the centre", 2
    WEIGHT = "pushed to the side that its weight is on", 2
    PLACE = "pushed to the side of the input that it is on", 2


class Gather(Head):
    grouping: Grouping
    pin: Pin
    READS_SOURCE = True

    def __str__(self) -> str:
        return f"every {self.grouping} of the input laid on the canvas, {self.pin}"

    def mask(self, scene: Scene) -> Index:
        source, index = scene.source, scene.everywhere(NOWHERE)
        found = segments(source, self.grouping)
        if not 0 < found.count <= MOST_OBJECTS:
            return index
        sizes = found.boxes[:, 2:] - found.boxes[:, :2] + 1
        if self.pin is Pin.MARK:
            marks = found.witness[:, (found.histogram > 0).sum(0).argmax()]
            within = np.stack(np.divmod(marks, source.shape[1]), 1) - found.boxes[:, :2]
            corners = np.array(scene.shape) // 2 - within
        else:
            middles = found.boxes[:, :2] + found.boxes[:, 2:]
            leans = {
                Pin.CENTRE: 0 * middles,
                Pin.WEIGHT: found.lean,
                Pin.PLACE: np.sign(middles + 1 - source.shape),
            }
            corners = (leans[self.pin] + 1) * (scene.shape - sizes) // 2
        for segment in np.argsort(-found.size, kind="stable").tolist():
            press(index, cut_out(source, found, segment), *corners[segment].tolist())
        return index


class Census(Measure):
    grouping: Grouping

    def __str__(self) -> str:
        return f"the number of {self.grouping}s"

    def read(self, scene: Scene) -> Numbers:
        return scene.everywhere(segments(scene, self.grouping).count)


class Grain(Measure):
    axis: Axis

    def __str__(self) -> str:
        return f"whether colours run on more along {self.axis}s than across them (1 if so)"

    def cases(self) -> dict[int, str]:
        return {1: f"the grain runs along {self.axis}s", 0: f"the grain runs across {self.axis}s"}

    def read(self, scene: Scene) -> Numbers:
        lines = scene.grid if self.axis is Axis.ROW else scene.grid.T
        return scene.everywhere(
            int((lines[:, 1:] == lines[:, :-1]).sum() > (lines[1:] == lines[:-1]).sum())
        )
