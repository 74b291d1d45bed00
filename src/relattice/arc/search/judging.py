"""How well each sprite agrees with the examples' outputs."""

import numpy as np

from relattice.arc.grids import COLOUR_COUNT
from relattice.arc.scene.kernels import helper, in_place
from relattice.arc.scene.objects import Objects
from relattice.arc.scene.scene import NOWHERE, Numbers
from relattice.arc.scene.sprites import COPIES, EXAMPLE, colour_at, window

OWN_OVER, OWN_BENEATH, FLAT_OVER, FLAT_BENEATH, FLAT_COLOUR, VERDICTS = range(6)
"""A sprite is judged in its own colours and in the one colour that suits it best, and either
drawn over the input's foreground or beneath it."""
REFUTED = -1
"""Any other verdict is the number of cells that the sprite puts right."""
KEPT, DONE, PENDING, BLANK, OUTSIDE = range(5)
"""What an output cell is: foreground as in the input; changed, and drawn already or not yet;
background; or padding."""
LEAST_RIGHT_FOR_A_STRAY = 4
"""Cells of a sprite that must be right for one wrong cell to be taken for a slip."""


class Judge:
    """Of sprites, against what the `canvas` still lacks. All are `[scenes, height, width]`."""

    def __init__(
        self, grids: Numbers, backgrounds: Numbers, targets: Numbers, canvas: Numbers
    ) -> None:
        tests = [targets == NOWHERE, targets == backgrounds, targets != canvas, targets != grids]
        kinds = np.select(tests, [OUTSIDE, BLANK, PENDING, DONE], KEPT)
        self.pending = int((kinds == PENDING).sum())
        self.states = kinds * COLOUR_COUNT + np.maximum(targets, 0)
        self.stamps, self.stamp = np.zeros_like(kinds), 0
        self.counts = np.empty(BLANK * COLOUR_COUNT + BLANK, np.int64)

    def __call__(self, sprites: Numbers, objects: Objects) -> tuple[Numbers, int, int, int]:
        """The `[VERDICTS, sprites]`; the pending cells under any sprite that gains; the sum of the
        gains; and the number of such sprites."""
        verdicts, self.stamp = np.empty((VERDICTS, len(sprites)), np.int64), self.stamp + 1
        room = self.counts, self.stamps, self.stamp
        reach, total, sound = _judge(sprites, objects.atlas, self.states, verdicts, *room)
        return verdicts, min(reach, total), total, sound


@helper
def _verdict(right: int, gain: int, stray: int, covered: int) -> int:
    """`covered` cells may have been drawn over by something else. One `stray` may be a slip."""
    sound = stray <= (right >= LEAST_RIGHT_FOR_A_STRAY) and covered <= right
    return gain if sound else REFUTED


@helper
def _count(
    sprite: Numbers, atlas: Numbers, states: Numbers, counts: Numbers, stamps: Numbers, stamp: int
) -> int:
    """Count the states under the sprite, then each kind that has the sprite's own colour. Return
    the blank cells, up to two. With a stamp, return instead the pending cells that lacked it."""
    grid, found = states[sprite[EXAMPLE]], 0
    for slot in range(len(counts)):
        counts[slot] = 0
    for copy in range(sprite[COPIES]):
        top, left, first, bottom, start, right = window(sprite, copy, *grid.shape)
        for row in range(first, bottom):
            for column in range(start, right):
                colour = colour_at(sprite, row - top, column - left, atlas)
                state = grid[row, column]
                if colour == NOWHERE or state >= OUTSIDE * COLOUR_COUNT:
                    continue
                if stamp:
                    cell = sprite[EXAMPLE], row, column
                    found += state // COLOUR_COUNT == PENDING and stamps[cell] != stamp
                    stamps[cell] = stamp
                elif state < BLANK * COLOUR_COUNT:
                    counts[state] += 1
                    counts[BLANK * COLOUR_COUNT + state // COLOUR_COUNT] += (
                        state % COLOUR_COUNT == colour
                    )
                elif (found := found + 1) > 1:
                    return found
    return found


@in_place
def _judge(
    sprites: Numbers,
    atlas: Numbers,
    states: Numbers,
    verdicts: Numbers,
    counts: Numbers,
    stamps: Numbers,
    stamp: int,
) -> tuple[int, int, int]:
    reach = total = sound = 0
    for number in range(len(sprites)):
        blank = _count(sprites[number], atlas, states, counts, stamps, stamp - stamp)
        if blank > 1:
            for slot in range(VERDICTS):
                verdicts[slot, number] = REFUTED
            continue
        kept = changed = most = merit = 0
        flat = NOWHERE
        for colour in range(COLOUR_COUNT):
            old, done = counts[colour], counts[DONE * COLOUR_COUNT + colour]
            new = counts[PENDING * COLOUR_COUNT + colour]
            kept, changed = kept + old, changed + done + new
            if (new << 20) + done + old > merit:  # the most that is pending, and then the most
                flat, merit = colour, (new << 20) + done + old
        for slot in range(OWN_OVER, FLAT_COLOUR, 2):
            base, step = (
                (BLANK * COLOUR_COUNT, 1) if slot == OWN_OVER else (max(flat, 0), COLOUR_COUNT)
            )
            old, done, new = counts[base], counts[base + step], counts[base + 2 * step]
            covered = changed - done - new
            verdicts[slot, number] = _verdict(old + done + new, new, blank + kept - old, covered)
            verdicts[slot + 1, number] = _verdict(done + new, new, blank, covered)
            most = max(most, verdicts[slot, number], verdicts[slot + 1, number])
        verdicts[FLAT_COLOUR, number] = flat
        if most:
            reach += _count(sprites[number], atlas, states, counts, stamps, stamp)
            total, sound = total + most, sound + 1
    return reach, total, sound
