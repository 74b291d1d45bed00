"""Describe a panel by measures of its figures that no move of the lattice changes.

A figure is a connected dark outline with all that it encloses. Nothing here knows the layouts.
"""

import math

import numpy as np
from jaxtyping import Float, UInt8
from numba import njit

from relattice.kernel_cache import keyed

REGIONS = (
    *("outermost", "enclosed", "top", "bottom", "left", "right"),
    *("top left", "top right", "bottom left", "bottom right"),
)
"""A figure is enclosed if it lies within another. It is in a half or quarter if all of it is."""
# The first order is zero about the centre, and small figures have too few pixels for high ones.
LOWEST_ORDER, HIGHEST_ORDER = 2, 8
MEASURES = (
    *("count", "grey", "reach", "radius"),
    *(f"moment {order}" for order in range(LOWEST_ORDER, HIGHEST_ORDER + 1)),
)
"""`reach` is from the centre to the furthest point, and `radius` is that of a disc of the same
area, both as shares of half the panel. A regular polygon's first moment above zero is that of
its number of corners."""
INK = 128
"""Darker pixels are part of an outline."""
# Pixels from a figure's edge to its filling, along a row that may cross the outline at a slant.
RIM = 3


def describe(
    panels: UInt8[np.ndarray, "*batch size size"],
) -> Float[np.ndarray, "*batch regions measures"]:
    """For each of the `REGIONS`, the number of its figures and the means of their other `MEASURES`.

    Turning or reflecting a panel only reorders the regions. Moving, turning or reflecting a figure
    leaves its measures, and scaling it changes only `reach` and `radius`. Figures must be convex,
    and those that touch count as one. A line across the whole panel is left out.

    >>> panel = np.full((40, 40), 255, np.uint8)
    >>> panel[2:12, 2:12] = panel[2:12, 24:34] = 0
    >>> {name: int(row[0]) for name, row in zip(REGIONS[:6], describe(panel))}
    {'outermost': 2, 'enclosed': 0, 'top': 2, 'bottom': 0, 'left': 1, 'right': 1}
    """
    if panels.dtype != np.uint8 or panels.ndim < 2 or panels.shape[-1] != panels.shape[-2]:
        raise ValueError(
            f"panels: expected uint8 [..., size, size], received {panels.dtype} "
            f"{list(panels.shape)}"
        )
    described = np.zeros((*panels.shape[:-2], len(REGIONS), len(MEASURES)), np.float32)
    flat = np.ascontiguousarray(panels).reshape(-1, *panels.shape[-2:])
    _add_figures(flat, described.reshape(-1, len(REGIONS), len(MEASURES)))
    described[..., 1:] /= described[..., :1].clip(min=1)
    return described


# These kernels loop where NumPy's functions would do, as numba takes seconds to compile those.
@njit(cache=True)
@keyed
def _add_figures(panels: np.ndarray, totals: np.ndarray) -> None:
    size = panels.shape[1]
    runs = np.empty((size * (size + 1) // 2, 4), np.int64)
    spans, measures = np.empty((size, 2), np.int64), np.empty(totals.shape[2])
    for index in range(len(panels)):
        count = _find_runs(panels[index], runs)
        boxes = [
            _silhouette(runs, run, count, spans) for run in range(count) if runs[run, 3] == run
        ]
        for first, top, bottom, left, right in boxes:
            if bottom - top == size or right - left == size:
                continue
            enclosed = False
            for box in boxes:
                enclosed |= box[1] < top and bottom < box[2] and box[3] < left and right < box[4]
            up, down = 2 * bottom <= size, 2 * top >= size
            west, east = 2 * right <= size, 2 * left >= size
            quarters = (up and west, up and east, down and west, down and east)
            holds = (not enclosed, enclosed, up, down, west, east, *quarters)
            _silhouette(runs, first, count, spans)
            _measure(panels[index], top, bottom, spans, measures)
            for region in range(len(holds)):
                for measure in range(len(measures) if holds[region] else 0):
                    totals[index, region, measure] += measures[measure]


@njit(cache=True)
@keyed
def _find_runs(panel: np.ndarray, runs: np.ndarray) -> int:
    """Fill `runs` with each run of dark pixels: its row, start and stop, and its figure's first
    run. Runs that touch, even by a corner, are of one figure. Returns how many there are."""
    count = above = 0
    for row in range(len(panel)):
        first, column = count, 0
        while column < len(panel):
            start = column
            while column < len(panel) and panel[row, column] < INK:
                column += 1
            if column > start:
                runs[count, 0], runs[count, 1], runs[count, 2] = row, start, column
                runs[count, 3] = ours = count
                for other in range(above, first):
                    if runs[other, 1] <= column and start <= runs[other, 2]:
                        theirs = other
                        while runs[theirs, 3] != theirs:
                            theirs = runs[theirs, 3]
                        runs[ours, 3] = runs[theirs, 3] = ours = min(ours, theirs)
                count += 1
            column += 1
        above = first
    for run in range(count):
        runs[run, 3] = runs[runs[run, 3], 3]
    return count


@njit(cache=True)
@keyed
def _silhouette(
    runs: np.ndarray, first: int, count: int, spans: np.ndarray
) -> tuple[int, int, int, int, int]:
    """Fill `spans` with where a figure starts and stops in each of its rows. Returns `first`, and
    the top, bottom, left and right of the figure's box."""
    bottom, left, right = 0, len(spans), 0
    for run in range(first, count):
        if runs[run, 3] == first:
            row, start, stop = runs[run, 0], runs[run, 1], runs[run, 2]
            if row >= bottom:
                spans[row, 0] = start
            spans[row, 1] = stop
            bottom, left, right = row + 1, min(left, start), max(right, stop)
    return first, runs[first, 0], bottom, left, right


@njit(cache=True)
@keyed
def _measure(panel: np.ndarray, top: int, bottom: int, spans: np.ndarray, out: np.ndarray) -> None:
    """Moment k is `k |mean of zᵏ|` over the figure, with z a complex number from its centre, in
    units of `radius`. Over a rectangle, zᵏ integrates to a sum over its four corners."""
    area, centre = 0, 0j
    for row in range(top, bottom):
        left, right = spans[row, 0], spans[row, 1]
        area += right - left
        centre += (right - left) * complex((left + right) / 2, row + 0.5)
    centre, radius = centre * (1 / area), math.sqrt(area / math.pi)

    sums, furthest = [0j] * (HIGHEST_ORDER + 1), 0.0
    for row in range(top, bottom):
        for side, below in ((0, 0), (0, 1), (1, 0), (1, 1)):
            z = (complex(spans[row, side], row + below) - centre) * (1 / radius)
            furthest = max(furthest, z.real * z.real + z.imag * z.imag)
            power = z * z if side == below else -z * z
            for order in range(len(sums)):
                sums[order] += power
                power *= z

    middle, lightest = int(centre.imag), 0
    left, right = spans[middle, 0], spans[middle, 1]
    rim = min(RIM, (right - left - 1) // 2)
    # The filling is the lightest pixel, since other figures may be drawn on it.
    for column in range(left + rim, right - rim):
        lightest = max(lightest, panel[middle, column])
    share = 2 * radius / len(panel)
    out[0], out[1], out[2], out[3] = 1, lightest / 255, math.sqrt(furthest) * share, share
    for order in range(LOWEST_ORDER, HIGHEST_ORDER + 1):
        mean = abs(sums[order]) / (math.pi * (order + 1) * (order + 2))
        out[order - HIGHEST_ORDER - 1] = order * mean
