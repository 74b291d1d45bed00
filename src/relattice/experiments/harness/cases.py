"""Experiments whose runs are means over many small cases, each fitted by itself."""

import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path
from statistics import fmean
from typing import Any

import torch
from accelerate.utils import gather_object

from relattice.experiments.harness.experiment import C, Data, Experiment
from relattice.experiments.harness.folder import RunFolder
from relattice.experiments.harness.outline import Run
from relattice.experiments.results import Row
from relattice.journal import Journal
from relattice.training.checkpoints import Checkpoint
from relattice.training.processes import from_main, join


@dataclass(frozen=True)
class CaseResult:
    """Of one case. The fields are those of `Row`."""

    accuracy: float
    in_distribution_accuracy: float
    """On the examples that the case was fitted to."""
    measures: Mapping[str, float] = field(default_factory=dict)
    diverged: bool = False
    parameters: int = 0
    observations: Mapping[str, float] = field(default_factory=dict)


class CaseExperiment(Experiment[C], ABC):
    """Under `torchrun` the processes take different cases, so `solve` must train `alone`."""

    @abstractmethod
    def cases(self, run: Run, data: Data) -> Sequence[str]:
        """Distinct names. Paired runs must give the same."""

    @abstractmethod
    def solve(self, run: Run, case: str, data: Data) -> CaseResult:
        """Torch's global generator comes seeded with the run's seed."""


def solve_cases(
    experiment: CaseExperiment,
    run: Run,
    data: Data,
    folder: RunFolder,
    deadline: float,
    on_progress: Callable[[float], None],
) -> Row | None:
    """Solve the cases that the folder lacks. Returns no row if the time ran out."""
    cases, processes, journal = experiment.cases(run, data), join(), Journal(folder.journal(run))
    records = from_main(lambda: _format_1_records(folder.checkpoint(run)) | journal.read())
    waiting = [case for case in cases if case not in records]
    for start in range(0, len(waiting), processes.num_processes):
        if from_main(lambda: time.time() >= deadline):
            return None
        own = waiting[start + processes.process_index :][:1]
        for case, record in gather_object([(c, _timed(experiment, run, c, data)) for c in own]):
            records[case] = record
            if processes.is_main_process:
                journal.add(case, record)
        on_progress(len(records) / len(cases))
    seconds = sum(records[case][1] for case in cases)
    return _mean(run, {case: CaseResult(**records[case][0]) for case in cases}, seconds)


def _format_1_records(checkpoint: Path) -> dict[str, Any]:
    """A checkpoint of format 1 may hold finished cases in place of weights."""
    return Checkpoint.load(checkpoint).note["cases"] if checkpoint.exists() else {}


def _timed(experiment: CaseExperiment, run: Run, case: str, data: Data) -> tuple[dict, float]:
    start = time.process_time()
    torch.manual_seed(run.seed)
    return asdict(experiment.solve(run, case, data)), time.process_time() - start


def _mean(run: Run, outcomes: Mapping[str, CaseResult], seconds: float) -> Row:
    every = outcomes.values()
    return Row(
        *run,
        accuracy=fmean(each.accuracy for each in every),
        in_distribution_accuracy=fmean(each.in_distribution_accuracy for each in every),
        measures=_means([each.measures for each in every]),
        diverged=any(each.diverged for each in every),
        parameters=max(each.parameters for each in every),
        seconds=round(seconds, 1),
        cases={case: round(float(each.accuracy), 4) for case, each in outcomes.items()},
        observations=_means([each.observations for each in every]),
    )


def _means(figures: Sequence[Mapping[str, float]]) -> dict[str, float]:
    """Each figure's mean over the cases that have it."""
    names = dict.fromkeys(name for each in figures for name in each)
    return {name: fmean(each[name] for each in figures if name in each) for name in names}
