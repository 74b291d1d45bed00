"""The CPU kernel of `masked_attention`. A block of queries meets all keys while it lies in cache.

Each term of the block's mask is a product of two tables, which hold each query's weights on the
source's lines: `down` from the term's rows, and `across` from its columns, which come transposed.
"""

from typing import Any

import numpy as np
from numpy import ndarray as Array

from relattice.functional.attention.cpu.features import ROOM_MATRICES
from relattice.functional.attention.cpu.softmax_loops import (
    repeated,
    sum_for,
    weigh,
    weigh_backward,
)
from relattice.functional.cpu.compiling import flags, give_up, kernel, part, tensor
from relattice.functional.cpu.lanes import load, store, zeros
from relattice.functional.cpu.launch import LANES, THREADS
from relattice.functional.cpu.product import multiply

# The tensors, in their order. In the backward pass, `OUTPUT` is its gradient.
SIZES, ROOM, Q, K, V, ROWS, COLUMNS, VALID, OUTPUT, KEPT = range(10)
TO_Q, TO_K, TO_V, TO_ROWS, TO_COLUMNS = range(10, 15)
# A thread's matrices in `ROOM`.
POWERS, MASK, DOWN, ACROSS, WEIGHTS, GRADIENT, TO_ACROSS = range(ROOM_MATRICES)


@kernel
def attend(first_thread: int, last_thread: int, arguments: Any) -> None:
    """Forward, or backward if there is a place for gradients. Threads form groups, each with its
    own samples, and those of one group take the blocks in turns."""
    queries, keys, values = tensor(arguments, Q), tensor(arguments, K), tensor(arguments, V)
    to_q, to_k, to_v = tensor(arguments, TO_Q), tensor(arguments, TO_K), tensor(arguments, TO_V)
    outputs, kept = tensor(arguments, OUTPUT), tensor(arguments, KEPT)
    (samples, out_cells, _), scale = outputs.shape, 1 / np.sqrt(queries.shape[2])
    size, turns, backward = tensor(arguments, ROOM).shape[2], flags(arguments), len(to_q) > 0
    groups, blocks = arguments[THREADS] // turns, -(-out_cells // size)

    for thread in range(first_thread, last_thread):
        group, turn = thread // turns, thread % turns
        room = tensor(arguments, ROOM)[thread * ROOM_MATRICES :]
        mask, weights, gradient = room[MASK], room[WEIGHTS], room[GRADIENT]
        for sample in range(group * samples // groups, (group + 1) * samples // groups):
            k, v = repeated(keys, sample), repeated(values, sample)
            for block in range(turn, blocks, turns):
                first, last = block * size, min((block + 1) * size, out_cells)
                q, output = repeated(queries, sample)[first:last], outputs[sample][first:last]
                powers = kept[sample * blocks + block] if len(kept) else room[POWERS]
                _through_terms(arguments, room, sample, thread, first, last, False)
                if not (backward and len(kept)):
                    multiply(k, q.T, powers, False)
                    weigh(powers, mask, weights if backward else mask, len(q), scale)
                if not backward:
                    multiply(mask.T[: len(q)], v, output, False)
                    if not _are_finite(output.reshape(-1)):
                        give_up(arguments)
                    continue
                multiply(v, output.T, gradient, False)
                weigh_backward(powers, mask, weights, gradient, len(q), scale)
                multiply(weights, output, to_v[turn * samples + sample], block > turn)
                multiply(gradient, q, to_k[turn * samples + sample], block > turn)
                multiply(gradient.T[: len(q)], k, to_q[sample][first:last], False)
                if len(tensor(arguments, TO_ROWS)):
                    _through_terms(arguments, room, sample, thread, first, last, True)


@part
def _are_finite(values: Array) -> bool:
    finite = True
    for place in range(len(values)):
        finite &= abs(values[place]) < np.float32(np.inf)
    return finite


@part
def _through_terms(
    arguments: Any, room: Array, sample: int, thread: int, first: int, last: int, backward: bool
) -> None:
    """Write the `MASK` of these queries; or from its gradient there, add to the factors'."""
    sizes, valid = tensor(arguments, SIZES, np.int64)[0, 0], tensor(arguments, VALID, np.bool_)
    terms, plain, height, width = sizes[0], sizes[1], sizes[2], sizes[3]
    all_rows, all_columns = tensor(arguments, ROWS), tensor(arguments, COLUMNS)
    if backward:
        _hide_padding(room[MASK], valid, sample)
    for term in range(terms):
        lines = (height, width) if term < plain else (width, height)
        steps, number = (width, 1) if term < plain else (1, width), sample * terms + term
        if terms > 1 or not backward:  # Or else the tables are still there.
            rows, columns = repeated(all_rows, number), repeated(all_columns, number)
            _fill_tables(rows, columns, lines, first, last, room[DOWN], room[ACROSS])
        if not backward:
            _add_term(room, lines, steps, last - first, term > 0)
            continue
        _add_term_backward(room, lines, steps, last - first)
        rows = sum_for(tensor(arguments, TO_ROWS), all_rows, number, thread)
        columns = sum_for(tensor(arguments, TO_COLUMNS), all_columns, number, thread)
        _fill_tables_backward(rows, columns, lines, first, last, room[DOWN], room[TO_ACROSS])
    if not backward:
        _hide_padding(room[MASK], valid, sample)


@part
def _hide_padding(mask: Array, valid: Array, sample: int) -> None:
    real = repeated(valid, sample)
    for key in range(len(mask) if len(valid) else 0):
        for lane in range(0, 0 if real[0, key] else mask.shape[1], LANES):
            store(mask, key, lane, zeros())


@part
def _run(row: int, width: int, first: int, last: int) -> tuple[Any, Any, Any]:
    """The queries in an output row: their first lane, their first column, and their number.
    Unsigned, since a loop that checks for negative indices is not vectorised."""
    start, stop = max(first, row * width), min(last, (row + 1) * width)
    return np.uint64(start - first), np.uint64(start - row * width), np.uint64(stop - start)


@part
def _fill_tables(
    rows: Array, columns: Array, lines: Any, first: int, last: int, down: Array, across: Array
) -> None:
    width = columns.shape[1]
    for row in range(first // width, -(-last // width)):
        lane, column, count = _run(row, width, first, last)
        for line in range(lines[0]):
            weight = rows[row, line]
            for step in range(count):
                down[line, lane + step] = weight
        for line in range(lines[1]):
            for step in range(count):
                across[line, lane + step] = columns[line, column + step]


@part
def _fill_tables_backward(
    rows: Array, columns: Array, lines: Any, first: int, last: int, down: Array, across: Array
) -> None:
    width = columns.shape[1]
    for row in range(first // width, -(-last // width)):
        lane, column, count = _run(row, width, first, last)
        for line in range(lines[0]):
            total = rows[row, line]
            for step in range(count):
                total += down[line, lane + step]
            rows[row, line] = total
        for line in range(lines[1]):
            for step in range(count):
                columns[line, column + step] += across[line, lane + step]


@part
def _add_term(room: Array, lines: Any, steps: Any, queries: int, add: bool) -> None:
    """`steps` say how far the next line of each table moves along the keys."""
    mask, down, across = room[MASK], room[DOWN], room[ACROSS]
    for lane in range(0, queries, LANES):
        for row in range(lines[0]):
            weight = load(down, row, lane)
            for column in range(lines[1]):
                key = row * steps[0] + column * steps[1]
                earlier = load(mask, key, lane) if add else zeros()
                store(mask, key, lane, earlier + weight * load(across, column, lane))


@part
def _add_term_backward(room: Array, lines: Any, steps: Any, queries: int) -> None:
    """From the gradient in `MASK`, those of the tables in `DOWN` and `TO_ACROSS`."""
    to_mask, down, across, to_across = room[MASK], room[DOWN], room[ACROSS], room[TO_ACROSS]
    for lane in range(0, queries, LANES):
        for row in range(lines[0]):
            weight, total = load(down, row, lane), zeros()
            for column in range(lines[1]):
                entry = load(to_mask, row * steps[0] + column * steps[1], lane)
                total = total + entry * load(across, column, lane)
                earlier = load(to_across, column, lane) if row else zeros()
                store(to_across, column, lane, earlier + entry * weight)
            store(down, row, lane, total)
