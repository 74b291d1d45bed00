"""The one shape checker, and the shape of a lattice."""

from collections.abc import Sequence
from types import EllipsisType

from torch import Tensor

Axis = int | str | tuple[str, int] | EllipsisType
Shape = tuple[int, int]


def expect_shape(name: str, tensor: Tensor, *axes: Axis) -> None:
    """Raise ValueError, giving expected and received, unless `tensor` has these axes.

    An axis is a size, a name (any size), or a `(name, size)` pair. A leading `...` stands for
    any number of batch axes.

    >>> import torch
    >>> expect_shape("x", torch.zeros(2, 5, 3), ..., "objects", ("dim", 4))
    Traceback (most recent call last):
    ValueError: x: expected shape [..., objects, dim=4], received [2, 5, 3]
    """
    if not isinstance(tensor, Tensor):
        raise TypeError(f"{name}: expected a tensor, received {type(tensor).__name__}")
    if not _fits(tensor.shape, axes):
        expected = ", ".join(_describe(axis) for axis in axes)
        raise ValueError(f"{name}: expected shape [{expected}], received {list(tensor.shape)}")


def broadcast_batches(**batches: Sequence[int]) -> tuple[int, ...]:
    """The shape that the named batch shapes broadcast to; ValueError if there is none.

    >>> broadcast_batches(tokens=(4, 1), mask=(3,))
    (4, 3)
    """
    first: Sequence[int] = ()
    for batch in batches.values():
        if not first:
            first = batch
        elif batch and (len(batch) != len(first) or tuple(batch) != tuple(first)):
            break
    else:  # The usual case, in a third of the time.
        return tuple(first)
    result = [1] * max(len(batch) for batch in batches.values())
    for batch in batches.values():
        for axis in range(-len(batch), 0):
            if result[axis] == 1:
                result[axis] = batch[axis]
            elif batch[axis] != 1 and batch[axis] != result[axis]:
                received = ", ".join(f"{name} {list(sizes)}" for name, sizes in batches.items())
                raise ValueError(f"expected batch axes that broadcast, received {received}")
    return tuple(result)


def lattice_shape(shape: Sequence[int]) -> Shape:
    """`(height, width)` of a lattice. A 1-D lattice, `(length,)`, is a single row.

    >>> lattice_shape((5,))
    (1, 5)
    """
    if not isinstance(shape, Sequence) or len(shape) not in (1, 2) or min(shape) < 1:
        raise ValueError(
            f"shape: expected (height, width) or (length,), each at least 1, received {shape}"
        )
    return (1, shape[0]) if len(shape) == 1 else (shape[0], shape[1])


def _fits(shape: Sequence[int], axes: tuple[Axis, ...]) -> bool:
    batched = len(axes) > 0 and axes[0] is ...
    count = len(axes) - batched
    if len(shape) < count or (len(shape) > count and not batched):
        return False
    for place in range(-count, 0):
        axis = axes[place]
        if type(axis) is not str and shape[place] != (axis[1] if type(axis) is tuple else axis):
            return False
    return True


def _describe(axis: Axis) -> str:
    if isinstance(axis, tuple):
        return f"{axis[0]}={axis[1]}"
    return "..." if axis is ... else str(axis)
