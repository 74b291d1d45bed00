"""What the machine can do at best, and so the least time that a step's work could take."""

from dataclasses import dataclass
from typing import Any

import torch
from torch.nn.functional import conv2d
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils.flop_counter import flop_registry

from benchmarks.speed.cases import OURS, Case
from benchmarks.speed.measure import checked_steps, median_seconds

# Large enough to run at full speed, on a CPU and on a GPU.
MATRIX_SIDE = {"cpu": 1024, "cuda": 8192}
# Our inputs are a few megabytes and lie in the last cache, so the copy is of that size too.
COPY_VALUES = {"cpu": 2**20, "cuda": 2**26}
SECONDS = 0.5


@dataclass(frozen=True)
class Limits:
    flops: float
    """Of `torch.mm`, which the ops and all their rivals are built on."""
    convolution_flops: float
    """Of the same product as a 1 × 1 convolution, which on a CPU runs in another library."""
    bytes_per_second: float
    """Read and written by a copy."""

    @classmethod
    def measure(cls, device: torch.device | str, dtype: torch.dtype) -> "Limits":
        device = torch.device(device)
        side = MATRIX_SIDE[device.type]
        left, right = torch.randn(2, side, side, device=device, dtype=dtype)
        picture, kernel = left.view(1, side, 1, side).permute(0, 3, 1, 2), right[..., None, None]
        source, target = torch.ones(2, COPY_VALUES[device.type], device=device, dtype=dtype)
        steps = {
            "product": lambda: left @ right,
            "convolution": lambda: conv2d(picture, kernel),
            "copy": lambda: target.copy_(source),
        }
        product, convolution, copy = median_seconds(steps, device, SECONDS).values()
        return cls(2 * side**3 / product, 2 * side**3 / convolution, 2 * source.nbytes / copy)

    def least_milliseconds(self, case: Case, training: bool) -> float:
        """Our step's matrix products at the best rate, or moving its inputs and results once."""
        steps, _ = checked_steps(Case({OURS: case.rivals[OURS]}, case.inputs), training)
        with _Products() as counter:
            output, *gradients = steps[OURS]()
        used = [tensor for tensor in gradients if tensor is not None]
        moved = (1 + training) * output.nbytes + 2 * sum(tensor.nbytes for tensor in used)
        computing = counter.operations / max(self.flops, self.convolution_flops)
        return 1e3 * max(computing, moved / self.bytes_per_second)


class _Products(TorchDispatchMode):
    """Counts as `FlopCounterMode` does, whose hooks on modules fail under `autograd.grad`, and
    also the products that add into a buffer."""

    operations = 0

    def __torch_dispatch__(self, op: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        result = op(*args, **kwargs or {})
        family, aten = op.overloadpacket, torch.ops.aten
        if count := flop_registry.get(aten.baddbmm if family is aten.baddbmm_ else family):
            self.operations += count(*args, out_val=result)
        return result
