import pytest
import torch
from torch.testing import assert_close

from relattice.functional import masked_attention, token_attention, token_attention_reference
from relattice.lattice import DIHEDRAL, IndexMap, LatticeMask, Upscale

both = pytest.mark.parametrize("op", [token_attention, token_attention_reference])
SOFT = LatticeMask(torch.ones(1, 1), torch.ones(2, 2))


@both
def test_is_masked_attention_on_embedded_tokens(op):
    tokens, (q, k, v) = torch.randint(5, (2, 12)), torch.randn(3, 5, 4)
    mask = LatticeMask(torch.rand(2, 3, 3), torch.rand(2, 4, 4))
    expected = masked_attention(q[tokens], k[tokens], v[tokens], mask)
    assert_close(op(tokens, q @ k.T / 2, v, mask), expected)


@both
def test_extreme_scores_of_absent_or_forbidden_tokens(op):
    scores = torch.tensor([0.0, -torch.inf, 500.0]).expand(3, 3)
    output = op(torch.tensor([0, 1]), scores, torch.eye(3), torch.ones(2, 2))
    assert output.tolist() == [[1, 0, 0]] * 2


@both
def test_hard_heads_onto_a_larger_lattice_need_no_queries_and_export(op):
    actions = [Upscale(2, 1) @ turn for turn in DIHEDRAL]

    class Heads(torch.nn.Module):
        def forward(self, tokens, index):
            return op(tokens, torch.zeros(4, 4), torch.eye(4), IndexMap(index, (3, 3)))

    grid = torch.randint(4, (3, 3))
    inputs = grid.flatten(), torch.stack([action.index_map((3, 3)).index for action in actions])
    expected = torch.stack([action(grid).flatten() for action in actions])
    for heads in Heads(), torch.export.export(Heads(), inputs).module():
        assert_close(heads(*inputs), torch.eye(4)[expected])


@both
@pytest.mark.parametrize(
    "change",
    [
        {"tokens": torch.tensor([0, 3])},
        {"tokens": torch.tensor([0, -1]), "mask": Upscale(1, 2).index_map((2,))},
        {"tokens": torch.tensor([0, 3]), "query_tokens": torch.tensor([0, 1]), "mask": SOFT},
        {"query_tokens": torch.tensor([0, -1]), "mask": SOFT},
        {"tokens": torch.zeros(2)},
        {"tokens": torch.tensor([0, 1, 2])},
        {"scores": torch.zeros(3, 2)},
        {"values": torch.zeros(3)},
        {"mask": Upscale(1, 2).mask((2,))},
        {"query_tokens": torch.tensor([0])},
    ],
)
def test_errors_give_expected_and_received(op, change):
    good = {"tokens": torch.tensor([0, 1]), "scores": torch.eye(3), "values": torch.eye(3)}
    with pytest.raises((ValueError, TypeError), match=r"expected.*received"):
        op(**{**good, "mask": torch.ones(2, 2), **change})
