"""tanh by oneDNN in place of MKL, whose own takes five times as long on AMD processors."""

import torch
from torch import Tensor

from relattice.functional.modes import is_traced

# Below this, handing the work to oneDNN and back costs more than it saves.
MIN_VALUES = 2**15
# It works on copies. Larger ones would go back to the system when freed, and be slow to get.
CHUNK_VALUES = 2**18


def tanh_(x: Tensor) -> Tensor:
    """`x.tanh_()` for a contiguous tensor. `2σ(2x) − 1` would lose every digit of a small `x`."""
    if not _serves(x) or x.numel() < MIN_VALUES or x.requires_grad:
        return x.tanh_()
    for chunk in x.view(-1).split(CHUNK_VALUES):
        # In float32, since oneDNN computes in bfloat16 on some processors only.
        chunk.copy_(chunk.to_mkldnn(torch.float32).tanh_().to_dense())
    return x


def _serves(x: Tensor) -> bool:
    """Subclasses, such as fake or sharded tensors, have no storage to hand over."""
    ordinary = not is_traced() and type(x) in (Tensor, torch.nn.Parameter)
    known = x.dtype in (torch.float32, torch.bfloat16)
    return ordinary and x.is_cpu and known and torch.backends.mkldnn.is_available()
