"""The picture that comes next in a sequence."""

from itertools import pairwise

import numpy as np

from relattice.arc.grids import MAX_SIDE, NO_COLOUR
from relattice.arc.scene.collage import Pictures, orientations
from relattice.arc.scene.panels import changing
from relattice.arc.scene.scene import NOWHERE, Flags, Index, Scene


def sequel(scene: Scene, pictures: Pictures) -> Index | None:
    """By the first of these that the pictures show: a cycle, a turn at each step, or each colour
    moving and growing at its own steady pace."""
    shown = [scene.cells[picture] for picture in pictures]
    if len(shown) < 2:
        return None
    for period in range(1, len(shown)):
        if all(map(np.array_equal, shown, shown[period:])):
            return pictures[-period]
    if len(shown) > 2:
        steps = [(orientations(before, 8), after) for before, after in pairwise(shown)]
        for way in range(8):
            if all(np.array_equal(ways[way], after) for ways, after in steps):
                return orientations(pictures[-1], 8)[way]
    before, last = shown[-2:]
    shape = [2 * side - earlier for earlier, side in zip(before.shape, last.shape, strict=True)]
    if not 0 < min(shape) <= max(shape) <= MAX_SIDE or not last.size:
        return None
    colours, cells, counts = np.unique(last, return_index=True, return_counts=True)
    ground = NO_COLOUR if NO_COLOUR in colours else colours[counts.argmax()]
    canvas = np.full(
        shape, NOWHERE if ground == NO_COLOUR else pictures[-1].flat[cells[counts.argmax()]]
    )
    for colour, cell in zip(colours[colours != ground], cells[colours != ground], strict=True):
        covered = _extrapolated(before == colour, last == colour)
        if covered is None:
            return None
        canvas[covered] = pictures[-1].flat[cell]
    return canvas


def _extrapolated(before: Flags, last: Flags) -> Flags | None:
    """Each edge between unlike rows or columns moves as far again; None if the edges differ."""
    before, last = np.pad(before, 1), np.pad(last, 1)
    for _ in range(2):
        old, new = changing(before), changing(last)
        if len(old) != len(new):
            return None
        edges = np.maximum.accumulate(2 * new[1:] - old[1:])
        runs = edges.searchsorted(np.arange(2 * len(last) - len(before)), "right")
        before, last = before[old[runs]].T, last[new[runs]].T
    return last[1:-1, 1:-1]
