"""The learned readout of many restarts: what each head's tokens vote for, and how loudly."""

from math import comb, log

import torch
from jaxtyping import Float
from torch import Tensor, nn

from relattice.arc.descent.attention import Votes
from relattice.arc.grids import NOTHING

TOKENS = NOTHING + 1
COPY = NOTHING
"""The paint after the ten colours: the colour that the head sees, or the background if none."""
COPY_LEAD = 3.0
"""At the start a vote mostly copies, so that the loss judges the masks' own output."""
QUIET = -2.0
"""The first log-strength of `NOTHING` and of pairs."""
NOISE = 0.5
BLANK, BLANK_NOISE, UNUSED, LOUD_BITS = 0.5, 1.0, -4.0, 0.0
LOUDEST = 20.0
"""Log-strengths stay within this of 0, so that no sum of votes overflows or vanishes."""
PAINT_BITS, COLOUR_BITS = 2.0, 0.3
"""For a vote that does not copy, and for each logit that sets a colour apart from the others."""


class Readout(nn.Module):
    """Each vote has a log-strength, and a softmax over paints: the last axis holds both.

    The foreground colours share these, and each adds a correction of its own.
    """

    kinds: Tensor

    def __init__(self, restarts: int, heads: int, labels: Tensor) -> None:
        super().__init__()
        start = UNUSED * (labels[labels >= 0].bincount(minlength=NOTHING) == 0)
        self.register_buffer("kinds", torch.tensor([0, *[1] * (NOTHING - 1), 2]))
        shared = NOISE * torch.randn(restarts, heads, 3, COPY + 2)
        blank = (torch.arange(restarts) < BLANK * restarts)[:, None, None]
        shared[..., COPY] += COPY_LEAD * ~blank
        shared += BLANK_NOISE * torch.randn_like(shared) * blank[..., None]
        shared[..., :COPY] += start
        shared[:, :, 2, -1] += QUIET
        paired = NOISE * torch.randn(restarts, comb(heads, 2), NOTHING + 1)
        paired[..., -1] += QUIET
        paired[..., :COPY] += start
        self.shared, self.paired = nn.Parameter(shared), nn.Parameter(paired)
        self.own = nn.Parameter(torch.zeros(restarts, heads, NOTHING - 1, COPY + 2))

    def logits(self) -> tuple[Tensor, Tensor]:
        """Of single heads, `[restarts, heads, tokens, :]`, and of pairs, `[restarts, pairs, :]`."""
        own = nn.functional.pad(self.own, (0, 0, 1, 1))
        return self.shared.index_select(2, self.kinds) + own, self.paired

    def forward(self) -> Votes:
        single, paired = (
            logits[..., :-1].softmax(-1) * logits[..., -1:].clamp(-LOUDEST, LOUDEST).exp()
            for logits in self.logits()
        )
        return as_votes(single, paired)

    def length(self) -> Float[Tensor, " restarts"]:
        """A smooth stand-in for the description length, in bits."""
        writes = 1 - self.shared[..., :-1].softmax(-1)[..., COPY]
        return (
            LOUD_BITS * self.shared[..., -1].square().sum((1, 2))
            + PAINT_BITS * writes.sum((1, 2))
            + COLOUR_BITS * self.own.abs().sum((1, 2, 3))
        )

    @torch.no_grad()
    def hardened(self) -> list[Tensor]:
        """For single heads and for pairs, each vote's likeliest paint and its strength as a power
        of two, along the last axis."""
        hard = []
        for logits in self.logits():
            share, paint = logits[..., :-1].log_softmax(-1).max(-1)
            power = (logits[..., -1] + share).clamp(-LOUDEST, LOUDEST) / log(2)
            hard.append(torch.stack([paint, power.round().long()], dim=-1))
        return hard


def as_votes(single: Float[Tensor, "restarts heads tokens paints"], paired: Tensor) -> Votes:
    """From weights on paints to weights on colours."""
    copied = torch.eye(NOTHING, device=single.device)[[*range(NOTHING), 0]]
    return Votes(single[..., :COPY] + single[..., COPY:] * copied, paired)


def hard_votes(single: Tensor, paired: Tensor) -> Votes:
    """The votes that `Readout.hardened` stands for."""
    return as_votes(
        *(
            torch.eye(paints, device=hard.device)[hard[..., 0]] * 2.0 ** hard[..., 1:]
            for hard, paints in ((single, COPY + 1), (paired, NOTHING))
        )
    )
