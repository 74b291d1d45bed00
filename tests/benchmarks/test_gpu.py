"""The GPU benchmark's own rival must be a fair one. `--tiny` rehearses the rest."""

import pytest
import torch

from benchmarks.gpu.sdpa_route import sdpa_route
from relattice.functional import masked_attention_reference
from relattice.lattice import LatticeMask, MaskSum


@pytest.mark.parametrize("equal_widths", [False, True])
@pytest.mark.parametrize("summed", [False, True])
def test_the_sdpa_route_is_masked_attention(summed, equal_widths):
    shapes = (2, 6, 5), (2, 20, 5), (2, 20, 3), (2, 2, 5), (3, 4), (2, 4), (2, 3, 5), (2,)
    inputs = [torch.rand(shape, dtype=torch.float64, requires_grad=True) for shape in shapes]
    mask = LatticeMask(*inputs[3:5], transpose=True)
    if summed:
        mask = MaskSum((mask, LatticeMask(*inputs[5:7])), inputs[7])
    outputs = (
        sdpa_route(*inputs[:3], mask, equal_widths=equal_widths),
        masked_attention_reference(*inputs[:3], mask),
    )
    gradients = [torch.autograd.grad(y.sin().sum(), inputs, allow_unused=True) for y in outputs]
    torch.testing.assert_close(*outputs, atol=1e-5, rtol=1e-5)
    torch.testing.assert_close(*gradients, atol=1e-5, rtol=1e-5)
