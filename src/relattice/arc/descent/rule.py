"""A trained LatFormer as plain values, which `Rule` runs, explains and saves."""

from itertools import combinations
from math import comb

import torch
from torch import Tensor, nn

from relattice.arc.descent.attention import Shares, look, tally
from relattice.arc.descent.encoding import Encoded, blackened, encode
from relattice.arc.descent.menu import GATES, Choice, Menu
from relattice.arc.descent.moves import Move
from relattice.arc.descent.readout import COPY, TOKENS, hard_votes
from relattice.arc.descent.sizes import Sizing
from relattice.arc.grids import COLOURS, MAX_SIDE, NOTHING
from relattice.arc.model.layer import RuleDoesNotApply
from relattice.arc.model.plan import Learned
from relattice.arc.parts import Part
from relattice.arc.scene.scene import scene_of

MOST_HEADS, MOST_MOVES, LARGEST_POWER = 8, 256, 64
"""Beyond what training gives. They bound the work that a damaged file can ask for."""


class Branch(Part):
    """The mask `rows ⊗ columns`, each factor being the mean of its moves."""

    transposed: bool
    rows: tuple[Move, ...]
    columns: tuple[Move, ...]

    def __post_init__(self) -> None:
        if not all(0 < len(moves) <= MOST_MOVES for moves in (self.rows, self.columns)):
            raise ValueError(f"expected 1 to {MOST_MOVES} moves along each axis")

    def __str__(self) -> str:
        rows, columns = (" and ".join(f"[{m}]" for m in own) for own in (self.rows, self.columns))
        return f"the {'transposed ' * self.transposed}input with rows {rows}, columns {columns}"


class Vote(Part):
    choice: int
    """A colour, with black for the background, or `COPY`."""
    power: int
    """The vote's weight is two to this power."""

    def __post_init__(self) -> None:
        if not 0 <= self.choice <= COPY or abs(self.power) > LARGEST_POWER:
            raise ValueError(f"expected a vote for a colour, received {self!r}")

    def __str__(self) -> str:
        return f"{('background', *COLOURS[1:], 'itself')[self.choice]} ({self.power:+})"


class Gaze(Part):
    """A head: where it looks, and the vote of each token that it may see."""

    branches: tuple[Branch, ...]
    votes: tuple[Vote, ...]

    def __post_init__(self) -> None:
        if [own.transposed for own in self.branches] not in ([False], [True], [False, True]):
            raise ValueError("expected a straight branch, a transposed one, or both")
        if len(self.votes) != TOKENS:
            raise ValueError(f"expected {TOKENS} votes, received {len(self.votes)}")

    def __str__(self) -> str:
        background, *colours, nothing = self.votes
        usual = max(colours, key=colours.count)
        odd = [(name, v) for name, v in zip(COLOURS[1:], colours, strict=True) if v != usual]
        voters = [("Background", background), *odd, (f"{'other ' * bool(odd)}foreground", usual)]
        votes = ", ".join(f"{name} for {vote}" for name, vote in [*voters, ("no cell", nothing)])
        return f"reads {' and '.join(map(str, self.branches))}.\n  {votes}."


class Trained(Learned):
    sizing: Sizing
    heads: tuple[Gaze, ...]
    pairs: tuple[Vote, ...]
    """The vote of each two heads where both see foreground."""

    def __post_init__(self) -> None:
        heads = len(self.heads)
        if not 0 < heads <= MOST_HEADS or len(self.pairs) != comb(heads, 2):
            raise ValueError(f"expected 1 to {MOST_HEADS} heads, and a vote for each two")
        if any(vote.choice == COPY for vote in self.pairs):
            raise ValueError("expected each two heads to vote for a colour")

    def __str__(self) -> str:
        pairs = zip(combinations(range(1, len(self.heads) + 1), 2), self.pairs, strict=True)
        return "\n".join(
            [
                f"{self.sizing}.",
                "Each cell takes the colour with most votes; (+n) marks a vote that counts 2ⁿ.",
                *(f"Head {number} {head}" for number, head in enumerate(self.heads, 1)),
                *(f"Foreground in heads {a} and {b} votes for {vote}." for (a, b), vote in pairs),
            ]
        )

    def layer(self) -> nn.Module:
        return TrainedLayer(self)

    def choices(self) -> list[list[Choice]]:
        """For each head, what its gates chose."""
        return [
            [
                Choice(branch.transposed, axis, move)
                for branch in head.branches
                for axis, moves in enumerate((branch.rows, branch.columns))
                for move in moves
            ]
            for head in self.heads
        ]


class TrainedLayer(nn.Module):
    """The network of one restart, hardened, on a menu of only the moves that it chose."""

    kept: Tensor
    single: Tensor
    paired: Tensor

    def __init__(self, trained: Trained) -> None:
        super().__init__()
        self.sizing, heads = trained.sizing, trained.choices()
        used = dict.fromkeys(choice for head in heads for choice in head)
        self.menu: Menu = [[c for c in used if (c.transposed, c.axis) == gate] for gate in GATES]
        kept = torch.zeros(1, len(heads), len(GATES), max(map(len, self.menu)))
        for gate, choices in enumerate(self.menu):
            kept[0, :, gate, : len(choices)] = torch.tensor(
                [[c in h for c in choices] for h in heads]
            )
        single = [[(vote.choice, vote.power) for vote in head.votes] for head in trained.heads]
        paired = [(vote.choice, vote.power) for vote in trained.pairs]
        self.register_buffer("kept", kept.unflatten(2, (2, 2)))
        self.register_buffer("single", torch.tensor([single]))
        self.register_buffer(
            "paired", torch.tensor(paired, dtype=torch.long).view(1, len(paired), 2)
        )

    def forward(self, grid: Tensor, background: int) -> Tensor:
        scene = scene_of(grid.cpu().numpy(), background)
        if (shape := self.sizing.of(scene)) is None:
            raise RuleDoesNotApply(
                f"the rule does not apply to this grid: '{self.sizing}' gives no canvas "
                f"of 1 to {MAX_SIDE} cells a side"
            )
        encoded = Encoded(*(part.to(grid.device) for part in encode([scene], [shape], self.menu)))
        kept = self.kept.amax((-1, -2)), self.kept
        shares = Shares(*(own / own.sum(-1, keepdim=True).clamp(min=1) for own in kept))
        total = tally(look(encoded, shares), encoded.palette, hard_votes(self.single, self.paired))
        colours = torch.as_tensor(blackened(torch.arange(NOTHING).numpy(), background))
        return colours.to(grid.device)[total[0, 0].argmax(0)].view(shape)
