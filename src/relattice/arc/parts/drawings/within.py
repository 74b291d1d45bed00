"""Another head's rule, applied to each object or panel as if it were a grid of its own."""

from collections.abc import Iterator
from itertools import product, starmap

import numpy as np

from relattice.arc.parts.base import Head
from relattice.arc.parts.drawings.bands import Banded, Filling
from relattice.arc.parts.heads.mirrors import FLIPS, Kaleidoscope, Pivot, Subgroup
from relattice.arc.parts.heads.moves import Fall
from relattice.arc.parts.heads.pools import Vote
from relattice.arc.parts.heads.rays import Bridge, Nearest, Sighted
from relattice.arc.parts.heads.symmetry import Continue, Echo, Periodic, Restore
from relattice.arc.parts.measures.position import Depth
from relattice.arc.parts.measures.spread import Inside, Nesting, Radius
from relattice.arc.parts.selection import Extreme, Foreground
from relattice.arc.parts.shortlist import promising, telling
from relattice.arc.scene.demonstrations import Demonstrations
from relattice.arc.scene.grouping import Grouping
from relattice.arc.scene.scene import NOWHERE, Flags, Index, Scene, background_of, follow, memoized
from relattice.arc.scene.segments import segments
from relattice.arc.scene.steps import SIDES, STRAIGHT, Axis, Choice
from relattice.arc.scene.templates import MOST_OBJECTS
from relattice.arc.scene.traits import Trait
from relattice.arc.scene.votes import Reduction
from relattice.lattice import DIHEDRAL

LEAST_IN_BOXES = 0.7
"""The share of the changes that must lie in the segments' boxes for those to be tried as grids."""
LEAST_BOX = 6
"""A box of fewer cells holds no pattern."""
MARK = Extreme(Grouping.COLOUR, Trait.SIZE, least=True)
ON_BOXES: tuple[Head, ...] = (
    *(Restore(None), Nearest(), Sighted(diagonal=False), Sighted(diagonal=True)),
    *map(Echo, DIHEDRAL),
    *(Periodic(axis, Reduction.COMMONEST) for axis in (None, *STRAIGHT)),
    *map(Continue, STRAIGHT),
    *map(Bridge, Axis),
    *(Kaleidoscope(subgroup, None) for subgroup in Subgroup),
    *(Vote(lines, Reduction.FOREGROUND) for lines in (Grouping.ROW, Grouping.COLUMN)),
    *(Fall(side, Grouping.CELL) for side in SIDES),
    *(Banded(Depth(), filling) for filling in Filling),
)
ON_ITS_OWN: tuple[Head, ...] = (
    *map(Echo, DIHEDRAL),
    *map(Continue, STRAIGHT),
    *(Kaleidoscope(subgroup, MARK) for subgroup in Subgroup),
    *(Pivot(action, MARK) for action in FLIPS),
    *(Banded(Radius(about), Filling.SHARED) for about in (Foreground(), MARK)),
    Banded(Radius(Foreground()), Filling.REPEATED),
    *starmap(
        Banded, product((Inside(), Nesting()), (Filling.REVERSED, Filling.NEXT, Filling.PREVIOUS))
    ),
)


class Scope(Choice):
    BOX = "within the box of each {}", 1
    GROUND = "within the box of each {}, on its own background", 1.5
    INTERIOR = "inside the rim of each {}", 2.5
    ALONE = "for each {} by itself", 1.5


SCOPES = {
    Grouping.OBJECT: tuple(Scope),
    Grouping.PANEL: (Scope.BOX, Scope.GROUND),
    Grouping.COLOUR: (Scope.ALONE,),
    Grouping.CLUSTER: (Scope.BOX, Scope.ALONE),
    Grouping.PIECE: (Scope.GROUND,),
}


@memoized
def _grids(scene: Scene, grouping: Grouping, scope: Scope) -> list[tuple[Scene, Index]]:
    """Each segment as a scene, the largest first, with the cells that it was cut from."""
    found, grids = segments(scene, grouping), []
    for segment in np.argsort(-found.size, kind="stable")[:MOST_OBJECTS].tolist():
        if scope is Scope.ALONE:
            if found.size[segment] > 1:
                alone = np.where(found.labels == segment, scene.grid, scene.background)
                grids.append((Scene(alone, scene.background), scene.index))
            continue
        cells = scene.index[found.window(segment)]
        cells = cells[1:-1, 1:-1] if scope is Scope.INTERIOR else cells
        if cells.size >= LEAST_BOX:
            grid, fixed = scene.cells[cells], scene.background if scope is Scope.BOX else None
            grids.append((Scene(grid, background_of(grid, fixed)), cells))
    return grids


class Within(Head):
    """Where segments overlap the smaller decides. One taken by itself adds only foreground."""

    grouping: Grouping
    scope: Scope
    head: Head
    BITS, COSTLY = 2.5, True

    def __str__(self) -> str:
        return f"{self.head} ({self.scope.words.format(self.grouping)})"

    @classmethod
    def propose(cls, demos: Demonstrations) -> list["Within"]:
        members = (
            cls(grouping, scope, head)
            for grouping, scope, sample in _samples(demos)
            for head in promising(sample, ON_ITS_OWN if scope is Scope.ALONE else ON_BOXES, 2)
        )
        return promising(demos, members, rounds=2)

    def mask(self, scene: Scene) -> Index:
        index = scene.everywhere(NOWHERE)
        for part, cells in _grids(scene, self.grouping, self.scope):
            seen = self.head.mask(part)
            if self.scope is Scope.ALONE:
                np.copyto(index, seen, where=part.seen(seen) != part.background)
            else:
                index.ravel()[cells] = follow(seen, cells)
        return index


def _samples(demos: Demonstrations) -> Iterator[tuple[Grouping, Scope, Demonstrations]]:
    """For each way to cut that looks apt, the segment that changes most, as an example."""
    if not telling(demos):
        return
    number, taken = telling(demos)[0], set()
    scene, changed, target = demos.scenes[number], demos.changed[number], demos.targets[number]
    for grouping in demos.distinct(SCOPES, lambda each, g: segments(each, g).labels):
        for scope in SCOPES[grouping]:
            if busiest := _busiest(scene, changed, grouping, scope):
                part, cells = busiest
                if (key := (part.background, part.grid.tobytes())) not in taken:
                    taken.add(key)
                    after = np.where(changed.ravel()[cells], target.ravel()[cells], part.grid)
                    yield grouping, scope, Demonstrations([part], [after])


def _busiest(
    scene: Scene, changed: Flags, grouping: Grouping, scope: Scope
) -> tuple[Scene, Index] | None:
    """None where there is nothing to cut, or the changes lie elsewhere."""
    found = segments(scene, grouping)
    if not 0 < found.count <= MOST_OBJECTS:
        return None
    grids = _grids(scene, grouping, scope)
    if scope is Scope.ALONE:
        nearby = np.bincount(found.owner[changed], minlength=found.count)
        counts = nearby[np.argsort(-found.size, kind="stable")][: len(grids)].tolist()
        apt = len(grids) > 1
    else:
        counts = [changed.ravel()[cells].sum() * (cells.size < changed.size) for _, cells in grids]
        apt = sum(counts) >= LEAST_IN_BOXES * changed.sum()
    return grids[np.argmax(counts)] if apt else None
