"""From trained restarts to the rules of those that reproduce every example."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import combinations_with_replacement
from statistics import fmean

import torch
from jaxtyping import Bool
from torch import Tensor

from relattice.arc.descent.attention import Votes, look, tally
from relattice.arc.descent.gates import TRANSPOSE_BITS, Prior
from relattice.arc.descent.menu import Menu
from relattice.arc.descent.moves import Place
from relattice.arc.descent.network import Course, Network
from relattice.arc.descent.readout import COPY, on_colours, weights_of
from relattice.arc.descent.rule import Branch, Gaze, JointVote, Trained, Vote
from relattice.arc.descent.sizes import Sizing
from relattice.training.examples import IGNORED

HEAD_BITS, POOL_BITS, PAINT_BITS = 4.0, 1.0, 1.5
"""For a head; for each move; for each colour that a head may write in place of copying."""
JOINT_BITS, TILE_BITS = 3.0, 0.5


@torch.no_grad()
def fitting_rules(
    network: Network, course: Course, menu: Menu, sizings: Sequence[Sizing]
) -> Iterator[Trained]:
    shares, (single, paired) = network.gates.hardened(), network.readout.hardened()
    shown = look(course.grids, shares)
    votes = Votes(on_colours(weights_of(single)), weights_of(paired)[..., :COPY])
    fits = _fits(shown, votes, course)
    if not fits.any():
        return
    # Drop the heads and joint votes that a restart can do without: each may go wrong on a new grid.
    heads = _needed(
        single.shape[:2], lambda kept: _fits(shown * kept[..., None, None], votes, course)
    )
    heads[:, 0] |= ~heads.any(1)
    shown = shown * heads[..., None, None]
    pairs = _needed(
        paired.shape[:2],
        lambda kept: _fits(shown, Votes(votes.single, votes.paired * kept[..., None]), course),
    )
    numbers = list(combinations_with_replacement(range(heads.shape[1]), 2))
    for restart in fits.nonzero()[:, 0].tolist():
        kept = heads[restart].nonzero()[:, 0].tolist()
        gazes = [
            Gaze(
                _branches(shares.branches[restart, head], shares.moves[restart, head], menu),
                tuple(Vote(*vote) for vote in single[restart, head].tolist()),
                () if shares.tiles is None else _tiles(shares.tiles[restart, head], course),
            )
            for head in kept
        ]
        joint = [
            JointVote(kept.index(first), kept.index(second), Vote(*vote))
            for (first, second), vote, needed in zip(
                numbers, paired[restart].tolist(), pairs[restart], strict=True
            )
            if needed
        ]
        rule = Trained(sizings[0], tuple(gazes), tuple(joint))
        yield replace(rule, sizing=_sizing(rule, sizings))


def rule_bits(rule: Trained, prior: Prior | None = None) -> float:
    """The description length, by which rules that fit are ranked."""
    moves = sum(POOL_BITS + choice.move.bits for head in rule.choices() for choice in head)
    if prior:
        moves -= fmean(prior(choice) for head in rule.choices() for choice in head)
    turns = sum(branch.transposed for head in rule.heads for branch in head.branches)
    paints = sum(
        len(
            {v.choice for token, v in enumerate(head.votes) if v.choice not in (COPY, token % COPY)}
        )
        for head in rule.heads
    )
    tiles = sum(len(head.tiles) for head in rule.heads)
    readout = PAINT_BITS * paints + JOINT_BITS * len(rule.joint) + TILE_BITS * tiles
    return HEAD_BITS * len(rule.heads) + moves + TRANSPOSE_BITS * turns + readout


def _fits(shown: Tensor, votes: Votes, course: Course) -> Bool[Tensor, " restarts"]:
    labels = course.labels.unsqueeze(1)
    predicted = tally(shown, course.grids.palette, votes).max(2).indices
    return ((predicted == labels) | (labels == IGNORED)).all(2).all(0)


def _needed(shape: torch.Size, fits: Callable[[Tensor], Tensor]) -> Bool[Tensor, "restarts parts"]:
    """Leave out one part after another, from the last, wherever the rest still `fits`."""
    needed = torch.ones(shape, dtype=torch.bool)
    for part in reversed(range(shape[1])):
        needed[:, part] = False
        needed[:, part] = ~fits(needed)
    return needed


def _tiles(assigned: Tensor, course: Course) -> tuple[int, ...]:
    return tuple(tile for tile in course.grids.tiles.unique().tolist() if assigned[tile])


def _branches(branches: Tensor, moves: Tensor, menu: Menu) -> tuple[Branch, ...]:
    chosen = [
        tuple(choice.move for choice, share in zip(gate, shares, strict=False) if share)
        for gate, shares in zip(menu, moves.flatten(0, 1).tolist(), strict=True)
    ]
    return tuple(Branch(bool(t), *chosen[2 * t : 2 * t + 2]) for t in (0, 1) if branches[t])


def _sizing(rule: Trained, sizings: Sequence[Sizing]) -> Sizing:
    """The shortest, given that a window which a head reads has been paid for."""
    moves = [choice.move for head in rule.choices() for choice in head]
    read = {move.window for move in moves if isinstance(move, Place)}
    return min(sizings, key=lambda own: own.bits - own.window.bits * (own.window in read))
