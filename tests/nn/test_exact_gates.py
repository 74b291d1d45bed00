import pytest
import torch

from relattice import LatFormer
from relattice.lattice import (
    DIHEDRAL,
    EXPERTS,
    Downscale,
    Frame,
    ReflectionExpert,
    ScalingExpert,
    Translation,
    Upscale,
)

VOCAB = 4


def grids(count, shape):
    return torch.randint(VOCAB, (count, *shape))


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


@pytest.mark.parametrize("turn", DIHEDRAL)
@pytest.mark.parametrize("scale", [Upscale(1, 1), Upscale(2, 3), Downscale(2, 1)])
def test_finds_a_turn_a_scaling_and_a_shift_through_noise(turn, scale):
    hidden, (x, unseen) = (
        Translation(1, -2) @ Frame(7, 7) @ scale @ turn,
        grids(12, (7, 7)).chunk(2),
    )
    noisy = hidden(x).where(torch.rand(x.shape) > 0.2, grids(6, (7, 7)))
    model = LatFormer((7, 7), vocab=VOCAB).solve(x, noisy)
    assert torch.equal(model(unseen).argmax(1), hidden(unseen))
    assert torch.equal(model.harden()(unseen).argmax(1), hidden(unseen))


@pytest.mark.parametrize(
    "experts", [EXPERTS, EXPERTS[::-1], [ReflectionExpert()], [ScalingExpert(2)]]
)
@pytest.mark.parametrize("shape", [(2, 2), (2, 3), (1, 4)])
def test_no_action_of_the_experts_has_fewer_wrong_cells(shape, experts):
    x, y, model = grids(5, shape), grids(5, shape), LatFormer(shape, vocab=VOCAB, experts=experts)
    reached = x[None]
    for step in model.masks.turn, *model.masks.steps:
        moved = [Frame(*shape)(action(reached)) for action in step.actions]
        reached = torch.cat(moved)
    [[found]] = model.solve(x, y).actions()
    assert (found(x) != y).sum() == (reached != y).flatten(1).sum(1).min()


def test_features_are_matched_by_squared_error_and_padding_is_not_read():
    hidden, x = Translation(2, 1, cyclic=True) @ DIHEDRAL[5], torch.randn(1, 3, 5, 6)
    valid = torch.rand(1, 5, 6) > 0.2
    y = hidden(x * valid) + 0.3 * torch.randn_like(x)
    model = LatFormer((5, 6), channels=3).solve(x.where(valid, torch.nan), y, valid)
    assert model.explain() == "mirror top-bottom, then roll 2 down and 1 right"


def test_the_simplest_of_equally_good_actions_wins():
    x = torch.tensor([[[1, 2, 1, 2], *[[0, 3, 0, 3]] * 3]]).repeat(1, 2, 2)
    assert LatFormer((8, 8), vocab=VOCAB).solve(x, x).explain() == "identity"
    assert LatFormer((8, 8), vocab=VOCAB).solve(x, x.flip(-1)).explain() == "mirror left-right"


@pytest.mark.parametrize(
    ("options", "x", "y"),
    [
        ({"vocab": 2, "heads": 2}, torch.ones(1, 3, 3).long(), torch.ones(1, 3, 3).long()),
        ({"vocab": 2, "gates": "input"}, torch.ones(1, 3, 3).long(), torch.ones(1, 3, 3).long()),
        ({"vocab": 2}, torch.ones(1, 3, 3).long(), torch.ones(2, 3, 3).long()),
        ({"vocab": 2}, torch.ones(1, 3, 3).long(), torch.ones(1, 2, 3).long()),
        ({"vocab": 2}, torch.ones(0, 3, 3).long(), torch.ones(0, 3, 3).long()),
        ({"channels": 1}, torch.ones(1, 1, 3, 3), torch.full((1, 1, 3, 3), torch.nan)),
    ],
)
def test_errors_give_expected_and_received(options, x, y):
    with pytest.raises(ValueError, match=r"expected.*received"):
        LatFormer((3, 3), **options).solve(x, y)
