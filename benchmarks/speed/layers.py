"""The modules, each against the same weights in the formula that a user would write."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any
from unittest.mock import patch

import torch
from torch import Tensor, nn
from torch.nn.functional import fold, unfold

import relattice
from benchmarks.speed import dense_attention, indirection
from benchmarks.speed.cases import COMPILED, LITERAL, OURS, SDPA, Case, compile_for_one_shape
from relattice.functional import window_indirection_reference
from relattice.functional.attention.arguments import covered_share
from relattice.functional.inlay.normalization import EPSILON
from relattice.lattice import Mask
from relattice.nn import cell_kinds, lattice_self_attention

Rivals = dict[str, Callable[[Tensor], Tensor]]


@dataclass(frozen=True)
class Layer:
    build: partial[nn.Module]
    input_shape: tuple[int, ...]

    def __str__(self) -> str:
        named = [f"{name}={value}" for name, value in self.build.keywords.items()]
        call = f"{self.build.func.__name__}({', '.join([*map(str, self.build.args), *named])})"
        return f"`{call}` on {'×'.join(map(str, self.input_shape))}"

    def case(self, device: Any, dtype: torch.dtype, compiled: bool = True) -> Case:
        torch.manual_seed(0)
        layer = self.build()
        for weights in layer.parameters():
            weights.data += 0.02 * torch.randn_like(weights)  # Zeros would hide disagreements.
        layer = layer.to(device, dtype)
        if vocab := self.build.keywords.get("vocab"):
            x = torch.randint(vocab, self.input_shape).to(device)
        else:
            x = torch.rand(self.input_shape).to(device, dtype).requires_grad_()
        rivals: Rivals = {OURS: layer}
        if isinstance(layer, relattice.LatFormer | relattice.LatticeAttention):
            rivals |= _with_dense_attention(layer, compiled)
        elif formula := FORMULAS.get(type(layer)):
            rivals[LITERAL] = partial(formula, layer)
            if compiled:
                rivals[COMPILED] = partial(compile_for_one_shape(formula), layer)
        inputs = [tensor for tensor in (x, *layer.parameters()) if tensor.requires_grad]
        return Case({name: partial(rival, x) for name, rival in rivals.items()}, inputs)


@dataclass(frozen=True)
class BesideTransformer:
    """What a lattice costs over ordinary attention. The two layers compute different things."""

    side: int
    batch: int = 16
    dim: int = 64
    heads: int = 4

    def __str__(self) -> str:
        return f"`LatticeAttention` at {self.side}×{self.side}, beside PyTorch's encoder layer"

    def case(self, device: Any, dtype: torch.dtype, compiled: bool = True) -> Case:
        torch.manual_seed(0)
        ours = relattice.LatticeAttention(self.dim, self.heads, (self.side, self.side))
        hidden = ours.linear1.out_features
        plain = nn.TransformerEncoderLayer(self.dim, self.heads, hidden, 0, batch_first=True)
        layers = nn.ModuleDict({OURS: ours, "TransformerEncoderLayer": plain}).to(device, dtype)
        x = torch.rand(self.batch, self.side**2, self.dim).to(device, dtype).requires_grad_()
        rivals = {name: partial(layer, x) for name, layer in layers.items()}
        return Case(rivals, [x, *layers.parameters()], same_values=False)


def _inlay(layer: Any, x: Tensor) -> Tensor:
    return indirection.literal(x, layer.query, layer.key, layer.symbol_network(layer.symbols))


def _patch_inlay(layer: Any, images: Tensor) -> Tensor:
    window = {"kernel_size": layer.patch_size, "stride": layer.stride}
    patches = unfold(images, **window).unflatten(1, (layer.channels, -1)).permute(0, 3, 2, 1)
    redrawn = _inlay(layer.inlay, patches.flatten(2)).view(patches.shape)
    redrawn = redrawn.permute(0, 3, 2, 1).flatten(1, 2)
    overlap = fold(torch.ones_like(redrawn[:1]), images.shape[2:], **window)
    return fold(redrawn, images.shape[2:], **window) / overlap


def _context_norm(layer: Any, x: Tensor) -> Tensor:
    centred = x - x.mean(-2, keepdim=True)
    variance = centred.square().mean(-2, keepdim=True)
    return centred / (variance + EPSILON).sqrt() * layer.weight + layer.bias


def _window(layer: Any, images: Tensor) -> Tensor:
    learned = isinstance(layer, relattice.WindowInLay)
    weights = (layer.symbols, layer.query, layer.key) if learned else (layer.symbols,)
    return window_indirection_reference(
        images, *weights, cell_size=layer.cell_size, reaches=layer.reaches, context_norm=learned
    )


FORMULAS = {
    relattice.InLay: _inlay,
    relattice.PatchInLay: _patch_inlay,
    relattice.ContextNorm: _context_norm,
    relattice.LocalInLay: _window,
    relattice.WindowInLay: _window,
}


def _with_dense_attention(layer: nn.Module, compiled: bool) -> Rivals:
    """The same layer, gates included, with its attention op replaced by a dense formula."""
    formulas = {LITERAL: dense_attention.literal, SDPA: dense_attention.sdpa_under}
    if compiled:
        formulas[COMPILED] = compile_for_one_shape(dense_attention.rearranged)

    def run(formula: Callable[..., Tensor], x: Tensor) -> Tensor:
        def on_features(q: Tensor, k: Tensor, v: Tensor, mask: Mask, **_: object) -> Tensor:
            return formula(q, k, v, dense_attention.matrix(mask).to(v.dtype))

        def on_tokens(tokens: Tensor, scores: Tensor, mask: Mask, _: None) -> Tensor:
            one_hots = torch.eye(scores.shape[-1]).to(scores)
            present = one_hots[tokens]
            shown = on_features(present @ scores * len(one_hots) ** 0.5, present, present, mask)
            return torch.lerp(one_hots[0], shown, covered_share(mask, None, shown))

        with (
            patch.object(cell_kinds, "token_shares", on_tokens),
            patch.object(cell_kinds, "masked_attention", on_features),
            patch.object(lattice_self_attention, "masked_attention", on_features),
        ):
            return layer(x)

    return {name: partial(run, formula) for name, formula in formulas.items()}


NORMS = [
    Layer(partial(relattice.ContextNorm, 128), (32, 7, 128)),
    Layer(partial(relattice.ContextNorm, 240), (12, 150, 240)),
]
LAYERS = [
    Layer(partial(relattice.InLay, 128, 7), (32, 7, 128)),
    Layer(partial(relattice.InLay, 240, 150, heads=6), (12, 150, 240)),
    Layer(partial(relattice.PatchInLay, 3, 32), (32, 3, 32, 32)),
    Layer(partial(relattice.PatchInLay, 3, 96, heads=8), (4, 3, 96, 96)),
    Layer(partial(relattice.LatFormer, (10, 10), vocab=10), (4, 10, 10)),
    Layer(partial(relattice.LatFormer, (30, 30), vocab=10), (4, 30, 30)),
    Layer(partial(relattice.LatFormer, (22, 22), channels=3), (8, 3, 22, 22)),
    Layer(partial(relattice.LatticeAttention, 64, 4, (8, 8)), (16, 64, 64)),
    Layer(partial(relattice.LatticeAttention, 64, 4, (22, 22)), (4, 484, 64)),
    BesideTransformer(8),
    Layer(partial(relattice.LatticeInLay, 64, 7), (1, 7, 1, 32, 32)),
    Layer(partial(relattice.LatticeInLay, 64, 7), (8, 7, 3, 32, 32)),
    Layer(partial(relattice.LocalInLay, 3), (32, 3, 32, 32)),
    Layer(partial(relattice.LocalInLay, 3), (3, 3, 200, 150)),
    Layer(partial(relattice.WindowInLay, 3), (32, 3, 32, 32)),
    Layer(partial(relattice.WindowInLay, 3), (3, 3, 200, 150)),
]
