"""The CPU kernel of `indirection`. A head's work on a sample is done while it lies in cache.

The scores are `left Xᵀ / √width`, with `left = X Q Kᵀ`. On the way to that, `middle` is `QKᵀ` or
`XQ`. Edges are made a strip of rows at a time, and again in the backward pass.

Each pass has three stages. A thread takes its own heads through `ALL_STAGES`, or else does its
piece of one stage for every head.
"""

from typing import Any

import numpy as np
from numpy import ndarray as Array
from numpy.lib.stride_tricks import as_strided

from relattice.functional.cpu.compiling import flags, kernel, part, share, tensor
from relattice.functional.cpu.launch import THREADS
from relattice.functional.cpu.product import multiply, multiply_piece
from relattice.functional.cpu.tanh import tanh
from relattice.functional.inlay.indirection_cpu import ALL_STAGES, CAUSAL, FOLDED, STAGES

ONE = np.float32(1)
MIDDLE_STAGE, LEFT_STAGE, EDGE_STAGE = STAGES

# The tensors of the forward pass, and those that differ in the backward pass, in their order.
X, QUERY, KEY, SYMBOLS, LEFT, MIDDLE, OUTPUT, STRIP = range(8)
INCOMING, FOR_X, FOR_QUERY, FOR_KEY, FOR_SYMBOLS, FOR_LEFT, FOR_MIDDLE, STRIPS = range(6, 14)


@kernel
def forward(first_thread: int, last_thread: int, arguments: Any) -> None:
    (_, features, width), options = tensor(arguments, QUERY).shape, flags(arguments)
    scale = np.float32(1 / np.sqrt(width))
    for thread in range(first_thread, last_thread):
        (heads, piece), strip = _work(arguments, thread), tensor(arguments, STRIP)[thread]
        for head in heads:
            x, symbols = _view(arguments, X, head), _view(arguments, SYMBOLS, head)
            left, output = _view(arguments, LEFT, head), _view(arguments, OUTPUT, head)
            query, key = tensor(arguments, QUERY)[head], tensor(arguments, KEY)[head]
            middle, folded = tensor(arguments, MIDDLE)[head], options & FOLDED
            if options & MIDDLE_STAGE and folded:
                multiply_piece(query, key.T, middle, False, piece)
            elif options & MIDDLE_STAGE:
                multiply_piece(_rows(x), query, middle, False, piece)
            if options & LEFT_STAGE and folded:
                multiply_piece(_rows(x), middle[:, :features], _rows(left), False, piece)
            elif options & LEFT_STAGE:
                multiply_piece(middle, key.T, _rows(left), False, piece)
            row, end = _span(x, piece, 1)
            while options & EDGE_STAGE and row < end:
                sample, rows, row = _next_strip(x, row, min(row + len(strip), end))
                multiply(left[sample, rows], x[sample].T, strip, False)
                edges = _edges(strip, rows, x.shape[1], scale, options & CAUSAL)
                multiply(edges, symbols[sample % len(symbols)], output[sample, rows], False)


@kernel
def backward(first_thread: int, last_thread: int, arguments: Any) -> None:
    (_, features, width), options = tensor(arguments, QUERY).shape, flags(arguments)
    for thread in range(first_thread, last_thread):
        heads, piece = _work(arguments, thread)
        for head in heads:
            room = thread if options & ALL_STAGES == ALL_STAGES else head
            for_left = tensor(arguments, FOR_LEFT)[room]
            if options & EDGE_STAGE:
                _edges_backward(arguments, thread, head, piece, for_left)
            x, for_x = _rows(_view(arguments, X, head)), _rows(_view(arguments, FOR_X, head))
            query, for_query = tensor(arguments, QUERY)[head], tensor(arguments, FOR_QUERY)[head]
            key, for_key = tensor(arguments, KEY)[head], tensor(arguments, FOR_KEY)[head]
            middle, pulled = tensor(arguments, MIDDLE)[head], for_left[:, :features]
            for_middle = tensor(arguments, FOR_MIDDLE)[room]
            if options & LEFT_STAGE and options & FOLDED:
                multiply_piece(x.T, pulled, for_middle, False, piece)
                multiply_piece(pulled, middle[:, :features].T, for_x, True, piece)
            elif options & LEFT_STAGE:
                multiply_piece(pulled, key, for_middle, False, piece)
                multiply_piece(pulled.T, middle[:, :width], for_key, False, piece)
            if options & MIDDLE_STAGE and options & FOLDED:
                multiply_piece(for_middle, key, for_query, False, piece)
                multiply_piece(for_middle[:, :features].T, query, for_key, False, piece)
            elif options & MIDDLE_STAGE:
                multiply_piece(x.T, for_middle[:, :width], for_query, False, piece)
                multiply_piece(for_middle, query.T, for_x, True, piece)


@part
def _edges_backward(arguments: Any, thread: int, head: int, piece: Any, for_left: Array) -> None:
    """Threads that share a sample, or the symbols, add to different copies of their gradients."""
    x, symbols = _view(arguments, X, head), _view(arguments, SYMBOLS, head)
    left, incoming = _view(arguments, LEFT, head), _view(arguments, INCOMING, head)
    for_x, for_symbols = _view(arguments, FOR_X, head), _view(arguments, FOR_SYMBOLS, head)
    strip, slopes = tensor(arguments, STRIPS)[2 * thread], tensor(arguments, STRIPS)[2 * thread + 1]
    scale = np.float32(1 / np.sqrt(tensor(arguments, QUERY).shape[2]))
    objects, causal = x.shape[1], flags(arguments) & CAUSAL
    row, end = _span(x, piece, objects if len(for_x) == len(x) else 1)
    while row < end:
        sample, rows, row = _next_strip(x, row, min(row + len(strip), end))
        bound = sample % len(symbols)
        multiply(left[sample, rows], x[sample].T, strip, False)
        edges = _edges(strip, rows, objects, scale, causal)
        own = for_symbols[(thread * len(symbols) + bound) % len(for_symbols)]
        multiply(edges.T, incoming[sample, rows], own, True)
        multiply(incoming[sample, rows], symbols[bound].T, slopes, False)
        _through_tanh(slopes[: len(edges)].reshape(-1), strip.reshape(-1), scale)
        for_scores = slopes[: len(edges), :objects]
        _cut_edges(for_scores, rows.start, causal)
        multiply(for_scores, x[sample], for_left[row - len(edges) :], False)
        own = for_x[(thread * len(x) + sample) % len(for_x)]
        multiply(for_scores.T, left[sample, rows], own, True)


@part
def _work(arguments: Any, thread: int) -> tuple[range, tuple[int, int]]:
    """A thread's heads, and which piece of each out of how many."""
    heads = len(tensor(arguments, QUERY))
    if flags(arguments) & ALL_STAGES == ALL_STAGES:
        return share(thread, thread + 1, arguments, heads), (0, 1)
    return range(heads), (thread, arguments[THREADS])


@part
def _span(x: Array, piece: tuple[int, int], unit: int) -> tuple[int, int]:
    """Where a piece starts and ends among all samples' objects, cut at multiples of `unit`."""
    (number, pieces), units = piece, len(x) * x.shape[1] // unit
    return number * units // pieces * unit, (number + 1) * units // pieces * unit


@part
def _next_strip(x: Array, row: int, end: int) -> tuple[int, slice, int]:
    """The sample that `row` is in, its rows from there to `end` at most, and the row after."""
    sample, first = divmod(row, x.shape[1])
    count = min(end - row, x.shape[1] - first)
    return sample, slice(first, first + count), row + count


@part
def _view(arguments: Any, number: int, head: int) -> Array:
    """A head's features of a tensor. Where samples share it, that is one matrix."""
    features = tensor(arguments, QUERY).shape[1]
    return tensor(arguments, number)[:, :, head * features : (head + 1) * features]


@part
def _rows(view: Array) -> Array:
    """All samples' objects as one matrix."""
    return as_strided(view, (len(view) * view.shape[1], view.shape[2]), view.strides[1:])


@part
def _edges(strip: Array, rows: slice, objects: int, scale: np.float32, causal: int) -> Array:
    """Turn the scores of these rows into their edges."""
    edges = strip[: rows.stop - rows.start]
    values = edges.reshape(-1)  # With the padding, so that one loop covers all.
    for place in range(len(values)):
        values[place] = tanh(values[place] * scale)
    _cut_edges(edges[:, :objects], rows.start, causal)
    return edges[:, :objects]


@part
def _through_tanh(gradient: Array, edges: Array, scale: np.float32) -> None:
    for place in range(len(gradient)):
        gradient[place] *= scale * (ONE - edges[place] * edges[place])


@part
def _cut_edges(edges: Array, first_row: int, causal: int) -> None:
    """Zero the diagonal, or with it all that lies above."""
    for row in range(len(edges)):
        for column in range(first_row + row, edges.shape[1] if causal else first_row + row + 1):
            edges[row, column] = 0
