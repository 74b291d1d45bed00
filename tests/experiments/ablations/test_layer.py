import pytest
import torch

from relattice import InLay
from relattice.experiments.ablations.changes import CHANGES, Change
from relattice.experiments.ablations.layer import OtherFormula, altered

OBJECTS, DIM, HEADS = 9, 6, 2


@pytest.fixture
def layer():
    return InLay(DIM, OBJECTS, HEADS).double()


@pytest.fixture
def x():
    return 3 * torch.randn(4, OBJECTS, DIM, dtype=torch.float64)


def changed(layer, name):
    return altered(layer, CHANGES[name]).double().eval()


def by_hand(x, query, key, symbols, activate):
    """One object and head at a time, over the other objects."""
    output, size = torch.zeros_like(x), DIM // HEADS
    for head in range(HEADS):
        part = slice(head * size, (head + 1) * size)
        for own in range(OBJECTS):
            others = [other for other in range(OBJECTS) if other != own]
            products = (x[:, [own], part] @ query[head]) * (x[:, others, part] @ key[head])
            weights = activate(products.sum(-1) / query.shape[-1] ** 0.5)
            output[:, own, part] = (weights[..., None] * symbols[..., others, part]).sum(1)
    return output


def test_no_change_gives_the_layer_itself(x):
    layer = InLay(DIM, OBJECTS, HEADS, context_norm=True)
    for same in (altered(layer, Change("")), OtherFormula(layer, Change(""))):
        same.load_state_dict(layer.state_dict())
        torch.testing.assert_close(same(x.float()), layer(x.float()), atol=1e-4, rtol=1e-4)


@pytest.mark.parametrize(
    ("name", "activate"),
    [("softmax", lambda s: s.softmax(-1)), ("relu", torch.relu), ("linear", lambda s: s)],
)
def test_other_activations(layer, x, name, activate):
    expected = by_hand(x, layer.query, layer.key, layer.symbol_network(layer.symbols), activate)
    torch.testing.assert_close(changed(layer, name)(x), expected)


def test_other_projections(layer, x):
    symbols, size = layer.symbol_network(layer.symbols), DIM // HEADS
    eye = torch.eye(size).double().expand(HEADS, -1, -1)
    narrow = layer.query[..., :size], layer.key[..., :size]
    for name, projections in [("unprojected", (eye, eye)), ("square", narrow)]:
        expected = by_hand(x, *projections, symbols, torch.tanh)
        torch.testing.assert_close(changed(layer, name)(x), expected)


def test_other_symbols(layer, x):
    expected = by_hand(x, layer.query, layer.key, layer.symbol_network(x), torch.tanh)
    torch.testing.assert_close(changed(layer, "data")(x), expected)
    fixed, random = changed(layer, "fixed-large").train(), changed(layer, "random").train()
    torch.testing.assert_close(
        fixed(x), by_hand(x, layer.query, layer.key, fixed.drawn, torch.tanh)
    )
    assert 7 < fixed.drawn.std() < 13
    assert [name for name, _ in fixed.named_parameters()] == ["query", "key"]
    assert not torch.equal(random(x), random(x))


def test_adding_to_the_input(layer, x):
    torch.testing.assert_close(changed(layer, "added")(x), x + layer(x))


def test_copies_make_a_larger_graph_and_come_back_as_one(layer, x):
    copied = changed(layer, "copied")
    assert copied(x).shape == x.shape
    assert copied(x, return_adjacency=True)[1].shape == (4, HEADS, 4 * OBJECTS, 4 * OBJECTS)


@pytest.mark.parametrize("name", ["masked", "zeroed"])
def test_two_to_six_objects_are_left_out(layer, name):
    output = changed(layer, name)(torch.randn(200, OBJECTS, DIM).double())
    assert set((output == 0).all(-1).sum(-1).tolist()) == {2, 3, 4, 5, 6}
