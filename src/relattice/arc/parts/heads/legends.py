"""A table from colour to colour that the grid itself shows, as pairs of colours side by side."""

from collections import Counter

import numpy as np

from relattice.arc.grids import COLOUR_COUNT
from relattice.arc.parts.base import Head, see
from relattice.arc.parts.heads.actions import Here
from relattice.arc.parts.heads.pools import Touching, Vote, any_cell
from relattice.arc.parts.heads.rays import Nearest
from relattice.arc.parts.shortlist import telling
from relattice.arc.scene.demonstrations import Demonstrations
from relattice.arc.scene.distances import ray
from relattice.arc.scene.grouping import Grouping
from relattice.arc.scene.scene import NOWHERE, Flags, Index, Numbers, Scene, follow, memoized
from relattice.arc.scene.segments import Segments, segments
from relattice.arc.scene.steps import SIDES, Choice, SideStep
from relattice.arc.scene.votes import Reduction

LEAST_COLOURS = 4
"""With the background. Fewer make no table."""
MOST_OFFERED = 3
SUBJECTS: tuple[Head, ...] = (
    *(Here(), Vote(Grouping.OBJECT, Reduction.FOREGROUND)),
    *(Touching(Grouping.PATCH, Reduction.FOREGROUND), Nearest()),
)


class Key(Choice):
    """Which segments of several colours show the table."""

    THIN = "the thin objects of several colours", 1
    RICHEST = "the most colourful object", 1.5
    SPACED = "the most colourful cluster", 3
    SMALLEST = "the smallest objects of several colours", 2.5
    ALL = "all objects of several colours", 2.5

    def find(self, scene: Scene) -> tuple[Segments, Flags]:
        found = segments(scene, Grouping.CLUSTER if self is Key.SPACED else Grouping.OBJECT)
        colours = (found.histogram > 0).sum(1)
        mixed = colours > 1
        if self is Key.THIN:
            solid = found.size == found.height * found.width
            return found, mixed & solid & (np.minimum(found.height, found.width) <= 2)
        if self is Key.ALL:
            return found, mixed
        merit = mixed * (scene.grid.size * (1 + colours * (self is not Key.SMALLEST)) - found.size)
        return found, mixed & (merit == merit.max(initial=0))


class Pairing(Choice):
    EITHER = "either way", 1.5
    ROWS = "either way along rows", 3
    COLUMNS = "either way along columns", 3
    INWARD = "away from the grid's edge", 3
    TO_MARK = "from the commoner colour to the rarer", 2.5
    FROM_MARK = "from the rarer colour to the commoner", 2.5

    def turned(self) -> "Pairing":
        return {Pairing.ROWS: Pairing.COLUMNS, Pairing.COLUMNS: Pairing.ROWS}.get(self, self)


@memoized
def _pairs(scene: Scene, key: Key) -> tuple[Flags, dict[Pairing | SideStep, Numbers]]:
    """The key's cells, and for each way to read it the colour that each colour stands for."""
    found, chosen = key.find(scene)
    cells = np.append(chosen, False)[found.labels]
    rows = []
    for number, side in enumerate(SIDES):
        ahead = ray(scene, side, None)
        paired = cells & (follow(ahead, found.labels) == found.labels)
        paired &= scene.cells[ahead] != scene.grid
        rows.append([scene.index[paired], ahead[paired], np.full(paired.sum(), number)])
    first, second, sides = np.hstack(rows)
    segment, old, new = found.labels.ravel()[first], scene.cells[first], scene.cells[second]
    ways = np.array(SIDES)[sides]
    extents = np.where(sides % 2, [found.width[segment]], [found.height[segment]])[0]
    breadths = (found.height + found.width)[segment] - extents
    across = (extents <= breadths) | (breadths == 1)  # a list of pairs runs along its longer side
    offsets = np.array(scene.shape) - 1 - found.boxes[segment, :2] - found.boxes[segment, 2:]
    excess = found.histogram[segment, old] - found.histogram[segment, new]
    read: dict[Pairing | SideStep, Flags] = {side: sides == n for n, side in enumerate(SIDES)}
    read[Pairing.EITHER], read[Pairing.INWARD] = across, across & ((offsets * ways).sum(1) > 0)
    read[Pairing.ROWS], read[Pairing.COLUMNS] = sides % 2 == 1, sides % 2 == 0
    read[Pairing.TO_MARK], read[Pairing.FROM_MARK] = excess > 0, excess < 0
    codes, tables = old * COLOUR_COUNT + new, {}
    for way, kept in read.items():
        counts = np.bincount(codes[kept], minlength=(COLOUR_COUNT + 1) * COLOUR_COUNT)
        counts = counts.reshape(-1, COLOUR_COUNT)
        tables[way] = np.where(counts.any(1), counts.argmax(1), NOWHERE)
    return cells, tables


def _decides(old: Numbers, new: Numbers, scene: Scene) -> bool:
    """Whether the old colours nearly decide the new ones, most of which the scene shows."""
    pairs = np.unique(old * COLOUR_COUNT + new)
    shown = (scene.histogram[new] > 0).mean()
    return shown > 0.5 and len(pairs) <= 1 + len(np.unique(pairs // COLOUR_COUNT))


class Legend(Head):
    """It sees nothing for a colour that the key lacks, nor on a key that is apart from the rest."""

    key: Key
    way: Pairing | SideStep
    subject: Head = Here()
    BITS, COSTLY = 5, True

    def __str__(self) -> str:
        way = self.way if isinstance(self.way, Pairing) else f"going {self.way.way}"
        return f"the colour paired with {self.subject} in {self.key}, read {way}"

    @classmethod
    def propose(cls, demos: Demonstrations) -> list["Legend"]:
        """Those that give the new colour of the most changed cells, if that is most of them."""
        right: Counter[Legend] = Counter()
        subjects, changes = SUBJECTS, 0
        for number in telling(demos):
            scene, target = demos.scenes[number], demos.targets[number]
            painted = demos.changed[number] & (target != scene.background)
            new = target[painted]
            if np.count_nonzero(scene.histogram) < LEAST_COLOURS or not len(new):
                continue
            changes += len(new)
            for subject in subjects:
                old = see(scene, subject)[painted]
                if _decides(old, new, scene):
                    for key in Key:
                        for way, table in _pairs(scene, key)[1].items():
                            if count := int((table[old] == new).sum()):
                                right[cls(key, way, subject)] += count
            if not (subjects := tuple(dict.fromkeys(legend.subject for legend in right))):
                break
        good = [legend for legend, count in right.items() if count > changes / 2]
        return sorted(good, key=lambda legend: (-right[legend], legend.bits))[:MOST_OFFERED]

    def mask(self, scene: Scene) -> Index:
        cells, tables = _pairs(scene, self.key)
        index = any_cell(scene, tables[self.way][see(scene, self.subject)])
        return index if self.key is Key.ALL else np.where(cells, NOWHERE, index)
