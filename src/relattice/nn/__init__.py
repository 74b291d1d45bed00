"""Layers: weights around an op."""

from relattice.nn.context_adapter import ContextAdapter
from relattice.nn.context_norm import ContextNorm
from relattice.nn.inlay import InLay
from relattice.nn.latformer import LatFormer
from relattice.nn.lattice_attention import LatticeAttention
from relattice.nn.lattice_inlay import LatticeInLay
from relattice.nn.local_inlay import LocalInLay
from relattice.nn.mask_generator import MaskGenerator
from relattice.nn.patch_inlay import PatchInLay
from relattice.nn.window_inlay import WindowInLay

__all__ = [
    "ContextAdapter",
    "ContextNorm",
    "InLay",
    "LatFormer",
    "LatticeAttention",
    "LatticeInLay",
    "LocalInLay",
    "MaskGenerator",
    "PatchInLay",
    "WindowInLay",
]
