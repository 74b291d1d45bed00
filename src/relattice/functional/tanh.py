"""tanh by oneDNN where that is faster.

On a CPU `torch.tanh` calls MKL, which takes five times as long on AMD processors. `2σ(2x) − 1`
would be as fast, but loses every digit of a small score.
"""

from typing import Any

import torch
from torch import Tensor

# Below this many values, handing them to oneDNN and back costs more than it saves.
MIN_VALUES = 2**15


def tanh(x: Tensor) -> Tensor:
    """`x.tanh()`, to rounding."""
    if (
        not torch.compiler.is_compiling()
        and x.numel() >= MIN_VALUES
        and x.is_cpu
        and x.dtype in (torch.float32, torch.bfloat16)
        and torch.backends.mkldnn.is_available()
    ):
        return _Tanh.apply(x)
    return x.tanh()


class _Tanh(torch.autograd.Function):
    @staticmethod
    def forward(x: Tensor) -> Tensor:
        # In float32, since oneDNN computes in bfloat16 on some processors only.
        return x.flatten().to_mkldnn(torch.float32).tanh_().to_dense(x.dtype).view(x.shape).detach()

    @staticmethod
    def setup_context(ctx: Any, inputs: tuple[Tensor], output: Tensor) -> None:
        ctx.save_for_backward(output)

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> Tensor:
        return torch.ops.aten.tanh_backward(gradient, *ctx.saved_tensors)

    @staticmethod
    def vmap(info: Any, in_dims: tuple[int], x: Tensor) -> tuple[Tensor, int]:
        return tanh(x), in_dims[0]
