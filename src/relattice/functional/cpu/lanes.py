"""Sixteen floats in vector registers, as a type of numba's.

Its compiler vectorises simple loops by itself, but never keeps a tile of sums in registers.
"""

from collections.abc import Sequence
from itertools import product
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import models, register_model

from relattice.functional.cpu.compiling import intrinsic
from relattice.functional.cpu.launch import LANES

VECTOR = ir.VectorType(ir.FloatType(), LANES)
ALIGNMENT = cgutils.int32_t(4)


def _numbers(values: Sequence[int]) -> ir.Constant:
    return ir.Constant(ir.VectorType(cgutils.int32_t, len(values)), list(values))


# Of two vectors, within each group of four: their first two lanes in turns, or their last two.
INTERLEAVINGS = [
    _numbers([lane // 4 * 4 + first + lane % 4 // 2 + lane % 2 * LANES for lane in range(LANES)])
    for first in (0, 2)
]


class LanesType(types.Type):
    def __init__(self) -> None:
        super().__init__("Lanes")


Lanes = LanesType()
register_model(LanesType)(lambda manager, kind: models.PrimitiveModel(manager, kind, VECTOR))


@intrinsic
def zeros(_: Any) -> Any:
    return Lanes(), lambda *_: ir.Constant(VECTOR, None)


@intrinsic
def load(_: Any, matrix: types.Array, row: types.Integer, column: types.Integer) -> Any:
    """`matrix[row, column : column + LANES]`, which must be contiguous. Zeros fill it up."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        pointer, (_, left) = locate(context, builder, signature.args[0], *arguments)
        return read(builder, pointer, left)

    return Lanes(matrix, types.intp, types.intp), generate


@intrinsic
def store(_: Any, matrix: types.Array, row: types.Integer, column: types.Integer, x: Any) -> Any:
    """The reverse of `load`."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        pointer, (_, left) = locate(context, builder, signature.args[0], *arguments[:3])
        write(builder, arguments[3], pointer, left)

    return types.void(matrix, types.intp, types.intp, Lanes), generate


@intrinsic
def load_four(_: Any, matrix: types.Array, row: types.Integer, column: types.Integer) -> Any:
    """`load` for this row and the next three, where it is the columns that are contiguous. Here the
    last column fills them up."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        kind, (matrix, row, column) = signature.args[0], arguments
        _, (below, left) = locate(context, builder, kind, *arguments)
        last, pieces = builder.sub(left, left.type(1)), []
        for lane in map(left.type, range(LANES)):
            step = builder.select(builder.icmp_signed("<", lane, last), lane, last)
            pointer, _ = locate(context, builder, kind, matrix, row, builder.add(column, step))
            pieces.append(_load_some(builder, pointer, below, 4))
        # Processors shuffle quickly only within groups of four, so each group is transposed alone.
        lines = [_join(builder, pieces[first::4]) for first in range(4)]
        for _ in range(2):
            pairs = product(zip(lines[:2], lines[2:], strict=True), INTERLEAVINGS)
            lines = [builder.shuffle_vector(*pair, order) for pair, order in pairs]
        return context.make_tuple(builder, signature.return_type, lines)

    return types.UniTuple(Lanes, 4)(matrix, types.intp, types.intp), generate


@intrinsic
def prefetch(_: Any, matrix: types.Array, row: types.Integer, column: types.Integer) -> Any:
    """Start to bring an entry's cache line from memory, and do not wait for it."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        pointer, _ = locate(context, builder, signature.args[0], *arguments)
        # For reading, into every cache, and as data.
        given = _typed(builder, pointer, LANES), *map(cgutils.int32_t, (0, 3, 1))
        _call(builder, "llvm.prefetch.p0", ir.VoidType(), given)

    return types.void(matrix, types.intp, types.intp), generate


@intrinsic(prefer_literal=True)
def on_stack(_: Any, rows: types.IntegerLiteral) -> Any:
    """Room for so many rows of lanes, until the calling function returns."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        with builder.goto_entry_block():
            room = builder.alloca(VECTOR, size=rows.literal_value)
        return builder.bitcast(room, ir.FloatType().as_pointer())

    return types.CPointer(types.float32)(rows), generate


def locate(context: Any, builder: Any, kind: Any, matrix: Any, *place: Any) -> tuple[Any, Any]:
    """A pointer to an entry, and how many rows and columns there are from it on."""
    array = context.make_array(kind)(context, builder, matrix)
    left = map(builder.sub, cgutils.unpack_tuple(builder, array.shape), place)
    return cgutils.get_item_pointer(context, builder, kind, array, place), tuple(left)


def read(builder: Any, pointer: Any, count: Any = None) -> Any:
    """The lanes at `pointer`: all of them, or the first `count`."""
    if count is None:
        return builder.load(_typed(builder, pointer, LANES), align=4)
    found = cgutils.alloca_once(builder, VECTOR)
    with builder.if_else(builder.icmp_signed(">=", count, count.type(LANES))) as (whole, short):
        with whole:
            builder.store(read(builder, pointer), found)
        with short:
            builder.store(_load_some(builder, pointer, count, LANES), found)
    return builder.load(found)


def write(builder: Any, x: Any, pointer: Any, count: Any = None) -> None:
    """The reverse of `read`."""
    if count is None:
        builder.store(x, _typed(builder, pointer, LANES), align=4)
        return
    with builder.if_else(builder.icmp_signed(">=", count, count.type(LANES))) as (whole, short):
        with whole:
            write(builder, x, pointer)
        with short:
            given = x, _typed(builder, pointer, LANES), ALIGNMENT, _first(builder, count, LANES)
            _call(builder, f"llvm.masked.store.v{LANES}f32.p0", ir.VoidType(), given)


def _load_some(builder: Any, pointer: Any, count: Any, size: int) -> Any:
    nothing = ir.Constant(ir.VectorType(ir.FloatType(), size), None)
    given = _typed(builder, pointer, size), ALIGNMENT, _first(builder, count, size), nothing
    return _call(builder, f"llvm.masked.load.v{size}f32.p0", nothing.type, given)


def _first(builder: Any, count: Any, size: int) -> Any:
    """A mask of the first `count` out of `size` lanes."""
    counts = splat(builder, builder.trunc(count, cgutils.int32_t), size)
    return builder.icmp_signed("<", _numbers(range(size)), counts)


def splat(builder: Any, value: Any, size: int) -> Any:
    empty = ir.Constant(ir.VectorType(value.type, size), None)
    first = builder.insert_element(empty, value, cgutils.int32_t(0))
    return builder.shuffle_vector(first, first, _numbers([0] * size))


def _join(builder: Any, vectors: list[Any]) -> Any:
    while len(vectors) > 1:
        order = _numbers(range(2 * vectors[0].type.count))
        pairs = zip(vectors[::2], vectors[1::2], strict=True)
        vectors = [builder.shuffle_vector(*pair, order) for pair in pairs]
    return vectors[0]


def _typed(builder: Any, pointer: Any, size: int) -> Any:
    return builder.bitcast(pointer, ir.VectorType(ir.FloatType(), size).as_pointer())


def _call(builder: Any, name: str, result: Any, arguments: Sequence[Any]) -> Any:
    kind = ir.FunctionType(result, [each.type for each in arguments])
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), arguments)
