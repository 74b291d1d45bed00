"""Whether an op may use tricks that only ordinary, eager tensors allow."""

import torch


def is_traced() -> bool:
    """True under `torch.compile`, `torch.export` and the transforms of `torch.func`."""
    return torch.compiler.is_compiling() or torch._C._are_functorch_transforms_active()
