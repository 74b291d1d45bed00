"""Stripes and rings. A band is the cells at which a measure, the level, has one value."""

import numpy as np

from relattice.arc.grids import COLOUR_COUNT
from relattice.arc.parts.base import Head, Measure, measure
from relattice.arc.parts.measures.position import Depth, Margin
from relattice.arc.parts.measures.sight import Distance
from relattice.arc.parts.measures.spread import Inside, Nesting, Radius, Walk
from relattice.arc.parts.selection import Foreground, landmarks
from relattice.arc.parts.shortlist import promising, telling
from relattice.arc.scene.demonstrations import Demonstrations
from relattice.arc.scene.scene import NOWHERE, Index, Scene, memoized
from relattice.arc.scene.segments import Segments
from relattice.arc.scene.steps import DIRECTIONS, Choice
from relattice.arc.scene.votes import Reduction, elected

MOST_CENTRES = 3
LEAST_EVEN = 0.7
"""The share of a changed band's cells that must end in its new colour."""


class Filling(Choice):
    SHARED = "each filled with its own colour", 1
    REPEATED = "their pattern repeated", 2
    ONWARD = "their pattern repeated onward", 2.5
    REVERSED = "their order reversed", 3
    NEXT = "each colour changed for the next", 4
    PREVIOUS = "each colour changed for the one before", 4

    def apply(self, cells: Index, colours: list[int]) -> Index:
        """From the cell that stands for each band, and its colour, the cell that each copies."""
        marked, bands = np.flatnonzero(cells != NOWHERE), np.arange(len(cells))
        if self is Filling.SHARED or len(marked) < 2:
            return cells if self is Filling.SHARED else np.full_like(cells, NOWHERE)
        first, end = marked[0], marked[-1] + 1
        if self is Filling.REVERSED:
            return np.concatenate([cells[:first], cells[first:end][::-1], cells[end:]])
        if self in (Filling.NEXT, Filling.PREVIOUS):
            shown = list(dict.fromkeys(colours[band] for band in marked))
            shift = 1 if self is Filling.NEXT else -1
            taken = dict(zip(shown, np.roll(shown, -shift).tolist(), strict=True))
            return cells[[colours.index(taken.get(colour, colour)) for colour in colours]]
        # A pattern that is shown only once is followed by the widest gap that it has.
        pattern = colours[first:end]
        repeats = (n for n in range(1, len(pattern)) if pattern[n:] == pattern[:-n])
        period = next(repeats, len(pattern) + np.diff(marked).max() - 1)
        repeated = np.append(cells, [NOWHERE] * period)[first + (bands - first) % period]
        return np.where((bands < first) & (self is Filling.ONWARD), NOWHERE, repeated)


@memoized
def _bands(scene: Scene, level: Measure) -> tuple[Segments, Index]:
    """The bands, and a cell of each in its commonest foreground colour."""
    found = Segments(scene, np.maximum(measure(scene, level), NOWHERE))
    return found, elected(found, Reduction.FOREGROUND)


class Banded(Head):
    level: Measure
    filling: Filling
    BITS, COSTLY = 3, True

    def __str__(self) -> str:
        return f"the bands of {self.level}, {self.filling}"

    @classmethod
    def propose(cls, demos: Demonstrations) -> list["Banded"]:
        centres = (None, Foreground(), *landmarks(demos)[:MOST_CENTRES])
        levels: list[Measure] = [*map(Margin, DIRECTIONS), Depth(), Inside(), Nesting()]
        levels += [Radius(about, diamonds) for about in centres for diamonds in (False, True)]
        levels += [family(hue) for family in (Distance, Walk) for hue in demos.hues[1:]]
        members = (cls(level, way) for level in levels if _even(demos, level) for way in Filling)
        return promising(demos, members)

    def mask(self, scene: Scene) -> Index:
        found, cells = _bands(scene, self.level)
        copied = self.filling.apply(cells, scene.cells[cells].tolist())
        return np.append(copied, NOWHERE)[found.labels]


def _even(demos: Demonstrations, level: Measure) -> bool:
    """Whether, in one example, the bands that change end up mostly in one colour each."""
    for number in telling(demos)[:1]:
        bands = measure(demos.scenes[number], level).clip(NOWHERE) + 1
        codes = (bands * COLOUR_COUNT + demos.targets[number]).ravel()
        counts = np.bincount(codes, minlength=(bands.max() + 1) * COLOUR_COUNT)
        counts = counts.reshape(-1, COLOUR_COUNT)
        changed = np.bincount(codes[demos.changed[number].ravel()], minlength=counts.size)
        touched = np.flatnonzero(changed.reshape(counts.shape)[1:].any(1)) + 1
        filled = counts[touched, changed.reshape(counts.shape)[touched].argmax(1)]
        return filled.sum() > LEAST_EVEN * counts[touched].sum()
    return False
