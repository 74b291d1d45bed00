"""How the kernels get their tensors, and are imported."""

import math
from collections.abc import Sequence
from functools import cache
from importlib import import_module
from typing import Any

from torch import Tensor


def repeating(matrices: Tensor, batch: tuple[int, ...]) -> Tensor:
    """Contiguous, and such that repeating all of them broadcasts them to `batch`."""
    own = matrices.shape[:-2]
    if own and own != batch and not _repeats(own, batch):
        matrices = matrices.expand(*batch, -1, -1)
    return matrices.contiguous()


def sums_for(matrices: Tensor, samples: int, threads: int, turns: int = 1) -> Tensor:
    """Zeros for the gradient of `repeating` matrices: a copy for each thread that adds to the same
    one, if so many `turns` share a sample. Autograd adds up the copies."""
    copies = threads if math.prod(matrices.shape[:-2]) < samples else turns
    return matrices.new_zeros(*(copies,) * (copies > 1), *matrices.shape)


def _repeats(own: Sequence[int], batch: Sequence[int]) -> bool:
    first = next((axis for axis, size in enumerate(own) if size > 1), len(own))
    return math.prod(own) == math.prod(batch[len(batch) - len(own) + first :])


@cache
def loops(name: str) -> Any:
    """Imported at the first call, since numba takes half a second."""
    return import_module(f"{__package__}.{name}_loops")
