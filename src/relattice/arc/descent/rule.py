"""A trained LatFormer as plain values, which `Rule` runs, explains and saves."""

from torch import nn

from relattice.arc.descent.encoding import TILES
from relattice.arc.descent.menu import Choice
from relattice.arc.descent.moves import Move
from relattice.arc.descent.readout import COPY, TOKENS
from relattice.arc.descent.sizes import Sizing
from relattice.arc.grids import COLOURS
from relattice.arc.model.plan import Learned
from relattice.arc.parts import Part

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
    tiles: tuple[int, ...] = ()
    """If any, the only tiles of the output in which it looks, numbered row by row."""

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
        tiles = ", ".join(f"({tile // TILES + 1}, {tile % TILES + 1})" for tile in self.tiles)
        where = f", in tiles {tiles}" * bool(tiles)
        return f"reads {' and '.join(map(str, self.branches))}{where}.\n  {votes}."


class JointVote(Part):
    """Cast where two heads see foreground, or where one head sees it as well as background."""

    first: int
    second: int
    vote: Vote

    def __str__(self) -> str:
        if self.first == self.second:
            return f"Foreground with background in head {self.first + 1} votes for {self.vote}."
        return f"Foreground in heads {self.first + 1} and {self.second + 1} votes for {self.vote}."


class Trained(Learned):
    sizing: Sizing
    heads: tuple[Gaze, ...]
    joint: tuple[JointVote, ...] = ()

    def __post_init__(self) -> None:
        if not 0 < len(self.heads) <= MOST_HEADS:
            raise ValueError(f"expected 1 to {MOST_HEADS} heads, received {len(self.heads)}")
        for own in self.joint:
            if not 0 <= own.first <= own.second < len(self.heads) or own.vote.choice == COPY:
                raise ValueError(f"expected two heads that vote for a colour, received {own!r}")

    def __str__(self) -> str:
        lines = [f"{self.sizing}."]
        lines += [f"Head {number} {head}" for number, head in enumerate(self.heads, 1)]
        lines += map(str, self.joint)
        lines += ["Each cell takes the colour with most votes. A vote marked (n) counts 2ⁿ."]
        return "\n".join(lines)

    def layer(self) -> nn.Module:
        from relattice.arc.descent.layer import TrainedLayer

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
