"""What is timed: one computation, done in several ways."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor

OURS = "relattice"
LITERAL = "literal"
REARRANGED = "rearranged"
COMPILED = "compiled"
SDPA = "SDPA"
FLEX = "FlexAttention"


@dataclass(frozen=True)
class Case:
    rivals: dict[str, Callable[[], Tensor]]
    """Forward passes by name, ours among them."""
    inputs: Sequence[Tensor]
    """What training takes gradients of."""
    same_values: bool = True
    """False where the rivals are different methods, whose answers only come close."""


def compile_for_one_shape(function: Callable[..., Tensor]) -> Callable[..., Tensor]:
    """The compiler does best on fixed sizes."""
    return torch.compile(function, fullgraph=True, dynamic=False)


def leaves(tensors: Sequence[Tensor], device: Any, dtype: torch.dtype) -> list[Tensor]:
    """Drawn on the CPU and moved, so that every device gets the same values."""
    return [tensor.to(device, dtype, copy=True).requires_grad_() for tensor in tensors]
