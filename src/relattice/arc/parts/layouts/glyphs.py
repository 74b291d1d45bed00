"""What a layout shows of each object."""

import numpy as np

from relattice.arc.grids import MAX_SIDE
from relattice.arc.parts.base import Part
from relattice.arc.parts.objects.expressions import Quantity, value
from relattice.arc.parts.selection import Selection
from relattice.arc.scene.motions import crossed
from relattice.arc.scene.objects import Objects
from relattice.arc.scene.scene import NOWHERE, Index, Numbers, Scene, memoized
from relattice.arc.scene.steps import Choice
from relattice.arc.scene.templates import cut_out


class Glyph(Part, abstract=True):
    def draw(self, objects: Objects, number: int) -> Index:
        """The picture of the object in this row of the table."""
        raise NotImplementedError

    def colours(self, objects: Objects) -> Numbers:
        """[objects, colours]: the cells of each colour in each picture, found without drawing."""
        raise NotImplementedError


@memoized
def picture(objects: Objects, glyph: Glyph, number: int) -> Index:
    return glyph.draw(objects, number)


def _cells_of(objects: Objects, colours: Numbers, cells: Numbers | int) -> Numbers:
    counts = np.zeros_like(objects.histogram)
    counts[np.arange(objects.count), colours] = cells
    return counts


class Tint(Choice):
    MAIN = "its colour", 0
    MARK = "its rarest colour", 1.5
    CENTRE = "the colour at its centre", 2


@memoized
def _tinted(objects: Objects, tint: Tint) -> Index:
    """[objects]: a cell of its scene that has this colour of each."""
    if tint is Tint.CENTRE:
        rows, columns = (objects.boxes[:, :2] + objects.boxes[:, 2:]).T // 2
        return rows * objects.grid_extents[:, 1] + columns
    colours = objects.mark if tint is Tint.MARK else objects.colour
    return objects.joined(lambda _, found: found.witness)[np.arange(objects.count), colours]


class Dot(Glyph):
    tint: Tint = Tint.MAIN
    BITS = 1

    def __str__(self) -> str:
        return f"one cell of {self.tint}"

    def draw(self, objects: Objects, number: int) -> Index:
        return _tinted(objects, self.tint)[number].reshape(1, 1)

    def colours(self, objects: Objects) -> Numbers:
        rows, columns = np.divmod(_tinted(objects, self.tint), objects.grid_extents[:, 1])
        return _cells_of(objects, objects.grids[objects.example, rows, columns], 1)


def dots(objects: Objects) -> list[Dot]:
    """Those that differ on these objects."""
    first: dict[bytes, Dot] = {}
    for dot in map(Dot, Tint):
        first.setdefault(dot.colours(objects).tobytes(), dot)
    return list(first.values())


class Stance(Choice):
    UPRIGHT = "an upright bar as long as", 1
    LEVEL = "a level bar as long as", 1
    SQUARE = "a square as wide as", 2.5


class Bar(Glyph):
    length: Quantity
    stance: Stance
    BITS = 1

    def __str__(self) -> str:
        return f"{self.stance} its {self.length}"

    def draw(self, objects: Objects, number: int) -> Index:
        length = _lengths(objects, self.length)[number]
        shape = [1 if self.stance is thin else length for thin in (Stance.LEVEL, Stance.UPRIGHT)]
        return np.full(shape, _tinted(objects, Tint.MAIN)[number])

    def colours(self, objects: Objects) -> Numbers:
        cells = _lengths(objects, self.length) ** (1 + (self.stance is Stance.SQUARE))
        return _cells_of(objects, objects.colour, cells)


@memoized
def _lengths(objects: Objects, length: Quantity) -> Numbers:
    return value(objects, length).clip(0, MAX_SIDE + 1)


class Cut(Choice):
    OWN = "it is", 0
    BOX = "all that its box holds", 1
    INSIDE = "the inside of its box", 2
    AROUND = "its box and a cell around it", 2.5
    FILLED = "its box filled with its colour", 2.5

    @property
    def margin(self) -> int:
        return {Cut.INSIDE: -1, Cut.AROUND: 1}.get(self, 0)


class Cutout(Glyph):
    cut: Cut = Cut.OWN
    BITS = 1

    def __str__(self) -> str:
        return str(self.cut)

    def draw(self, objects: Objects, number: int) -> Index:
        example = objects.example[number]
        scene = objects.scenes[example]
        if self.cut is Cut.FILLED:
            return np.full(objects.extents[number], _tinted(objects, Tint.MAIN)[number])
        if self.cut is Cut.OWN:
            segment = number - objects.starts[example]
            return _see_through(scene, cut_out(scene, objects.found[example], segment))
        top, left, bottom, right = objects.boxes[number] + self.cut.margin * np.array(
            [-1, -1, 1, 1]
        )
        rows, columns = np.arange(top, bottom + 1), np.arange(left, right + 1)
        return _see_through(scene, crossed(scene, rows, columns))

    def colours(self, objects: Objects) -> Numbers:
        if self.cut is Cut.OWN:
            return objects.histogram
        if self.cut is Cut.FILLED:
            return _cells_of(objects, objects.colour, objects.extents.prod(1))
        return _box_histograms(objects, self.cut.margin)


def _see_through(scene: Scene, index: Index) -> Index:
    return np.where(scene.cells[index] == scene.background, NOWHERE, index)


def _box_histograms(objects: Objects, margin: int) -> Numbers:
    """From a summed-area table."""
    cells = objects.grids[..., None] == np.arange(objects.histogram.shape[1])
    sums = np.pad(cells, ((0, 0), (1, 0), (1, 0), (0, 0))).cumsum(1).cumsum(2)
    starts = (objects.boxes[:, :2] - margin).clip(0, objects.grid_extents)
    ends = (objects.boxes[:, 2:] + margin + 1).clip(starts, objects.grid_extents)
    (top, left), (bottom, right), n = starts.T, ends.T, objects.example
    return sums[n, bottom, right] - sums[n, top, right] - sums[n, bottom, left] + sums[n, top, left]


class Replica(Glyph):
    """The same picture for every object, so one object multiplies another. None is the grid."""

    original: Selection | None
    tinted: bool = False
    BITS = 1

    def __str__(self) -> str:
        return f"a copy of {self.original or 'the grid'}" + ", in its own colour" * self.tinted

    def draw(self, objects: Objects, number: int) -> Index:
        index = _original(objects.scenes[objects.example[number]], self.original)
        if not self.tinted:
            return index
        return np.where(index == NOWHERE, NOWHERE, _tinted(objects, Tint.MAIN)[number])

    def colours(self, objects: Objects) -> Numbers:
        kinds = objects.histogram.shape[1]
        shown = (scene.cells[_original(scene, self.original)].ravel() for scene in objects.scenes)
        counts = np.array([np.bincount(cells, minlength=kinds)[:kinds] for cells in shown])
        counts = counts[objects.example]
        return _cells_of(objects, objects.colour, counts.sum(1)) if self.tinted else counts


@memoized
def _original(scene: Scene, selection: Selection | None) -> Index:
    if selection is None:
        return _see_through(scene, scene.index)
    found = selection.find(scene)
    return _see_through(scene, cut_out(scene, *found)) if found else np.zeros((0, 0), np.int64)
