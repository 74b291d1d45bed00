"""`masked_softmax` and its backward pass, inside a kernel.

Matrices are `[keys, queries]`, with a query in each lane, so that no sum crosses lanes.
"""

import numpy as np
from numpy import ndarray as Array

from relattice.functional.attention.softmax import LOG2_E, MAX_MASKED_LEAD
from relattice.functional.cpu.arithmetic import exp2, filled, where_greater
from relattice.functional.cpu.compiling import compiled_for, part
from relattice.functional.cpu.lanes import load, store, zeros
from relattice.functional.cpu.launch import LANES

TINY = np.finfo(np.float32).tiny
MATRIX = "float32[:, ::1]"


@part
def repeated(stack: Array, number: int) -> Array:
    """A matrix of a stack that is `repeating`. An absent stack gives one that must not be read."""
    return stack[number % max(len(stack), 1)]


@part
def sum_for(sums: Array, stack: Array, number: int, thread: int) -> Array:
    """Where a thread adds the gradient of `repeated(stack, number)`. See `sums_for`."""
    return repeated(sums, thread * len(stack) + number % len(stack))


@compiled_for(f"void({MATRIX}, {MATRIX}, {MATRIX}, int64, float32)")
def weigh(logits: Array, mask: Array, weights: Array, queries: int, scale: float) -> None:
    """Turn `scale * logits` into their capped powers, and write the `weights`, which may take the
    mask's place. A logit that is not finite, masked or not, gives its query weights of NaN."""
    to_base_two, cap = filled(scale * LOG2_E), filled(MAX_MASKED_LEAD * LOG2_E)
    for lane in range(0, queries, LANES):
        largest, total = filled(-np.inf), zeros()
        for key in range(len(logits)):
            logit = load(logits, key, lane)
            total = total + logit * zeros()
            logit = where_greater(load(mask, key, lane), zeros(), logit, filled(-np.inf))
            largest = where_greater(logit, largest, logit, largest)
        for key in range(len(logits)):
            lead = (load(logits, key, lane) - largest) * to_base_two
            power = exp2(where_greater(lead, cap, cap, lead))
            store(logits, key, lane, power)
            total = total + power * load(mask, key, lane)
        inverse = where_greater(filled(TINY), total, zeros(), filled(1) / total)
        for key in range(len(logits)):
            store(weights, key, lane, load(logits, key, lane) * load(mask, key, lane) * inverse)


@compiled_for(f"void({MATRIX}, {MATRIX}, {MATRIX}, {MATRIX}, int64, float32)")
def weigh_backward(
    powers: Array, mask: Array, weights: Array, gradient: Array, queries: int, scale: float
) -> None:
    """Write the `weights` again. Their `gradient` becomes the logits', and the `mask` its own."""
    for lane in range(0, queries, LANES):
        total, mean = zeros(), zeros()
        for key in range(len(powers)):
            total = total + load(powers, key, lane) * load(mask, key, lane)
        inverse = where_greater(filled(TINY), total, zeros(), filled(1) / total)
        for key in range(len(powers)):
            weight = load(powers, key, lane) * load(mask, key, lane) * inverse
            store(weights, key, lane, weight)
            mean = mean + weight * load(gradient, key, lane)
        for key in range(len(powers)):
            centred = load(gradient, key, lane) - mean
            store(mask, key, lane, centred * inverse * load(powers, key, lane))
            store(gradient, key, lane, centred * load(weights, key, lane) * filled(scale))
