import pytest
import torch
from torch.testing import assert_close

from relattice.functional.inlay import onednn


@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16])
def test_tanh_keeps_the_digits_of_small_values(dtype, monkeypatch):
    monkeypatch.setattr(onednn, "CHUNK_VALUES", 9999)
    sizes = torch.logspace(-30, 3, onednn.MIN_VALUES)
    x = torch.cat([sizes, -sizes, torch.tensor([0, torch.inf, torch.nan])]).to(dtype)
    expected = x.double().tanh()
    assert onednn.tanh_(x) is x
    assert_close(x.double(), expected, rtol=2 * torch.finfo(dtype).eps, atol=0, equal_nan=True)


def test_a_tensor_without_storage_takes_the_usual_path():
    with torch._subclasses.FakeTensorMode():
        assert onednn.tanh_(torch.empty(onednn.MIN_VALUES)).shape == (onednn.MIN_VALUES,)
