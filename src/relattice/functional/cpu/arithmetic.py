"""Arithmetic on `Lanes`. Importing this module gives them `+`, `-`, `*` and `/`."""

import math
import operator
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import lower_builtin, type_callable

from relattice.functional.cpu.compiling import intrinsic
from relattice.functional.cpu.lanes import VECTOR, Lanes, LanesType, splat
from relattice.functional.cpu.launch import LANES

INTEGERS = ir.VectorType(cgutils.int32_t, LANES)
FUSED = ["contract"]
# Of float32.
FRACTION_BITS, EXPONENT_BIAS = 23, 127
# So many terms of the Taylor series give 2**x to the last place, for x within a half of 0.
EXP2_SERIES = [math.log(2) ** power / math.factorial(power) for power in range(7)]


def _define(symbol: Any, instruction: str) -> None:
    type_callable(symbol)(lambda _: lambda left, right: Lanes if left == right == Lanes else None)

    @lower_builtin(symbol, LanesType, LanesType)
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return getattr(builder, instruction)(*arguments, flags=FUSED)


_define(operator.add, "fadd")
_define(operator.sub, "fsub")
_define(operator.mul, "fmul")
_define(operator.truediv, "fdiv")


@intrinsic
def filled(_: Any, value: types.Number) -> Any:
    """`value` in every lane."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return splat(builder, arguments[0], LANES)

    return Lanes(types.float32), generate


@intrinsic
def where_greater(_: Any, left: Any, right: Any, then: Any, otherwise: Any) -> Any:
    """`then if left > right else otherwise`, lane by lane."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.select(builder.fcmp_ordered(">", *arguments[:2]), *arguments[2:])

    return Lanes(Lanes, Lanes, Lanes, Lanes), generate


@intrinsic
def exp2(_: Any, x: LanesType) -> Any:
    """`2**x` for x below 127; zero where that is no normal float."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        least = _constant(-EXPONENT_BIAS)
        x = builder.select(builder.fcmp_ordered(">", least, arguments[0]), least, arguments[0])
        # Adding this rounds to a whole number, and leaves its biased exponent in the last bits.
        rounder = _constant(2**FRACTION_BITS + EXPONENT_BIAS)
        rounded = builder.fadd(x, rounder)
        rest = builder.fsub(x, builder.fsub(rounded, rounder))
        *lower, series = map(_constant, EXP2_SERIES)
        for term in reversed(lower):
            series = builder.fadd(builder.fmul(series, rest, flags=FUSED), term, flags=FUSED)
        shift = ir.Constant(INTEGERS, [FRACTION_BITS] * LANES)
        power = builder.bitcast(builder.shl(builder.bitcast(rounded, INTEGERS), shift), VECTOR)
        return builder.fmul(series, power)

    return Lanes(Lanes), generate


def _constant(value: float) -> ir.Constant:
    return ir.Constant(VECTOR, [float(value)] * LANES)
