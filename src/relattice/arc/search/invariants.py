"""What all the examples' outputs have in common, which a right answer usually has too."""

from collections import Counter
from collections.abc import Hashable, Iterator

import numpy as np

from relattice.arc.grids import NO_COLOUR, Grid, Pair
from relattice.arc.scene.grouping import components
from relattice.arc.scene.scene import background_of


def _facts(before: Grid, after: Grid) -> Iterator[Hashable]:
    old, new = (np.bincount(grid.ravel(), minlength=NO_COLOUR) for grid in (before, after))
    background = background_of(before, None)
    same_shape = before.shape == after.shape
    changed = before != after if same_shape else np.zeros(before.shape, bool)
    yield same_shape and not changed.any()
    yield (before[changed] == background).any(), (before[changed] != background).any()
    yield same_shape and (after[changed] == background).any()
    yield ((new > 0) & (old == 0)).tobytes()
    yield ((new == 0) & (old > 0)).tobytes()
    yield np.count_nonzero(new) - np.count_nonzero(old)
    yield np.count_nonzero(new)
    yield np.count_nonzero(new) == 1
    yield (new == old).all()
    yield ((new == old) & (old > 0)).any()
    yield np.sign(after.size - new[background] - before.size + old[background])
    yield after.shape[0] == after.shape[1] or same_shape
    for image in (after[::-1], after[:, ::-1], after[::-1, ::-1], after.T):
        yield np.array_equal(after, image)
    pieces = [components(np.where(g == background, -1, g), 2) for g in (before, after)]
    yield np.sign(pieces[1].max() - pieces[0].max())
    yield (np.bincount(pieces[1].ravel() + 1)[1:] == 1).any()


def _repertoires(before: Grid, after: Grid) -> Iterator[set[int]]:
    """Which colours turn into which; which 2×2 textures appear; how changed cells lie together."""
    yield _blocks(after)
    if before.shape == after.shape:
        changed = before != after
        yield set((before * NO_COLOUR + after)[changed].tolist())
        yield set(after[changed].tolist())
        yield _blocks(changed.astype(np.int64))
    else:
        yield from (set(), set(after.ravel().tolist()), set())


def _blocks(grid: Grid) -> set[int]:
    """For each 2×2 block, how many of its sides and of its diagonals join equal cells."""
    a, b, c, d = grid[:-1, :-1], grid[:-1, 1:], grid[1:, 1:], grid[1:, :-1]
    sides = np.sum([a == b, b == c, c == d, d == a], axis=0)
    return set((3 * sides + (a == c) + (b == d)).ravel().tolist())


class Invariants:
    def __init__(self, pairs: list[Pair]) -> None:
        facts = enumerate(zip(*(_facts(*pair) for pair in pairs), strict=True))
        self.constant = {n: column[0] for n, column in facts if len(set(column)) == 1}
        # A repertoire is closed if no example brings anything that the others lack.
        self.closed = {}
        for n, column in enumerate(zip(*(_repertoires(*pair) for pair in pairs), strict=True)):
            counts = Counter(item for repertoire in column for item in repertoire)
            if 1 not in counts.values():
                self.closed[n] = set(counts)
        self.known: dict[object, int] = {}

    def broken(self, before: Grid, after: Grid) -> int:
        """How many things hold in every example and not of this pair."""
        key = (
            before.shape,
            after.shape,
            before.astype(np.int8).tobytes(),
            after.astype(np.int8).tobytes(),
        )
        if key not in self.known:
            self.known[key] = self._broken(before, after)
        return self.known[key]

    def _broken(self, before: Grid, after: Grid) -> int:
        facts, repertoires = list(_facts(before, after)), list(_repertoires(before, after))
        novel = sum(not repertoires[n] <= known for n, known in self.closed.items())
        return novel + sum(bool(facts[n] != fact) for n, fact in self.constant.items())
