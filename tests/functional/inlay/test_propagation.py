from functools import partial

import pytest
import torch

from relattice.functional.inlay import propagation
from relattice.functional.inlay.propagation import edges, propagate


@pytest.fixture(params=["one tile", "stored tiles", "recomputed tiles"])
def hand_written(request, monkeypatch):
    """Shrink the thresholds, so that finite differences can afford these paths."""
    monkeypatch.setattr(propagation, "MIN_HAND_WRITTEN_EDGES", 0)
    if request.param != "one tile":
        monkeypatch.setattr(propagation, "MAX_UNTILED_EDGES", 0)
        monkeypatch.setattr(propagation, "TILE_ROWS", 2)
    if request.param == "recomputed tiles":
        monkeypatch.setattr(propagation, "MAX_STORED_EDGES", 0)


def operands(symbol_batch=1, objects=5):
    shapes = [(2, 3, objects, 4), (2, 3, objects, 4), (2, symbol_batch, objects, 2)]
    return [torch.randn(shape, dtype=torch.float64, requires_grad=True) for shape in shapes]


@pytest.mark.parametrize("symbol_batch", [1, 3])
@pytest.mark.parametrize("causal", [False, True])
def test_first_and_second_derivatives(hand_written, symbol_batch, causal):
    queries, keys, symbols = inputs = operands(symbol_batch)
    op = partial(propagate, causal=causal)
    torch.testing.assert_close(op(*inputs), edges(queries, keys, causal) @ symbols)
    assert torch.autograd.gradcheck(op, inputs, fast_mode=True, check_batched_grad=True)
    assert torch.autograd.gradgradcheck(op, inputs, fast_mode=True)


@pytest.mark.parametrize("causal", [False, True])
def test_per_sample_gradients_under_vmap(hand_written, causal):
    _, keys, symbols = operands()
    many = torch.randn(4, *keys.shape, dtype=torch.float64)

    def loss(symbols, queries):
        return propagate(queries, keys, symbols, causal).square().sum()

    expected = [torch.autograd.grad(loss(symbols, queries), symbols)[0] for queries in many]
    actual = torch.vmap(torch.func.grad(loss), in_dims=(None, 0))(symbols, many)
    torch.testing.assert_close(actual, torch.stack(expected))


def test_what_is_kept_for_the_backward_pass_is_linear_in_objects():
    def saved_values(objects):
        sizes = []
        with torch.autograd.graph.saved_tensors_hooks(lambda t: sizes.append(t.numel()), id):
            propagate(*operands(objects=objects), causal=False)
        return sum(sizes)

    assert saved_values(3600) == 2 * saved_values(1800)
