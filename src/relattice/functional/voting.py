"""A readout for token grids: what the heads see votes for each output cell's token.

Token 0 is the background, and all others are foreground. The voters are the tokens and, last, a
missing cell. The candidates are the tokens and then `RELATIVE_CANDIDATES`.
"""

from typing import NamedTuple

import torch
from einops import rearrange
from jaxtyping import Bool, Float, Int
from torch import Tensor
from torch.nn.functional import pad

from relattice.functional.modes import is_traced

RELATIVE_CANDIDATES = ("itself", "the commonest foreground", "the rarest foreground")
"""A missing cell that votes for itself gets the background."""
LEAST_MISSING = 1e-5
"""A mask that falls short of a whole cell by less than this does so by rounding."""


class Votes(NamedTuple):
    """The weight that each candidate gets from each voter."""

    single: Float[Tensor, "restarts heads voters candidates"]
    paired: Float[Tensor, "restarts pairs vocab"]
    """From two heads that both see foreground or, for a head with itself, from one that sees both
    foreground and background. In the order of `head_pairs`."""


class TokenPlanes(NamedTuple):
    """Each grid as a plane for each token that it holds, which are often far fewer than `vocab`."""

    planes: Float[Tensor, "batch planes cells"]
    """The background, then the foreground by falling count. Those left over are empty."""
    tokens: Int[Tensor, "batch planes"]
    """The token of each plane."""
    extremes: Int[Tensor, "batch 2"]
    """The commonest and the rarest foreground token; 0 where there is none."""


def head_pairs(heads: int) -> list[tuple[int, int]]:
    """Each head with itself and with every later one."""
    return [(first, second) for first in range(heads) for second in range(first, heads)]


def token_planes(
    one_hots: Float[Tensor, "batch cells vocab"], valid: Bool[Tensor, "batch cells"]
) -> TokenPlanes:
    """Of tokens that are equally frequent, the lower counts as the commoner."""
    planes, vocab = one_hots.mT * valid.unsqueeze(1), one_hots.shape[-1]
    counts, tokens = planes.sum(-1).long(), torch.arange(vocab, device=planes.device)
    held = (counts > 0) & (tokens > 0)
    ranks = torch.where(held, counts * vocab - tokens, 0)
    rarest = torch.where(held, ranks, ranks.amax(1, keepdim=True) + 1).argmin(1)
    extremes = torch.stack([ranks.argmax(1), rarest], dim=1)
    if is_traced() or planes.is_meta or not len(planes):  # Shapes may not depend on the values.
        return TokenPlanes(planes, tokens.expand_as(counts), extremes)
    foreground = ranks[:, 1:].topk(int(held.sum(1).max())).indices + 1
    tokens = pad(foreground, (1, 0))
    return TokenPlanes(planes.take_along_dim(tokens.unsqueeze(-1), 1), tokens, extremes)


def count_votes(
    shown: Float[Tensor, "batch restarts heads planes cells"],
    grids: TokenPlanes,
    votes: Votes,
    weights: Float[Tensor, "batch restarts heads cells"] | None = None,
) -> Float[Tensor, "batch restarts vocab cells"]:
    """Each token's votes, from how much of each plane each head is `shown`, times `weights`.

    Without pairs, and with each token voting for itself, this is masked attention over all heads
    at once, with a score for each head and token.
    """
    heads, vocab = shown.shape[2], votes.paired.shape[-1]
    background, foreground = shown[:, :, :, 0], shown[:, :, :, 1:].sum(3)
    missing = torch.threshold(1 - background - foreground, LEAST_MISSING, 0)
    if weights is not None:
        shown = shown * weights.unsqueeze(3)
        background, foreground, missing = (x * weights for x in (background, foreground, missing))
    first, second = torch.triu_indices(heads, heads, device=shown.device)  # As in `head_pairs`.
    kinds = torch.cat([foreground, background], dim=2)
    both = kinds.index_select(2, first) * kinds.index_select(2, second + heads * (first == second))

    voters = pad(grids.tokens, (0, 1), value=vocab)
    cast = rearrange(votes.single[:, :, voters], "r h b p c -> b r h p c")
    named, itself, relative = cast.split([vocab, 1, 2], dim=-1)
    own, extremes = (
        (each.unsqueeze(-1) == torch.arange(vocab, device=each.device)).to(cast.dtype)[
            :, None, None
        ]
        for each in (voters % vocab, grids.extremes)
    )
    cast = named + itself * own + relative @ extremes
    paired = votes.paired.expand(cast.shape[0], -1, -1, -1)
    cast = torch.cat([cast[:, :, :, :-1].flatten(2, 3), cast[:, :, :, -1], paired], dim=2)
    return cast.mT @ torch.cat([shown.flatten(2, 3), missing, both], dim=2)
