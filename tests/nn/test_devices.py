"""Every public layer on simulated devices: one with the gaps of Apple's MPS, and one that is not
the CPU, where a tensor that was left behind raises."""

import pytest
import torch
from torch.testing import assert_close
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves

from relattice import LatFormer
from relattice.functional.matching import prior, relations
from relattice.lattice import Translation
from tests.nn.host_copies import host_copies
from tests.nn.layer_table import CASES, every_layer, make, results


class WithoutFloat64AndEigh(TorchDispatchMode):
    def __torch_dispatch__(self, op, types, args=(), kwargs=None):
        output = op(*args, **kwargs or {})
        dtypes = {x.dtype for x in tree_leaves(output) if isinstance(x, torch.Tensor)}
        if dtypes & {torch.float64, torch.complex128} or "eigh" in op.name().split("_"):
            raise NotImplementedError(f"{op} of {dtypes}")
        return output


class OnOneDevice(TorchDispatchMode):
    """Meta's own operations let some CPU tensors through, which a GPU's would not."""

    def __torch_dispatch__(self, op, types, args=(), kwargs=None):
        tensors = [x for x in tree_leaves(args) if isinstance(x, torch.Tensor) and x.ndim]
        if len({x.device for x in tensors}) > 1:
            raise RuntimeError(f"{op} on two devices")
        return op(*args, **kwargs or {})


@pytest.mark.parametrize("call", [torch.Tensor.double, torch.linalg.eigh])
def test_the_simulation_refuses(call):
    with WithoutFloat64AndEigh(), pytest.raises(NotImplementedError):
        call(torch.eye(2))


@every_layer
def test_training_needs_neither_float64_nor_eigh(name):
    with WithoutFloat64AndEigh():
        layer, inputs = make(name)
        found = results(layer, layer, inputs)
    assert_close(found, results(layer, layer, inputs), atol=1e-4, rtol=1e-4)


def test_solving_needs_neither():
    hidden, x = Translation(1, 2, cyclic=True), torch.randint(5, (4, 4, 5))
    with WithoutFloat64AndEigh():
        assert LatFormer((4, 5), vocab=5).solve(x, hidden(x)).explain() == str(hidden)


@every_layer
@pytest.mark.parametrize("assigned", [False, True])
def test_all_of_a_layer_follows_its_weights_to_another_device(name, assigned):
    layer, inputs = make(name)
    shape = layer(*inputs).shape
    if assigned:
        layer.load_state_dict(CASES[name].layer(device="meta").state_dict(), assign=True)
    else:
        layer.to("meta")
    with OnOneDevice():
        output = layer(*[x.to("meta") for x in inputs])
    assert output.is_meta and output.shape == shape


@pytest.mark.parametrize(
    "copy",
    [
        lambda x: torch.ones(2).to(x),
        lambda x: x.copy_(torch.ones(2)),
        lambda x: x[torch.tensor([0])],
        lambda x: x[[0]],
        lambda x: x.new_tensor([1, 2]),
        lambda x: torch.tensor([1, 2], device=x.device),
    ],
)
def test_the_simulation_sees_each_way_to_copy(copy):
    x = torch.ones(2, device="meta")
    with host_copies() as copies:
        torch.as_tensor(2 * x)[0]
        assert not copies
        copy(x)
    assert copies


@pytest.mark.parametrize("name", [name for name in CASES if not name.endswith("-hard")])
def test_a_training_step_copies_nothing_to_the_device(name, monkeypatch):
    # On the meta device the search's operator would give shapes, and skip the search.
    monkeypatch.setattr(relations, "find_views", prior._search)
    layer, inputs = make(name)
    layer, inputs = layer.to("meta"), [x.to("meta") for x in inputs]
    with torch.inference_mode():  # What this pass leaves on the device must serve training too.
        layer(*inputs)
    with host_copies() as copies:
        results(layer, layer, inputs)
        if isinstance(layer, LatFormer):
            layer.description_length()
    assert copies == []
