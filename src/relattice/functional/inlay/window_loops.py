"""The CPU kernel of `window_indirection`. All work on an image is done while it lies in cache.

`window_cpu` explains the planes and the tables. The *features* are the queries and then the keys,
or without filters the planes themselves. A margin's places hold values that mean nothing: their
share of a mean is zero, and so is their gradient.
"""

from typing import Any

import numpy as np
from numba.extending import register_jitable
from numpy import ndarray as Array

from relattice.functional.cpu.compiling import flags, kernel, part, share, tensor
from relattice.functional.cpu.product import multiply
from relattice.functional.cpu.tanh import tanh
from relattice.functional.inlay import window_layout as layout

ZERO, HALF, ONE, TWO = np.array([0, 0.5, 1, 2], np.float32)
SHARPNESS, FLOOR, FAINT, CENTRING = np.array(
    [layout.SHARPNESS, layout.FLOOR, layout.FAINT, layout.CENTRING], np.float32
)
SMALLEST_SQUARE = np.float32(layout.SMALLEST_DISTANCE**2)
SMALLEST_DISTANCE = np.sqrt(SMALLEST_SQUARE)
DIRECTIONS = len(layout.DIRECTIONS)

# The tensors of the forward pass, and those that differ in the backward pass, in their order.
IMAGES, SYMBOLS, FILTERS, SOURCES, TARGETS, PAIRS, TAPS, BORDER, SHARES, ROW = range(10)
PLANES, FEATURES, DISTANCES, EDGES, MOMENTS, PATCHES, CELLS, LINES, OUTPUT = range(10, 19)
INCOMING = IMAGES
FOR_IMAGES, FOR_SYMBOLS, FOR_FILTERS = range(18, 21)
FOR_PLANES, FOR_FEATURES, FOR_EDGES, FOR_MOMENTS = range(21, 25)
# The rows of the moments: each edge's mean distance, and the factor of context norm.
MEAN, GAIN = range(2)


@kernel
def forward(first_thread: int, last_thread: int, arguments: Any) -> None:
    images, filters = tensor(arguments, IMAGES), tensor(arguments, FILTERS)
    cells, lines = tensor(arguments, CELLS)[first_thread], tensor(arguments, LINES)[first_thread]
    patches, targets = tensor(arguments, PATCHES)[first_thread], _table(arguments, TARGETS)[0]
    for number in share(first_thread, last_thread, arguments, len(images)):
        slot = number if len(tensor(arguments, PLANES)) == len(images) else first_thread
        planes, features = tensor(arguments, PLANES)[slot], tensor(arguments, FEATURES)[slot]
        distances, edges = tensor(arguments, DISTANCES)[slot], tensor(arguments, EDGES)[slot]
        moments = tensor(arguments, MOMENTS)[slot]
        _deal(images[number], _table(arguments, SOURCES), planes, len(filters))
        if len(filters):
            _cut(planes, _table(arguments, TAPS), patches)
            multiply(filters[0], patches, features, False)
        _measure(arguments, features, lines, distances)
        _compare(arguments, distances, moments, lines[0], edges)
        multiply(tensor(arguments, SYMBOLS)[0].T, edges, cells, False)
        output = tensor(arguments, OUTPUT)[number]
        for channel in range(len(output)):
            _gather(cells.reshape(len(output), -1)[channel], targets, ZERO, output[channel])


@kernel
def backward(first_thread: int, last_thread: int, arguments: Any) -> None:
    incoming, for_images = tensor(arguments, INCOMING), tensor(arguments, FOR_IMAGES)
    cells, lines = tensor(arguments, CELLS)[first_thread], tensor(arguments, LINES)[first_thread]
    patches, targets = tensor(arguments, PATCHES)[first_thread], _table(arguments, TARGETS)[0]
    for_features = tensor(arguments, FOR_FEATURES)[first_thread]
    slopes, filters = tensor(arguments, FOR_EDGES)[first_thread], tensor(arguments, FILTERS)
    for_planes = tensor(arguments, FOR_PLANES)[first_thread] if len(filters) else for_features
    for_moments, taps = tensor(arguments, FOR_MOMENTS)[first_thread], _table(arguments, TAPS)
    for number in share(first_thread, last_thread, arguments, len(incoming)):
        gradient, edges = incoming[number], tensor(arguments, EDGES)[number]
        for channel in range(len(gradient)):
            plane = cells.reshape(len(gradient), -1)[channel]
            for pixel in range(len(targets)):
                plane[targets[pixel]] = gradient[channel, pixel]
        multiply(edges, cells.T, tensor(arguments, FOR_SYMBOLS)[first_thread], True)
        if not len(filters) + len(for_images):
            continue
        multiply(tensor(arguments, SYMBOLS)[0], cells, slopes, False)
        _through_edges(arguments, number, lines, slopes, for_moments)
        _through_distances(arguments, number, lines, slopes, for_moments[MEAN], for_features)
        if len(filters):
            _cut(tensor(arguments, PLANES)[number], taps, patches)
            multiply(for_features, patches.T, tensor(arguments, FOR_FILTERS)[first_thread], True)
            if len(for_images):
                multiply(filters[0].T, for_features, patches, False)
                _paste(patches, taps, for_planes)
        if len(for_images):
            _collect(for_planes, _table(arguments, SOURCES), for_images[number])


@part
def _measure(arguments: Any, features: Array, lines: Array, distances: Array) -> None:
    pairs, border = tensor(arguments, PAIRS, np.uint32), _table(arguments, BORDER)
    row, squares = np.int64(_table(arguments, ROW)[0, 0]), lines[1]
    inner = squares[row + 1 :]
    for edge in range(len(distances)):
        found = distances[edge]
        _clear(squares)
        for term in range(pairs.shape[1]):
            query, key = _term(features, pairs[edge, term])
            for place in range(len(found)):
                change = query[place] - key[place]
                inner[place] += change * change
        for place in range(len(border)):
            squares[border[place, 0]] = squares[border[place, 1]]
        _pool(squares, row, lines[0], found)
        for place in range(len(found)):
            square = found[place]
            found[place] = np.sqrt(SMALLEST_SQUARE if square < SMALLEST_SQUARE else square)


@part
def _compare(arguments: Any, distances: Array, moments: Array, scale: Array, edges: Array) -> None:
    shares, count, overall = tensor(arguments, SHARES)[0, 0], len(distances), ZERO
    for edge in range(count):
        moments[MEAN, edge] = _dot(distances[edge], shares)
        overall += moments[MEAN, edge] / np.float32(count)
    for edge in range(count):
        mean = HALF * (moments[MEAN, edge] + moments[MEAN, edge ^ 1]) + FAINT * overall
        moments[GAIN, edge] = ONE / mean if flags(arguments) else ONE
    group = count if flags(arguments) else DIRECTIONS
    for first in range(0, count, group):
        _inverse_of_usual(arguments, distances, moments, first, group, scale)
        for edge in range(first, first + group):
            distance, found, gain = distances[edge], edges[edge], moments[GAIN, edge]
            for place in range(len(found)):
                found[place] = tanh(SHARPNESS * (ONE - gain * distance[place] * scale[place]))


@part
def _inverse_of_usual(
    arguments: Any, distances: Array, moments: Array, first: int, group: int, scale: Array
) -> np.float32:
    """Fills `scale`, and returns the weight of one distance in `usual`."""
    weight, floor = (CENTRING if flags(arguments) else ONE) / np.float32(group), ZERO
    _clear(scale)
    for edge in range(first, first + group):
        _add(moments[GAIN, edge], distances[edge], scale)
        floor += FLOOR * moments[GAIN, edge] * moments[MEAN, edge]
    for place in range(distances.shape[1]):
        scale[place] = ONE / (weight * (scale[place] + floor))
    return weight


@part
def _through_edges(arguments: Any, number: int, lines: Array, slopes: Array, out: Array) -> None:
    """`slopes` turns from the gradient of the edges into that of the distances, but for what passes
    through their means. That goes to `out[MEAN]`."""
    distances, edges = tensor(arguments, DISTANCES)[number], tensor(arguments, EDGES)[number]
    moments, scale, for_usual = tensor(arguments, MOMENTS)[number], lines[0], lines[1]
    count, overall = len(distances), ZERO
    group = count if flags(arguments) else DIRECTIONS
    for first in range(0, count, group):
        weight = _inverse_of_usual(arguments, distances, moments, first, group, scale)
        _clear(for_usual)
        for edge in range(first, first + group):
            slope, value, distance = slopes[edge], edges[edge], distances[edge]
            gain = weight * moments[GAIN, edge]
            for place in range(len(slope)):
                own = -SHARPNESS * slope[place] * (ONE - value[place] * value[place]) * scale[place]
                for_usual[place] -= own * (gain * distance[place] * scale[place])
                slope[place] = own
        for_floor = FLOOR * _total(for_usual)
        for edge in range(first, first + group):
            slope, gain = slopes[edge], moments[GAIN, edge]
            for place in range(len(slope)):
                slope[place] = gain * (slope[place] + for_usual[place])
            out[MEAN, edge] = gain * for_floor
            # The gradient of what the gain is the inverse of.
            out[GAIN, edge] = -gain * (
                _dot(slope, distances[edge]) + out[MEAN, edge] * moments[MEAN, edge]
            )
            overall += FAINT * out[GAIN, edge] / np.float32(count)
    for edge in range(count * flags(arguments)):
        out[MEAN, edge] += HALF * (out[GAIN, edge] + out[GAIN, edge ^ 1]) + overall


@part
def _through_distances(
    arguments: Any, number: int, lines: Array, slopes: Array, for_means: Array, out: Array
) -> None:
    distances, features = tensor(arguments, DISTANCES)[number], tensor(arguments, FEATURES)[number]
    pairs, border = tensor(arguments, PAIRS, np.uint32), _table(arguments, BORDER)
    row, shares = np.int64(_table(arguments, ROW)[0, 0]), tensor(arguments, SHARES)[0, 0]
    # The pooling is its own transpose, on a line with zeros around it.
    pooled, squares = lines[2, 2 * row + 2 :], lines[1, : len(shares) + 2 * row + 2]
    inner, changes = squares[row + 1 :], lines[0, : len(shares)]
    _clear(out.reshape(-1))
    for edge in range(len(distances)):
        slope, distance, for_mean = slopes[edge], distances[edge], for_means[edge]
        for place in range(len(slope)):
            # The half from the root cancels the two from the square.
            found = (slope[place] + for_mean * shares[place]) / distance[place]
            pooled[place] = ZERO if distance[place] <= SMALLEST_DISTANCE else found
        _pool(lines[2], row, lines[0], squares)
        for place in range(len(border)):
            squares[border[place, 1]] += squares[border[place, 0]]
            squares[border[place, 0]] = ZERO
        for term in range(pairs.shape[1]):
            query, key = _term(features, pairs[edge, term])
            for_query, for_key = _term(out, pairs[edge, term])
            # In two loops, since the two may overlap.
            for place in range(len(changes)):
                changes[place] = change = inner[place] * (query[place] - key[place])
                for_query[place] += change
            _add(-ONE, changes, for_key)


@part
def _pool(x: Array, row: int, room: Array, out: Array) -> None:
    """Weights 1, 2, 1 each way. `out` starts a row and a place later in the image than `x`."""
    _smooth(x, row, room[: len(out) + 2])
    _smooth(room, 1, out)


@part
def _smooth(x: Array, step: int, out: Array) -> None:
    middle, last = x[step:], x[2 * step :]
    for place in range(len(out)):
        out[place] = x[place] + TWO * middle[place] + last[place]


@part
def _deal(image: Array, sources: Array, planes: Array, filtered: int) -> None:
    length = sources.shape[1]
    for channel in range(len(image)):
        # A flat image then gives exact zeros, and not the filters' rounding errors.
        corner = image[channel, 0] if filtered else ZERO
        for phase in range(len(sources)):
            _gather(image[channel], sources[phase], corner, planes[phase, channel * length :])
    _clear(planes[len(sources)])


@part
def _collect(planes: Array, sources: Array, image: Array) -> None:
    for channel in range(len(image)):
        for phase in range(len(sources)):
            plane, pixels = planes[phase, channel * sources.shape[1] :], sources[phase]
            for place in range(len(pixels)):
                image[channel, pixels[place]] += plane[place]


@part
def _cut(planes: Array, taps: Array, patches: Array) -> None:
    for tap in range(len(taps)):
        source, out = _from(planes, taps[tap, 0], taps[tap, 1]), patches[tap]
        for place in range(len(out)):
            out[place] = source[place]


@part
def _paste(patches: Array, taps: Array, planes: Array) -> None:
    _clear(planes.reshape(-1))
    for tap in range(len(taps)):
        _add(ONE, patches[tap], _from(planes, taps[tap, 0], taps[tap, 1]))


@part
def _term(features: Array, pair: Array) -> tuple[Array, Array]:
    return _from(features, pair[0], pair[1]), _from(features, pair[2], pair[3])


@part
def _from(matrix: Array, row: int, start: int) -> Array:
    """All that follows an entry, later rows included."""
    return matrix.reshape(matrix.size)[row * matrix.shape[1] + start :]


@part
def _table(arguments: Any, number: int) -> Array:
    return tensor(arguments, number, np.uint32)[0]


@part
def _gather(x: Array, places: Array, less: np.float32, out: Array) -> None:
    for place in range(len(places)):
        out[place] = x[places[place]] - less


@part
def _clear(x: Array) -> None:
    for place in range(len(x)):
        x[place] = ZERO


@part
def _add(factor: np.float32, x: Array, out: Array) -> None:
    for place in range(len(x)):
        out[place] += factor * x[place]


# A sum is vectorised only if it may be reordered.
_reordered = register_jitable(fastmath={"reassoc", "contract"}, no_cfunc_wrapper=True)


@_reordered
def _dot(x: Array, y: Array) -> np.float32:
    total = ZERO
    for place in range(len(x)):
        total += x[place] * y[place]
    return total


@_reordered
def _total(x: Array) -> np.float32:
    total = ZERO
    for place in range(len(x)):
        total += x[place]
    return total
