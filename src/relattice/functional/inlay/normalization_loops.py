"""The CPU kernel of `context_norm`. Every inner loop runs over features, and is vectorised.

A sample's *moments* are three rows: its first real object, the mean as measured from there, and
one over the deviation.
"""

from typing import Any

import numpy as np

from relattice.functional.cpu.compiling import kernel, part, share, tensor
from relattice.functional.inlay.normalization import EPSILON

ZERO, ONE, LEAST_VARIANCE = np.array([0, 1, EPSILON], np.float32)


@kernel
def forward(first_thread: int, last_thread: int, arguments: Any) -> None:
    samples, gain, shift = tensor(arguments, 0), tensor(arguments, 1), tensor(arguments, 2)
    real, moments = tensor(arguments, 3, np.uint8), tensor(arguments, 4)
    batch, objects, dim = samples.shape
    for sample in share(first_thread, last_thread, arguments, batch):
        x, output, count = samples[sample], tensor(arguments, 5)[sample], ZERO
        first, mean, scale = moments[sample, 0], moments[sample, 1], moments[sample, 2]
        for row in range(objects):
            if _is_real(real, sample, row):
                if not count:
                    for i in range(dim):
                        first[i], mean[i], scale[i] = x[row, i], ZERO, ZERO
                count += ONE
                for i in range(dim):
                    mean[i] += x[row, i] - first[i]
        for i in range(dim):
            mean[i] /= count
        for row in range(objects):
            if _is_real(real, sample, row):
                for i in range(dim):
                    centred = x[row, i] - first[i] - mean[i]
                    scale[i] += centred * centred
        for i in range(dim):
            scale[i] = ONE / np.sqrt(scale[i] / count + LEAST_VARIANCE)
        for row in range(objects):
            if _is_real(real, sample, row):
                for i in range(dim):
                    standard = (x[row, i] - first[i] - mean[i]) * scale[i]
                    output[row, i] = standard * gain[0, 0, i] + shift[0, 0, i]
            else:
                for i in range(dim):
                    output[row, i] = ZERO


@kernel
def backward(first_thread: int, last_thread: int, arguments: Any) -> None:
    samples, gain, gradients = tensor(arguments, 0), tensor(arguments, 1), tensor(arguments, 2)
    real, moments, sums = tensor(arguments, 3, np.uint8), tensor(arguments, 4), tensor(arguments, 6)
    batch, objects, dim = samples.shape
    for sample in share(first_thread, last_thread, arguments, batch):
        x, incoming, for_x = samples[sample], gradients[sample], tensor(arguments, 5)[sample]
        first, mean, scale = moments[sample, 0], moments[sample, 1], moments[sample, 2]
        for_gain, for_shift, count = sums[sample, 0], sums[sample, 1], ZERO
        for i in range(dim):
            for_gain[i] = for_shift[i] = ZERO
        for row in range(objects):
            if _is_real(real, sample, row):
                count += ONE
                for i in range(dim):
                    for_gain[i] += incoming[row, i] * ((x[row, i] - first[i] - mean[i]) * scale[i])
                    for_shift[i] += incoming[row, i]
        each = ONE / count
        for row in range(objects):
            if _is_real(real, sample, row):
                for i in range(dim):
                    standard = (x[row, i] - first[i] - mean[i]) * scale[i]
                    common = (for_shift[i] + standard * for_gain[i]) * each
                    for_x[row, i] = (incoming[row, i] - common) * (gain[0, 0, i] * scale[i])
            else:
                for i in range(dim):
                    for_x[row, i] = ZERO


@part
def _is_real(real: np.ndarray, sample: int, row: int) -> bool:
    return len(real) == 0 or real[sample, row, 0] != 0
