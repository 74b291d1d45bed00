"""What holds for every experiment."""

from dataclasses import replace
from itertools import product
from typing import get_args

import pytest
import torch

from relattice.experiments.harness.experiment import create_experiment
from relattice.experiments.harness.outline import ExperimentName, Preset, outline
from relattice.experiments.trained import load_model, save_model
from relattice.training.examples import Examples

# The others fit a model to each of many cases, and keep none.
WITH_MODELS = sorted(set(get_args(ExperimentName)) - {"actions", "arc", "larc"})


def one_run_of_each_arm(config):
    return {run[:2]: run for run in reversed(config.runs(1))}.values()


def example_inputs(plan, run):
    examples = Examples(plan.example_inputs(run, 2), torch.zeros(2, dtype=torch.long))
    return examples.for_model(torch.device("cpu")).inputs


@pytest.mark.parametrize("experiment", get_args(ExperimentName))
def test_every_preset_plans_distinct_runs_in_known_settings(experiment):
    presets, settings = outline(experiment).presets, outline(experiment).settings
    assert set(presets) == set(get_args(Preset))
    for runs in (preset().runs(None) for preset in presets.values()):
        assert len(set(runs)) == len(runs)
        assert {run.setting for run in runs} <= set(settings)


# FewRel's paper preset holds a whole BERT. test_fewrel.py checks it with a tiny one.
@pytest.mark.parametrize(
    ("experiment", "preset"),
    sorted(set(product(WITH_MODELS, get_args(Preset))) - {("fewrel", "paper")}),
)
def test_every_model_of_every_preset_gives_each_weight_a_gradient(experiment, preset):
    config = outline(experiment).presets[preset]()
    plan = create_experiment(experiment, config)
    for run in one_run_of_each_arm(config):
        model = plan.new_model(run)
        model(*example_inputs(plan, run)).square().sum().backward()
        trained = [weights for weights in model.parameters() if weights.requires_grad]
        assert len(trained) == len([*model.parameters()]) or run.variant == "frozen", run
        assert all(weights.grad.isfinite().all() for weights in trained), run


@pytest.mark.parametrize("experiment", WITH_MODELS)
def test_a_saved_model_loads_back_without_data(experiment, tmp_path):
    config = outline(experiment).presets["cpu"]()
    plan = create_experiment(experiment, config)
    for run in one_run_of_each_arm(config):
        # From another seed, so that building the model again would not pass for loading it.
        model, inputs = plan.new_model(run._replace(seed=9)).eval(), example_inputs(plan, run)
        save_model(tmp_path / "model", model, experiment, config, run)
        assert torch.equal(load_model(tmp_path / "model")(*inputs), model(*inputs)), run


@pytest.mark.parametrize("experiment", ["fine", "glyphs"])
def test_paired_runs_get_the_same_problems_schedule_and_shared_weights(experiment):
    config = replace(outline(experiment).presets["quick"](), test_problems=20)
    config = replace(config, train_problems=20) if experiment == "fine" else config
    runs, data = config.runs(1)[:2], create_experiment(experiment, config).load(None)
    assert [run.variant for run in runs] == ["plain", "inlay"]

    def given(run):
        plan = create_experiment(experiment, config)
        task, model = plan.task(run, data), plan.new_model(run)
        sets = (task.draw(4, torch.Generator()), task.in_distribution, task.test)
        tensors = [(*examples.inputs, examples.labels) for examples in sets]
        return plan.schedule(run), tensors, model.encoder.state_dict(), model.predictor.state_dict()

    (schedule, *plain), (other_schedule, *inlay) = map(given, runs)
    assert schedule == other_schedule
    torch.testing.assert_close(plain, inlay, rtol=0, atol=0)


def test_a_setting_named_twice_is_run_once():
    config = outline("raven").presets["quick"]()
    assert replace(config, transfers=2 * config.transfers).runs(None) == config.runs(None)


def test_no_held_out_glyph_is_trained_on():
    config = outline("glyphs").presets["quick"]()
    plan = create_experiment("glyphs", config)
    task = plan.task(config.runs(1)[0], plan.load(None))
    seen, tested = (
        {panel.numpy().tobytes() for panel in examples.inputs[0].flatten(0, 1)}
        for examples in (task.draw(200, torch.Generator()), task.test)
    )
    assert (len(seen), len(tested), len(seen & tested)) == (5, 95, 0)


def test_fine_keeps_its_test_pictures_out_of_development():
    config = outline("fine").presets["quick"]()
    reported, tuned = (
        create_experiment("fine", replace(config, development=each)).load(None)
        for each in (False, True)
    )
    test = {picture.tobytes() for picture in reported["symbols test"]}
    assert not test & {picture.tobytes() for pictures in tuned.values() for picture in pictures}
