"""`functional.indirection` against the paper's equation taken literally."""

import math
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor

from benchmarks.speed.cases import COMPILED, LITERAL, OURS, Case, compile_for_one_shape, leaves
from relattice.functional import indirection
from relattice.nn.inlay import EXPANSION


def literal(x: Tensor, query: Tensor, key: Tensor, symbols: Tensor) -> Tensor:
    """What one would write from the paper: all heads at once, and no argument checks."""
    heads, _, width = query.shape
    slices = x.unflatten(-1, (heads, -1))
    queries = torch.einsum("bihd,hdw->bhiw", slices, query)
    keys = torch.einsum("bihd,hdw->bhiw", slices, key)
    off_diagonal = 1 - torch.eye(x.shape[1], dtype=x.dtype, device=x.device)
    weights = torch.tanh(queries @ keys.mT / math.sqrt(width)) * off_diagonal
    return torch.einsum("bhij,jhd->bihd", weights, symbols.unflatten(-1, (heads, -1))).flatten(2)


@dataclass(frozen=True)
class IndirectionShape:
    batch: int
    objects: int
    dim: int
    heads: int

    def __str__(self) -> str:
        return f"{self.batch}×{self.objects}×{self.dim}, {self.heads} head{'s' * (self.heads > 1)}"

    def case(self, device: Any, dtype: torch.dtype, compiled: bool = True) -> Case:
        torch.manual_seed(0)
        features = self.dim // self.heads
        query, key = torch.randn(2, self.heads, features, EXPANSION * features) / features**0.5
        x = torch.randn(self.batch, self.objects, self.dim)
        inputs = leaves([x, query, key, torch.randn(self.objects, self.dim)], device, dtype)
        ops = {OURS: indirection, LITERAL: literal}
        if compiled:
            ops[COMPILED] = compile_for_one_shape(literal)
        return Case({name: lambda op=op: op(*inputs) for name, op in ops.items()}, inputs)


# IQ problems, image patches, few-shot text, and two long sequences.
TRAINING_SHAPES = [
    IndirectionShape(128, 4, 128, 1),
    IndirectionShape(256, 9, 256, 1),
    IndirectionShape(32, 49, 192, 1),
    IndirectionShape(32, 49, 192, 32),
    IndirectionShape(32, 10, 768, 32),
    IndirectionShape(8, 196, 256, 4),
    IndirectionShape(2, 1024, 256, 4),
]
