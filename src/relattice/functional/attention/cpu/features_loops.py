"""The CPU kernel of `masked_attention`. A block of queries meets all keys while it lies in cache.

The block's mask is a product of two tables, which hold each query's weights on the source's lines:
`down` from the mask's rows, and `across` from its columns, which come transposed.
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
from relattice.functional.cpu.compiling import flags, kernel, part, tensor
from relattice.functional.cpu.lanes import load, store, zeros
from relattice.functional.cpu.launch import LANES
from relattice.functional.cpu.product import multiply

# The tensors of the forward pass, in their order. In the backward pass, `OUTPUT` is its gradient.
ROOM, Q, K, V, ROWS, COLUMNS, VALID, OUTPUT, KEPT = range(9)
TO_Q, TO_K, TO_V, TO_ROWS, TO_COLUMNS = range(9, 14)
# A thread's matrices in `ROOM`.
POWERS, MASK, DOWN, ACROSS, WEIGHTS, GRADIENT, TO_ACROSS = range(ROOM_MATRICES)


@kernel
def attend(first_thread: int, last_thread: int, arguments: Any) -> None:
    """Forward, or backward if there is a place for gradients. Threads form groups, each with its
    own samples, and those of one group take the blocks in turns."""
    queries, keys, values = tensor(arguments, Q), tensor(arguments, K), tensor(arguments, V)
    all_rows, all_columns = tensor(arguments, ROWS), tensor(arguments, COLUMNS)
    outputs, kept, valid = (
        tensor(arguments, OUTPUT),
        tensor(arguments, KEPT),
        tensor(arguments, VALID, np.bool_),
    )
    to_q, to_k, to_v = tensor(arguments, TO_Q), tensor(arguments, TO_K), tensor(arguments, TO_V)
    to_rows, to_columns = tensor(arguments, TO_ROWS), tensor(arguments, TO_COLUMNS)
    (samples, out_cells, _), scale = outputs.shape, 1 / np.sqrt(queries.shape[2])
    turns, backward = flags(arguments) // 2, len(to_q) > 0
    size = tensor(arguments, ROOM).shape[2]
    groups, blocks = arguments[0] // turns, -(-out_cells // size)
    lines = all_rows.shape[2], all_columns.shape[1]
    steps = (1, lines[0]) if flags(arguments) % 2 else (lines[1], 1)

    for thread in range(first_thread, last_thread):
        group, turn = thread // turns, thread % turns
        room = tensor(arguments, ROOM)[thread * ROOM_MATRICES :]
        mask, weights, gradient = room[MASK], room[WEIGHTS], room[GRADIENT]
        for sample in range(group * samples // groups, (group + 1) * samples // groups):
            k, v, real = repeated(keys, sample), repeated(values, sample), repeated(valid, sample)
            rows, columns = repeated(all_rows, sample), repeated(all_columns, sample)
            for block in range(turn, blocks, turns):
                first, last = block * size, min((block + 1) * size, out_cells)
                q, output = repeated(queries, sample)[first:last], outputs[sample][first:last]
                powers = kept[sample * blocks + block] if len(kept) else room[POWERS]
                _fill_tables(rows, columns, first, last, room[DOWN], room[ACROSS])
                _build_mask(room, lines, steps, real, len(valid) > 0, len(q))
                if not (backward and len(kept)):
                    multiply(k, q.T, powers, False)
                    weigh(powers, mask, weights if backward else mask, len(q), scale)
                if not backward:
                    multiply(mask.T[: len(q)], v, output, False)
                    continue
                multiply(v, output.T, gradient, False)
                weigh_backward(powers, mask, weights, gradient, len(q), scale)
                multiply(weights, output, to_v[turn * samples + sample], block > turn)
                multiply(gradient, q, to_k[turn * samples + sample], block > turn)
                multiply(gradient.T[: len(q)], k, to_q[sample][first:last], False)
                if len(to_rows):
                    _build_mask_backward(room, lines, steps, real, len(valid) > 0, len(q))
                    for_rows = sum_for(to_rows, all_rows, sample, thread)
                    for_columns = sum_for(to_columns, all_columns, sample, thread)
                    _add_tables(for_rows, for_columns, first, last, room[DOWN], room[TO_ACROSS])


@part
def _fill_tables(
    rows: Array, columns: Array, first: int, last: int, down: Array, across: Array
) -> None:
    width = columns.shape[1]
    for row in range(first // width, -(-last // width)):
        start, stop = max(first, row * width), min(last, (row + 1) * width)
        lane, column, count = (
            np.uint64(start - first),
            np.uint64(start - row * width),
            np.uint64(stop - start),
        )
        for line in range(rows.shape[1]):
            weight = rows[row, line]
            for step in range(count):
                down[line, lane + step] = weight
        for line in range(len(columns)):
            for step in range(count):
                across[line, lane + step] = columns[line, column + step]


@part
def _add_tables(
    rows: Array, columns: Array, first: int, last: int, down: Array, across: Array
) -> None:
    """The backward pass of `_fill_tables`."""
    width = columns.shape[1]
    for row in range(first // width, -(-last // width)):
        start, stop = max(first, row * width), min(last, (row + 1) * width)
        lane, column, count = (
            np.uint64(start - first),
            np.uint64(start - row * width),
            np.uint64(stop - start),
        )
        for line in range(rows.shape[1]):
            total = rows[row, line]
            for step in range(count):
                total += down[line, lane + step]
            rows[row, line] = total
        for line in range(len(columns)):
            for step in range(count):
                columns[line, column + step] += across[line, lane + step]


@part
def _build_mask(
    room: Array, lines: Any, steps: Any, real: Array, padded: bool, queries: int
) -> None:
    """`steps` say how far the next line of each table moves along the keys."""
    mask, down, across = room[MASK], room[DOWN], room[ACROSS]
    for lane in range(0, queries, LANES):
        for row in range(lines[0]):
            weight = load(down, row, lane)
            for column in range(lines[1]):
                key = row * steps[0] + column * steps[1]
                hidden = padded and not real[0, key]
                store(mask, key, lane, zeros() if hidden else weight * load(across, column, lane))


@part
def _build_mask_backward(
    room: Array, lines: Any, steps: Any, real: Array, padded: bool, queries: int
) -> None:
    """From the gradient in `MASK`, those of the tables in `DOWN` and `TO_ACROSS`."""
    to_mask, down, across, to_across = room[MASK], room[DOWN], room[ACROSS], room[TO_ACROSS]
    for lane in range(0, queries, LANES):
        for row in range(lines[0]):
            weight, total = load(down, row, lane), zeros()
            for column in range(lines[1]):
                key = row * steps[0] + column * steps[1]
                entry = zeros() if padded and not real[0, key] else load(to_mask, key, lane)
                total = total + entry * load(across, column, lane)
                earlier = load(to_across, column, lane) if row else zeros()
                store(to_across, column, lane, earlier + entry * weight)
            store(down, row, lane, total)
