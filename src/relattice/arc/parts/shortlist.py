"""Choosing, from many heads that draw, the few that look like a part of the examples' change.

A head that is offered to the search costs a row of its table for every condition. Drawing it once
costs far less, so large families draw their members on a few examples and offer only the best.
"""

from collections.abc import Callable, Iterable
from itertools import compress
from typing import NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from relattice.arc.grids import NO_COLOUR
from relattice.arc.parts.base import Head
from relattice.arc.scene.demonstrations import Demonstrations
from relattice.arc.scene.scene import Scene, memoized

Kind = TypeVar("Kind", bound=Head)
Colours = NDArray[np.int8]
Weights = NDArray[np.float32]

MOST_EXAMPLES = 4
LEAST_ADDED = 1.2
"""Cells added for each one erased. With fewer, things move rather than draw."""
KEPT_A_ROUND = 2
"""Each round looks at the changes that the earlier rounds' best heads leave unexplained."""
LEAST_SHARE = 0.25
"""Of the changed cells, that a head must explain."""
MOST_STRAYS = 1.2
"""Cells drawn needlessly, for each that changes. A dashed line has one, and a clause mends it."""
RECOLOURED, UNCOLOURED = 0.9, 0.6
"""The worth of a right cell that needs one other colour, and one that needs any other."""
REMAINDER_BITS, GUARD_BITS, STRAY_BITS, ALL_STRAY_BITS = 70, 4, 10, 30
"""Guesses at the cost of explaining every change in another way, of keeping a head to the
background or the foreground, and of the conditions that take out a few strays, or very many."""


def mostly_adds(demos: Demonstrations) -> bool:
    """Whether the examples draw on the background, and clearly more than they erase."""
    added = sum(demos.overwritten[n, scene.background] for n, scene in enumerate(demos.scenes))
    erased = sum((scene.foreground & (target == scene.background)).sum() for scene, target in demos)
    return added > LEAST_ADDED * erased


@memoized
def telling(demos: Demonstrations) -> list[int]:
    """The examples to draw on: the first few that change, with the most changed first."""
    changes = {n: int(changed.sum()) for n, changed in enumerate(demos.changed) if changed.any()}
    return sorted(list(changes)[:MOST_EXAMPLES], key=changes.__getitem__, reverse=True)


def promising(
    demos: Demonstrations, heads: Iterable[Kind], rounds: int = 1, share: float = LEAST_SHARE
) -> list[Kind]:
    """The best first. They may differ from the outputs in colour, or draw somewhat too much."""
    alive = list(dict.fromkeys(heads))
    seen, end = np.empty((len(alive), 0), np.int8), 0
    cells = _cells(demos)
    for count, number in enumerate(telling(demos)):
        if not alive:
            break
        seen = np.hstack([seen, _drawn(demos.scenes[number], alive)])
        end += demos.targets[number].size
        changed, unchanged = cells.changed[:, :end], cells.unchanged[:, :end]
        drawn = (seen != NO_COLOUR).T.astype(np.float32)
        right, strays = changed @ drawn, unchanged @ drawn
        hopeful = (strays <= MOST_STRAYS * right) & (right > share / 2 * changed[0].sum())
        # One example may lack what a head starts from, but two seldom do.
        hopeful = hopeful.any(0) | (right[0] + strays[0] == 0) & (count == 0)
        alive, seen = list(compress(alive, hopeful)), seen[hopeful]
    return _covering(alive, seen, cells, rounds, share) if alive and end else []


def with_variants(
    demos: Demonstrations, heads: list[Kind], variants: Callable[[Kind], Iterable[Kind]]
) -> list[Kind]:
    """If the best head has some colours wrong, its most promising variants go before the rest."""
    if not (heads and _miscoloured(demos, heads[0])):
        return heads
    return list(dict.fromkeys([*promising(demos, [heads[0], *variants(heads[0])]), *heads]))


def _miscoloured(demos: Demonstrations, head: Head) -> bool:
    """Whether the head has the right colour on most of the changes that it covers, but not all."""
    seen = np.hstack([_drawn(demos.scenes[number], [head])[0] for number in telling(demos)])
    cells = _cells(demos)
    covered = (seen != NO_COLOUR) & (cells.changed[0] > 0)
    return covered.sum() / 2 < (covered & (seen == cells.target)).sum() < covered.sum()


class _Cells(NamedTuple):
    """The telling examples side by side. The two tables are [3, cells] of ones and zeros: for all
    cells, those of the background, and the others."""

    target: Colours
    changed: Weights
    unchanged: Weights


@memoized
def _cells(demos: Demonstrations) -> _Cells:
    facts = [
        np.array([demos.targets[n], demos.changed[n], demos.scenes[n].foreground]).reshape(3, -1)
        for n in telling(demos)
    ]
    target, changed, shown = np.hstack([np.empty((3, 0), int), *facts])
    grounds = np.array([shown | 1, 1 - shown, shown], np.float32)
    return _Cells(target.astype(np.int8), grounds * (changed > 0), grounds * (changed == 0))


def _drawn(scene: Scene, heads: list[Kind]) -> Colours:
    """[heads, cells]: what each would change a cell to, or `NO_COLOUR`."""
    cells = scene.cells.astype(np.int8)
    seen = np.array([cells[head.mask(scene).ravel()] for head in heads])
    seen[seen == cells[:-1]] = NO_COLOUR
    return seen


def _covering(
    heads: list[Kind], seen: Colours, cells: _Cells, rounds: int, share: float
) -> list[Kind]:
    wanted, changes, chosen = cells.changed, cells.changed[0].sum(), []
    drawn, right = (
        flags.T.astype(np.float32) for flags in (seen != NO_COLOUR, seen == cells.target)
    )
    colours = np.unique(cells.target[wanted[0] > 0])[:, None, None]
    strays = cells.unchanged @ drawn
    bits = np.array([head.bits for head in heads]) + np.array([[0], [GUARD_BITS], [GUARD_BITS]])
    grounds = (cells.changed + cells.unchanged).sum(1, keepdims=True).clip(1)
    for _ in range(rounds):
        # To cover cells says little where nearly all of their ground changes in that way.
        by_colour = wanted * (cells.target == colours)
        plain, rates = by_colour @ drawn, by_colour.sum(2, keepdims=True) / grounds
        covered = plain.sum(0)
        recoloured = RECOLOURED * (plain * (1 - rates**2)).max(0)
        gain = np.max(
            [wanted @ right, recoloured, UNCOLOURED * covered * (1 - rates.sum(0) ** 2)], 0
        )
        cost = bits + REMAINDER_BITS * (1 - gain / changes)
        cost += (strays > 0) * STRAY_BITS + ALL_STRAY_BITS * strays / (1 + covered + strays)
        cost[(gain < share * changes) | (strays > MOST_STRAYS * covered)] = np.inf
        cost = cost.min(0)
        best = [n for n in cost.argsort(kind="stable")[:KEPT_A_ROUND].tolist() if cost[n] < np.inf]
        chosen += best
        if not best or not (wanted := wanted * (1 - drawn[:, best[0]])).any():
            break
    return [heads[n] for n in dict.fromkeys(chosen)]
