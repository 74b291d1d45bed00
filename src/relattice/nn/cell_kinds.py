"""The two kinds of cell that a LatFormer reads: tokens and continuous features.

Both check an input and lay it out as `planes`, `encode` cells as vectors, `attend` to those
vectors under a mask, and `decode` the result. What a head leaves uncovered is filled with 0.
"""

from typing import Unpack

import torch
from jaxtyping import Float, Int
from torch import Tensor, nn

from relattice.functional import masked_attention
from relattice.functional.attention.arguments import covered_share, valid_batch
from relattice.functional.attention.tokens import look_up, token_shares
from relattice.functional.modes import is_traced
from relattice.lattice import Mask, expect_shape
from relattice.lattice.shapes import Shape
from relattice.nn.gates import GATE_GAIN
from relattice.nn.weights import Factory, ZeroLinear

# The probability left for a token that no head shows. It bounds the loss of a noisy cell, and
# the distance that the correction must cover to overrule the heads.
UNSEEN_PROBABILITY = 1e-3
# The share of a repainted token that is spread over all tokens. Where keeping the tokens explains
# the examples too, this price makes it win, and then it holds for tokens that they never showed.
REPAINTING_PRICE = 0.3
# Scores only reweight cells within the mask, so narrow queries and keys are enough.
SCORE_DIM = 16


class Tokens(nn.Module):
    """How every readout of tokens takes its input."""

    def __init__(self, vocab: int) -> None:
        super().__init__()
        self.vocab = vocab

    def planes(self, x: Tensor) -> Tensor:
        expect_shape("x", x, "batch", "height", "width")
        return x.unsqueeze(1)

    def encode(self, canvas: Tensor) -> Float[Tensor, "batch cells vocab"]:
        return look_up(self._one_hots(), canvas.squeeze(-1))

    def _one_hots(self) -> Tensor:
        weights = next(self.parameters())
        return torch.eye(self.vocab, dtype=weights.dtype, device=weights.device)


class TokenCells(Tokens):
    """Cells are tokens, and a head's result is a distribution over tokens.

    A gate decides whether the result keeps its tokens or goes through a learned palette. The
    palette learns as fast as the masks' gates, which would otherwise chase chance matches.
    Token 0 has a second gate, as padding covers most cells and would outvote the rest. It must
    pass both: undecided masks show it in their empty cells even where no example holds it.
    """

    def __init__(self, vocab: int, heads: int, restarts: int, **factory: Unpack[Factory]) -> None:
        super().__init__(vocab)
        self.scores = nn.Parameter(torch.empty(restarts * heads, vocab, vocab, **factory))
        self.palette = nn.Parameter(torch.empty(restarts * vocab, vocab, **factory))
        self.keep_or_repaint = nn.Parameter(torch.empty(restarts * 2, 2, **factory))
        self.reset_parameters()

    def reset_parameters(self) -> None:
        for parameter in self.parameters():
            nn.init.zeros_(parameter)

    def attend(
        self, canvas: Int[Tensor, "batch cells 1"], mask: Mask
    ) -> Float[Tensor, "batch heads out_cells vocab"]:
        asking = None if mask.shapes[0] == mask.shapes[1] else fit_cells(canvas, *mask.shapes).mT
        return token_shares(canvas.mT, self.scores, mask, asking)

    def decode(self, moved: Float[Tensor, "cells *restarts vocab"]) -> Tensor:
        vocab, one_hots, restarts = self.vocab, self._one_hots(), moved.shape[1:-1]
        gates = (GATE_GAIN * self.keep_or_repaint).softmax(dim=-1)
        _, fill, _, others = gates.view(*restarts, 4, 1).split_with_sizes([1] * 4, -2)
        repaint = others * fill.where(one_hots[:, :1] > 0, 1)
        palette = (GATE_GAIN * self.palette).softmax(dim=-1).view(*restarts, vocab, vocab)
        change = torch.add(REPAINTING_PRICE / vocab - one_hots, palette, alpha=1 - REPAINTING_PRICE)
        # A cell's shares add up to 1, so what is added to this whole table is added to each.
        table = torch.addcmul(one_hots + UNSEEN_PROBABILITY, repaint, change)
        return (torch.einsum("cri,rio->cro", moved, table) if restarts else moved @ table).log()


class FeatureCells(nn.Module):
    """Cells are vectors, and a head's result is a weighted mean of them."""

    def __init__(
        self, channels: int, heads: int, restarts: int, **factory: Unpack[Factory]
    ) -> None:
        super().__init__()
        # Equal scores at first, so that the mask alone decides.
        self.query = ZeroLinear(channels, restarts * heads * SCORE_DIM, bias=False, **factory)
        self.key = nn.Linear(channels, restarts * heads * SCORE_DIM, bias=False, **factory)

    def planes(self, x: Tensor) -> Tensor:
        expect_shape("x", x, "batch", ("channels", self.key.in_features), "height", "width")
        return x

    def encode(self, canvas: Tensor) -> Tensor:
        return canvas

    def attend(
        self, canvas: Float[Tensor, "batch cells channels"], mask: Mask
    ) -> Float[Tensor, "batch heads out_cells channels"]:
        queries, keys = (
            each.unflatten(-1, (-1, SCORE_DIM)).transpose(1, 2)
            for each in (self.query(fit_cells(canvas, *mask.shapes)), self.key(canvas))
        )
        shown = masked_attention(queries, keys, canvas.unsqueeze(1), mask)
        return shown * covered_share(mask, None, shown)

    def decode(self, moved: Tensor) -> Tensor:
        return moved


def place_cells(
    planes: Tensor, valid: Tensor | None, shape: Shape | None, inside: Tensor | None
) -> tuple[Tensor, Tensor]:
    """`planes` as `[batch, cells, dim]` on a lattice of `shape`, or of their own, and which cells
    are real: those that are `valid` and `inside` their grid."""
    batch, _, height, width = planes.shape
    shape = shape or (height, width)
    if height > shape[0] or width > shape[1]:
        raise ValueError(f"x: expected a grid of at most {shape}, received {(height, width)}")
    whole = valid is None and inside is None
    if valid is None:
        valid = planes.new_ones(batch, height, width, dtype=torch.bool)
    expect_shape("valid", valid, ("batch", batch), ("height", height), ("width", width))
    valid_batch(valid, width)
    if inside is not None:
        valid = valid & inside.to(valid.device)
    canvas = planes if whole else planes.masked_fill(~valid.unsqueeze(1), 0)
    margins = 0, shape[1] - width, 0, shape[0] - height
    if is_traced() or any(margins):  # A traced program may be given smaller grids.
        canvas, valid = nn.functional.pad(canvas, margins), nn.functional.pad(valid, margins)
    return canvas.flatten(2).mT, valid.flatten(1)


def fit_cells(cells: Tensor, shape: Shape, source: Shape) -> Tensor:
    """`[batch, cells, dim]` on the lattice `source`, cropped or padded to `shape`."""
    if shape == source:
        return cells
    margins = 0, 0, 0, shape[1] - source[1], 0, shape[0] - source[0]
    return nn.functional.pad(cells.unflatten(1, source), margins).flatten(1, 2)
