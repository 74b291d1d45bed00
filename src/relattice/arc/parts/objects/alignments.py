"""Placing a copy by boxes: each axis of its box follows from its own and from a reference's."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import product
from typing import Annotated

import numpy as np
from msgspec import Meta

from relattice.arc.parts.objects.expressions import Quantity, value
from relattice.arc.parts.objects.placements import Couples, Placement
from relattice.arc.parts.objects.quantities import MIXED, Own
from relattice.arc.scene import sprites as sprite
from relattice.arc.scene.motions import matrix
from relattice.arc.scene.objects import Objects
from relattice.arc.scene.scene import Numbers, memoized
from relattice.arc.scene.steps import Choice
from relattice.arc.scene.traits import Trait
from relattice.lattice import DIHEDRAL, Dihedral

QUARTER_TURN = DIHEDRAL[1]
SCALED_BITS = 2.0
"""More than a solid box, which a rectangle's scaled copy also is."""
Scale = Annotated[int, Meta(ge=2, le=9)] | Quantity | None
SCALES: tuple[Scale, ...] = (2, 3, Own(Trait.COLOURS), Own(Trait.MARKS))


class Reference(Choice):
    ANCHOR = "{}", 0
    ITSELF = "its own box", 1
    GRID = "the grid", 1.5
    MARK = "its own mark", 3

    def boxes(self, couples: Couples) -> Numbers:
        if self is Reference.MARK:
            return couples.objects.colour_boxes[
                couples.sources, couples.objects.mark[couples.sources]
            ]
        if self is Reference.GRID:
            return couples.grid
        return couples.own if self is Reference.ITSELF else couples.theirs


class Span(Choice):
    """In words, `first` and `last` stand for top and bottom, or for left and right."""

    KEEP = "", 1
    CENTRE = "centred on {box}", 1.5
    START = "level with the {first} of {box}", 2
    END = "level with the {last} of {box}", 2.5
    BEFORE = "just past the {first} of {box}", 3
    AFTER = "just past the {last} of {box}", 3
    INSET_START = "one cell inside the {first} of {box}", 4
    INSET_END = "one cell inside the {last} of {box}", 4
    OPPOSITE = "across the middle of {box}", 3.5
    # These change its length.
    WHOLE = "from {first} to {last} of {box}", 2.5
    INNER = "from {first} to {last} of the inside of {box}", 3
    OUTER = "to a cell past the {first} and {last} of {box}", 3
    MIDDLE = "on the middle {lines} of {box}", 2.5
    JOINT = "as far {first} and {last} as it or {box} reaches", 3
    BETWEEN = "over the {lines} between it and {box}", 3
    REACHING = "over the {lines} up to {box}", 3.5

    def reversed(self) -> "Span":
        ends = [Span.START, Span.BEFORE, Span.INSET_START, Span.INSET_END, Span.AFTER, Span.END]
        return ends[-1 - ends.index(self)] if self in ends else self


BOTH_AXES = {
    Span.CENTRE: "to the centre of {box}",
    Span.START: "to the top left corner of {box}",
    Span.END: "to the bottom right corner of {box}",
    Span.OPPOSITE: "across the middle of {box}",
    Span.WHOLE: "over {box}",
    Span.INNER: "over the inside of {box}",
    Span.OUTER: "over {box} and a cell around it",
    Span.MIDDLE: "on the very middle of {box}",
    Span.JOINT: "over the box that holds it and {box}",
    Span.BETWEEN: "over the gap between it and {box}",
    Span.REACHING: "up to {box}",
}
RIGID, ELASTIC = list(Span)[:9], list(Span)[9:]


@memoized
def _lines(
    couples: Couples, span: Span, reference: Reference, axis: int, transposed: bool, scale: Scale
) -> Numbers:
    """[2, couples]: the first line and the number of lines."""
    (own_first, own_last), (first, last) = (
        boxes[:, axis::2].T for boxes in (couples.own, reference.boxes(couples))
    )
    length = couples.unmoved[:, sprite.HEIGHT + (axis ^ transposed)]
    if scale is not None:
        length = length * (
            scale if isinstance(scale, int) else value(couples.objects, scale)[couples.sources]
        )
    match span:
        case Span.KEEP:
            return np.array([own_first, length])
        case Span.CENTRE:
            return np.array([(first + last + 1 - length) // 2, length])
        case Span.OPPOSITE:
            return np.array([first + last - own_last, length])
        case Span.START | Span.INSET_START | Span.AFTER:
            start = last + 1 if span is Span.AFTER else first + (span is Span.INSET_START)
            return np.array([start, length])
        case Span.END | Span.INSET_END | Span.BEFORE:
            end = first - 1 if span is Span.BEFORE else last - (span is Span.INSET_END)
            return np.array([end + 1 - length, length])
        case Span.WHOLE | Span.INNER | Span.OUTER:
            margin = (span is Span.OUTER) - (span is Span.INNER)
            start, end = first - margin, last + margin
        case Span.MIDDLE:
            start, end = (first + last) // 2, (first + last + 1) // 2
        case Span.JOINT:
            start, end = np.minimum(own_first, first), np.maximum(own_last, last)
        case Span.BETWEEN:  # or, where they overlap, the lines that they share
            later, earlier = np.maximum(own_first, first), np.minimum(own_last, last)
            shared = later <= earlier
            start, end = np.where(shared, later, earlier + 1), np.where(shared, earlier, later - 1)
        case Span.REACHING:
            start, end = np.minimum(own_first, last + 1), np.maximum(own_last, first - 1)
    return np.array([start, end + 1 - start])


class Form(Choice):
    """In the order of the forms in `sprites`."""

    SCALED = "scaled", 0
    STRETCHED = "stretched in the middle", 2
    TILED = "tiled", 3
    SOLID = "as a solid box", 1
    OUTLINED = "as the outline of a box", 2.5


FORMS = list(Form)


class Aligned(Placement):
    reference: Reference
    rows: Span
    columns: Span
    turn: Dihedral | None = None
    form: Form = Form.SCALED
    scale: Scale = None
    BITS = 1.5

    @property
    def bits(self) -> float:
        """To treat both axes alike is one choice."""
        elastic = self.rows in ELASTIC or self.columns in ELASTIC
        scaled = SCALED_BITS * (elastic and self.form is Form.SCALED)
        return super().bits + scaled - self.columns.bits * (self.rows is self.columns)

    def words(self, anchor: str) -> str:
        box = self.reference.words.format(anchor)
        rows = self.rows.words.format(box=box, first="top", last="bottom", lines="rows")
        columns = self.columns.words.format(box=box, first="left", last="right", lines="columns")
        places = [
            f"{words}{axis * ('{first}' not in span.words)}"
            for words, span, axis in (
                (rows, self.rows, " in height"),
                (columns, self.columns, " in width"),
            )
            if words
        ]
        place = " and ".join(places) or "where it is"
        if self.rows is self.columns and self.rows in BOTH_AXES:
            place = BOTH_AXES[self.rows].format(box=box)
        shaped = self.form is not Form.SCALED or self.rows in ELASTIC or self.columns in ELASTIC
        scale = f"scaled by {'its ' * isinstance(self.scale, Quantity)}{self.scale}"
        manner = [*[str(self.form)] * shaped, *[scale] * bool(self.scale), *_turn_words(self.turn)]
        return ", ".join([place, *manner])

    def turned(self) -> "Aligned":
        turn = self.turn and QUARTER_TURN @ self.turn @ QUARTER_TURN.inverse()
        return replace(self, rows=self.columns, columns=self.rows.reversed(), turn=turn)

    @classmethod
    def options(cls, objects: Objects, anchored: bool) -> Iterator["Aligned"]:
        for reference in [Reference.ANCHOR] if anchored else [Reference.ITSELF, Reference.GRID]:
            own = reference is Reference.ITSELF
            rigid = [Span.KEEP, Span.BEFORE, Span.AFTER] if own else RIGID
            yield from (cls(reference, *spans) for spans in list(product(rigid, rigid))[1:])
            for span, turn in product((Span.CENTRE, Span.START), DIHEDRAL[1:]):
                yield cls(reference, span, span, turn)
            for span, scale in product((Span.CENTRE, Span.START), SCALES):
                yield cls(reference, span, span, None, Form.SCALED, scale)
            for span, form in product(ELASTIC if anchored else ELASTIC[:4], Form):
                yield cls(reference, span, span, None, form)
                if form in (Form.STRETCHED, Form.SOLID) and (span is Span.MIDDLE or not own):
                    yield cls(reference, span, Span.KEEP, None, form)
                    yield cls(reference, Span.KEEP, span, None, form)

    def sprites(self, couples: Couples) -> Numbers:
        sprites, turn = couples.unmoved.copy(), sprite.turn_code(self.turn) if self.turn else 0
        for axis, span in enumerate((self.rows, self.columns)):
            lines = _lines(
                couples, span, self.reference, axis, turn >= sprite.TRANSPOSE, self.scale
            )
            sprites[:, sprite.TOP + axis : sprite.DOWN : 2] = lines.T
        sprites[:, sprite.TURN], sprites[:, sprite.FORM] = turn, FORMS.index(self.form)
        return sprites


class Orbit(Placement):
    """A dihedral action about the centre of the reference."""

    reference: Reference
    turn: Dihedral
    BITS = 3

    def words(self, anchor: str) -> str:
        pivot = self.reference.words.format(anchor)
        return ", ".join([f"about the middle of {pivot}", *_turn_words(self.turn)])

    def turned(self) -> "Orbit":
        return replace(self, turn=QUARTER_TURN @ self.turn @ QUARTER_TURN.inverse())

    @classmethod
    def options(cls, objects: Objects, anchored: bool) -> Iterator["Orbit"]:
        unanchored = [Reference.GRID, *[Reference.MARK] * (objects.grouping in MIXED)]
        references = [Reference.ANCHOR] if anchored else unanchored
        return (cls(reference, turn) for reference, turn in product(references, DIHEDRAL[1:]))

    def sprites(self, couples: Couples) -> Numbers:
        sprites, boxes = couples.unmoved.copy(), self.reference.boxes(couples)
        # Centres are doubled, so that they may lie between cells.
        pivots, centres = boxes[:, :2] + boxes[:, 2:], couples.own[:, :2] + couples.own[:, 2:]
        action = np.reshape(matrix(self.turn), (2, 2))
        extents = sprites[:, sprite.EXTENTS] @ np.abs(action)
        sprites[:, sprite.CORNER] = (pivots + (centres - pivots) @ action + 1 - extents) // 2
        sprites[:, sprite.EXTENTS], sprites[:, sprite.TURN] = extents, sprite.turn_code(self.turn)
        return sprites


class Reflected(Placement):
    """In the anchor as a mirror: along its longer side or, if its box is square, its diagonal."""

    BITS = 4

    def words(self, anchor: str) -> str:
        return f"to its mirror image in {anchor}"

    @classmethod
    def options(cls, objects: Objects, anchored: bool) -> Iterator["Reflected"]:
        return iter([cls()] * anchored)

    def sprites(self, couples: Couples) -> Numbers:
        objects, anchors = couples.objects, couples.anchors
        height, width = objects.extents[anchors].T
        corner = objects.labels[objects.example[anchors], *couples.theirs[:, :2].T] == anchors
        mirror = np.select([height > width, height < width, corner], [0, 1, 2], 3)
        images = np.array([Orbit(Reference.ANCHOR, turn).sprites(couples) for turn in DIHEDRAL[4:]])
        return images[mirror, np.arange(len(anchors))]


def _turn_words(turn: Dihedral | None) -> list[str]:
    """
    >>> _turn_words(DIHEDRAL[1]), _turn_words(DIHEDRAL[6])
    (['rotated 90° clockwise'], ['transposed'])
    """
    verb, _, manner = str(turn).partition(" ")
    return [f"{verb.removesuffix('e')}ed {manner}".strip()] if turn else []
