"""Weights that release 0.1.0 stored must load strictly and give that release's outputs.

Each file in `format-1/` holds a `state_dict` under `weights.`, the keyword arguments of one call
under `inputs.`, and its result as `output`; a layer with gates adds `hardened`. Never rewrite them.
The file of a later layer is from the version that added it.
"""

from functools import partial
from pathlib import Path

import pytest
import torch
from safetensors.torch import load_file
from torch.nn.functional import gelu
from torch.testing import assert_close

import relattice
from relattice.lattice import ReflectionExpert, RotationExpert, TranslationExpert
from relattice.nn import (
    ContextAdapter,
    ContextNorm,
    InLay,
    LatFormer,
    LatticeAttention,
    LatticeInLay,
    LocalInLay,
    MaskGenerator,
    PatchInLay,
    WindowInLay,
)

FOLDER = Path(__file__).parent / "format-1"
FEW = {"experts": [ReflectionExpert(), TranslationExpert(cyclic=True)]}
TURNS = {"experts": [RotationExpert()]}
LAYERS = {
    "adapter": partial(ContextAdapter, 8, 3, 64),
    "norm": partial(ContextNorm, 8),
    "norm-causal": partial(ContextNorm, 8, causal=True),
    "inlay": partial(InLay, 8, 6, 2),
    "inlay-normed": partial(InLay, 8, 6, 2, head_input="all", context_norm=True, output="concat"),
    "inlay-position": partial(InLay, 8, heads=2, symbols="position", causal=True, output="add"),
    "inlay-offset": partial(InLay, 8, heads=2, symbols="offset", reach=2),
    "patches": partial(PatchInLay, 1, (9, 12)),
    "local": partial(LocalInLay, 3),
    "window": partial(WindowInLay, 3),
    "actions": partial(LatticeInLay, 8, 4, 2),
    "masks": partial(MaskGenerator, (3, 3), 8, 2),
    "tokens": partial(LatFormer, (4, 4), vocab=5),
    "tokens-input": partial(LatFormer, (3, 4), vocab=5, dim=8, heads=2, gates="input", **FEW),
    "features": partial(LatFormer, (3, 5), channels=2, dim=8, heads=2),
    "features-context": partial(
        LatFormer, (4, 4), channels=2, dim=8, gates="context", context_dim=3, **TURNS
    ),
    "block": partial(LatticeAttention, 8, 2, (3, 3), class_tokens=1),
    "block-input": partial(
        LatticeAttention, 8, 2, (2, 3), gates="input", norm_first=True, activation=gelu, **FEW
    ),
    "block-causal": partial(LatticeAttention, 8, 2, (6,), dim_feedforward=8, batch_first=False),
}


def section(stored, prefix):
    return {key.removeprefix(prefix): x for key, x in stored.items() if key.startswith(prefix)}


def results(layer, inputs):
    """The output, and for a layer with gates the output once they are hard."""
    if isinstance(layer, MaskGenerator):
        soft, layer.hard = layer(**inputs).dense(), True
        return {"output": soft, "hardened": layer(**inputs).dense()}
    soft = {"output": layer(**inputs)}
    return soft | {"hardened": layer.harden()(**inputs)} if hasattr(layer, "harden") else soft


def test_every_public_layer_has_stored_weights():
    assert {build.func.__name__ for build in LAYERS.values()} == set(relattice.nn.__all__)
    assert {file.stem for file in FOLDER.iterdir()} == set(LAYERS)


@pytest.mark.parametrize("name", LAYERS)
@torch.no_grad()
def test_stored_weights_give_the_stored_outputs(name):
    stored, layer = load_file(FOLDER / f"{name}.safetensors"), LAYERS[name]()
    layer.load_state_dict(section(stored, "weights."), strict=True)
    expected = {key: x for key, x in stored.items() if "." not in key}
    assert_close(results(layer, section(stored, "inputs.")), expected, atol=1e-4, rtol=1e-4)
