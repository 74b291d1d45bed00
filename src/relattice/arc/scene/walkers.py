"""Walkers that cross a grid a cell at a time, and react to what they meet."""

from typing import NamedTuple

import numpy as np

from relattice.arc.scene.kernels import helper, in_place
from relattice.arc.scene.scene import NOWHERE, Index, Numbers, Scene
from relattice.arc.scene.steps import CORNERS, SIDES

COMPASS = tuple(way for pair in zip(SIDES, CORNERS, strict=True) for way in pair)
"""Clockwise from up. A heading is a place in this list, so even headings are straight."""
WAYS = np.array(COMPASS)

# What a cell does to a walker that is about to enter it.
FREE, OVER, UNDER, OUT, STOP, STRIKE, BOUNCE, LEFT, RIGHT, DODGE, DODGE_LEFT, DODGE_RIGHT, SPLIT = (
    range(13)
)


class Tracks(NamedTuple):
    """For each cell, of the walker of highest rank, and then fewest steps; `NOWHERE` for none."""

    walker: Numbers
    steps: Numbers
    met: Index
    """The last obstacle that the walker had met by then."""
    goal: Index
    """The first obstacle that it ever meets."""


def walk(scene: Scene, effects: Numbers, starts: Numbers, returns: bool) -> Tracks:
    """`effects` has a rim of one cell around the grid. A start is (row, column, heading, most
    steps, rank).

    A walker that `returns` goes back to its first line as soon as it can after a dodge.
    """
    # A walker may stand on the rim, so a second one keeps the kernel within its arrays.
    shape = scene.shape[0] + 4, scene.shape[1] + 4
    fenced, cells = np.full(shape, OUT), np.full(shape, NOWHERE)
    fenced[1:-1, 1:-1], cells[2:-2, 2:-2] = effects, scene.index
    strides = (shape[1], 1)
    walkers = np.column_stack([(starts[:, :2] + 2) @ strides, starts[:, 2:]])
    tracks = np.full((len(Tracks._fields), cells.size), NOWHERE)
    goals, been = np.full(len(starts) + 1, NOWHERE), np.full((cells.size, len(WAYS)), NOWHERE)
    stack = np.empty((been.size + 1, 5), np.int64)
    moves = WAYS @ strides
    _walk(fenced.ravel(), cells.ravel(), moves, walkers, returns, tracks, goals, been, stack)
    tracks[3] = goals[tracks[0]]
    return Tracks(*tracks.reshape(-1, *shape)[:, 2:-2, 2:-2])


@in_place
def _walk(
    effects: Numbers,
    cells: Index,
    moves: Numbers,
    starts: Numbers,
    returns: bool,
    tracks: Numbers,
    goals: Index,
    been: Numbers,
    stack: Numbers,
) -> None:
    """A walker ends where it has already been with the same heading."""
    walkers, fewest, last_met = tracks[0], tracks[1], tracks[2]
    for walker in range(len(starts)):
        stack[0, 0], stack[0, 1] = starts[walker, 0], starts[walker, 1]
        stack[0, 2], stack[0, 3], stack[0, 4], size = 0, NOWHERE, 0, 1
        while size:
            size -= 1
            place, heading, steps = stack[size, 0], stack[size, 1], stack[size, 2]
            met, aside = stack[size, 3], stack[size, 4]  # in steps to the right of its first line
            if been[place, heading] == walker or steps > starts[walker, 2]:
                continue
            been[place, heading] = walker
            if steps and effects[place] != UNDER:
                lead = starts[walker, 3] - starts[walkers[place], 3]
                if walkers[place] == NOWHERE or lead > 0 or (not lead and steps <= fewest[place]):
                    walkers[place], fewest[place], last_met[place] = walker, steps, met
            if steps and effects[place] == STRIKE:
                continue
            inward, rightward = 1 if aside < 0 else -1, moves[(heading + 2) % 8]
            back = place + inward * rightward
            if returns and aside and effects[back] <= UNDER and been[back, heading] != walker:
                size = _push(stack, size, back, heading, steps + 1, met, aside + inward)
                continue
            ahead, turned = _facing(effects, moves, place, heading)
            effect = effects[ahead]
            if effect != FREE and cells[ahead] != NOWHERE:
                met = cells[ahead]
                goals[walker] = met if goals[walker] == NOWHERE else goals[walker]
            if effect <= UNDER or (effect == STRIKE and cells[ahead] != NOWHERE):
                size = _push(stack, size, ahead, heading, steps + 1, met, aside)
            elif BOUNCE <= effect <= RIGHT:
                size = _push(stack, size, place, turned, steps, met, aside)
            elif effect >= DODGE:
                if effect == DODGE:
                    nearer = _detour(effects, place, ahead, -rightward) < _detour(
                        effects, place, ahead, rightward
                    )
                    effect = DODGE_LEFT if nearer else DODGE_RIGHT
                for side in range(-1, 2, 2):
                    beside = place + side * rightward
                    barred = DODGE_RIGHT if side < 0 else DODGE_LEFT
                    if effect != barred and effects[beside] <= UNDER:
                        size = _push(stack, size, beside, heading, steps + 1, met, aside + side)


@helper
def _facing(effects: Numbers, moves: Numbers, place: int, heading: int) -> tuple[int, int]:
    """The cell that decides a walker's next step, and its heading if that cell turns it."""
    ahead, left, right = place + moves[heading], (heading + 6) % 8, (heading + 2) % 8
    if heading % 2:  # a diagonal walker glances off a wall beside it
        port, starboard = place + moves[heading - 1], place + moves[(heading + 1) % 8]
        if effects[port] == BOUNCE:
            return port, (heading + 4) % 8 if effects[starboard] == BOUNCE else right
        if effects[starboard] == BOUNCE:
            return starboard, left
    if effects[ahead] != BOUNCE:
        return ahead, left if effects[ahead] == LEFT else right
    if heading % 2:
        return ahead, (heading + 4) % 8
    lean = _room(effects, place, moves[left]) - _room(effects, place, moves[right])
    return ahead, left if lean > 0 else right if lean else heading


@helper
def _push(
    stack: Numbers, size: int, place: int, heading: int, steps: int, met: int, aside: int
) -> int:
    stack[size, 0], stack[size, 1], stack[size, 2] = place, heading, steps
    stack[size, 3], stack[size, 4] = met, aside
    return size + 1


@helper
def _room(effects: Numbers, place: int, move: int) -> int:
    """The free cells to one side."""
    steps = 0
    while effects[place + (steps + 1) * move] <= UNDER:
        steps += 1
    return steps


@helper
def _detour(effects: Numbers, place: int, ahead: int, move: int) -> int:
    """The steps to one side after which the way ahead is open."""
    for steps in range(1, _room(effects, place, move) + 1):
        if effects[ahead + steps * move] <= OUT:
            return steps
    return len(effects)
