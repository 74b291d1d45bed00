"""Which tensors a CPU kernel may take, and how it is called.

A kernel is a C function, which PyTorch's `parallel_for` runs. So it follows `set_num_threads`, and
does not compete for cores with threads that are waiting for PyTorch's next operation.
"""

import ctypes
import os
import sys
from array import array
from collections.abc import Callable, Sequence
from functools import cache
from importlib import import_module
from threading import Lock
from typing import Any

import torch
from torch import Tensor

from relattice.functional.modes import differentiable_gradients, is_observed, without_autocast


def _find_parallel_for() -> Any:
    """It is part of PyTorch's stable C interface, and has no Python binding. None if not found."""
    # Elsewhere, a library's dependencies are searched too, wherever they are installed.
    library = "torch_cpu.dll" if sys.platform == "win32" else torch._C.__file__
    try:
        function = ctypes.CDLL(library).torch_parallel_for
    except (OSError, AttributeError):
        return None
    function.argtypes = [*[ctypes.c_int64] * 3, *[ctypes.c_void_p] * 2]
    return function


PARALLEL_FOR = _find_parallel_for()
# The kernels were designed for the vector registers of these, and timed on no others.
INSTRUCTION_SETS = ("AVX2", "AVX512")
COMPILES = os.environ.get("NUMBA_DISABLE_JIT", "0") == "0"
VECTORISES = torch.backends.cpu.get_cpu_capability() in INSTRUCTION_SETS
SUPPORTED = COMPILES and VECTORISES and PARALLEL_FOR is not None
# Kernels work on so many floats at once, and are quickest on rows of a multiple of that.
LANES = 16


def _dispatch_keys(inference: bool) -> int:
    with torch.inference_mode(inference):
        return torch._C._dispatch_keys(torch.empty(0, device="cpu")).raw_repr()


# Any other key says that a tensor is not simply its memory: it is batched, sparse, fake, lazily
# zero, or on another device.
PLAIN_KEYS = _dispatch_keys(False), _dispatch_keys(True)
# A kernel saves its inputs for the backward pass, which those made in inference mode forbid.
SAVABLE_KEYS = PLAIN_KEYS[:1]
PLAIN_TYPES = Tensor, torch.nn.Parameter
# A kernel's arguments. Each tensor is passed as its address, its size and its last two axes.
THREADS, FLAGS, GIVEN_UP, TENSORS = range(4)
ABSENT = 0, 0, 1, 1
# Threads that import parts of numba at the same time fail or deadlock.
LOADING = Lock()


def is_plain(*tensors: Tensor | None) -> bool:
    """Whether a kernel may read these tensors' memory, unseen by PyTorch. Nothing may be tracing
    or recasting the operations that it stands for."""
    if (
        is_observed()
        or not SUPPORTED
        or torch._C._is_torch_function_mode_enabled()
        or torch.is_autocast_enabled("cpu")
    ):
        return False
    keys = SAVABLE_KEYS if torch.is_grad_enabled() else PLAIN_KEYS
    for x in tensors:
        if x is None:
            continue
        if type(x) not in PLAIN_TYPES or torch._C._dispatch_keys(x).raw_repr() not in keys:
            return False
    return True


def formula_gradients(
    formula: Callable[..., Any], inputs: Sequence[Tensor], gradient: Tensor | Sequence[Tensor]
) -> list[Tensor | None]:
    """For a backward pass that its kernel cannot serve: one that will be differentiated in turn, or
    whose tensors are not plain."""
    with torch.enable_grad(), without_autocast(inputs[0]):
        return differentiable_gradients(formula, inputs, gradient)


def whole_lanes(columns: int) -> int:
    """Rounded up to a multiple of `LANES`."""
    return -(-columns // LANES) * LANES


def threads_for(work: int, least_work: int) -> int:
    """As many as PyTorch uses, unless each would get less than is worth waking it for."""
    return min(torch.get_num_threads(), max(1, work // least_work))


@cache
def compiled(module: str, name: str) -> Any:
    """A kernel from a module of `functional`. It is imported only now, since numba is slow to."""
    with LOADING:
        return getattr(import_module(f"relattice.functional.{module}"), name)()


def launch(kernel: Any, threads: int, flags: int, *tensors: Tensor | None) -> bool:
    """Run a `compiled` kernel once for each of so many threads. False if it chose to `give_up`.

    The tensors must be contiguous. They go by address since `Tensor.numpy` is slower, and forbids
    resizing the tensor ever after.
    """
    return launch_in_turn(kernel, threads, (flags,), tensors)


def launch_in_turn(
    kernel: Any, threads: int, rounds: Sequence[int], tensors: Sequence[Tensor | None]
) -> bool:
    """`launch` with each of these flags. Threads cannot wait for each other inside a kernel."""
    numbers = [threads, 0, 0]
    for x in tensors:
        if x is None:
            numbers += ABSENT
        else:
            shape = x.shape
            numbers += x.data_ptr(), x.numel(), shape[-2] if len(shape) > 1 else 1, shape[-1]
    arguments = array("q", numbers)
    for flags in rounds:
        arguments[FLAGS] = flags
        if PARALLEL_FOR(0, threads, 1, kernel.address, arguments.buffer_info()[0]):
            raise RuntimeError(f"PyTorch could not run the kernel {kernel.__name__}")
    return not arguments[GIVEN_UP]
