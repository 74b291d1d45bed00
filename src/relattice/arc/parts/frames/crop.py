"""Frames that keep part of the input: a window on it, or all but some clutter."""

from collections.abc import Iterator
from typing import Annotated

import numpy as np
from msgspec import Meta

from relattice.arc.parts.base import Frame
from relattice.arc.parts.measures.objects import traits_of
from relattice.arc.parts.selection import (
    Coloured,
    Extreme,
    Foreground,
    Outlined,
    Richest,
    Selection,
)
from relattice.arc.scene.demonstrations import Demonstrations
from relattice.arc.scene.grouping import Grouping
from relattice.arc.scene.motions import crossed
from relattice.arc.scene.roles import Hue, cells_in, hue_words
from relattice.arc.scene.scene import NOWHERE, Index, Scene


class Same(Frame):
    STATIC = True

    def __str__(self) -> str:
        return "Keep the grid's size"

    def mask(self, scene: Scene) -> Index:
        return scene.index


def selections(demos: Demonstrations) -> Iterator[Selection]:
    yield from (Foreground(), Outlined())
    yield from map(Coloured, demos.colours)
    for grouping in demos.groupings:
        for least in (False, True):
            yield from (Extreme(grouping, trait, least) for trait in traits_of(grouping))
            if grouping not in (Grouping.PIECE, Grouping.PATCH, Grouping.COLOUR):
                yield from (Richest(grouping, colour, least) for colour in demos.colours)


class Crop(Frame):
    selection: Selection
    margin: Annotated[int, Meta(ge=-1, le=1)] = 0
    BITS, FOLLOWS = 1, False

    def __str__(self) -> str:
        border = {-1: ", less its border", 0: "", 1: " and a cell around it"}.get(self.margin)
        return f"Crop to {self.selection}{border}"

    @classmethod
    def propose(cls, demos: Demonstrations) -> Iterator["Crop"]:
        for selection in selections(demos):
            boxes = [selection.box(scene) for scene in demos.scenes]
            if None not in boxes:
                yield cls(selection)
                spare = {
                    side - (box[axis + 2] - box[axis] + 1)
                    for box, target in zip(boxes, demos.targets, strict=True)
                    for axis, side in enumerate(target.shape)
                    if box
                }
                if spare in ({-2}, {2}):
                    yield cls(selection, spare.pop() // 2)

    def mask(self, scene: Scene) -> Index | None:
        box = self.selection.box(scene)
        if box is None:
            return None
        top, left, bottom, right = box
        if not self.margin:
            return scene.index[top : bottom + 1, left : right + 1]
        rows = np.arange(top - self.margin, bottom + self.margin + 1)
        return crossed(scene, rows, np.arange(left - self.margin, right + self.margin + 1))


class Sift(Frame):
    """Hides a colour, so that it does not distract what follows."""

    colour: Hue
    BITS, FOLLOWS = 3, False

    def __str__(self) -> str:
        return f"Hide the {hue_words(self.colour)} cells"

    @classmethod
    def propose(cls, demos: Demonstrations) -> Iterator["Sift"]:
        return (cls(hue) for hue in demos.hues if hue is not None)

    def mask(self, scene: Scene) -> Index:
        return np.where(cells_in(scene, self.colour), NOWHERE, scene.index)
