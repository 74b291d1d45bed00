import math

import pytest
import torch

from relattice.training.examples import IGNORED
from relattice.training.recolouring import permute_colours


@pytest.mark.parametrize("colours", [range(1, 4), [5, 0, 2], [4], []])
def test_each_example_gets_one_permutation_for_all_its_grids(colours):
    x = torch.tensor([0, 1, 2, 3, 4, 5, IGNORED]).expand(100, -1)
    first, second = permute_colours([x, x.flip(1)[:, None]], colours, torch.Generator())
    among = torch.isin(x[0], torch.tensor(colours).long())
    assert first.equal(second[:, 0].flip(1))
    assert first[:, ~among].equal(x[:, ~among])
    assert first[:, among].sort().values.equal(x[:, among])
    assert len(first.unique(dim=0)) == math.factorial(len(colours))
