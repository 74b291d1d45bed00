"""How a count of colours elects one."""

import numpy as np

from relattice.arc.scene.kernels import in_place
from relattice.arc.scene.scene import NOWHERE, Index, Numbers
from relattice.arc.scene.segments import Segments
from relattice.arc.scene.steps import Choice


class Reduction(Choice):
    FOREGROUND = "commonest foreground colour", 1
    COMMONEST = "commonest colour", 1.5
    RAREST = "rarest foreground colour", 2
    SECOND = "second foreground colour", 4


def winners(counts: Numbers, background: int, reduction: Reduction) -> Numbers:
    """[voters, colours] -> [voters]: the colour elected, or `NOWHERE` for want of any."""
    barred = NOWHERE if reduction is Reduction.COMMONEST else background
    sign, colours = -1 if reduction is Reduction.RAREST else 1, np.empty(len(counts), np.int64)
    _elect(counts, barred, sign, reduction is Reduction.SECOND, colours)
    return colours


def elected(found: Segments, reduction: Reduction) -> Index:
    """[segments]: a cell of each segment in its winning colour."""
    colours = winners(found.histogram, found.background, reduction)
    return np.where(colours == NOWHERE, NOWHERE, found.cell_of(colours))


def elect(found: Segments, reduction: Reduction) -> Index:
    return found.spread(elected(found, reduction))


@in_place
def _elect(counts: Numbers, barred: int, sign: int, runner_up: bool, colours: Numbers) -> None:
    for voter in range(len(counts)):
        votes, first, second = counts[voter], NOWHERE, NOWHERE
        for colour in range(len(votes)):
            if votes[colour] and colour != barred:
                if first == NOWHERE or sign * votes[colour] > sign * votes[first]:
                    first, second = colour, first
                elif second == NOWHERE or sign * votes[colour] > sign * votes[second]:
                    second = colour
        colours[voter] = second if runner_up else first
