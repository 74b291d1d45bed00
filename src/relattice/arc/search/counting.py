"""How many cells of a set meet each of thousands of conditions.

Each cell has a row of bits, one for each condition. Rows are summed by carry-save adders into
bit planes (Harley and Seal's count), so one vector instruction serves 256 conditions, and the
time depends on the cells in the set, not on those in the grids.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from relattice.arc.scene.kernels import helper, in_place
from relattice.arc.search.bitsets import Bits, popcount

Lanes = NDArray[np.uint32]
Counts = NDArray[np.int32]

LANE, WORD = 32, 64
VECTOR = 8
"""Lanes that one instruction takes. Rows are padded to whole vectors."""
BATCH = 8
"""Cells added at a time."""


class Counter(NamedTuple):
    by_cell: Lanes
    """[cells, lanes]. Bit `b` of lane `l` is condition `b × lanes + l`. After the cells' rows
    come spare ones, and last an empty one."""
    members: Counts
    planes: Lanes

    @classmethod
    def of(cls, holds: Bits, turns: int) -> "Counter":
        """From [conditions, words], with the words of `turns` orientations side by side."""
        lanes, cells = -(-len(holds) // (LANE * VECTOR)) * VECTOR, holds.shape[1] * WORD
        by_cell = np.empty((cells + 2 * cells // turns * (turns > 1) + 1, lanes), np.uint32)
        by_cell[-1] = 0
        _transpose(holds.view(np.uint32), by_cell)
        return cls(by_cell, np.empty(cells + BATCH, np.int32), np.empty((LANE, lanes), np.uint32))


@in_place
def _transpose(holds: Lanes, by_cell: Lanes) -> None:
    (rows, blocks), lanes = holds.shape, by_cell.shape[1]
    for bit in range(LANE):
        for block in range(blocks):
            line = by_cell[block * LANE + bit]
            for lane in range(lanes):
                line[lane] = holds[bit * lanes + lane, block] if bit * lanes + lane < rows else 0
    for block in range(blocks):
        shift, mask = LANE // 2, 0xFFFF
        while shift:  # swap ever smaller squares across the diagonal
            for cell in range(block * LANE, (block + 1) * LANE):
                if not cell & shift:
                    upper, lower = by_cell[cell], by_cell[cell + shift]
                    for lane in range(lanes):
                        swapped = (np.uint32(upper[lane] >> (shift & 31)) ^ lower[lane]) & mask
                        upper[lane] ^= swapped << (shift & 31)
                        lower[lane] ^= swapped
            shift //= 2
            mask ^= mask << shift


@helper
def list_cells(counter: Counter, cells: Bits) -> int:
    """Put the cells in `members`, and return their number."""
    size = 0
    for word in range(len(cells)):
        rest = cells[word]
        while rest:
            below = rest - np.uint64(1)
            counter.members[size] = word * WORD + popcount(below & ~rest)
            rest, size = rest & below, size + 1
    return size


@helper
def count_any_turn(counter: Counter, cells: Bits, counts: Counts) -> None:
    """For four orientations side by side, with each cell counted once: how many meet each
    condition in some of the orientations in which they are in the set, and how many in all."""
    by_cell, turned = counter.by_cell, counter.members
    words, size = len(cells) // 4, 0
    for cell in range(words * WORD):
        present = 0
        for turn in range(4):
            if cells[turn * words + cell // WORD] >> np.uint64(cell % WORD) & np.uint64(1):
                turned[present], present = turn * words * WORD + cell, present + 1
        if present:
            a, b = by_cell[turned[0]], by_cell[turned[min(1, present - 1)]]
            c, d = by_cell[turned[min(2, present - 1)]], by_cell[turned[present - 1]]
            spare = len(cells) * WORD + 2 * size
            some, every = by_cell[spare], by_cell[spare + 1]
            for lane in range(len(some)):
                p, q, r, s = a[lane], b[lane], c[lane], d[lane]
                some[lane], every[lane] = p | q | r | s, p & q & r & s
            size += 1
    for side in range(2):
        for member in range(size):
            counter.members[member] = len(cells) * WORD + 2 * member + side
        count(counter, size, counts[side])


@helper
def count(counter: Counter, size: int, counts: Counts) -> None:
    """How many of the first `size` members meet each condition."""
    by_cell, members, planes = counter.by_cell, counter.members, counter.planes
    lanes, depth = by_cell.shape[1], 3
    while size >> depth:
        depth += 1
    for plane in range(depth):
        for lane in range(lanes):
            planes[plane, lane] = 0
    for spare in range(BATCH):
        members[size + spare] = len(by_cell) - 1
    ones, twos, fours, carry = planes[0], planes[1], planes[2], planes[LANE - 1]
    for start in range(0, size, BATCH):
        batch = members[start:]
        a, b, c, d = by_cell[batch[0]], by_cell[batch[1]], by_cell[batch[2]], by_cell[batch[3]]
        e, f, g, h = by_cell[batch[4]], by_cell[batch[5]], by_cell[batch[6]], by_cell[batch[7]]
        for lane in range(lanes):
            one, first = _add(ones[lane], a[lane], b[lane])
            one, second = _add(one, c[lane], d[lane])
            two, early = _add(twos[lane], first, second)
            one, first = _add(one, e[lane], f[lane])
            one, second = _add(one, g[lane], h[lane])
            two, late = _add(two, first, second)
            fours[lane], carry[lane] = _add(fours[lane], early, late)
            ones[lane], twos[lane] = one, two
        for plane in range(3, depth):
            if (start + BATCH) >> plane:
                bits = planes[plane]
                for lane in range(lanes):
                    bits[lane], carry[lane] = bits[lane] ^ carry[lane], bits[lane] & carry[lane]
    for row in range(len(counts)):
        counts[row] = 0
    for plane in range(depth - 1, -1, -1):
        bits = planes[plane]
        for bit in range(LANE):
            own = counts[bit * lanes :]
            for lane in range(lanes):
                own[lane] = 2 * own[lane] + (np.uint32(bits[lane] >> bit) & 1)


@helper
def _add(a: int, b: int, c: int) -> tuple[int, int]:
    """The sum's low bit and its carry."""
    return a ^ b ^ c, a & b | (a ^ b) & c
