"""The CPU benchmark's cases, with the kernels and the SDPA route added to their rivals."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from unittest.mock import patch

import torch
from torch import Tensor

from benchmarks.gpu.sdpa_route import sdpa_route
from benchmarks.speed.attention import AttentionShape, Kind
from benchmarks.speed.cases import OURS, Case, compile_for_one_shape
from benchmarks.speed.indirection import TRAINING_SHAPES, IndirectionShape
from benchmarks.speed.layers import Layer
from relattice import LatticeAttention
from relattice.functional import indirection, masked_attention
from relattice.lattice import LatticeMask, MaskSum
from relattice.nn import lattice_self_attention

KERNEL, COMPILED_KERNEL = "triton", "triton, compiled"
ATTENTION = {
    KERNEL: partial(masked_attention, backend="triton"),
    "SDPA route": partial(sdpa_route, equal_widths=False),
    "SDPA route, equal widths": partial(sdpa_route, equal_widths=True),
}
# The kernels should be this many times faster from 1,024 objects or cells up, and no slower below.
LONG_SPEEDUP = 2.0


@dataclass(frozen=True)
class Contest:
    shape: IndirectionShape | AttentionShape | Layer
    wanted: float = 1.0
    """The least speed-up over the best alternative that makes the kernel worth having."""

    def case(self, device: str, dtype: torch.dtype, compiled: bool) -> Case:
        case = self.shape.case(device, dtype, compiled)
        if isinstance(self.shape, Layer):
            added = {name: partial(_in_layer, op, case) for name, op in ATTENTION.items()}
        else:
            if isinstance(self.shape, IndirectionShape):
                ops = {KERNEL: partial(indirection, backend="triton")}
            else:
                ops = {name: partial(_under_mask, op) for name, op in ATTENTION.items()}
            if compiled:
                ops[COMPILED_KERNEL] = compile_for_one_shape(ops[KERNEL])
            added = {name: partial(op, *case.inputs) for name, op in ops.items()}
        # Differences are recorded instead: one imprecise rival must not end the contest.
        return replace(case, rivals=case.rivals | added, same_values=False)


def _under_mask(op: Callable[..., Tensor], q: Tensor, k: Tensor, v: Tensor, *of: Tensor) -> Tensor:
    """`of` holds the mask's tensors, as `AttentionShape` lists them."""
    first = LatticeMask(*of[:2])
    mask = first if len(of) == 2 else MaskSum((first, LatticeMask(*of[2:4], True)), of[4])
    return op(q, k, v, mask)


def _in_layer(op: Callable[..., Tensor], case: Case) -> Tensor:
    with patch.object(lattice_self_attention, "masked_attention", lambda *parts, **_: op(*parts)):
        return case.rivals[OURS]()


CONTESTS = [
    *[Contest(shape, LONG_SPEEDUP if shape.objects >= 1024 else 1) for shape in TRAINING_SHAPES],
    Contest(IndirectionShape(16, 1024, 512, 8), LONG_SPEEDUP),
    Contest(IndirectionShape(4, 4096, 512, 8), LONG_SPEEDUP),
    Contest(IndirectionShape(1, 16384, 256, 4), LONG_SPEEDUP),
    Contest(IndirectionShape(8, 1024, 1024, 1), LONG_SPEEDUP),
    Contest(AttentionShape(Kind.SOFT, 30)),
    Contest(AttentionShape(Kind.SOFT, 32, batch=128), LONG_SPEEDUP),
    Contest(AttentionShape(Kind.SUM, 32, batch=128), LONG_SPEEDUP),
    Contest(AttentionShape(Kind.SOFT, 64, batch=16), LONG_SPEEDUP),
    Contest(AttentionShape(Kind.SUM, 64, batch=16), LONG_SPEEDUP),
    # A layer's own mask has nine terms, and its batch shares them.
    Contest(Layer(partial(LatticeAttention, 512, 8, (32, 32)), (16, 1024, 512)), LONG_SPEEDUP),
]
TINY_CONTESTS = [
    Contest(IndirectionShape(2, 9, 12, 2)),
    Contest(AttentionShape(Kind.SOFT, 3, batch=2, dim=6)),
    Contest(AttentionShape(Kind.SUM, 3, batch=2, dim=6)),
    Contest(Layer(partial(LatticeAttention, 8, 2, (3, 3)), (1, 9, 8))),
]
