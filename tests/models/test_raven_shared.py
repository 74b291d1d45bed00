import pytest
import torch

from relattice.models.raven.encoders import FigureAttributes, PixelAttributes
from relattice.models.raven.shared import SharedRuleModel


@pytest.fixture
def measures():
    """Three problems. One region is empty, and one is empty in a single panel."""
    measures = torch.rand(3, 16, 4, 11)
    measures[..., 0] = torch.randint(1, 4, (3, 16, 4))
    measures[:, :, 1] = measures[0, 2, 2] = 0
    return measures


@pytest.mark.parametrize("heads", [2, None])
def test_scores_ignore_the_order_of_regions_and_the_scale_of_figures(measures, heads):
    model = SharedRuleModel(FigureAttributes(11, 2), 4, heads)
    moved = measures[:, :, [2, 0, 3, 1]]
    moved[..., 2:4] *= torch.rand(4, 1) + 0.5
    torch.testing.assert_close(model(moved), model(measures))


def test_a_score_is_the_sum_over_attributes_of_that_of_the_completed_matrix(measures):
    model = SharedRuleModel(FigureAttributes(11, 2), 4, 2)
    expected = torch.zeros(3, 8)
    for values, problem in zip(*model.encoder(measures), strict=True):
        values = (values - values[:8].mean()) / (values[:8].var(correction=0) + 0.01).sqrt()
        matrices = torch.stack([values[[*range(8), last]].view(3, 3) for last in range(8, 16)])
        expected[problem] += model.score(model.relate(model.describe_row(matrices)).flatten(1))[
            :, 0
        ]
    torch.testing.assert_close(model(measures), expected)


def test_a_problem_is_scored_alike_in_any_batch(measures):
    pairs = [
        (FigureAttributes(11, 2), measures),
        (PixelAttributes([2], 2), torch.rand(3, 16, 1, 4, 4)),
    ]
    for encoder, panels in pairs:
        model = SharedRuleModel(encoder, 4, 2).eval()
        torch.testing.assert_close(model(panels), torch.cat([model(each[None]) for each in panels]))


def test_the_control_sees_nothing_of_the_question(measures):
    model = SharedRuleModel(FigureAttributes(11, 2), 4, 2, candidates_only=True)
    other = torch.cat([torch.rand_like(measures[:, :8]), measures[:, 8:]], dim=1)
    assert torch.equal(model(other), model(measures)) and model(measures).std(dim=1).all()


def test_blank_panels_give_equal_scores():
    model = SharedRuleModel(FigureAttributes(11, 2), 4, 2)
    assert torch.equal(model(torch.zeros(2, 16, 4, 11)), torch.zeros(2, 8))
