"""How PyTorch is running an op: traced, exported, under autocast, or for a second derivative."""

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, nullcontext
from typing import Any

import torch
from torch import Tensor
from torch.autograd import forward_ad


def is_traced() -> bool:
    """True under `torch.compile`, `torch.export`, `torch.func` and forward-mode differentiation."""
    return torch.compiler.is_compiling() or is_transformed()


def is_transformed() -> bool:
    """True under the transforms of `torch.func`, such as `vmap` and `grad`, and in forward mode."""
    return torch._C._are_functorch_transforms_active() or is_forward_mode()


def is_batched(gradient: Tensor) -> bool:
    """True for several gradients at once: under `vmap`, `vectorize=True` or `is_grads_batched`."""
    return is_transformed() or torch._C._functorch.is_legacy_batchedtensor(gradient)


def is_forward_mode() -> bool:
    """True under `jvp`, `jacfwd` and `forward_ad.dual_level`."""
    return forward_ad._current_level >= 0


def is_exporting() -> bool:
    """`torch.compiler.is_exporting`, which in PyTorch 2.11 is true under `torch.compile` too."""
    return torch.compiler._is_exporting_flag


def is_observed() -> bool:
    """True if `is_traced`, and also under `torch.jit.trace` and any dispatch mode."""
    return is_traced() or torch._C._is_tracing() or torch._C._len_torch_dispatch_stack() > 0


def is_readable(tensor: Tensor) -> bool:
    """Whether an op may choose its path by the tensor's values. On a GPU it would have to wait for
    them, and a tracer would record one path for all inputs."""
    return not is_observed() and tensor.is_cpu and type(tensor) in (Tensor, torch.nn.Parameter)


def working_dtype(tensor: Tensor) -> torch.dtype:
    """At least float32: a product of soft gates underflows half precision."""
    return torch.promote_types(tensor.dtype, torch.float32)


def without_autocast(tensor: Tensor) -> AbstractContextManager[object]:
    """Entering an autocast context takes as long as three small operations, so only if need be."""
    device = tensor.device.type
    enabled = not tensor.is_meta and torch.is_autocast_enabled(device)
    return torch.autocast(device, enabled=False) if enabled else nullcontext()


def backward_in_full_precision(backward: Callable[[Any, Tensor], Any]) -> Callable[..., Any]:
    """For a hand-written backward pass, which may be called under autocast."""

    def run(ctx: Any, gradient: Tensor) -> Any:
        with without_autocast(gradient):
            return backward(ctx, gradient)

    return run


def differentiable_gradients(
    formula: Callable[..., Any], inputs: Sequence[Tensor], gradient: Tensor | Sequence[Tensor]
) -> list[Tensor | None]:
    """What a hand-written backward pass returns under `create_graph`: autograd's own gradients
    of the plain `formula`, which can be differentiated again.

    `once_differentiable` is no substitute. `torch.autograd.grad` never reaches its error, and so
    leaves the op's term out of a second derivative.
    """
    # Each gets a node of its own, or a tensor that is passed twice would count twice each time.
    inputs = [x.view_as(x) for x in inputs]
    wanted = [x for x in inputs if x.requires_grad]
    found = iter(torch.autograd.grad(formula(*inputs), wanted, gradient, create_graph=True))
    return [next(found) if x.requires_grad else None for x in inputs]
