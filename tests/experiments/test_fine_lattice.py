import pytest
import torch

from relattice.experiments.fine import experiment
from relattice.experiments.fine.experiment import LatticeModel, with_relations
from relattice.models.predictors import PREDICTORS
from relattice.training.examples import Examples


@pytest.fixture(autouse=True)
def own_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("RELATTICE_DATA", str(tmp_path))
    monkeypatch.setattr(experiment, "CPU_CHUNK", 2)


def problems(count):
    panels = torch.randint(256, (count, 7, 3, 32, 32), dtype=torch.uint8)
    return Examples((panels,), torch.zeros(count, dtype=torch.long))


def test_stored_relations_give_what_raw_panels_give():
    model = LatticeModel(16, PREDICTORS["transformer"](16, 7, 4))
    pictures, correlations = with_relations(problems(3))[2:].for_model(torch.device("cpu")).inputs
    torch.testing.assert_close(model(pictures, correlations), model(pictures))


def test_the_same_panels_are_searched_once(monkeypatch):
    examples = problems(1)
    _, first = with_relations(examples).inputs
    monkeypatch.setattr(experiment, "action_relations", lambda _: pytest.fail("searched again"))
    assert torch.equal(with_relations(examples).inputs[1], first)
    examples.inputs[0][0, 6, 2, 31, 31] ^= 1
    with pytest.raises(pytest.fail.Exception):
        with_relations(examples)
