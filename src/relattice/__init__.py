"""InLay and LatFormer for PyTorch, with an ARC solver, picture alignment and adaptation.

Exports load on first use, so that the command line starts without importing torch.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from relattice import arc, functional, lattice, nn
    from relattice.alignment import find_action
    from relattice.experiments.compare.comparison import compare
    from relattice.lattice import LatticeMask
    from relattice.nn import (
        ContextAdapter,
        ContextNorm,
        InLay,
        LatFormer,
        LatticeAttention,
        LatticeInLay,
        LocalInLay,
        PatchInLay,
        WindowInLay,
    )
    from relattice.nn.adapted_model import adapt_model

__all__ = [
    "ContextAdapter",
    "ContextNorm",
    "InLay",
    "LatFormer",
    "LatticeAttention",
    "LatticeInLay",
    "LatticeMask",
    "LocalInLay",
    "PatchInLay",
    "WindowInLay",
    "adapt_model",
    "arc",
    "compare",
    "find_action",
    "functional",
    "lattice",
    "nn",
]
_HOMES = {
    "LatticeMask": "lattice",
    "adapt_model": "nn.adapted_model",
    "compare": "experiments.compare.comparison",
    "find_action": "alignment",
}


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    if name.islower() and name not in _HOMES:
        return import_module(f"{__name__}.{name}")
    home = _HOMES.get(name, "nn")
    return getattr(import_module(f"{__name__}.{home}"), name)


def __dir__() -> list[str]:
    return __all__
