"""The CPU kernel of `indirection`. A head's work on a sample is done while it lies in cache.

The scores are `left Xᵀ / √width`, with `left = X Q Kᵀ`. On the way to that, `middle` is `QKᵀ` or
`XQ`. Edges are made a strip of rows at a time, and again in the backward pass.
"""

from typing import Any

import numpy as np
from numpy import ndarray as Array
from numpy.lib.stride_tricks import as_strided

from relattice.functional.cpu.compiling import flags, kernel, part, share, tensor
from relattice.functional.cpu.product import multiply
from relattice.functional.cpu.tanh import tanh
from relattice.functional.inlay.indirection_cpu import CAUSAL, FOLDED

ONE = np.float32(1)

# The tensors of the forward pass, and those that differ in the backward pass, in their order.
X, QUERY, KEY, SYMBOLS, LEFT, MIDDLE, OUTPUT, STRIP = range(8)
INCOMING, FOR_X, FOR_QUERY, FOR_KEY, FOR_SYMBOLS, FOR_LEFT, FOR_MIDDLE, STRIPS = range(6, 14)


@kernel
def forward(first_thread: int, last_thread: int, arguments: Any) -> None:
    queries, keys = tensor(arguments, QUERY), tensor(arguments, KEY)
    middles, strip = tensor(arguments, MIDDLE), tensor(arguments, STRIP)[first_thread]
    heads, features, width = queries.shape
    scale, causal = np.float32(1 / np.sqrt(width)), flags(arguments) & CAUSAL
    for task in share(first_thread, last_thread, arguments, len(middles)):
        x, symbols = _view(arguments, X, task), _view(arguments, SYMBOLS, task)
        left, output = _view(arguments, LEFT, task), _view(arguments, OUTPUT, task)
        query, key, middle = queries[task % heads], keys[task % heads], middles[task]
        if flags(arguments) & FOLDED:
            multiply(query, key.T, middle, False)
            multiply(_rows(x), middle[:, :features], _rows(left), False)
        else:
            multiply(_rows(x), query, middle, False)
            multiply(middle[: len(_rows(x))], key.T, _rows(left), False)
        for sample in range(len(x)):
            for row in range(0, x.shape[1], len(strip)):
                rows = slice(row, row + len(strip))
                edges = _edges(left[sample, rows], x[sample], scale, strip)
                _cut_edges(edges, row, causal)
                multiply(edges, symbols[sample % len(symbols)], output[sample, rows], False)


@kernel
def backward(first_thread: int, last_thread: int, arguments: Any) -> None:
    queries, keys = tensor(arguments, QUERY), tensor(arguments, KEY)
    middles, strips = tensor(arguments, MIDDLE), tensor(arguments, STRIPS)
    for_left = tensor(arguments, FOR_LEFT)[first_thread]
    for_middle = tensor(arguments, FOR_MIDDLE)[first_thread]
    strip, slopes = strips[2 * first_thread], strips[2 * first_thread + 1]
    heads, features, width = queries.shape
    scale, causal = np.float32(1 / np.sqrt(width)), flags(arguments) & CAUSAL
    for task in share(first_thread, last_thread, arguments, len(middles)):
        x, symbols = _view(arguments, X, task), _view(arguments, SYMBOLS, task)
        left, incoming = _view(arguments, LEFT, task), _view(arguments, INCOMING, task)
        for_x, for_symbols = _view(arguments, FOR_X, task), _view(arguments, FOR_SYMBOLS, task)
        objects = x.shape[1]
        for sample in range(len(x)):
            for row in range(0, objects, len(strip)):
                rows, bound = slice(row, row + len(strip)), sample % len(symbols)
                edges = _edges(left[sample, rows], x[sample], scale, strip)
                _cut_edges(edges, row, causal)
                multiply(edges.T, incoming[sample, rows], for_symbols[bound], True)
                multiply(incoming[sample, rows], symbols[bound].T, slopes, False)
                _through_tanh(slopes[: len(edges)].reshape(-1), strip.reshape(-1), scale)
                for_scores = slopes[: len(edges), :objects]
                _cut_edges(for_scores, row, causal)
                multiply(for_scores, x[sample], for_left[sample * objects + row :], False)
                multiply(for_scores.T, left[sample, rows], for_x[sample], True)

        query, key, middle = queries[task % heads], keys[task % heads], middles[task]
        for_query, for_key = tensor(arguments, FOR_QUERY)[task], tensor(arguments, FOR_KEY)[task]
        count = len(x) * objects
        pulled = for_left[:count, :features]
        if flags(arguments) & FOLDED:
            multiply(_rows(x).T, pulled, for_middle, False)
            multiply(pulled, middle[:, :features].T, _rows(for_x), True)
            multiply(for_middle, key, for_query, False)
            multiply(for_middle[:, :features].T, query, for_key, False)
        else:
            multiply(pulled, key, for_middle, False)
            multiply(pulled.T, middle[:count, :width], for_key, False)
            multiply(_rows(x).T, for_middle[:count, :width], for_query, False)
            multiply(for_middle[:count], query.T, _rows(for_x), True)


@part
def _view(arguments: Any, number: int, task: int) -> Array:
    """A task's samples and features of a tensor. Where samples share it, that is one matrix."""
    stack, (heads, features, _) = tensor(arguments, number), tensor(arguments, QUERY).shape
    groups, (group, head) = len(tensor(arguments, MIDDLE)) // heads, divmod(task, heads)
    first, last = group * len(stack) // groups, (group + 1) * len(stack) // groups
    return stack[first : max(last, first + 1), :, head * features : (head + 1) * features]


@part
def _rows(view: Array) -> Array:
    """All samples' objects as one matrix."""
    return as_strided(view, (len(view) * view.shape[1], view.shape[2]), view.strides[1:])


@part
def _edges(left: Array, x: Array, scale: np.float32, strip: Array) -> Array:
    multiply(left, x.T, strip, False)
    values = strip[: len(left)].reshape(-1)  # With the padding, so that one loop covers all.
    for place in range(len(values)):
        values[place] = tanh(values[place] * scale)
    return strip[: len(left), : len(x)]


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
