"""Asking for the kernels, and what happens where they cannot serve."""

import subprocess
import sys

import pytest
import torch

from relattice import InLay, LatticeAttention, functional
from relattice.lattice import Translation


def test_triton_is_not_imported_unless_asked_for():
    code = (
        "import sys, torch, relattice\n"
        "relattice.InLay(4, 3)(torch.rand(3, 4)).sum().backward()\n"
        "relattice.LatticeAttention(4, 1, (2, 2))(torch.rand(4, 4)).sum().backward()\n"
        "sys.exit('triton' in sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code], check=True)


@pytest.mark.parametrize(
    ("dtype", "interpret", "message"),
    [
        (torch.float32, "0", "expected CUDA tensors, received cpu"),
        (torch.float64, "0", "received torch.float64"),
        (torch.bfloat16, "1", "cannot compute in bfloat16"),
    ],
)
def test_tensors_that_no_kernel_takes_are_refused(dtype, interpret, message, monkeypatch):
    monkeypatch.setenv("TRITON_INTERPRET", interpret)
    for layer in InLay(4, 4, backend="triton"), LatticeAttention(4, 1, (2, 2), backend="triton"):
        with pytest.raises(ValueError, match=message):
            layer.to(dtype)(torch.rand(4, 4, dtype=dtype))


def test_unknown_backends_and_offset_symbols_are_refused():
    x = torch.rand(3, 4)
    with pytest.raises(ValueError, match=r"backend: expected one of .* received 'cuda'"):
        functional.masked_attention(x, x, x, torch.eye(3), backend="cuda")
    with pytest.raises(ValueError, match="backend: expected 'torch' with symbols='offset'"):
        InLay(4, symbols="offset", backend="triton")


def test_a_hard_mask_is_still_a_copy():
    x, mask = torch.rand(3, 4), Translation(0, 1).index_map((3,))
    assert torch.equal(functional.masked_attention(x, x, x, mask, backend="triton")[1:], x[:-1])


def test_an_exported_program_holds_no_kernel(monkeypatch):
    monkeypatch.setattr("jaxtyping.config.jaxtyping_disable", True)
    fused, plain, x = InLay(4, 3, backend="triton"), InLay(4, 3), torch.rand(2, 3, 4)
    plain.load_state_dict(fused.state_dict())
    torch.testing.assert_close(torch.export.export(fused, (x,)).module()(x), plain(x))
