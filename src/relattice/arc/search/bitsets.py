"""Sets of cells as rows of 64-bit words."""

from typing import Any

import numpy as np
from numba import types
from numba.extending import intrinsic
from numpy.typing import NDArray

from relattice.arc.scene.kernels import helper, in_place
from relattice.arc.scene.scene import Flags, Numbers

Bits = NDArray[np.uint64]
Floats = NDArray[np.float32]


def pack(flags: Flags) -> Bits:
    """[..., cells] -> [..., words]"""
    packed = np.packbits(flags, axis=-1, bitorder="little")
    words = np.zeros((*packed.shape[:-1], -(-packed.shape[-1] // 8) * 8), np.uint8)
    words[..., : packed.shape[-1]] = packed
    return words.view(np.uint64)


def sizes(sets: Bits) -> Numbers:
    """[..., words] -> [...]"""
    return np.bitwise_count(sets).sum(-1, np.int64)


@intrinsic
def _ctpop(context: Any, word: Any) -> Any:
    return types.int64(types.uint64), lambda _, builder, __, arguments: builder.ctpop(arguments[0])


popcount: Any = _ctpop
"""LLVM's population count, which it vectorises where the processor can."""


def digests(sets: Bits, everything: Bits, up_to_complement: bool) -> Bits:
    """A hash of each row; 0 for the empty set."""
    result = np.empty(len(sets), np.uint64)
    _digest(sets, everything, up_to_complement, result)
    return result


@in_place
def _digest(sets: Bits, everything: Bits, up_to_complement: bool, result: Bits) -> None:
    for row in range(len(sets)):
        flip = up_to_complement and sets[row, 0] & np.uint64(1)
        digest = np.uint64(0)
        for word in range(len(everything)):
            digest ^= sets[row, word] ^ everything[word] if flip else sets[row, word]
            digest *= np.uint64(0x9E3779B97F4A7C15)
            digest ^= digest >> np.uint64(32)
        result[row] = digest


@helper
def union_size(cells: Bits, turns: int) -> int:
    words, total = len(cells) // turns, 0
    for word in range(words):
        union = cells[word]
        for turn in range(1, turns):
            union |= cells[turn * words + word]
        total += popcount(union)
    return total


@helper
def size(cells: Bits) -> int:
    total = 0
    for word in range(len(cells)):
        total += popcount(cells[word])
    return total
