"""The learned gates of many restarts, side by side."""

from collections.abc import Callable
from math import log

import torch
from jaxtyping import Float
from torch import Tensor, nn

from relattice.arc.descent.attention import Shares
from relattice.arc.descent.menu import Choice, Menu
from relattice.arc.descent.moves import Place

Prior = Callable[[Choice], float]
"""A logit to add to a choice, such as one that a description of the task suggests."""

LOGITS_A_BIT = 1.4
OWN_NOISE, SHARED_NOISE = 0.5, 1.0
"""At the start. It is all that makes restarts and heads differ."""
TRANSPOSE_BITS = 2.0
STILL_LEAD = 8.0
"""The logits by which the identity leads in a head that starts out reading the cell itself."""
KEPT_SHARE = 0.25
"""Hardening keeps the choices with at least this much of the leader's share."""
JITTER = 0.7
PACE = 0.4
ABSENT = -50.0
"""The logit of the padding that makes the gates equally long."""


class Gates(nn.Module):
    """A softmax over each axis's moves, and one over the input as it is and transposed.

    A move's logit is its own plus one for its fill and one for its window, which all four gates
    of a head share: rows and columns mostly move alike.
    """

    bits: Tensor
    start: Tensor
    traits: Tensor

    def __init__(
        self, menu: Menu, restarts: int, heads: int, still: bool, prior: Prior | None = None
    ) -> None:
        super().__init__()
        length = max(map(len, menu))
        names = list(dict.fromkeys(name for gate in menu for c in gate for name in _traits(c)))

        def table(value: Callable[[Choice], object], padding: object) -> Tensor:
            rows = [[*map(value, gate), *[padding] * (length - len(gate))] for gate in menu]
            return torch.tensor(rows, dtype=torch.float32).unflatten(0, (2, 2))

        bits = table(lambda choice: choice.move.bits, 0)
        traits = table(lambda choice: [name in _traits(choice) for name in names], [0] * len(names))
        absent = table(lambda _: 0, ABSENT)
        self.register_buffer("bits", bits)
        self.register_buffer("start", table(prior or (lambda _: 0), ABSENT) - LOGITS_A_BIT * bits)
        self.register_buffer("traits", traits.flatten(0, 2).T)
        own = OWN_NOISE * torch.randn(restarts, heads, *bits.shape)
        branches = torch.randn(restarts, heads, 2)
        favoured = self.start.logsumexp(-1) - (absent - LOGITS_A_BIT * bits).logsumexp(-1)
        branches += favoured.mean(-1)
        branches[..., 1] -= LOGITS_A_BIT * TRANSPOSE_BITS
        if still:
            own[:, 0, 0, :, 0] += STILL_LEAD
            branches[:, 0, 0] += STILL_LEAD
        self.own, self.branches = nn.Parameter(own / PACE), nn.Parameter(branches / PACE)
        self.shared = nn.Parameter(SHARED_NOISE / PACE * torch.randn(restarts, heads, len(names)))

    def forward(self) -> Shares:
        logits = self.start + PACE * (self.own + (self.shared @ self.traits).view_as(self.own))
        if self.training and JITTER:
            logits = logits + JITTER * torch.randn_like(logits)
        return Shares((PACE * self.branches).softmax(-1), logits.softmax(-1))

    def length(self, shares: Shares) -> Float[Tensor, " restarts"]:
        """In bits, the expected description length of the choices, plus the gates' entropy."""
        moves = (shares.moves * (self.bits - _log2(shares.moves))).sum((-1, -2))
        turn = torch.tensor([0, TRANSPOSE_BITS], device=moves.device)
        return (shares.branches * (moves + turn - _log2(shares.branches))).sum((1, 2))

    @torch.no_grad()
    def hardened(self) -> Shares:
        """Binary masks, averaged: a head that kept several choices pools what they read."""
        kept = [share >= KEPT_SHARE * share.amax(-1, keepdim=True) for share in self()]
        return Shares(*(own / own.sum(-1, keepdim=True) for own in kept))


def _traits(choice: Choice) -> tuple[object, ...]:
    move = choice.move
    return (move.fill, move.window) if isinstance(move, Place) else (move.landmark,)


def _log2(shares: Tensor) -> Tensor:
    return (shares + 1e-9).log() / log(2)
