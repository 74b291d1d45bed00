"""A tile of a matrix product, summed in registers. Its code is written out for each width."""

from functools import partial
from typing import Any

from numba import types
from numba.core import cgutils
from numba.core.registry import cpu_target

from relattice.functional.cpu.arithmetic import FUSED
from relattice.functional.cpu.compiling import intrinsic
from relattice.functional.cpu.lanes import VECTOR, locate, read, splat, write
from relattice.functional.cpu.launch import LANES

# What numba compiles for, and keys its stored kernels by.
_, _, FEATURES = cpu_target.target_context.codegen().magic_tuple()
# The sums take 12 of AVX2's 16 registers, or 24 of AVX-512's 32.
TILE_ROWS = 6
TILE_VECTORS = 4 if "+avx512f" in FEATURES else 1


@intrinsic
def tile(_: Any, left: Any, panel: Any, out: Any, row: Any, column: Any, add: Any) -> Any:
    """`left[row : row + TILE_ROWS] @ panel`, written or added to `out` from `[row, column]` on.

    The panel's rows are contiguous, and up to `TILE_VECTORS` whole `Lanes` long. Only the last of
    those may pass the edge of `out`.
    """

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        matrices = zip(signature.args[:3], arguments, strict=False)
        places = [partial(locate, context, builder, *matrix) for matrix in matrices]
        zero = arguments[3].type(0)
        _, (_, width) = places[1](zero, zero)
        for vectors in range(1, TILE_VECTORS + 1):
            with builder.if_then(builder.icmp_signed("==", width, width.type(vectors * LANES))):
                sums = _sum(builder, places[0], places[1], arguments[3], vectors)
                _put(builder, sums, places[2], *arguments[3:])

    return types.void(left, panel, out, types.intp, types.intp, types.boolean), generate


def _sum(builder: Any, in_left: Any, in_panel: Any, row: Any, vectors: int) -> list[list[Any]]:
    """Pointers to each row's sums. Past the end of `left`, the tile's first row repeats."""
    number = row.type
    _, (below, depth) = in_left(row, number(0))
    sums = [
        [cgutils.alloca_once_value(builder, VECTOR(None)) for _ in range(vectors)]
        for _ in range(TILE_ROWS)
    ]
    with cgutils.for_range(builder, depth) as loop:
        line = [read(builder, in_panel(loop.index, number(n * LANES))[0]) for n in range(vectors)]
        for step, totals in zip(map(number, range(TILE_ROWS)), sums, strict=True):
            step = builder.select(builder.icmp_signed("<", step, below), step, number(0))
            entry, _ = in_left(builder.add(row, step), loop.index)
            factor = splat(builder, builder.load(entry), LANES)
            for x, total in zip(line, totals, strict=True):
                term = builder.fmul(factor, x, flags=FUSED)
                builder.store(builder.fadd(term, builder.load(total), flags=FUSED), total)
    return sums


def _put(builder: Any, sums: list[list[Any]], in_out: Any, row: Any, column: Any, add: Any) -> None:
    number = row.type
    for step, totals in enumerate(sums):
        start, (below, left) = in_out(builder.add(row, number(step)), column)
        pointers = [builder.gep(start, [number(n * LANES)]) for n in range(len(totals))]
        whole = len(totals) - 1
        counts = [*[None] * whole, builder.sub(left, number(whole * LANES))]
        places = list(zip(totals, pointers, counts, strict=True))
        with builder.if_then(builder.icmp_signed(">", below, number(0))):
            with builder.if_then(add):
                for total, *place in places:
                    builder.store(builder.fadd(builder.load(total), read(builder, *place)), total)
            for total, *place in places:
                write(builder, builder.load(total), *place)
