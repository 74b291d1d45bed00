"""Downscaling by a factor that the input gives, and that may vary along it."""

from collections.abc import Iterator

import numpy as np

from relattice.arc.parts.base import Frame
from relattice.arc.scene.demonstrations import Demonstrations
from relattice.arc.scene.motions import crossed
from relattice.arc.scene.panels import Panels, blocks, changing, panels
from relattice.arc.scene.scene import Index, Numbers, Scene, memoized
from relattice.arc.scene.steps import STRAIGHT, Axis, Choice
from relattice.arc.scene.symmetries import period


class Lines(Choice):
    CHANGING = "differ from the one before", 1
    MARKED = "hold foreground", 1.5
    BOTH = "hold foreground and differ from the one before", 2.5
    NEW = "differ from all before", 3
    PERIOD = "make up one period", 2.5
    PANEL = "are the middle of a panel", 1.5
    BLOCK = "start a block of equal cells", 2.5
    UNDIVIDED = "are no divider", 3

    def of(self, scene: Scene, axis: int) -> Numbers:
        return _kept(scene, self, axis)

    def find(self, scene: Scene, axis: int) -> Numbers:
        lines = scene.grid if axis == 0 else scene.grid.T
        bands = panels(scene).columns if axis else panels(scene).rows
        match self:
            case Lines.CHANGING:
                return changing(lines)
            case Lines.MARKED:
                return np.flatnonzero((lines != scene.background).any(1))
            case Lines.BOTH:
                return np.intersect1d(changing(lines), Lines.MARKED.of(scene, axis))
            case Lines.NEW:
                return np.flatnonzero(
                    (lines[:, None] == lines).all(2).argmax(1) == np.arange(len(lines))
                )
            case Lines.PERIOD:
                return np.arange(period(scene, axis, True))
            case Lines.PANEL:
                return bands.starts + bands.lengths // 2
            case Lines.BLOCK:
                return blocks(lines).starts
            case Lines.UNDIVIDED:
                return np.flatnonzero(bands.number >= 0)


@memoized
def _kept(scene: Scene, lines: Lines, axis: int) -> Numbers:
    return lines.find(scene, axis)


class Squeeze(Frame):
    """Keep some lines: rows, columns, or both where `axis` is None."""

    lines: Lines
    axis: Axis | None = None
    BITS = 3

    def __str__(self) -> str:
        return f"Keep the {f'{self.axis}s' if self.axis else 'rows and columns'} that {self.lines}"

    @classmethod
    def propose(cls, demos: Demonstrations) -> Iterator["Squeeze"]:
        return (cls(lines, axis) for lines in Lines for axis in (None, *STRAIGHT))

    def mask(self, scene: Scene) -> Index:
        rows = scene.rows[:, 0] if self.axis is Axis.COLUMN else self.lines.of(scene, 0)
        columns = scene.columns[0] if self.axis is Axis.ROW else self.lines.of(scene, 1)
        return crossed(scene, rows, columns)


class Unit(Choice):
    PANEL = "panel", 1
    BLOCK = "block of equal cells", 1

    def of(self, scene: Scene) -> Panels:
        if self is Unit.PANEL:
            return panels(scene)
        return Panels(blocks(scene.grid), blocks(scene.grid.T))


class Coarse(Frame):
    """Work on the lattice whose cells are panels or blocks, and scale the result back up."""

    unit: Unit
    BITS, RETURNS = 2, True

    def __str__(self) -> str:
        return f"Treat each {self.unit} as one cell"

    @classmethod
    def propose(cls, demos: Demonstrations) -> Iterator["Coarse"]:
        return map(cls, Unit)

    def mask(self, scene: Scene) -> Index:
        units = self.unit.of(scene)
        return crossed(scene, units.rows.starts, units.columns.starts)

    def back(self, scene: Scene) -> Index:
        return self.unit.of(scene).labels
