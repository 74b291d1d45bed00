from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import torch

from relattice.data import raven
from relattice.experiments.harness.experiment import create_experiment
from relattice.experiments.harness.outline import Run
from relattice.experiments.raven.outline import quick
from relattice.experiments.trained import load_model

CONFIG = replace(quick(), answers=("classic",), figures=False, train_problems=50, test_problems=12)
RUN = Run("transformer", "inlay", "classic-grids", 0)


def task_of(config, folder=None, run=RUN):
    plan = create_experiment("raven", config)
    return plan.task(run, plan.load(folder))


def pictures(examples):
    return {problem.numpy().tobytes() for problem in examples.inputs[0]}


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("raven")
    for name in ("distribute_nine", "distribute_four"):
        raven.write(raven.generate(name, 10, "classic", seed=99), folder / "RAVEN")
    return folder


@pytest.mark.parametrize("model", ["transformer", "shared"])
def test_paired_runs_get_the_same_problems_and_shared_weights(model):
    plan = create_experiment("raven", replace(CONFIG, train_problems=5, test_problems=2))

    def given(variant):
        run = RUN._replace(model=model, variant=variant)
        plan.kept.clear()
        task, state = plan.task(run, {}), plan.new_model(run).state_dict()
        sets = (task.draw(4, torch.Generator()), task.in_distribution, task.test)
        weights = {k: v for k, v in state.items() if not k.startswith("relate")}
        return [(*examples.inputs, examples.labels) for examples in sets], weights

    torch.testing.assert_close(given("plain"), given("inlay"), rtol=0, atol=0)


def test_training_development_and_test_problems_are_apart():
    task, development = task_of(CONFIG), task_of(replace(CONFIG, development=True))
    trained = task.draw(400, torch.Generator())
    sets = [pictures(each) for each in (trained, task.in_distribution, task.test, development.test)]
    assert len(set.union(*sets)) == sum(map(len, sets)) == 50 + 6 + 12 + 12
    assert trained.inputs[1][0].tolist() == raven.CONFIGURATIONS["distribute_nine"].branches
    assert task.test.inputs[1][0].tolist() == raven.CONFIGURATIONS["distribute_four"].branches
    assert development.test.inputs[1][0].tolist() == raven.CONFIGURATIONS["center_single"].branches


def test_models_on_figures_get_the_measures_of_the_same_problems(files):
    config = replace(CONFIG, figures=True, resolution=160, train_problems=3, test_problems=2)
    shared = RUN._replace(model="shared")
    given = [
        (task.draw(2, torch.Generator()), task.test, task.further_tests["official problems"])
        for task in (task_of(config, files, run) for run in (shared, RUN))
    ]
    for measured, drawn in zip(*given, strict=True):
        assert np.array_equal(measured.inputs[0], raven.describe(drawn.inputs[0][:, :, 0].numpy()))
        assert torch.equal(measured.labels, drawn.labels)


def test_a_model_that_version_0_1_saved_gives_the_scores_that_it_gave():
    model = load_model(Path(__file__).with_name("released-raven.safetensors"))
    panels = (torch.arange(256.0).square() % 17 / 16).view(1, 16, 1, 4, 4)
    scores = model(panels, torch.tensor([[[0, 10, 13]]]))
    assert scores[0, :4].tolist() == pytest.approx([1.1581, -0.3687, 0.161, 0.458], abs=1e-3)


def test_official_files_are_further_tests_where_they_are_given(files, tmp_path):
    further = task_of(CONFIG, files).further_tests
    panels, targets = raven.read(files / "RAVEN", "distribute_four", size=CONFIG.resolution)
    assert np.array_equal(further["official problems"].inputs[0][:, :, 0], panels)
    assert np.array_equal(further["official problems"].labels, targets)
    (tmp_path / "I-RAVEN").mkdir()
    for config, folder in [(CONFIG, tmp_path), (replace(CONFIG, development=True), files)]:
        assert set(task_of(config, folder).further_tests) == {"unbiased answers"}


def test_training_on_official_files_keeps_to_their_splits(files):
    config = replace(CONFIG, official_files=True)
    task, development = task_of(config, files), task_of(replace(config, development=True), files)
    trained = task.draw(100, torch.Generator())
    sets = [pictures(each) for each in (trained, task.in_distribution, task.test, development.test)]
    assert list(map(len, sets)) == [6, 2, 2, 2] and len(set.union(*sets)) == 12


def test_files_that_are_asked_for_and_absent_are_named(tmp_path):
    config = replace(CONFIG, official_files=True)
    with pytest.raises(ValueError, match="expected --data"):
        task_of(config)
    (tmp_path / "I-RAVEN").mkdir()
    with pytest.raises(FileNotFoundError, match=r"RAVEN.distribute_nine"):
        task_of(config, tmp_path)
    with pytest.raises(FileNotFoundError, match="mistyped holds neither RAVEN/ nor I-RAVEN/"):
        task_of(CONFIG, tmp_path / "mistyped")
