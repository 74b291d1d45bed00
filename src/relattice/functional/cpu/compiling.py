"""How kernels and their parts are compiled, and how they read what `launch` gives them."""

from collections.abc import Callable
from functools import cache, partial, wraps
from typing import Any

import numba
import numpy as np
from numba import extending, types

from relattice.functional.cpu.launch import FLAGS, GIVEN_UP, TENSORS, THREADS
from relattice.kernel_cache import keyed

# Products may fuse with sums. Nothing is reordered, and NaN and infinity keep their meaning.
OPTIONS = {"error_model": "numpy", "fastmath": {"contract"}}
KERNEL = types.void(types.int64, types.int64, types.CPointer(types.int64))
# Its own annotations say that callers pass the typing context too, which they do not.
intrinsic: Any = extending.intrinsic


def kernel(function: Callable[[int, int, Any], None]) -> Callable[[], Any]:
    """A function of `(first_thread, last_thread, arguments)` for `launch.compiled`, which
    compiles it at its first use. PyTorch may give one real thread the work of several."""
    return cache(wraps(function)(lambda: _keep_on_disk(numba.cfunc, KERNEL, function)))


def compiled_for(signature: str) -> Callable[[Callable[..., Any]], Any]:
    """For a function that kernels call with arrays of several layouts, to be compiled only once."""
    return partial(_keep_on_disk, numba.njit, signature)


def part(function: Callable[..., Any]) -> Any:
    """A function that becomes part of its caller."""
    return extending.register_jitable(forceinline=True, no_cfunc_wrapper=True, **OPTIONS)(function)


def _keep_on_disk(compiler: Any, signature: Any, function: Callable[..., Any]) -> Any:
    try:
        return compiler(signature, cache=True, **OPTIONS)(keyed(function))
    except (RuntimeError, OSError):  # A read-only or full disk must not stop a layer from running.
        return compiler(signature, **OPTIONS)(function)


@part
def share(first_thread: int, last_thread: int, arguments: Any, tasks: int) -> range:
    """These threads' tasks."""
    threads = arguments[THREADS]
    return range(first_thread * tasks // threads, last_thread * tasks // threads)


@part
def flags(arguments: Any) -> int:
    return arguments[FLAGS]


@part
def give_up(arguments: Any) -> None:
    """Tell the caller that the result is of no use."""
    arguments[GIVEN_UP] = 1


@part
def tensor(arguments: Any, number: int, dtype: Any = np.float32) -> np.ndarray:
    """The tensor at this place among the arguments, as a stack of matrices. None gives none."""
    at = TENSORS + 4 * number
    size, rows, columns = arguments[at + 1], arguments[at + 2], arguments[at + 3]
    return numba.carray(_pointer(arguments[at]), (size // (rows * columns), rows, columns), dtype)


@intrinsic
def _pointer(_: Any, address: types.Integer) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.inttoptr(arguments[0], context.get_value_type(types.voidptr))

    return types.voidptr(address), generate
