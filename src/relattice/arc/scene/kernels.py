"""How the solver's inner loops are compiled. The first run pays for each option that is left on."""

from collections.abc import Callable
from typing import Any, TypeVar

from numba import njit

Function = TypeVar("Function", bound=Callable[..., Any])

_LEAN: dict[str, Any] = {"no_cfunc_wrapper": True, "error_model": "numpy"}


def kernel(function: Function) -> Function:
    """Compiled on first use, and kept on disk. Division by zero is not checked."""
    return njit(function, cache=True, **_LEAN)


def in_place(function: Function) -> Function:
    """A kernel that neither makes nor returns an array, and so counts no references."""
    return njit(function, cache=True, _nrt=False, **_LEAN)


def helper(function: Function) -> Function:
    """Like `in_place`, for other kernels only: calling it from Python crashes."""
    return njit(function, no_cpython_wrapper=True, _nrt=False, **_LEAN)
