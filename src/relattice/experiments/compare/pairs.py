"""Two models that differ in one layer and start from the same weights in all others."""

from collections.abc import Callable
from copy import deepcopy
from typing import Any

import torch
from torch import Tensor, nn

from relattice.experiments.compare.seeding import SEEDS, seeded
from relattice.training.examples import Examples

Build = Callable[[nn.Module], nn.Module]
MakeLayer = Callable[[], nn.Module]


class Bypass(nn.Module):
    """Stands in the layer's place. Unlike `nn.Identity`, it also takes the layer's mask."""

    def forward(self, x: Tensor, *arguments: Any, **options: Any) -> Tensor:
        return x


def build_pair(
    build: Build, layers: tuple[MakeLayer, MakeLayer], seed: int, batch: Examples, classes: int
) -> tuple[nn.Module, nn.Module]:
    """Both models, each tried on `batch`. The second takes the first's weights where names and
    shapes agree, since `build` may draw them in an order that depends on the layer."""
    plain, other = (_built(build, layer, seed, batch, classes) for layer in layers)
    theirs = other.state_dict(keep_vars=True)
    for name, weights in plain.state_dict(keep_vars=True).items():
        twin = theirs.get(name)
        if not isinstance(twin, Tensor) or twin.shape != weights.shape:
            continue
        if twin is not weights:
            twin.detach().copy_(weights.detach())
        elif twin.requires_grad or not isinstance(twin, nn.Parameter):
            raise ValueError(
                f"build: expected a new model at each call, but {name} is shared, so one run would "
                "train the next one's. Use copy.deepcopy(model)"
            )
    return plain, other


def _built(build: Build, make: MakeLayer, seed: int, batch: Examples, classes: int) -> nn.Module:
    if isinstance(make, nn.Module) or isinstance(build, nn.Module):
        raise ValueError("expected functions that make a model and a layer, received a module")
    # From the far end, or the layer would repeat the first weights of the model around it.
    with seeded(SEEDS - 1 - seed):
        layer = deepcopy(make())  # in case it returns one that an earlier seed would train
    with seeded(seed):
        model = build(layer)
        # By type, since nn.TransformerEncoder makes copies.
        if not any(isinstance(part, type(layer)) for part in model.modules()):
            raise ValueError("build: expected a model that holds the layer which it is given")
        if (weights := next(model.parameters(), None)) is None:
            raise ValueError("build: expected a model with weights of its own, received none")
        with torch.no_grad():
            scores = model.eval()(*batch.for_model(weights.device).inputs)
    if not (isinstance(scores, Tensor) and scores.ndim == 2 and scores.shape[1] >= classes):
        received = list(scores.shape) if isinstance(scores, Tensor) else type(scores).__name__
        raise ValueError(f"expected scores [batch, at least {classes}], received {received}")
    return model
