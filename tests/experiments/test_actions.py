from dataclasses import replace

import numpy as np
import pytest
import torch

from relattice.experiments.actions.experiment import ActionsExperiment
from relattice.experiments.actions.outline import (
    EXACT,
    FAMILIES,
    GRADIENT,
    OTHER_BASELINES,
    TRANSFORMERS,
    WITH_BOTH,
    BaselineTraining,
    Curves,
    Point,
    Stage,
    cpu,
)
from relattice.experiments.actions.pairs import read_grids, split_examples
from relattice.experiments.actions.rounds import train_in_rounds
from relattice.experiments.actions.rules import HiddenRule, hidden_rule
from relattice.experiments.harness.outline import Arm, Run
from relattice.experiments.report.page import page
from relattice.experiments.report.presentation import main_tables
from relattice.experiments.results import Results, Row
from relattice.experiments.runner import run_experiment
from relattice.lattice import DIHEDRAL, Downscale, Frame, Translation, Upscale
from relattice.models.grids import BASELINES, Baseline
from relattice.training.examples import Examples

CONFIG = replace(cpu(), development=True, test_grids=20)


@pytest.fixture(scope="module")
def data():
    return read_grids(development=True)


def run(family, examples, arm=EXACT, size=12):
    return Run(*arm, Point(size, family, examples).name, 0)


def test_the_outline_names_every_baseline():
    assert {*TRANSFORMERS, *OTHER_BASELINES} == set(BASELINES)


def test_tuning_and_reporting_share_no_task(data):
    tuned, reported = set(data["tasks"]), set(read_grids(development=False)["tasks"])
    assert (len(tuned), len(reported), len(tuned & reported)) == (100, 300, 0)


def test_the_hidden_actions_are_the_papers():
    def drawn(family):
        random = np.random.default_rng(0)
        return {hidden_rule(family, 30, case, random).actions[0] for case in range(400)}

    factors = [(rows, columns) for rows in range(2, 6) for columns in range(2, 6)]
    assert drawn("scaling") == {kind(*each) for kind in (Upscale, Downscale) for each in factors}
    assert (drawn("rotation"), drawn("reflection")) == (set(DIHEDRAL[1:4]), set(DIHEDRAL[4:7]))
    assert {roll.rows for roll in drawn("translation") if roll.cyclic} == set(range(1, 30))


@pytest.mark.parametrize("family", FAMILIES)
def test_examples_follow_the_rule_and_fewer_are_the_first_of_more(family, data):
    experiment = ActionsExperiment(CONFIG)
    (rule, few, test), (_, more, same) = (
        experiment.problem(run(family, n), 5, data) for n in (2, 32)
    )
    assert few.labels.equal(more.labels[:2])
    assert test.labels.equal(same.labels)
    palette = torch.tensor([0, *rule.palette, *rule.markers])

    def wrong(examples):
        [x] = examples.inputs
        chosen = [rule.actions[int(grid[0, 0]) - 11 if rule.markers else 0] for grid in x]
        moved = [Frame(12, 12)(action(grid)) for action, grid in zip(chosen, x, strict=True)]
        return (palette[torch.stack(moved)] != examples.labels).float().mean()

    assert wrong(test) == 0
    assert 0.07 < wrong(more) < 0.12 if family == "noise" else wrong(more) == 0


def test_no_task_or_input_is_both_trained_and_tested_on():
    # The first cell tells the task, except in one grid that every task has.
    grids = np.ones((10, 3, 6, 6), np.int8)
    grids[:, :, 0, 1], grids[:, 1:, 0, 0] = np.arange(2, 5), np.arange(1, 11)[:, None]
    data = {"grids": grids.reshape(-1, 6, 6), "tasks": np.arange(10).repeat(3)}
    rule = HiddenRule((Translation(1, 1, cyclic=True),))
    training, test = split_examples(rule, data, 6, 50, 6, np.random.default_rng(0))
    own = test.inputs[0][test.inputs[0][:, 0, 1] > 2]
    assert (training.inputs[0][:, 0, 1] > 2).all()
    assert not torch.isin(training.inputs[0][:, 0, 0], own[:, 0, 0]).any()


@pytest.mark.parametrize(
    ("arm", "family"), [(GRADIENT, "translation"), (EXACT, "noise"), (EXACT, "marker")]
)
def test_latformer_learns_a_case_from_a_few_examples(arm, family, data):
    assert ActionsExperiment(CONFIG).solve(run(family, 8, arm), "0", data).accuracy == 1


def test_gradient_finds_a_downscaling_before_a_roll_where_plain_training_settles_near_it(data):
    experiment = ActionsExperiment(CONFIG)
    found, missed = (
        experiment.solve(run("composition", 2, arm, size=30), "5", data)
        for arm in (GRADIENT, WITH_BOTH)
    )
    assert (found.accuracy, missed.in_distribution_accuracy) == (1, 0)


class Scripted(torch.nn.Module):
    """Gets so many of its ten cells wrong after each round, where all labels are 0."""

    def __init__(self, wrong):
        super().__init__()
        self.wrong, self.rounds = wrong, torch.nn.Parameter(torch.zeros(()), requires_grad=False)

    def forward(self, grids):
        answers = (torch.arange(10) < self.wrong[int(self.rounds) - 1]).long().expand_as(grids)
        return torch.nn.functional.one_hot(answers, 2).movedim(-1, 1)


@pytest.mark.parametrize(
    ("wrong", "noisy_share", "ending", "steps", "kept"),
    [
        ([0], 0, "fitted", 5, 1),
        ([9, 4, 0], 0, "fitted", 35, 3),
        ([9, 2], 0.2, "fitted", 15, 2),
        ([9, 4, 4], 0, "stalled", 35, 3),
        ([4, 9], 0, "stalled", 15, 1),
        ([9, 4, 1], 0, "cut off", 35, 3),
    ],
)
def test_rounds_go_on_while_they_help_and_keep_the_best_model(
    wrong, noisy_share, ending, steps, kept, monkeypatch
):
    def fit(*_, model, **__):
        model = model or Scripted(wrong)
        model.rounds += 1
        return model

    monkeypatch.setattr(Baseline, "fit", fit)
    grids, training = torch.zeros(1, 1, 10).long(), BaselineTraining(5, batch_size=1, rounds=3)
    trained = train_in_rounds(
        BASELINES["cnn"],
        Examples((grids,), grids),
        training,
        vocab=2,
        seed=0,
        noisy_share=noisy_share,
    )
    assert (trained.ending, trained.steps, trained.model.rounds) == (ending, steps, kept)


def test_a_baseline_trains_on_until_it_fits(data):
    experiment = ActionsExperiment(replace(CONFIG, baselines=BaselineTraining(8, 16, rounds=6)))
    result = experiment.solve(run("rotation", 2, Arm("absolute-attention", "plain"), 6), "0", data)
    assert (result.in_distribution_accuracy, result.observations["fitted"]) == (1, 1)
    assert result.observations["steps"] > 8


def test_every_model_runs_and_is_reported(tmp_path):
    curves = Curves(("marker",), (2,))
    config = replace(
        CONFIG,
        large=replace(CONFIG.large, cases=0),
        small=Stage(6, 2, curves, transformers=curves, other_baselines=curves),
        latformer=replace(CONFIG.latformer, steps=1),
        baselines=BaselineTraining(1, 16, rounds=1, mixed_precision="bf16"),
    )
    rows = list(run_experiment("actions", config, tmp_path))
    assert [len(row.cases) for row in rows] == [2] * 9
    assert "image/svg+xml" in page(Results.read(tmp_path))
    needed, training = main_tables(Results.read(tmp_path))
    assert [str(line.cells[0]).endswith("*") for line in needed.lines] == [False] * 2 + [True] * 7
    assert [list(map(str, line.cells)) for line in training.lines] == [["0", "0", "2", "1"]] * 7


def test_the_table_gives_the_fewest_examples_from_which_99_percent_holds():
    curves = {"rotation": (0.5, 0.99, 1.0), "scaling": (0.1, 1.0, 0.98)}
    rows = [
        Row(*run(family, count), accuracy, 1.0)
        for family, curve in curves.items()
        for count, accuracy in zip((2, 16, 2048), curve, strict=True)
    ]
    [line] = main_tables(Results("actions", "custom", {}, {}, rows))[0].lines
    assert list(map(str, line.cells)) == ["16", "> 2,048 (98.0)"]


@pytest.mark.parametrize(
    "change", [{"noise": 2.0}, {"test_grids": 0}, {"small": replace(CONFIG.small, size=30)}]
)
def test_refuses_a_config_that_makes_no_sense(change):
    with pytest.raises(ValueError, match=r"expected.*received"):
        replace(CONFIG, **change)
