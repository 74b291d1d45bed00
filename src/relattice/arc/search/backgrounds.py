"""Which colour a search takes for the background. None stands for each input's commonest."""

import numpy as np

from relattice.arc.grids import COLOUR_COUNT, Pair
from relattice.arc.scene.scene import background_of

BLACK = 0
BLACK_SHARE = 0.25
"""Black is the likelier background from this share of the cells, commonest or not."""
LEAST_SHARE = 0.1
"""Of every input's cells, for any other colour to be tried."""


def likely_backgrounds(pairs: list[Pair]) -> list[int | None]:
    """The likelier first."""
    inputs = [grid for grid, _ in pairs]
    commonest = {background_of(grid, None) for grid in inputs}
    shares = [(grid == BLACK).mean() for grid in inputs]
    if commonest == {BLACK}:
        return [BLACK]
    if (
        (BLACK in commonest and all(shares))
        or np.mean(shares) > BLACK_SHARE
        or all(grid[0, 0] == grid[-1, -1] == grid[0, -1] == grid[-1, 0] == BLACK for grid in inputs)
    ):
        return [BLACK, None]
    return [None, BLACK]


def unlikely_backgrounds(pairs: list[Pair]) -> list[int]:
    """The other colours that every input has much of, the commonest first."""
    shares = np.array([np.bincount(x.ravel(), minlength=COLOUR_COUNT) / x.size for x, _ in pairs])
    return [
        colour
        for colour in np.argsort(-shares.sum(0), kind="stable").tolist()
        if shares[:, colour].min() > LEAST_SHARE
        and colour != BLACK
        and (shares.argmax(1) != colour).any()
    ]
