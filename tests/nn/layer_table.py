"""Every public layer with its inputs. A row here puts a layer through all the generic tests."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import pytest
import torch
from torch import nn

from relattice import ContextNorm, InLay, LatFormer, LatticeAttention, LatticeInLay, PatchInLay
from relattice.lattice import Placement, Pool, ReflectionExpert, RotationExpert, TranslationExpert
from relattice.nn import ContextAdapter, LocalInLay, WindowInLay

# (batch, length): programs are traced at the first, and must serve the others.
TRACED, OTHER_SIZES = (3, 4), [(2, 7), (5, 2), (1, 3)]
LONGEST = 7


def real(*shape):
    """A mask with padding in the middle of the first sample."""
    return torch.arange(torch.Size(shape).numel()).view(shape) != 1


def objects(batch, length):
    return torch.randn(batch, length, 8), real(batch, length)


def classified(batch, length):
    return torch.randn(batch, length, 8), torch.randn(batch, length, 3)


def images(batch, _):
    return (torch.randn(batch, 2, 9, 12),)


def any_images(batch, length):
    return (torch.randn(batch, 2, 5, 2 + length),)


def tokens(batch, length):
    return torch.randint(5, (batch, 1, length)), real(batch, 1, length)


def grids(batch, _):
    """Without a layout, a program serves one size of grid."""
    return (torch.randint(3, (batch, 2, 3)),)


def features(batch, length):
    return (torch.randn(batch, 2, 2, length),)


def cells(batch, _):
    return (torch.randn(batch, 5, 8),)


def pictures(batch, length):
    """Turns of one texture, so that the best action of each pair is beyond doubt."""
    texture = nn.functional.avg_pool2d(torch.rand(batch, 2, 14, 14), 3, stride=1)
    turned = torch.stack([texture.rot90(turns, (2, 3)) for turns in range(length)], dim=1)
    return (turned + 0.02 * torch.randn_like(turned),)


@dataclass(frozen=True)
class Case:
    build: Callable[..., nn.Module]
    inputs: Callable[[int, int], tuple[torch.Tensor, ...]]
    hard: bool = False

    def layer(self, **factory):
        layer = self.build(**factory)
        return layer.harden() if self.hard else layer


# Every kind of step, with few branches, since tracing time grows with them.
GATES = {"gates": "input", "experts": [ReflectionExpert(), TranslationExpert()]}
TURNS = [RotationExpert()]
FEW = {"moves": [Placement(), Placement("tiled", flip=True, shift=1), Pool()], "restarts": 2}
SMOOTH = {
    "adapter": (partial(ContextAdapter, 8, 3, 16), classified),
    "norm": (partial(ContextNorm, 8, causal=True), objects),
    "learned": (partial(InLay, 8, LONGEST, 2, context_norm=True), objects),
    "position": (partial(InLay, 8, heads=2, symbols="position", causal=True), objects),
    "offset": (partial(InLay, 8, heads=2, symbols="offset", reach=2), objects),
    "patches": (partial(PatchInLay, 2, (9, 12)), images),
    "local": (partial(LocalInLay, 2, reaches=(2,)), any_images),
    "window": (partial(WindowInLay, 2, heads=2), any_images),
}
GATED = {
    "tokens": (partial(LatFormer, (1, LONGEST), vocab=5, **GATES), tokens),
    "features": (partial(LatFormer, (2, LONGEST), channels=2, restarts=2, **GATES), features),
    "votes": (partial(LatFormer, vocab=3, heads=2, readout="tiled", **FEW), grids),
    "block": (partial(LatticeAttention, 8, 2, (2, 2), class_tokens=1, experts=TURNS), cells),
}
CASES = {
    **{name: Case(*row) for name, row in SMOOTH.items()},
    **{f"{name}-soft": Case(*row) for name, row in GATED.items()},
    **{f"{name}-hard": Case(*row, hard=True) for name, row in GATED.items()},
    "actions": Case(partial(LatticeInLay, 8, LONGEST, 2), pictures),
}
every_layer = pytest.mark.parametrize("name", CASES)


def make(name, seed=0):
    """A layer and its inputs. Weights that start at zero would hide all that lies behind them."""
    torch.manual_seed(seed)
    case = CASES[name]
    layer = case.layer()
    for parameter in layer.parameters():
        parameter.data += 0.02 * torch.randn_like(parameter)
    return layer, case.inputs(*TRACED)


def results(function, layer, inputs):
    """The output, and the gradients of the weights and of the input."""
    x, *others = inputs
    x = x.detach().requires_grad_(x.is_floating_point())
    output = function(x, *others)
    leaves = [tensor for tensor in (x, *layer.parameters()) if tensor.requires_grad]
    return output, *torch.autograd.grad(output.sin().sum(), leaves, materialize_grads=True)


def assert_near(actual, expected, tolerance=1e-4):
    assert actual.shape == expected.shape
    assert (actual - expected).norm() <= tolerance * expected.norm()
