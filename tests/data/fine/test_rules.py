import pytest
import torch

from relattice.data.fine.rules import FAMILIES


@pytest.mark.parametrize(
    ("name", "seen", "unseen"),
    [("translation", 28, 21), ("rotation", 13, 11), ("shear", 45, 36), ("scale", 2, 2)],
)
def test_the_splits_are_the_papers_and_disjoint(name, seen, unseen):
    family = FAMILIES[name]
    assert (len(family.seen), len(family.unseen)) == (seen, unseen)
    assert len({*family.seen, *family.unseen}) == seen + unseen
    assert torch.tensor(family.seen + family.unseen).double()[..., :2].det().min() > 0.2
