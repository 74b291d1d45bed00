"""A tanh for use inside a kernel's loops."""

import numpy as np

from relattice.functional.cpu.compiling import part

# tanh(x) ≈ x P(x²) / Q(x²), with P(0) = Q(0) = 1. These were fitted for the least relative error,
# 2e-8, up to where tanh rounds to 1. The C library's function is not vectorised.
P1, P2, P3, P4 = np.array([0.133839801, 0.00349899614, 2.0661264e-05, 1.34198235e-08], np.float32)
Q1, Q2, Q3, Q4 = np.array([0.46717301, 0.0258902069, 0.000329103845, 7.80472988e-07], np.float32)
ONE, SATURATED = np.float32(1), np.float32(9)


@part
def tanh(x: np.float32) -> np.float32:
    square = x * x
    above = ONE + square * (P1 + square * (P2 + square * (P3 + square * P4)))
    below = ONE + square * (Q1 + square * (Q2 + square * (Q3 + square * Q4)))
    ratio = x * above / below
    ratio = ONE if (x > SATURATED) | (ratio > ONE) else ratio
    return -ONE if (x < -SATURATED) | (ratio < -ONE) else ratio
