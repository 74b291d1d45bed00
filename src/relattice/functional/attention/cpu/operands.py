"""How the kernels get their tensors and masks."""

import math
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn.functional import pad

from relattice.lattice import LatticeMask, MaskSum
from relattice.lattice.factored import StackedSum
from relattice.lattice.mask import as_dtype
from relattice.lattice.shapes import Shape


class Terms(NamedTuple):
    """How to read a mask off one tensor of rows and one of columns."""

    axis: tuple[int, ...]
    """The size of their axis of terms, if they have one."""
    plain: int
    """The terms from this one on are transposed."""
    source: Shape

    def mask(self, rows: Tensor, columns: Tensor) -> MaskSum:
        """The reverse of `in_one_stack`."""
        each = (rows.unbind(-3), columns.unbind(-3)) if self.axis else ([rows], [columns])
        terms = []
        for number, (down, across) in enumerate(zip(*each, strict=True)):
            transpose = number >= self.plain
            height, width = self.source[::-1] if transpose else self.source
            terms.append(LatticeMask(down[..., :height], across[..., :width], transpose))
        return MaskSum(tuple(terms), rows.new_ones(len(terms)))


def in_one_stack(mask: LatticeMask | MaskSum) -> tuple[Tensor, Tensor, Terms]:
    """The weighted rows of all terms and their columns, in float32."""
    source = mask.shapes[1]
    if isinstance(mask, LatticeMask):
        rows, columns, terms = mask.rows, mask.columns, Terms((), int(not mask.transpose), source)
    elif isinstance(mask, StackedSum):
        rows, columns = mask.rows, mask.columns
        terms = Terms((rows.shape[-3],), mask.plain, source)
    else:
        stacks = mask.stacks()
        rows, columns = _join([s.rows for s in stacks]), _join([s.columns for s in stacks])
        plain = 0 if stacks[0].transpose else stacks[0].rows.shape[-3]
        terms = Terms((rows.shape[-3],), plain, source)
    return as_dtype(rows, torch.float32), as_dtype(columns, torch.float32), terms


def _join(factors: list[Tensor]) -> Tensor:
    """Those of a transposed term span the source's other side."""
    side = max(factor.shape[-1] for factor in factors)
    wide = [x if x.shape[-1] == side else pad(x, (0, side - x.shape[-1])) for x in factors]
    return torch.cat(wide, -3)


def repeating(stack: Tensor, batch: tuple[int, ...], axes: int = 2) -> Tensor:
    """Contiguous, and such that repeating it broadcasts all but its last `axes` to `batch`."""
    own = stack.shape[:-axes]
    if own and own != batch and not _repeats(own, batch):
        stack = stack.expand(*batch, *[-1] * axes)
    return stack.contiguous()


def _repeats(own: Sequence[int], batch: Sequence[int]) -> bool:
    first = next((axis for axis, size in enumerate(own) if size > 1), len(own))
    return math.prod(own) == math.prod(batch[len(batch) - len(own) + first :])


def sums_for(matrices: Tensor, batch: tuple[int, ...], threads: int, turns: int = 1) -> Tensor:
    """Zeros for the gradient of `repeating` matrices: a copy for each thread that adds to the same
    one, if so many `turns` share a sample. Autograd adds up the copies."""
    copies = threads if math.prod(matrices.shape[:-2]) < math.prod(batch) else turns
    return matrices.new_zeros(*(copies,) * (copies > 1), *matrices.shape)


@lru_cache
def sizes(*numbers: int) -> Tensor:
    """As a kernel takes them."""
    return torch.tensor(numbers, dtype=torch.long, device="cpu")
