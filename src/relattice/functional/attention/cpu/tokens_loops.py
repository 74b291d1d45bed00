"""The CPU kernel of `token_attention`.

A *plane* holds one token's share of each cell. Moving one-hot planes by a mask's columns is a sum
of those columns, and moving the result by its rows is one matrix product. That gives the *mass* of
each token that a cell is shown. The softmax then takes an output row at a time, with the tokens as
its keys. Every row of cells is padded to whole lanes.
"""

from typing import Any

import numpy as np
from numpy import ndarray as Array

from relattice.functional.attention.cpu.softmax_loops import (
    repeated,
    sum_for,
    weigh,
    weigh_backward,
)
from relattice.functional.attention.cpu.tokens import SOFTMAX_ROWS
from relattice.functional.cpu.arithmetic import filled
from relattice.functional.cpu.compiling import flags, give_up, kernel, part, share, tensor
from relattice.functional.cpu.lanes import load, prefetch, store, zeros
from relattice.functional.cpu.launch import LANES
from relattice.functional.cpu.product import multiply

# The tensors, in their order. In the backward pass, `OUTPUT` is its gradient.
SIZES, ROOM, OUTPUT, TOKENS, QUERIES, VALID, SCORES, VALUES, ROWS, COLUMNS = range(10)
TO_SCORES, TO_VALUES, TO_ROWS, TO_COLUMNS = range(10, 14)
# Scores of -inf forbid a pair of tokens. They become this, as in `finite_scores`.
LEAST_SCORE = np.finfo(np.float32).min / 4


@kernel
def attend(first_thread: int, last_thread: int, arguments: Any) -> None:
    """Forward, or backward if there is a place for gradients."""
    outputs, values = tensor(arguments, OUTPUT), tensor(arguments, VALUES)[0]
    to_scores, to_values = tensor(arguments, TO_SCORES), tensor(arguments, TO_VALUES)
    sizes, room = tensor(arguments, SIZES, np.int64)[0, 0], tensor(arguments, ROOM)[first_thread]
    all_scores, height, width, vocab = tensor(arguments, SCORES), sizes[4], sizes[5], len(values)
    all_queries = _grids(tensor(arguments, QUERIES, np.int64), height, width)
    lines = room.reshape(len(room), vocab, room.shape[1] // vocab)
    powers, weights, gradient, to_share = lines[0], lines[1], lines[2], lines[3]
    mass, spare = room[SOFTMAX_ROWS : SOFTMAX_ROWS + height], room[SOFTMAX_ROWS + height :]
    backward, fill = len(to_scores) > 0, flags(arguments)
    for number in TOKENS, QUERIES:
        if not backward and not _are_tokens(tensor(arguments, number, np.int64).reshape(-1), vocab):
            give_up(arguments)

    for sample in share(first_thread, last_thread, arguments, len(outputs)):
        queries, scores = repeated(all_queries, sample), repeated(all_scores, sample)
        for_scores = sum_for(to_scores, all_scores, sample, first_thread)
        _clear(powers)  # Its padding must be finite, since gradients are summed across it.
        _move_planes(arguments, sample, first_thread, mass, spare, False)
        for row in range(height):
            output, shown = (
                outputs[sample][row * width : (row + 1) * width],
                lines[SOFTMAX_ROWS + row],
            )
            for cell in range(width):
                # The products would wait for memory, which can work while the softmax does.
                for column in range(0, output.shape[1], LANES):
                    prefetch(output, cell, column)
                query = _within(queries[row, cell], vocab)
                for token in range(vocab):
                    score = scores[query, token]
                    powers[token, cell] = LEAST_SCORE if score < LEAST_SCORE else score
            weigh(powers, shown, weights, width, 1)
            if not backward:
                if fill:
                    _fill(weights, shown)
                multiply(weights.T[:width], values, output, False)
                continue
            multiply(values, output.T, gradient, False)
            if fill:
                _fill_backward(weights, shown, gradient, to_share)
            weigh_backward(powers, shown, weights, gradient, width, 1)
            for token in range(vocab * fill):
                for lane in range(0, width, LANES):
                    store(shown, token, lane, load(shown, token, lane) + load(to_share, 0, lane))
            if len(to_values):
                multiply(weights, output, repeated(to_values, first_thread), True)
            for cell in range(width):
                query = _within(queries[row, cell], vocab)
                for token in range(vocab):
                    for_scores[query, token] += gradient[token, cell]
        if backward:
            _move_planes(arguments, sample, first_thread, mass, spare, True)


@part
def _move_planes(
    arguments: Any, sample: int, thread: int, mass: Array, spare: Array, backward: bool
) -> None:
    """Write the `mass`, `[out_height, vocab * padded]`; or from its gradient, the factors'.

    Each term's planes, moved by its columns alone, stay in `spare` for the backward pass.
    """
    all_rows, all_columns = tensor(arguments, ROWS), tensor(arguments, COLUMNS)
    sizes = tensor(arguments, SIZES, np.int64)[0, 0]
    terms, plain = sizes[0], sizes[1]
    tokens = _grids(tensor(arguments, TOKENS, np.int64), sizes[2], sizes[3])
    valid = _grids(tensor(arguments, VALID, np.bool_), sizes[2], sizes[3])
    vocab, side = tensor(arguments, VALUES).shape[1], max(tokens.shape[1:])
    padded = mass.shape[1] // vocab
    across = spare[terms * side :].reshape(-1, padded)[:side]
    for term in range(terms):
        grid, real = repeated(tokens, sample)[:, :], repeated(valid, sample)[:, :]
        if term >= plain:
            grid, real = grid.T, real.T
        (height, width), number = grid.shape, sample * terms + term
        rows, columns = repeated(all_rows, number), repeated(all_columns, number)
        moved = spare[term * side : term * side + height]
        _clear(across)
        if backward:
            to_rows = sum_for(tensor(arguments, TO_ROWS), all_rows, number, thread)
            multiply(mass, moved.T, to_rows, True)
            multiply(rows.T[:height], mass, moved, False)
        else:
            _clear(moved)
            _add_transposed(columns, across, len(columns), width)
        for lane in range(0, padded, LANES):
            for column in range(width):
                line = load(across, column, lane)
                for row in range(height):
                    if len(valid) and not real[row, column]:
                        continue
                    place = _within(grid[row, column], vocab) * padded + lane
                    if backward:
                        line = line + load(moved, row, place)
                    else:
                        store(moved, row, place, load(moved, row, place) + line)
                store(across, column, lane, line)
        if backward:
            to_columns = sum_for(tensor(arguments, TO_COLUMNS), all_columns, number, thread)
            _add_transposed(across, to_columns, width, len(columns))
        else:
            multiply(rows, moved, mass, term > 0)


@part
def _fill(weights: Array, mass: Array) -> None:
    """Scale the weights by the share of a cell that the mask covers, and give token 0 the rest."""
    for lane in range(0, mass.shape[1], LANES):
        covered = _total(mass, lane)
        for token in range(len(mass)):
            store(weights, token, lane, load(weights, token, lane) * covered)
        store(weights, 0, lane, load(weights, 0, lane) + (filled(1) - covered))


@part
def _fill_backward(weights: Array, mass: Array, gradient: Array, to_share: Array) -> None:
    for lane in range(0, mass.shape[1], LANES):
        covered, total = _total(mass, lane), zeros() - load(gradient, 0, lane)
        for token in range(len(mass)):
            total = total + load(gradient, token, lane) * load(weights, token, lane)
            store(gradient, token, lane, load(gradient, token, lane) * covered)
        store(to_share, 0, lane, total)


@part
def _total(mass: Array, lane: int) -> Any:
    total = zeros()
    for token in range(len(mass)):
        total = total + load(mass, token, lane)
    return total


@part
def _grids(cells: Array, height: int, width: int) -> Array:
    return cells.reshape(cells.size // (height * width), height, width)


@part
def _are_tokens(tokens: Array, vocab: int) -> bool:
    found = True
    for place in range(len(tokens)):
        found &= (tokens[place] >= 0) & (tokens[place] < vocab)
    return found


@part
def _within(token: int, vocab: int) -> int:
    """Memory must be safe whatever a tensor holds."""
    return min(max(token, 0), vocab - 1)


@part
def _clear(matrix: Array) -> None:
    for row in range(len(matrix)):
        for lane in range(0, matrix.shape[1], LANES):
            store(matrix, row, lane, zeros())


@part
def _add_transposed(source: Array, target: Array, rows: int, columns: int) -> None:
    for row in range(rows):
        for column in range(columns):
            target[column, row] += source[row, column]
