"""One small network that judges every attribute of every region, as in Wu et al.'s SCL (2020)."""

from itertools import pairwise

import torch
from jaxtyping import Float
from torch import Tensor, nn

from relattice.models.raven.encoders import CANDIDATES, CONTEXT
from relattice.nn.inlay import INITIAL_GAIN, InLay

ROWS = COLUMNS = 3
# Added to an attribute's variance, so that a constant one is not blown up into noise.
VARIANCE_FLOOR = 0.01


class SharedRuleModel(nn.Module):
    """Scores a candidate by how alike it makes the three rows, summed over the attributes.

    An attribute is standardised over the eight given panels. One network describes each row of
    three values, InLay relates the rows, and another network gives the score.

    Args:
        encoder: Gives the `Attributes` of a batch of problems.
        dim: Features of a row.
        heads: Of InLay. With None there is no InLay, and the rows are scored as they are described.
        candidates_only: Show the candidates in place of the given panels. Whatever such a model
            scores above chance, the answer sets gave away.
    """

    def __init__(
        self, encoder: nn.Module, dim: int, heads: int | None, *, candidates_only: bool = False
    ) -> None:
        super().__init__()
        self.encoder, self.candidates_only = encoder, candidates_only
        self.describe_row = _network(COLUMNS, 2 * dim, dim)
        self.score = _network(ROWS * dim, 4 * dim, 2 * dim, 1)
        self.relate = nn.Identity() if heads is None else _row_similarities(dim, heads)

    def forward(
        self, panels: Float[Tensor, "batch 16 ..."], branches: Tensor | None = None
    ) -> Float[Tensor, "batch 8"]:
        """`branches`, which tell a `RavenModel` the layout, are not looked at."""
        if self.candidates_only:
            panels = torch.cat([panels[:, CONTEXT:]] * 2, dim=1)
        values, problems = self.encoder(panels)
        given = values[:, :CONTEXT]
        centre = given.mean(dim=1, keepdim=True)
        variance = (given - centre).square().mean(dim=1, keepdim=True)
        values = (values - centre) * (variance + VARIANCE_FLOOR).rsqrt()

        # The two whole rows are described once, for all candidates.
        whole, begun, offered = values.tensor_split([2 * COLUMNS, CONTEXT], dim=1)
        above = self.describe_row(whole.unflatten(1, (2, COLUMNS)))
        last = self.describe_row(_with_each(begun, offered))
        rows = self.relate(_with_each(above, last).flatten(0, 1))
        scores = self.score(rows.flatten(1)).view(-1, CANDIDATES)
        return scores.new_zeros(len(panels), CANDIDATES).index_add(0, problems, scores)


@torch.no_grad()
def _row_similarities(dim: int, heads: int) -> InLay:
    """InLay that starts as a similarity, at unit gain since the rows' features start small.

    It has no context norm, which would make three rows that are nearly alike look different.
    """
    layer = InLay(dim, ROWS, heads)
    layer.key.copy_(layer.query.div_(INITIAL_GAIN))
    return layer


def _with_each(
    first: Float[Tensor, "batch objects *dim"], last: Float[Tensor, "batch candidates *dim"]
) -> Float[Tensor, "batch candidates objects+1 *dim"]:
    shared = first[:, None].expand(-1, CANDIDATES, *first.shape[1:])
    return torch.cat([shared, last[:, :, None]], dim=2)


def _network(*widths: int) -> nn.Module:
    layers = [each for pair in pairwise(widths) for each in (nn.Linear(*pair), nn.ReLU())]
    return nn.Sequential(*layers[:-1])
