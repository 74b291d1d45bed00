import pytest
import torch
from torch import nn

from relattice import InLay
from relattice.models.predictors import Transformer
from relattice.models.raven.paper import DynamicResidualTree, RavenModel, View

EVERYTHING = torch.ones(8, 8, dtype=torch.bool)


@pytest.mark.parametrize(
    ("view", "of_context", "of_candidates"),
    [
        (View.WHOLE, EVERYTHING, EVERYTHING),
        (View.PER_CANDIDATE, EVERYTHING, torch.eye(8, dtype=torch.bool)),
        (View.CANDIDATES_ONLY, ~EVERYTHING, EVERYTHING),
    ],
)
def test_a_score_depends_on_the_panels_in_its_view_and_no_others(view, of_context, of_candidates):
    model = RavenModel(
        nn.Sequential(nn.Flatten(2), nn.Linear(4, 8)),
        (DynamicResidualTree(8, 3, 2), DynamicResidualTree(8, 3, 2)),
        Transformer(8, view.objects, view.scores),
        InLay(8, view.objects, context_norm=True),
        view,
    )
    panels, branches = torch.rand(2, 16, 1, 2, 2), torch.randint(3, (2, 1, 2))
    slopes = torch.autograd.functional.jacobian(lambda x: model(x, branches)[1], panels)
    depends = slopes.flatten(3).any(dim=-1)
    assert not depends[:, 0].any()
    assert torch.equal(depends[:, 1], torch.cat([of_context, of_candidates], dim=1))


@pytest.mark.parametrize("tree", [(0, [(1, [(2, [])])]), (3, [(4, [(5, [])]), (1, [(0, [])])])])
def test_the_tree_equals_a_recursion_over_the_tree(tree):
    layer, x = DynamicResidualTree(4, vocab=6, depth=3), torch.randn(1, 5, 4)
    torch.nn.init.normal_(layer.labels.weight)

    def node(label, children, depth=0):
        given = sum(node(*child, depth + 1) for child in children) if children else x
        return (layer.levels[depth](given) + layer.labels.weight[label]).relu()

    branches = [[tree[0], middle, leaf] for middle, [(leaf, _)] in tree[1]]
    torch.testing.assert_close(layer(x, torch.tensor([branches])), x + node(*tree))


def test_a_tree_of_another_depth_is_refused():
    with pytest.raises(ValueError, match=r"branches: expected shape \[1, branches, 3\]"):
        DynamicResidualTree(4, 6, 3)(torch.randn(1, 5, 4), torch.zeros(1, 2, 4, dtype=torch.long))
