"""Soft masks: a Kronecker product of one matrix per axis, and weighted sums of those."""

from dataclasses import dataclass
from typing import NamedTuple

import torch
from jaxtyping import Float
from torch import Tensor

from relattice.lattice.mask import Mask, matmul
from relattice.lattice.shapes import Shape, broadcast_batches, expect_shape


class Stack(NamedTuple):
    """Terms that are all transposed or all not, so that one product can serve them together."""

    rows: Float[Tensor, "*batch terms out_height height"]
    columns: Float[Tensor, "*batch terms out_width width"]
    transpose: bool


@dataclass(frozen=True, eq=False)
class LatticeMask(Mask):
    """`rows ⊗ columns`: cell (i, j) attends to cell (a, b) with `rows[i, a] · columns[j, b]`.

    With `transpose`, the factors act on the transposed source, so that cell is (b, a).

    >>> LatticeMask(torch.eye(1), torch.eye(2).flip(0)).dense()
    tensor([[0., 1.],
            [1., 0.]])
    """

    rows: Float[Tensor, "*batch out_height height"]
    columns: Float[Tensor, "*batch out_width width"]
    transpose: bool = False

    def __post_init__(self) -> None:
        expect_shape("rows", self.rows, ..., "out_height", "height")
        expect_shape("columns", self.columns, ..., "out_width", "width")
        broadcast_batches(rows=self.rows.shape[:-2], columns=self.columns.shape[:-2])

    @property
    def batch_shape(self) -> tuple[int, ...]:
        return broadcast_batches(rows=self.rows.shape[:-2], columns=self.columns.shape[:-2])

    @property
    def shapes(self) -> tuple[Shape, Shape]:
        (out_height, height), (out_width, width) = self.rows.shape[-2:], self.columns.shape[-2:]
        return (out_height, out_width), (width, height) if self.transpose else (height, width)

    def stacks(self) -> list[Stack]:
        """This mask as a sum of one term."""
        return [Stack(self.rows.unsqueeze(-3), self.columns.unsqueeze(-3), self.transpose)]

    def dense(self) -> Float[Tensor, "*batch out_cells cells"]:
        product = self.rows[..., :, None, :, None] * self.columns[..., None, :, None, :]
        return (product.mT if self.transpose else product).flatten(-4, -3).flatten(-2)

    def _multiply(self, planes: Tensor) -> Tensor:
        rows, columns = self.rows.to(planes.dtype), self.columns.to(planes.dtype)
        planes = planes.mT if self.transpose else planes
        dim, width, out_height = planes.shape[-3], planes.shape[-1], rows.shape[-2]
        # Each product consumes the first axis and appends a new last one. That makes two large
        # products, with no copies if the planes lie in memory cell by cell.
        moved = matmul(planes.movedim(-3, -1).flatten(-2).mT, rows.mT)
        moved = matmul(moved.reshape(*moved.shape[:-2], width, dim * out_height).mT, columns.mT)
        return moved.unflatten(-2, (dim, out_height))

    def __matmul__(self, first: "LatticeMask | MaskSum") -> "LatticeMask | MaskSum":
        """The matrix product: the mask that applies `first` and then this one."""
        if isinstance(first, MaskSum):
            return MaskSum(tuple(self._after(term) for term in first.terms), first.weights)
        return self._after(first)

    def _after(self, first: "LatticeMask") -> "LatticeMask":
        if first.shapes[0] != self.shapes[1]:
            raise ValueError(f"expected a mask onto {self.shapes[1]}, received {first.shapes[0]}")
        rows, columns = first.rows, first.columns
        if self.transpose:
            rows, columns = columns, rows
        transpose = self.transpose != first.transpose
        return LatticeMask(self.rows @ rows, self.columns @ columns, transpose)


@dataclass(frozen=True, eq=False)
class MaskSum(Mask):
    """`Σ weights[..., t] · terms[t]`. A soft choice among rotations has no single factoring."""

    terms: tuple[LatticeMask, ...]
    weights: Float[Tensor, "*batch terms"]

    def __post_init__(self) -> None:
        expect_shape("weights", self.weights, ..., ("terms", len(self.terms)))
        shapes = [term.shapes for term in self.terms]
        if not shapes or any(other != shapes[0] for other in shapes):
            raise ValueError(f"terms: expected masks between the same lattices, received {shapes}")

    @property
    def batch_shape(self) -> tuple[int, ...]:
        terms = {f"term {number}": term.batch_shape for number, term in enumerate(self.terms)}
        return broadcast_batches(weights=self.weights.shape[:-1], **terms)

    @property
    def shapes(self) -> tuple[Shape, Shape]:
        return self.terms[0].shapes

    def weighted_terms(self) -> list[LatticeMask]:
        """Masks that add up to this one: each term with its weight folded into `rows`."""
        return [
            LatticeMask(weight[..., None, None] * term.rows, term.columns, term.transpose)
            for weight, term in zip(self.weights.unbind(-1), self.terms, strict=True)
        ]

    def stacks(self) -> list[Stack]:
        """The weighted terms in one or two stacks, each with all the batch axes."""
        batch, weights, found = self.batch_shape, self.weights.unbind(-1), []
        for transpose in (False, True):
            chosen = [n for n, term in enumerate(self.terms) if term.transpose == transpose]
            if chosen:
                rows = torch.stack([self.terms[n].rows.expand(*batch, -1, -1) for n in chosen], -3)
                columns = [self.terms[n].columns.expand(*batch, -1, -1) for n in chosen]
                shares = torch.stack([weights[n] for n in chosen], -1)[..., None, None]
                found.append(Stack(shares * rows, torch.stack(columns, -3), transpose))
        return found

    def dense(self) -> Float[Tensor, "*batch out_cells cells"]:
        first, *others = [term.dense() for term in self.weighted_terms()]
        return sum(others, first)

    def _multiply(self, planes: Tensor) -> Tensor:
        # Unlike `@`, einsum makes one large product of samples that share a mask, and of heads
        # that share planes. ONNX wants as many batch axes on both sides.
        axes = max(planes.ndim, len(self.batch_shape) + 3)
        planes, parts = planes[(None,) * (axes - planes.ndim)], []
        for rows, columns, transpose in self.stacks():
            rows, columns = (f[(None,) * (axes - f.ndim)].to(planes.dtype) for f in (rows, columns))
            moved = torch.einsum(
                "...dab,...tjb->...dtaj", planes.mT if transpose else planes, columns
            )
            parts.append(torch.einsum("...dtaj,...tia->...dij", moved, rows))
        return sum(parts[1:], parts[0])

    def __matmul__(self, first: "LatticeMask | MaskSum") -> "MaskSum":
        """The matrix product, with one term for each pair of terms."""
        if isinstance(first, LatticeMask):
            return MaskSum(tuple(term._after(first) for term in self.terms), self.weights)
        terms = tuple(second._after(term) for second in self.terms for term in first.terms)
        weights = self.weights.unsqueeze(-1) * first.weights.unsqueeze(-2)
        return MaskSum(terms, weights.flatten(-2))


class StackedSum(MaskSum):
    """A `MaskSum` whose terms were computed together, and stay in one tensor for each axis.

    Taking them apart and stacking them again would cost more than attention on a small lattice.
    Both tensors have all the batch axes, and `rows` holds the weights too. The terms from `plain`
    on are transposed, which only a square lattice allows.
    """

    def __init__(
        self,
        rows: Float[Tensor, "*batch terms height height"],
        columns: Float[Tensor, "*batch terms width width"],
        plain: int,
    ) -> None:
        self.rows, self.columns, self.plain = rows, columns, plain

    @property
    def terms(self) -> tuple[LatticeMask, ...]:
        factors = enumerate(zip(self.rows.unbind(-3), self.columns.unbind(-3), strict=True))
        return tuple(LatticeMask(*pair, number >= self.plain) for number, pair in factors)

    @property
    def weights(self) -> Tensor:
        return self.rows.new_ones(self.rows.shape[:-2])

    @property
    def batch_shape(self) -> tuple[int, ...]:
        return tuple(self.rows.shape[:-3])

    @property
    def shapes(self) -> tuple[Shape, Shape]:
        shape = self.rows.shape[-1], self.columns.shape[-1]
        return shape, shape

    def row_sums(self) -> Float[Tensor, "*batch height width"]:
        """How much each output cell attends to in all."""
        return (self.rows.sum(-1, keepdim=True) * self.columns.sum(-1).unsqueeze(-2)).sum(-3)

    def stacks(self) -> list[Stack]:
        sizes = [self.plain, self.rows.shape[-3] - self.plain]
        if not sizes[1]:
            return [Stack(self.rows, self.columns, False)]
        kinds = zip(self.rows.split(sizes, -3), self.columns.split(sizes, -3), strict=True)
        return [Stack(*pair, bool(number)) for number, pair in enumerate(kinds)]
