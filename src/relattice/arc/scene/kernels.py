"""How the solver's inner loops are compiled. The first run pays for each option that is left on."""

from typing import Any

from numba import njit

from relattice.kernel_cache import Function, keyed

KERNELS: list[Any] = []
"""All that have been defined, so that a first run can show its progress."""


def kernel(function: Function, **options: Any) -> Function:
    """Compiled on first use, and kept on disk. Division by zero is not checked."""
    lean: dict[str, Any] = {"cache": True, "no_cfunc_wrapper": True, "error_model": "numpy"}
    KERNELS.append(njit(keyed(function), **lean | options))
    return KERNELS[-1]


def in_place(function: Function) -> Function:
    """A kernel that neither makes nor returns an array, and so counts no references."""
    return kernel(function, _nrt=False)


def helper(function: Function) -> Function:
    """Like `in_place`, for other kernels only: calling it from Python crashes."""
    return kernel(function, _nrt=False, no_cpython_wrapper=True, cache=False)
