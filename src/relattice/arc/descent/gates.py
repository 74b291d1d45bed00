"""The learned gates of many restarts, side by side."""

from collections.abc import Callable
from math import log

import torch
from jaxtyping import Float
from torch import Tensor, nn

from relattice.arc.descent.attention import Shares
from relattice.arc.descent.encoding import TILES
from relattice.arc.descent.menu import Choice, Menu
from relattice.arc.descent.moves import Place

Prior = Callable[[Choice], float]
"""A logit to add to a choice, such as one that a description of the task suggests."""

LOGITS_A_BIT = 1.4
"""The gates start on the simple moves."""
TRANSPOSE_BITS = 1.0
PACE = 0.4
"""Of the gates against the readout. Faster ones close before the readout has found its sign."""
OWN_NOISE, SHARED_NOISE = 0.5, (0.5, 2.5)
"""At the start, so that heads differ. The second grows from the first restart to the last."""
JITTER = 0.7
"""Noise on the logits at every step, so that no fit can rest on a delicate mixture of moves."""
STILL_LEAD = 8.0
"""The logits by which the identity leads in a head that starts out reading the cell itself."""
KEPT_SHARES = (0.25, 0.04)
"""Hardening keeps the choices with at least this much of the leader's share. It is done once for
each, since a move that few cells need has a small share, like one that none needs."""
ABSENT = -50.0
"""The logit of the padding that makes the gates equally long."""


class Gates(nn.Module):
    """A softmax over each axis's moves, and one over the input as it is and transposed.

    A move's logit is its own plus one for its fill and one for its window, which all four gates
    of a head share: rows and columns mostly move alike. With `still`, the first head starts as
    the plain `x` of `f(g∘x, x)`. With `tiled`, a softmax over the heads assigns each tile.
    """

    bits: Tensor
    start: Tensor
    traits: Tensor

    def __init__(
        self,
        menu: Menu,
        restarts: int,
        heads: int,
        *,
        still: bool = False,
        tiled: bool = False,
        prior: Prior | None = None,
    ) -> None:
        super().__init__()
        names = list(dict.fromkeys(name for gate in menu for c in gate for name in _traits(c)))
        traits = _table(menu, lambda c: [name in _traits(c) for name in names], [0] * len(names))
        plain = _table(menu, lambda choice: -LOGITS_A_BIT * choice.move.bits, ABSENT)
        self.register_buffer("bits", _table(menu, lambda choice: choice.move.bits, 0))
        self.register_buffer("start", plain + _table(menu, prior or (lambda _: 0), 0))
        self.register_buffer("traits", traits.flatten(0, 2).T)

        own = OWN_NOISE * torch.randn(restarts, heads, *plain.shape)
        shared = torch.randn(restarts, heads, len(names))
        shared *= torch.linspace(*SHARED_NOISE, restarts)[:, None, None]
        favoured = (self.start.logsumexp(-1) - plain.logsumexp(-1)).mean(-1)
        branches = favoured + torch.randn(restarts, heads, 2)
        branches[..., 1] -= LOGITS_A_BIT * TRANSPOSE_BITS
        if still:
            own[:, 0, 0, :, 0] += STILL_LEAD
            branches[:, 0, 0] += STILL_LEAD
        self.own, self.shared = nn.Parameter(own / PACE), nn.Parameter(shared / PACE)
        self.branches = nn.Parameter(branches / PACE)
        self.tiles = nn.Parameter(torch.randn(restarts, heads, TILES**2) / PACE) if tiled else None

    def forward(self) -> Shares:
        logits = self.start + PACE * (self.own + (self.shared @ self.traits).view_as(self.own))
        if self.training:
            logits = logits + JITTER * torch.randn_like(logits)
        tiles = None if self.tiles is None else (PACE * self.tiles).softmax(1)
        return Shares((PACE * self.branches).softmax(-1), logits.softmax(-1), tiles)

    def length(self) -> Float[Tensor, " restarts"]:
        """In bits, the expected description length of the choices, plus the gates' entropy."""
        branches, moves, _ = self()
        bits = (moves * (self.bits - _log2(moves))).sum((-1, -2))
        turn = torch.tensor([0, TRANSPOSE_BITS], device=bits.device)
        return (branches * (bits + turn - _log2(branches))).sum((1, 2))

    @torch.no_grad()
    def hardened(self) -> Shares:
        """Binary masks, averaged: a head that kept several choices pools what they read.

        All restarts come once for each of `KEPT_SHARES`.
        """
        branches, moves, tiles = self.eval()()
        if tiles is not None:
            tiles = (tiles == tiles.amax(1, keepdim=True)).float().repeat(len(KEPT_SHARES), 1, 1)
        return Shares(_evened(branches), _evened(moves), tiles)


def _evened(shares: Tensor) -> Tensor:
    kept = torch.cat([shares >= least * shares.amax(-1, keepdim=True) for least in KEPT_SHARES])
    return kept / kept.sum(-1, keepdim=True)


def _table(menu: Menu, value: Callable[[Choice], object], padding: object) -> Tensor:
    length = max(map(len, menu))
    rows = [[*map(value, gate), *[padding] * (length - len(gate))] for gate in menu]
    return torch.tensor(rows, dtype=torch.float32).unflatten(0, (2, 2))


def _traits(choice: Choice) -> tuple[object, ...]:
    move = choice.move
    return (move.fill, move.window) if isinstance(move, Place) else (move.landmark,)


def _log2(shares: Tensor) -> Tensor:
    return (shares + 1e-9).log() / log(2)
