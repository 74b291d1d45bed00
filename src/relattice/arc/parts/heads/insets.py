"""A head that brings an object from anywhere in the input onto a canvas of another size."""

from collections.abc import Iterator

from relattice.arc.parts.base import Head
from relattice.arc.parts.selection import Extreme, Foreground, Selection, landmarks
from relattice.arc.scene.demonstrations import Demonstrations
from relattice.arc.scene.grouping import Grouping
from relattice.arc.scene.motions import filled
from relattice.arc.scene.panels import panels
from relattice.arc.scene.scene import NOWHERE, Index, Scene
from relattice.arc.scene.steps import Choice
from relattice.arc.scene.traits import Trait

KEY_PANELS = [
    Extreme(Grouping.PANEL, Trait.SIZE, least=True),
    Extreme(Grouping.PANEL, Trait.COLOURS),
]
"""Where a key to another panel's colours is likely to be."""


class Laid(Choice):
    STRETCHED = "stretched over the canvas", 1
    INSET = "stretched inside the canvas's border", 2
    TILED = "tiled over the canvas", 2.5


class Inset(Head):
    selection: Selection
    laid: Laid
    BITS, READS_SOURCE = 4, True

    def __str__(self) -> str:
        return f"the box of {self.selection} in the input, {self.laid}"

    @classmethod
    def propose(cls, demos: Demonstrations) -> Iterator["Inset"]:
        selections = [Foreground(), *landmarks(demos.unframed)]
        if demos.framed and all(len(panels(scene.source)) > 1 for scene in demos.scenes):
            selections += KEY_PANELS
        for selection in selections:
            yield from (cls(selection, laid) for laid in Laid)

    def mask(self, scene: Scene) -> Index:
        index, box = scene.everywhere(NOWHERE), self.selection.box(scene.source)
        if box is None:
            return index
        window = scene.source.index[box[0] : box[2] + 1, box[1] : box[3] + 1]
        if self.laid is Laid.TILED:
            return filled(window, "tiled", scene.shape)
        inside = index[1:-1, 1:-1] if self.laid is Laid.INSET else index
        inside[:] = filled(window, "scaled", inside.shape)
        return index
