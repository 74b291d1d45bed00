"""Exact scoring where the action depends on the input: a colour picks one of two."""

from collections.abc import Callable

from jaxtyping import Float, Int
from torch import Tensor, nn

from relattice.nn.latformer import LatFormer

Grids = Int[Tensor, "batch height width"]


class Switch(nn.Module):
    """One model for the grids that hold `token`, and another for the rest."""

    def __init__(self, token: int, present: nn.Module, absent: nn.Module) -> None:
        super().__init__()
        self.token, self.present, self.absent = token, present, absent

    def forward(self, x: Grids) -> Float[Tensor, "batch vocab height width"]:
        return self.present(x).where(_holds(x, self.token)[:, None, None, None], self.absent(x))


def solve_switch(new_model: Callable[[], LatFormer], x: Grids, y: Grids) -> nn.Module:
    """The single action or the switch with the fewest wrong cells. Of equals, a single action
    wins, and then the token that covers the fewest cells, as a marker is small."""

    def solved(x: Grids, y: Grids) -> tuple[nn.Module, int]:
        model = new_model().solve(x, y).harden()
        return model, int((model.actions()[0][0](x) != y).sum())

    best, fewest = solved(x, y)
    tokens, counts = x.unique(return_counts=True)
    for token in tokens[counts.argsort(stable=True)].tolist():
        if fewest and not (holds := _holds(x, token)).all():
            present, absent = (solved(x[part], y[part]) for part in (holds, ~holds))
            if (wrong := present[1] + absent[1]) < fewest:
                best, fewest = Switch(token, present[0], absent[0]), wrong
    return best


def _holds(x: Grids, token: int) -> Tensor:
    return (x == token).flatten(1).any(dim=1)
