"""The kernels compile for an H100, exactly as they would be launched, and fit its memory."""

from types import SimpleNamespace

import pytest
import torch
import triton
from triton.backends.compiler import GPUTarget

from relattice import functional
from relattice.functional.kernels import attention_operator, propagation
from relattice.lattice import LatticeMask, MaskSum

H100 = GPUTarget("cuda", 90, 32)
SHARED_BYTES = 227 * 1024


@pytest.fixture
def compiled(monkeypatch):
    """Every launch is compiled for an H100 and kept here, instead of run."""
    kernels, run = [], triton.JITFunction.run

    def compile_only(kernel, *arguments, warmup, **options):
        kernels.append(run(kernel, *arguments, warmup=True, **options))

    driver = SimpleNamespace(
        get_current_target=lambda: H100,
        get_current_device=lambda: "absent",
        get_current_stream=lambda device: None,
    )
    monkeypatch.setattr(triton.runtime.driver, "_active", driver)
    monkeypatch.setattr(triton.JITFunction, "run", compile_only)
    for module in propagation, attention_operator:
        monkeypatch.setattr(module, "check_launch", lambda tensor: None)
    return kernels


def assert_fit_an_h100(kernels):
    assert len(kernels) == 3  # one forward and two backward
    for kernel in kernels:
        assert kernel.asm["cubin"] and "wgmma" in kernel.asm["ptx"]
        assert 0 < kernel.metadata.shared <= SHARED_BYTES


def indirection_step(width, dtype, objects=128, padded=True, causal=True):
    parts = torch.zeros(3, 1, 1, objects, width, dtype=dtype, requires_grad=True)
    mask = torch.ones(1, objects, dtype=torch.bool) if padded else None
    propagation.fused_propagate(*parts, mask, causal).sum().backward()


def attention_step(dim, dtype, transposes=(False, True)):
    parts = torch.zeros(3, 900, dim, dtype=dtype, requires_grad=True)
    terms = tuple(LatticeMask(torch.eye(30), torch.eye(30), each) for each in transposes)
    mask = MaskSum(terms, torch.ones(len(terms)))
    functional.masked_attention(*parts, mask, backend="triton").sum().backward()


def test_indirection_at_its_largest_tiles(compiled):
    indirection_step(256, torch.bfloat16)
    assert_fit_an_h100(compiled)
    assert all("tanh.approx" in kernel.asm["ptx"] for kernel in compiled)


def test_attention_at_its_largest_tiles(compiled):
    attention_step(attention_operator.MAX_DIM, torch.bfloat16)
    assert_fit_an_h100(compiled)


@pytest.mark.parametrize(("dim", "terms"), [(129, 1), (8, 17)])
def test_attention_names_the_sizes_that_it_takes(compiled, dim, terms):
    with pytest.raises(ValueError, match="up to 128, and up to 16 plain"):
        attention_step(dim, torch.float32, [False] * terms)
