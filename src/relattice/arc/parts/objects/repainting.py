"""Copies of two-coloured objects, with the main colour or the marks changed or left out."""

from collections.abc import Iterator
from itertools import product

from relattice.arc.parts.objects.alignments import Aligned, Reference, Reflected, Span
from relattice.arc.parts.objects.placements import Couples, Fit, Fitted, Pinned, Placement, Stay
from relattice.arc.parts.objects.travel import Course, Stop, Travel
from relattice.arc.scene.objects import Objects
from relattice.arc.scene.scene import NOWHERE, Numbers, memoized
from relattice.arc.scene.sprites import AS_IT_IS, MAIN, MARKS
from relattice.arc.scene.steps import Choice


class Scheme(Choice):
    SWAPPED = "with its two colours swapped", 1.5
    MARKS_ALONE = "but its marks alone", 2.5
    # These need an anchor.
    LIKE_ANCHOR = "in the two colours of {}", 2
    MAIN_OF_ANCHOR = "with the colour of {} for its main colour", 2
    MARKS_OF_ANCHOR = "with the colour of {} for its marks", 2.5


ANCHORED = (
    *(Stay(), Pinned(), Pinned(True), Reflected(), Fitted(Fit.SHAPE), Fitted(Fit.SHAPE, True)),
    *(Aligned(Reference.ANCHOR, span, span) for span in (Span.CENTRE, Span.START, Span.WHOLE)),
    *(Fitted(Fit.OUTLINE, True), Travel(Course.TOWARDS, Stop.SPACED, repeats=True)),
)


@memoized
def _sprites(couples: Couples, placement: Placement) -> Numbers:
    return placement.sprites(couples)


class Repainted(Placement):
    placement: Placement
    scheme: Scheme
    BITS = 0.5

    def words(self, anchor: str) -> str:
        return f"{self.placement.words(anchor)}, {self.scheme.words.format(anchor)}"

    @classmethod
    def options(cls, objects: Objects, anchored: bool) -> Iterator["Repainted"]:
        if (objects.colour != objects.mark).any():
            members = product(ANCHORED, Scheme) if anchored else [(Stay(), Scheme.SWAPPED)]
            yield from (cls(*member) for member in members)

    def sprites(self, couples: Couples) -> Numbers:
        objects, sprites = couples.objects, _sprites(couples, self.placement).copy()
        colours: dict[Scheme, tuple[Numbers | int, Numbers | int]] = {
            Scheme.SWAPPED: (objects.mark[couples.sources], objects.colour[couples.sources]),
            Scheme.MARKS_ALONE: (NOWHERE, AS_IT_IS),
            Scheme.LIKE_ANCHOR: (objects.colour[couples.anchors], objects.mark[couples.anchors]),
            Scheme.MAIN_OF_ANCHOR: (objects.colour[couples.anchors], AS_IT_IS),
            Scheme.MARKS_OF_ANCHOR: (AS_IT_IS, objects.colour[couples.anchors]),
        }
        sprites[:, MAIN], sprites[:, MARKS] = colours[self.scheme]
        return sprites
