"""From trained restarts to the rules of those that reproduce every example."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import combinations
from statistics import fmean

import torch
from jaxtyping import Bool
from torch import Tensor

from relattice.arc.descent.attention import Votes, look, tally
from relattice.arc.descent.gates import TRANSPOSE_BITS, Prior
from relattice.arc.descent.menu import Menu
from relattice.arc.descent.moves import Place
from relattice.arc.descent.network import Course, Network
from relattice.arc.descent.readout import COPY, hard_votes
from relattice.arc.descent.rule import Branch, Gaze, Trained, Vote
from relattice.arc.descent.sizes import Sizing
from relattice.training.examples import IGNORED

HEAD_BITS, POOL_BITS, PAINT_BITS = 4.0, 1.0, 1.5
"""For a head; for each move; for each colour that a head may write in place of copying."""


@torch.no_grad()
def fitting_rules(
    network: Network, course: Course, menu: Menu, sizings: Sequence[Sizing]
) -> Iterator[Trained]:
    shares, (single, paired) = network.gates.hardened(), network.readout.hardened()
    shown, votes = look(course.grids, shares), hard_votes(single, paired)
    fits = _fits(shown, votes, course)
    if not fits.any():
        return
    # Silence the heads that a restart can do without, since each may go wrong on a new grid.
    needed = torch.ones(shown.shape[1:3], dtype=torch.bool)
    for head in reversed(range(needed.shape[1])):
        needed[:, head] = False
        needed[:, head] = ~_fits(shown * needed[..., None, None], votes, course) | ~needed.any(1)
    for restart in fits.nonzero()[:, 0].tolist():
        kept = needed[restart].tolist()
        heads = [
            Gaze(_branches(branches, moves, menu), tuple(Vote(*vote) for vote in own.tolist()))
            for branches, moves, own in zip(
                *(part[restart] for part in (*shares, single)), strict=True
            )
        ]
        pairs = zip(combinations(kept, 2), paired[restart].tolist(), strict=True)
        rule = Trained(
            sizings[0],
            tuple(head for head, keep in zip(heads, kept, strict=True) if keep),
            tuple(Vote(*vote) for both, vote in pairs if all(both)),
        )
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
    return HEAD_BITS * len(rule.heads) + moves + TRANSPOSE_BITS * turns + PAINT_BITS * paints


def _fits(shown: Tensor, votes: Votes, course: Course) -> Bool[Tensor, " restarts"]:
    labels = course.labels.unsqueeze(1)
    predicted = tally(shown, course.grids.palette, votes).max(2).indices
    return ((predicted == labels) | (labels == IGNORED)).all(2).all(0)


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
