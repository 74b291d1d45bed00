"""How the solver's inner loops are compiled. The first run pays for each option that is left on."""

from typing import Any

from numba import njit

from relattice.kernel_cache import Function, keyed

LEAN = {"_nrt": False, "no_cfunc_wrapper": True, "no_rewrites": True, "error_model": "numpy"}
KERNELS: list[Any] = []
"""All that have been defined, so that a first run can show its progress."""


def in_place(function: Function) -> Function:
    """Compiled on first use, and kept on disk. Division by zero is not checked. It cannot make or
    return an array, since numba is slow to compile that: its caller brings all that it fills."""
    return _compiled(keyed(function), cache=True)


def helper(function: Function) -> Function:
    """Like `in_place`, for other kernels only: calling it from Python crashes."""
    return _compiled(function, no_cpython_wrapper=True)


def _compiled(function: Function, **options: Any) -> Function:
    options |= LEAN
    KERNELS.append(njit(function, **options))
    return KERNELS[-1]
