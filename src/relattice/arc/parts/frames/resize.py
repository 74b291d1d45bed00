"""A canvas whose size is computed, filled by tiling, scaling or placing the input."""

from collections.abc import Iterator
from functools import lru_cache
from itertools import product
from typing import cast

from relattice.arc.grids import MAX_SIDE
from relattice.arc.parts.base import Frame
from relattice.arc.parts.frames.extents import Extent, extents
from relattice.arc.scene.demonstrations import Demonstrations
from relattice.arc.scene.motions import crossed, index_map
from relattice.arc.scene.scene import Index, Numbers, Scene
from relattice.arc.scene.steps import Choice
from relattice.arc.scene.symmetries import period
from relattice.lattice import DIHEDRAL, Dihedral
from relattice.lattice.moves import FillMode, fill_lines

MOST_EXTENTS = 3
"""Along each axis."""


_lines = lru_cache(maxsize=2**12)(fill_lines)


class Fill(Choice):
    TILED = "tiled", 1
    SCALED = "scaled", 1
    MIRRORED = "tiled with mirror images", 2
    START = "at the start", 2.5
    END = "at the end", 2.5
    MIRRORED_BACK = "tiled with mirror images from the end", 3
    PERIODIC = "continued by its period", 3.5
    CENTRED = "centred", 3.5
    SPACED = "tiled with a line between", 4
    BOUNCED = "mirrored about its last line", 4.5
    EXTENDED = "centred with its edges drawn out", 5

    def lines(self, scene: Scene, axis: int, length: int) -> Numbers:
        """The line of the input that each line of the canvas reads."""
        if self is Fill.PERIODIC:
            return _lines("tiled", period(scene, axis, True), length)
        return _lines(cast(FillMode, self.name.lower()), scene.shape[axis], length)


FILLS = (*((fill, fill) for fill in Fill), (Fill.START, Fill.END), (Fill.END, Fill.START))


class Resize(Frame):
    height: Extent
    width: Extent
    rows: Fill
    columns: Fill
    STATIC = True

    def __str__(self) -> str:
        fill = (
            self.rows
            if self.rows is self.columns
            else f"{self.rows} down and {self.columns} across"
        )
        height, width = self.height.words(0), self.width.words(1)
        return f"Make a canvas of size ({height}, {width}), with the input {fill}"

    @property
    def bits(self) -> float:
        width = self.width.bits if self.width != self.height else 0
        return 1 + self.height.bits + width + self.rows.bits + (self.rows is not self.columns)

    @property
    def static(self) -> bool:
        return super().static and Fill.PERIODIC not in (self.rows, self.columns)

    @classmethod
    def propose(cls, demos: Demonstrations) -> Iterator["Resize"]:
        if heights := extents(demos, 0)[:MOST_EXTENTS]:
            for sizes in product(heights, extents(demos, 1)[:MOST_EXTENTS]):
                yield from (cls(*sizes, *fills) for fills in FILLS)

    def mask(self, scene: Scene) -> Index | None:
        height, width = self.height.of(scene, 0), self.width.of(scene, 1)
        if not 0 < min(height, width) <= max(height, width) <= MAX_SIDE:
            return None
        return crossed(
            scene, self.rows.lines(scene, 0, height), self.columns.lines(scene, 1, width)
        )


class Reorient(Frame):
    action: Dihedral
    BITS, STATIC = 1, True

    def __str__(self) -> str:
        return f"Apply '{self.action}'"

    @classmethod
    def propose(cls, demos: Demonstrations) -> Iterator["Reorient"]:
        turned = all(scene.shape[::-1] == target.shape for scene, target in demos)
        if turned and any(scene.shape != target.shape for scene, target in demos):
            yield from (cls(action) for action in DIHEDRAL if action.transpose)

    def mask(self, scene: Scene) -> Index:
        return index_map(self.action, scene.shape)
