"""Ways to point at one segment of a grid, for frames to crop to and actions to anchor on."""

from relattice.arc.grids import COLOURS, Colour
from relattice.arc.parts.base import Part
from relattice.arc.scene.demonstrations import Demonstrations
from relattice.arc.scene.grouping import Grouping
from relattice.arc.scene.rectangles import largest_outline
from relattice.arc.scene.scene import NOWHERE, Flags, Numbers, Scene, memoized
from relattice.arc.scene.segments import Segments, segments
from relattice.arc.scene.traits import Trait, trait

Box = tuple[int, int, int, int]
"""Top, left, bottom and right, the last two included."""


class Selection(Part, abstract=True):
    def find(self, scene: Scene) -> tuple[Segments, int] | None:
        raise NotImplementedError

    def box(self, scene: Scene) -> Box | None:
        found = _find(scene, self)
        return found and tuple(found[0].boxes[found[1]].tolist())

    def colour_in(self, scene: Scene) -> int | None:
        found = _find(scene, self)
        return found and int(found[0].colour[found[1]])

    def cells(self, scene: Scene) -> Flags:
        found = _find(scene, self)
        return found[0].labels == found[1] if found else scene.index < 0


@memoized
def _find(scene: Scene, selection: Selection) -> tuple[Segments, int] | None:
    return selection.find(scene)


def _best(scene: Scene, grouping: Grouping, scores: Numbers) -> tuple[Segments, int] | None:
    """The segment with the highest score, and of those the largest."""
    found = segments(scene, grouping)
    if found.count < 2:
        return (found, 0) if found.count else None
    scores = scores * (scene.grid.size + 1) + found.size
    if grouping is Grouping.PATCH:
        scores[found.colour == scene.background] = scores.min() - 1
    return found, int(scores.argmax())


class Foreground(Selection):
    BITS = 1

    def __str__(self) -> str:
        return "the foreground"

    def find(self, scene: Scene) -> tuple[Segments, int] | None:
        found = segments(scene, Grouping.FOREGROUND)
        return (found, 0) if found.count else None


class Coloured(Selection):
    colour: Colour
    BITS = 1.5

    def __str__(self) -> str:
        return f"the {COLOURS[self.colour]} cells"

    def find(self, scene: Scene) -> tuple[Segments, int] | None:
        if not scene.histogram[self.colour]:
            return None
        return Segments(scene, (scene.grid == self.colour) - 1), 0


class Extreme(Selection):
    grouping: Grouping
    trait: Trait
    least: bool = False
    BITS = 2

    def __str__(self) -> str:
        return f"the {self.grouping} with the {'least' if self.least else 'greatest'} {self.trait}"

    def find(self, scene: Scene) -> tuple[Segments, int] | None:
        values = trait(scene, self.grouping, self.trait)
        return _best(scene, self.grouping, -values if self.least else values)


class Richest(Selection):
    grouping: Grouping
    colour: Colour
    least: bool = False
    BITS = 4

    def __str__(self) -> str:
        amount = "least" if self.least else "most"
        return f"the {self.grouping} with the {amount} {COLOURS[self.colour]}"

    def find(self, scene: Scene) -> tuple[Segments, int] | None:
        values = segments(scene, self.grouping).histogram[:, self.colour]
        return _best(scene, self.grouping, -values if self.least else values)


class Outlined(Selection):
    BITS = 5

    def __str__(self) -> str:
        return "the largest rectangle that one colour outlines"

    def find(self, scene: Scene) -> tuple[Segments, int] | None:
        box = largest_outline(scene)
        if box is None:
            return None
        labels = scene.everywhere(NOWHERE)
        labels[box[0] : box[2] + 1, box[1] : box[3] + 1] = 0
        return Segments(scene, labels), 0


@memoized
def landmarks(demos: Demonstrations) -> list[Selection]:
    """A few segments that stand out in every scene, for actions to anchor on."""
    options: list[Selection] = [
        Extreme(grouping, Trait.SIZE, least)
        for grouping in (Grouping.PIECE, Grouping.OBJECT, Grouping.COLOUR)
        for least in (False, True)
    ]
    options += [Extreme(Grouping.OBJECT, Trait.COLOURS), *map(Coloured, demos.colours)]
    present = [option for option in options if all(map(option.box, demos.scenes))]
    present.sort(key=lambda option: option.bits)
    return demos.distinct(present, lambda scene, option: option.cells(scene))
