import json
import math
import time

import pytest
import torch
from safetensors.torch import save_file

from relattice.experiments.harness.cases import CaseExperiment, CaseResult, solve_cases
from relattice.experiments.harness.folder import RunFolder
from relattice.experiments.harness.outline import Config, Run

RUN = Run("model", "plain", "setting", 3)
SCORES = {"first": 1.0, "second": 0.0, "third": 0.5, "fourth": 1.0}


class Lookup(CaseExperiment):
    def __init__(self):
        super().__init__(Config())
        self.solved = []

    def cases(self, run, data):
        return list(SCORES)

    def solve(self, run, case, data):
        self.solved.append(case)
        measures = {"drawn": torch.rand(()).item()} | ({"rare": 0.25} if case == "third" else {})
        return CaseResult(SCORES[case], 1.0, measures, observations={"steps": len(case)})


def test_a_row_holds_each_case_and_their_means(tmp_path):
    row = solve_cases(Lookup(), RUN, {}, RunFolder(tmp_path), math.inf, lambda share: None)
    drawn = torch.rand((), generator=torch.Generator().manual_seed(RUN.seed)).item()
    assert (row.run, row.accuracy, row.cases) == (RUN, 0.625, SCORES)
    assert row.measures == pytest.approx({"drawn": drawn, "rare": 0.25})
    assert row.observations == {"steps": 5.5}


def test_a_stopped_run_solves_no_case_twice(tmp_path, monkeypatch):
    experiment, clock = Lookup(), [0.0]
    monkeypatch.setattr(time, "time", lambda: clock[0])

    def tick(share):
        clock[0] = share

    assert solve_cases(experiment, RUN, {}, RunFolder(tmp_path), 0.5, tick) is None
    assert experiment.solved == ["first", "second"]
    row = solve_cases(experiment, RUN, {}, RunFolder(tmp_path), math.inf, tick)
    assert (experiment.solved, row.cases) == (list(SCORES), SCORES)


def test_cases_in_a_checkpoint_of_format_1_are_not_solved_again(tmp_path):
    folder, experiment = RunFolder(tmp_path), Lookup()
    outcome = {"accuracy": 0.5, "in_distribution_accuracy": 1.0}
    note = {"format": 1, "cases": {"first": [outcome, 2.0]}}
    folder.checkpoint(RUN).parent.mkdir()
    save_file({}, folder.checkpoint(RUN), {"relattice": json.dumps(note)})
    row = solve_cases(experiment, RUN, {}, folder, math.inf, lambda share: None)
    assert (experiment.solved, row.cases) == (list(SCORES)[1:], SCORES | {"first": 0.5})
