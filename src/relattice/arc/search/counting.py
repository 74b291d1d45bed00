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
    members: NDArray[np.uint32]
    planes: Lanes

    @classmethod
    def of(cls, holds: Bits, turns: int) -> "Counter":
        """From [conditions, words], with the words of `turns` orientations side by side."""
        lanes, cells = -(-len(holds) // (LANE * VECTOR)) * VECTOR, holds.shape[1] * WORD
        by_cell = np.empty((cells + 2 * cells // turns * (turns > 1) + 1, lanes), np.uint32)
        by_cell[-1] = 0
        _transpose(holds.view(np.uint32), by_cell)
        return cls(by_cell, np.empty(cells + BATCH, np.uint32), np.empty((LANE, lanes), np.uint32))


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
def list_cells(counter: Counter, cells: Bits, turns: int, every: bool) -> int:
    """Put a row for each cell in `members`, and return their number. A cell that is in the set in
    several orientations gets a spare row: what holds in some of them, or in `every` one."""
    by_cell, members = counter.by_cell, counter.members
    words, size = len(cells) // turns, 0
    for word in range(words):
        rest = cells[word]
        for turn in range(1, turns):
            rest |= cells[turn * words + word]
        while rest:
            below, row = rest - np.uint64(1), -1
            for turn in range(turns):
                if cells[turn * words + word] & rest & ~below:
                    own = (turn * words + word) * WORD + popcount(below & ~rest)
                    if row >= 0:
                        spare = len(cells) * WORD + 2 * size
                        spare += row == spare  # a merge into its own input is not vectorised
                        _merge(by_cell[row], by_cell[own], every, by_cell[spare])
                        own = spare
                    row = own
            members[size], rest, size = row, rest & below, size + 1
    return size


@helper
def _merge(first: Lanes, second: Lanes, every: bool, result: Lanes) -> None:
    for lane in range(len(result)):
        result[lane] = first[lane] & second[lane] if every else first[lane] | second[lane]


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
        a, b, c, d = members[start], members[start + 1], members[start + 2], members[start + 3]
        e, f, g, h = members[start + 4], members[start + 5], members[start + 6], members[start + 7]
        for lane in range(lanes):
            one, first = _add(ones[lane], by_cell[a, lane], by_cell[b, lane])
            one, second = _add(one, by_cell[c, lane], by_cell[d, lane])
            two, early = _add(twos[lane], first, second)
            one, first = _add(one, by_cell[e, lane], by_cell[f, lane])
            one, second = _add(one, by_cell[g, lane], by_cell[h, lane])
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
def _add(a: np.uint32, b: np.uint32, c: np.uint32) -> tuple[np.uint32, np.uint32]:
    """The sum's low bit and its carry."""
    return np.uint32(a ^ b ^ c), np.uint32(a & b | (a ^ b) & c)
