"""The CPU kernel that turns gates into the factors of a mask."""

from typing import Any

import numpy as np
from numpy import ndarray as Array

from relattice.functional.attention.cpu.mixing import GATE_FLOOR
from relattice.functional.cpu.compiling import kernel, part, share, tensor
from relattice.functional.cpu.product import multiply

# The tensors, in their order. `TURNS` and `FACTORS` are two each: of the rows and of the columns.
# In the backward pass, `FACTORS` are their gradients.
ROOM, SHARES, LOGITS, STEPS, LINES, ORDER, TURNS = range(7)
FACTORS, TO_LOGITS = 8, 10


@kernel
def mix(first_thread: int, last_thread: int, arguments: Any) -> None:
    """Forward, or backward if there is a place for gradients.

    The room holds an axis's factor before each step, then that step's matrix, and so on.
    """
    logits, to_logits = tensor(arguments, LOGITS), tensor(arguments, TO_LOGITS)
    steps, lines = tensor(arguments, STEPS, np.int64)[0], tensor(arguments, LINES, np.int64)[0]
    order, shares = (
        tensor(arguments, ORDER, np.int64)[0, 0],
        tensor(arguments, SHARES)[first_thread],
    )
    room = tensor(arguments, ROOM)[first_thread * (2 * len(steps) + 2) :]
    to_matrix = room[2 * len(steps) + 1]

    for head in share(first_thread, last_thread, arguments, len(logits)):
        _softmax(logits[head, :, 0], shares[:, 0])
        for place in range(2 * len(order)):
            term, axis = divmod(place, 2)
            branch, turn = order[term], tensor(arguments, TURNS + axis)[term]
            factor = tensor(arguments, FACTORS + axis)[head * len(order) + term]
            size, depth = len(turn), 0
            _copy(turn, room[0], size, 1 if axis else _floored(shares[branch, 0], len(order)))
            for step in range(len(steps)):
                if steps[step, 0] == axis:
                    first, last, matrix = steps[step, 1], steps[step, 2], room[depth + 1][:size]
                    _softmax(logits[head, branch, first:last], shares[branch, first:last])
                    matrix[:] = 0
                    for choice in range(first, last):
                        gate = _floored(shares[branch, choice], last - first)
                        for line in range(size):
                            if lines[choice, line] >= 0:
                                matrix[line, lines[choice, line]] += gate
                    multiply(matrix, room[depth][:size, :size], room[depth + 2], False)
                    depth += 2
            if not len(to_logits):
                _copy(room[depth], factor, size, 1)
                continue

            _copy(factor, room[depth], size, 1)
            for step in range(len(steps) - 1, -1, -1):
                if steps[step, 0] == axis:
                    first, last, gradient = (
                        steps[step, 1],
                        steps[step, 2],
                        room[depth][:size, :size],
                    )
                    depth -= 2
                    multiply(gradient, room[depth][:size, :size].T, to_matrix, False)
                    multiply(room[depth + 1][:size, :size].T, gradient, room[depth], False)
                    for choice in range(first, last):
                        total = np.float32(0)
                        for line in range(size):
                            if lines[choice, line] >= 0:
                                total += to_matrix[line, lines[choice, line]]
                        to_logits[head, branch, choice] = total
                    _softmax_backward(
                        shares[branch, first:last], to_logits[head, branch, first:last]
                    )
            if not axis:
                to_logits[head, branch, 0] = _dot(turn, room[0])
        if len(to_logits):
            _softmax_backward(shares[:, 0], to_logits[head, :, 0])


@part
def _floored(share: float, choices: int) -> np.float32:
    return np.float32((1 - GATE_FLOOR) * share + GATE_FLOOR / choices)


@part
def _softmax(logits: Array, shares: Array) -> None:
    largest, total = logits[0], 0.0
    for logit in logits:
        largest = max(largest, logit)
    for choice in range(len(logits)):
        shares[choice] = np.exp(logits[choice] - largest)
        total += shares[choice]
    for choice in range(len(logits)):
        shares[choice] /= total


@part
def _softmax_backward(shares: Array, gradient: Array) -> None:
    """The gradient of the floored shares becomes that of the logits."""
    mean = 0.0
    for choice in range(len(shares)):
        mean += shares[choice] * gradient[choice]
    for choice in range(len(shares)):
        gradient[choice] = (1 - GATE_FLOOR) * shares[choice] * (gradient[choice] - mean)


@part
def _copy(source: Array, target: Array, size: int, scale: float) -> None:
    for row in range(size):
        for column in range(size):
            target[row, column] = np.float32(scale) * source[row, column]


@part
def _dot(square: Array, wider: Array) -> float:
    total = 0.0
    for row in range(len(square)):
        for column in range(len(square)):
            total += square[row, column] * wider[row, column]
    return total
