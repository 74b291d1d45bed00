"""What an experiment tells the trainer: its data, its models, and the task of each run."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, field
from importlib import import_module
from pathlib import Path
from typing import Generic, TypeVar

import numpy as np
import torch
from torch import Tensor, nn

from relattice.experiments.harness.outline import Config, PanelConfig, Run, outline
from relattice.models.relational import relation_layer
from relattice.training.examples import Draw, Examples
from relattice.training.schedule import Schedule

C = TypeVar("C", bound=Config)
P = TypeVar("P", bound=PanelConfig)
Data = Mapping[str, np.ndarray]


@dataclass(frozen=True)
class Splits:
    """A run's examples. Paired runs must get the same."""

    draw: Draw
    in_distribution: Examples
    """New examples like the training ones."""
    test: Examples | None
    """Out of distribution. Without it, a run's accuracy is the mean over `further_tests`."""
    further_tests: Mapping[str, Examples] = field(default_factory=dict)
    shifted: Mapping[str, Examples] | None = None
    """Only on a user's own data, whose answers are also counted by class: their shifted sets by
    name, of which `test` is the first."""
    side_tests: Mapping[str, Examples] = field(default_factory=dict)
    """Measured like `further_tests`, but never part of a run's accuracy."""

    @property
    def first_test(self) -> Examples:
        """Reports show its first input, if that is uint8 pictures or panels of pictures."""
        return self.test or next(iter(self.further_tests.values()))


class Experiment(Generic[C]):
    """One instance serves all the runs of a process, so it may keep what they share."""

    def __init__(self, config: C) -> None:
        self.config = config

    def load(self, folder: Path | None) -> Data:
        """Read the files that the runs need, from `folder` or else from the download cache."""
        return {}


class ModelExperiment(Experiment[C], ABC):
    """Each run trains one model."""

    @abstractmethod
    def build(self, run: Run) -> nn.Module:
        """A new model, drawn from torch's global generator. Make the part in which paired runs
        differ last, so that they start from the same weights in all other parts."""

    @abstractmethod
    def schedule(self, run: Run) -> Schedule: ...

    @abstractmethod
    def task(self, run: Run, data: Data) -> Splits: ...

    @abstractmethod
    def example_inputs(self, run: Run, count: int) -> tuple[Tensor, ...]:
        """Inputs of the right shapes, made without data, for timing the model."""

    def observe(self, run: Run, model: nn.Module, task: Splits) -> dict[str, float]:
        """Figures of a trained model that are not accuracies."""
        return {}

    def new_model(self, run: Run) -> nn.Module:
        with torch.random.fork_rng(devices=[]):
            torch.default_generator.manual_seed(run.seed)
            return self.build(run)


class PanelExperiment(ModelExperiment[P]):
    """One schedule for all runs, and the layer in which paired runs differ."""

    def schedule(self, run: Run) -> Schedule:
        return self.config.schedule

    def relation_layer(self, run: Run, panels: int) -> nn.Module:
        config, inlay = self.config, run.variant == "inlay"
        return relation_layer(
            config.dim, panels, config.heads, inlay=inlay, symmetric_start=config.symmetric_start
        )


def create_experiment(experiment: str, config: Config) -> Experiment:
    outline(experiment)
    return import_module(f"relattice.experiments.{experiment}.experiment").EXPERIMENT(config)
