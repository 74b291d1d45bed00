"""The lattice attention ops against the dense formula, SDPA with a bias, and FlexAttention."""

from collections.abc import Callable
from dataclasses import dataclass
from enum import Enum
from functools import partial
from typing import Any

import torch
from torch import Tensor

from benchmarks.speed.cases import OURS, Case, leaves
from benchmarks.speed.dense_attention import formulas
from relattice.functional import masked_attention, token_attention
from relattice.lattice import DIHEDRAL, IndexMap, LatticeMask, MaskSum

# ARC's ten colours and padding.
VOCAB = 11
GATHER = "gather"


class Kind(Enum):
    TOKENS = "tokens, soft mask"
    HARD = "features, hard mask"
    SOFT = "features, soft mask"
    SUM = "features, two soft masks"


@dataclass(frozen=True)
class AttentionShape:
    """A square lattice, with a mask for each sample."""

    kind: Kind
    side: int
    batch: int = 4
    dim: int = 64

    def __str__(self) -> str:
        sizes = "" if (self.batch, self.dim) == (4, 64) else f", batch {self.batch}, dim {self.dim}"
        return f"{self.kind.value}, {self.side}×{self.side}{sizes}"

    def case(self, device: Any, dtype: torch.dtype, compiled: bool = True) -> Case:
        torch.manual_seed(0)
        mask, learned = self._mask(device, dtype)
        rows = [VOCAB] if self.kind is Kind.TOKENS else [self.batch, self.side**2]
        q, k, v = inputs = leaves(torch.randn(3, *rows, self.dim).unbind(), device, dtype)
        rivals: dict[str, Callable[[], Tensor]] = {}
        if self.kind is Kind.TOKENS:
            tokens = torch.randint(VOCAB, (self.batch, self.side**2)).to(device)
            rivals[OURS] = lambda: token_attention(tokens, _scores(q, k), v, mask)
        else:
            tokens = None
            rivals[OURS] = lambda: masked_attention(q, k, v, mask)
        for name, formula in formulas(mask, dtype, compiled).items():
            rivals[name] = partial(_embedded, formula, inputs, tokens)
        if isinstance(mask, IndexMap):
            index = mask.index.flatten(1)[..., None].expand_as(v)
            rivals[GATHER] = lambda: v.gather(1, index)
        return Case(rivals, [*inputs, *learned])

    def _mask(
        self, device: Any, dtype: torch.dtype
    ) -> tuple[IndexMap | LatticeMask | MaskSum, list[Tensor]]:
        """The mask, and its tensors that take gradients."""
        shape = self.side, self.side
        if self.kind is Kind.HARD:
            turns = [DIHEDRAL[sample % len(DIHEDRAL)] for sample in range(self.batch)]
            index = torch.stack([turn.index_map(shape).index for turn in turns])
            return IndexMap(index.to(device), shape), []
        # Above zero, because a bias is the mask's logarithm.
        factors = leaves(torch.rand(4, self.batch, *shape).clamp(min=1e-3).unbind(), device, dtype)
        if self.kind is not Kind.SUM:
            return LatticeMask(*factors[:2]), factors[:2]
        (weights,) = leaves([torch.rand(self.batch, 2)], device, dtype)
        terms = LatticeMask(*factors[:2]), LatticeMask(*factors[2:], transpose=True)
        return MaskSum(terms, weights), [*factors, weights]


def _scores(q: Tensor, k: Tensor) -> Tensor:
    """`q @ k.T` would wake all threads even for so small a table, and wait for a busy core."""
    return (q.unsqueeze(1) * k).sum(-1) / q.shape[-1] ** 0.5


def _embedded(formula: Callable[..., Tensor], qkv: list[Tensor], tokens: Tensor | None) -> Tensor:
    return formula(*(qkv if tokens is None else [torch.embedding(table, tokens) for table in qkv]))


SHAPES = [
    *[AttentionShape(kind, side) for kind in Kind for side in (12, 30)],
    AttentionShape(Kind.TOKENS, 48),
]
