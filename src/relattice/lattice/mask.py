"""What every attention mask between two lattices offers."""

from abc import ABC, abstractmethod

import torch
from jaxtyping import Float
from torch import Tensor

from relattice.lattice.shapes import Shape, broadcast_batches, expect_shape


class Mask(ABC):
    """A matrix `M[output cell, source cell]` in [0, 1], held in far less than cells² numbers.

    Cells are numbered row by row. Batch axes come first, and broadcast.
    """

    @property
    @abstractmethod
    def batch_shape(self) -> tuple[int, ...]: ...

    @property
    @abstractmethod
    def shapes(self) -> tuple[Shape, Shape]:
        """The output lattice and the source lattice."""

    @abstractmethod
    def dense(self) -> Float[Tensor, "*batch out_cells cells"]:
        """The whole matrix, for references and pictures."""

    @abstractmethod
    def _multiply(self, planes: Tensor) -> Tensor: ...

    def multiply(
        self, planes: Float[Tensor, "*batch dim height width"]
    ) -> Float[Tensor, "*batch dim out_height out_width"]:
        """`M` times each plane: every output cell sums the source cells that it attends to."""
        height, width = self.shapes[1]
        expect_shape("planes", planes, ..., "dim", ("height", height), ("width", width))
        broadcast_batches(planes=planes.shape[:-3], mask=self.batch_shape)
        return self._multiply(planes)


def expect_integers(name: str, tensor: Tensor) -> None:
    """Raise TypeError unless `tensor` can number cells, segments or tokens."""
    if tensor.is_floating_point() or tensor.is_complex() or tensor.dtype == torch.bool:
        raise TypeError(f"{name}: expected integers, received {tensor.dtype}")


def as_dtype(tensor: Tensor, dtype: torch.dtype) -> Tensor:
    """`tensor.to(dtype)`, which takes as long as a small operation even when it does nothing."""
    return tensor if tensor.dtype == dtype else tensor.to(dtype)


def matmul(left: Tensor, right: Tensor) -> Tensor:
    """`left @ right`. On one batch axis, `@` adds five reshapes that cost as much as a small
    product does."""
    stacked = left.ndim == right.ndim == 3 and left.shape[0] == right.shape[0]
    return torch.bmm(left, right) if stacked else left @ right
