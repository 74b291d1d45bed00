"""What every proposed head sees and every measure counts, on all cells of the examples."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from relattice.arc.grids import NO_COLOUR, Grid
from relattice.arc.parts.base import Head, Measure, Painter, measure, see
from relattice.arc.parts.heads.actions import Here
from relattice.arc.parts.measures.derived import At
from relattice.arc.rule.program import QUARTER_TURNS
from relattice.arc.scene.demonstrations import Demonstrations
from relattice.arc.scene.scene import Scene
from relattice.arc.search.bitsets import pack, sizes
from relattice.arc.search.effort import Effort

Small = NDArray[np.int8]

MOST_VALUES_HELD = 2**20
"""A large scene is read in turns, and forgets its masks after each."""
MOST_CELLS_MEMOIZED = 10_000
"""Larger scenes forget their masks once read. No ARC task is that large."""
LARGEST_COUNT = 100
"""Counts are clipped to fit a byte. No condition names a number this large."""


class Readings:
    """A row for each part; the cells of all examples lie side by side.

    If `settled`, heads other than the cell's own look at the target: the state in which a
    repeating layer has to come to rest.
    """

    def __init__(
        self, demos: Demonstrations, parts: list[Head | Measure], effort: Effort, settled: bool
    ) -> None:
        self.demos = demos
        self.target = _side_by_side([target for _, target in demos])
        self.here = _side_by_side([scene.grid for scene in demos.scenes])
        self.background = _side_by_side([s.everywhere(s.background) for s in demos.scenes])

        self.painters = [part for part in parts if isinstance(part, Head | Painter)]
        """The parts that give a colour, starting with the cell itself."""
        self.painters.sort(key=lambda part: type(part) is not Here)
        views = [Scene(t, s.background) if settled else s for s, t in demos]
        forget = len(self.target) > MOST_CELLS_MEMOIZED
        self.colours = np.hstack([_read(scene, self.painters, forget) for scene in views])
        self.colours[0] = self.here

        counters = [part for part in parts if not isinstance(part, Head | Painter)]
        likely = [] if settled else self._likely_heads(effort.described)
        self.counters = list(dict.fromkeys([*counters, *effort.allowed(At.describing(likely))]))
        self.numbers = np.hstack([_read(scene, self.counters, forget) for scene in demos.scenes])

    def _likely_heads(self, count: int) -> list[Head]:
        """The heads whose foreground best matches what is newly painted, with their turns."""
        painted = pack((self.target != self.here) & (self.target != self.background))
        shows = (self.colours != self.here) & (self.colours != self.background)
        right = sizes(pack(self.colours == self.target) & painted)
        merits = right**2 / (1 + sizes(pack(shows & (self.colours != NO_COLOUR))))
        merit = {
            head: merit / (8 + head.bits)
            for head, merit in zip(self.painters, merits.tolist(), strict=True)
            if merit and isinstance(head, Head) and not head.READS_SOURCE
        }
        likely = sorted(merit, key=merit.__getitem__, reverse=True)[:count]
        for _ in range(QUARTER_TURNS - 1):
            likely = list(dict.fromkeys([*likely, *(head.turned() for head in likely)]))
        return likely


def _read(scene: Scene, parts: Sequence[Head | Measure], forget: bool) -> Small:
    values = np.empty((len(parts), *scene.shape), np.int8)
    step = max(1, MOST_VALUES_HELD // scene.grid.size)
    for start in range(0, len(parts), step):
        rows = [
            see(scene, part) if isinstance(part, Head) else measure(scene, part)
            for part in parts[start : start + step]
        ]
        own = values[start : start + step].reshape(-1, scene.shape[1])
        np.concatenate(rows).clip(-LARGEST_COUNT, LARGEST_COUNT, own, casting="unsafe")
        if forget or step < len(parts):
            scene.cache.clear()
    return values.reshape(len(parts), scene.grid.size)


def _side_by_side(grids: list[Grid]) -> Small:
    return np.concatenate([grid.ravel() for grid in grids]).astype(np.int8)
