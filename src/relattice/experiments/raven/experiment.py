"""RAVEN's models."""

from dataclasses import replace
from pathlib import Path

import numpy as np
from torch import Tensor, nn

from relattice.data.raven.configurations import LABELS
from relattice.data.raven.figures import MEASURES, REGIONS
from relattice.data.raven.problems import PANELS
from relattice.experiments.harness.experiment import Data, PanelExperiment, Splits
from relattice.experiments.harness.outline import Run
from relattice.experiments.raven import problems
from relattice.experiments.raven.outline import (
    ALL_CANDIDATES,
    CANDIDATES_ONLY,
    ON_FIGURES,
    ON_PIXELS,
    PER_CANDIDATE,
    SHARED,
    RavenConfig,
)
from relattice.experiments.raven.settings import RAVEN_SETTINGS
from relattice.models.predictors import PREDICTORS
from relattice.models.raven.encoders import (
    FigureAttributes,
    FigureEncoder,
    PixelAttributes,
    PixelEncoder,
)
from relattice.models.raven.paper import DynamicResidualTree, RavenModel, View
from relattice.models.raven.shared import SharedRuleModel
from relattice.training.schedule import Schedule

# The structure, its components, and their layouts.
TREE_DEPTH = 3
VIEWS = {CANDIDATES_ONLY: View.CANDIDATES_ONLY, PER_CANDIDATE: View.PER_CANDIDATE}
# Twice the three that a shape has, since some settle on the same one.
ATTRIBUTES = 6
# The shared model is small and takes a higher rate, at which PrediNet would stop learning.
SHARED_RATE_FACTOR = 3


class RavenExperiment(PanelExperiment[RavenConfig]):
    def __init__(self, config: RavenConfig) -> None:
        super().__init__(config)
        self.kept: dict[tuple[str, bool], Splits] = {}

    def load(self, folder: Path | None) -> Data:
        return problems.read_files(self.config, folder)

    def build(self, run: Run) -> nn.Module:
        return self._shared_model(run) if run.model == SHARED else self._paper_model(run)

    def schedule(self, run: Run) -> Schedule:
        schedule, factor = self.config.schedule, SHARED_RATE_FACTOR if run.model == SHARED else 1
        return replace(schedule, learning_rate=factor * schedule.learning_rate)

    def task(self, run: Run, data: Data) -> Splits:
        setting, figures = key = run.setting, _sees_figures(run)
        if key not in self.kept:
            self.kept = {other: kept for other, kept in self.kept.items() if other[0] == setting}
            self.kept[key] = problems.splits(
                self.config, RAVEN_SETTINGS[setting], data, figures=figures
            )
        return self.kept[key]

    def example_inputs(self, run: Run, count: int) -> tuple[Tensor, ...]:
        source, _ = problems.TRANSFERS[RAVEN_SETTINGS[run.setting].transfer]
        random, side = np.random.default_rng(0), self.config.resolution
        panels: np.ndarray
        if _sees_figures(run):
            panels = random.random((count, PANELS, len(REGIONS), len(MEASURES)), np.float32)
            panels[:, :, 3:] = 0  # A problem fills about three regions.
        else:
            panels = random.integers(256, size=(count, PANELS, side, side), dtype=np.uint8)
        return problems.examples(source, panels, np.zeros(count, int)).inputs

    def _shared_model(self, run: Run) -> nn.Module:
        config = self.config
        encoder = (
            FigureAttributes(len(MEASURES), ATTRIBUTES)
            if _sees_figures(run)
            else PixelAttributes(config.widths, ATTRIBUTES)
        )
        heads = None if run.variant == "plain" else config.heads
        blind = run.variant == CANDIDATES_ONLY
        return SharedRuleModel(encoder, config.dim, heads, candidates_only=blind)

    def _paper_model(self, run: Run) -> nn.Module:
        config = self.config
        encoder: nn.Module
        if _sees_figures(run):
            encoder = FigureEncoder(len(REGIONS), len(MEASURES), config.dim)
            view = View.WHOLE if run.variant == ALL_CANDIDATES else View.PER_CANDIDATE
            name = ON_FIGURES[run.model]
        else:
            encoder = PixelEncoder(1, config.widths, config.dim, cells=config.cells)
            view = VIEWS.get(run.model, View.WHOLE)
            name = run.model if view is View.WHOLE else "transformer"
        before, after = (DynamicResidualTree(config.dim, len(LABELS), TREE_DEPTH) for _ in range(2))
        predictor = PREDICTORS[name](config.dim, view.objects, view.scores)
        related = run._replace(variant="inlay") if run.variant == ALL_CANDIDATES else run
        relate = self.relation_layer(related, view.objects)
        return RavenModel(encoder, (before, after), predictor, relate, view)


def _sees_figures(run: Run) -> bool:
    return run.model in (SHARED, *ON_FIGURES) and run[:2] != ON_PIXELS


EXPERIMENT = RavenExperiment
