"""Figure 2a of the InLay paper: an encoder, then InLay or not, then a predictor."""

import torch
from jaxtyping import Float
from torch import Tensor, nn

from relattice.nn.context_norm import ContextNorm
from relattice.nn.inlay import HeadInput, InLay


class RelationalModel(nn.Module):
    def __init__(self, encoder: nn.Module, predictor: nn.Module, relate: nn.Module) -> None:
        super().__init__()
        self.encoder, self.relate, self.predictor = encoder, relate, predictor

    def forward(
        self, panels: Float[Tensor, "batch panels channels height width"]
    ) -> Float[Tensor, "batch classes"]:
        objects = self.encoder(panels.flatten(0, 1)).unflatten(0, panels.shape[:2])
        return self.predictor(self.relate(objects))


def relation_layer(
    dim: int,
    objects: int,
    heads: int,
    *,
    inlay: bool,
    symmetric_start: bool,
    head_input: HeadInput = "all",
) -> nn.Module:
    """InLay with its context norms, or the context norm alone that the paper's plain arms have."""
    if not inlay:
        return ContextNorm(dim)
    layer = InLay(dim, objects, heads, head_input=head_input, context_norm=True)
    if symmetric_start:
        start_symmetric(layer.query, layer.key)
    return layer


@torch.no_grad()
def start_symmetric(query: Tensor, key: Tensor) -> None:
    """Set the keys' weights equal to the queries'. Each relation then starts as a similarity, and
    stays one along the directions that the training objects never vary in."""
    key.copy_(query)
