"""The CPU kernel of `nominate`: `score_grid` and its maximum, one sample at a time."""

from typing import Any

import numpy as np
from numpy import ndarray as Array

from relattice.functional.cpu.compiling import kernel, part, share, tensor
from relattice.functional.cpu.product import multiply
from relattice.functional.matching.canvas import VARIANCE_FLOOR
from relattice.functional.matching.canvas_loops import COVERAGE, ONE, ZERO, locate, read, side_of

# The tensors in their order. Each half of the grid has five, counted from its own first one.
PICTURES, POINTS, EXTENT, PLACES, PRODUCTS, CORRELATIONS, BEST, FIRST = range(8)
VIEWS, COVERS, OVERLAPS, SEEN, MOMENTS = range(5)
SECOND = FIRST + 5


@kernel
def nominate(first_thread: int, last_thread: int, arguments: Any) -> None:
    pictures, products = tensor(arguments, PICTURES), tensor(arguments, PRODUCTS)[first_thread]
    correlations, best = tensor(arguments, CORRELATIONS), tensor(arguments, BEST, np.int64)
    batch, objects, _ = pictures.shape
    overlaps = tensor(arguments, FIRST + OVERLAPS)[0]
    firsts, seconds = overlaps.shape
    for sample in share(first_thread, last_thread, arguments, batch):
        sources, means, source_scales = _half(arguments, first_thread, sample, FIRST, SECOND)
        targets, others, target_scales = _half(arguments, first_thread, sample, SECOND, FIRST)
        multiply(sources, targets.T, products, False)
        for target in range(objects):
            for source in range(objects):
                highest, where = np.float32(-np.inf), (0, 0)
                for first in range(firsts):
                    row, start = source * firsts + first, target * seconds
                    found, scales = products[row, start:], target_scales[start:, first]
                    mean, other, scale = means[row], others[start:, first], source_scales[row]
                    for second in range(seconds):
                        expected = mean[second] * other[second] * overlaps[first, second]
                        score = (found[second] - expected) * scale[second] * scales[second]
                        if score > highest:
                            highest, where = score, (first, second)
                correlations[sample, target, source] = highest
                best[sample * objects + target, source, 0] = where[0]
                best[sample * objects + target, source, 1] = where[1]


@part
def _half(arguments: Any, thread: int, sample: int, own: int, other: int) -> tuple[Array, ...]:
    """Each object through each of a half's views, times its cover. And the mean and the inverse
    spread of that under each of the other half's covers."""
    pictures, places = tensor(arguments, PICTURES)[sample], tensor(arguments, PLACES)[thread]
    points, extent = tensor(arguments, POINTS)[0], tensor(arguments, EXTENT)[0, 0]
    views, seen = tensor(arguments, own + VIEWS), tensor(arguments, own + SEEN)
    weighted, squared, cells = seen[2 * thread], seen[2 * thread + 1], side_of(pictures)
    for view in range(len(views)):
        locate(views[view], points, extent, cells, places)
        for picture in range(len(pictures)):
            row = picture * len(views) + view
            plain, covered = squared[row], weighted[row]
            read(pictures[picture], cells, places, plain)
            for point in range(len(plain)):
                covered[point] = plain[point] * places[COVERAGE, point]
                plain[point] *= covered[point]

    moments, covers = tensor(arguments, own + MOMENTS), tensor(arguments, other + COVERS)[0]
    sums, squares = moments[2 * thread], moments[2 * thread + 1]
    multiply(weighted, covers.T, sums, False)
    multiply(squared, covers.T, squares, False)
    overlaps = tensor(arguments, own + OVERLAPS).reshape(-1)
    floor = np.float32(VARIANCE_FLOOR * points.shape[1])
    for start in range(0, sums.size, len(overlaps)):
        means, scales = sums.reshape(-1)[start:], squares.reshape(-1)[start:]
        for place in range(len(overlaps)):
            mean = means[place] / overlaps[place]
            scales[place] = ONE / np.sqrt(max(scales[place] - means[place] * mean, ZERO) + floor)
            means[place] = mean
    return weighted, sums, squares
