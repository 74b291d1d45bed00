"""The models of `fine` and `images`, with their InLay changed."""

from pathlib import Path

from torch import Tensor, nn

from relattice.experiments.ablations.changes import CHANGES
from relattice.experiments.ablations.layer import altered
from relattice.experiments.ablations.observations import relative_distances, step_share
from relattice.experiments.ablations.outline import BARE, ON_FINE, TESTED, AblationsConfig
from relattice.experiments.fine.study import FineStudy
from relattice.experiments.images.classifier import PictureClassifier
from relattice.experiments.images.study import ImagesStudy
from relattice.experiments.outline import Run
from relattice.experiments.study import Data, ModelStudy, Task
from relattice.nn.inlay import InLay
from relattice.training.schedule import Schedule


class AblationsStudy(ModelStudy[AblationsConfig]):
    def __init__(self, config: AblationsConfig) -> None:
        super().__init__(config)
        self.fine, self.images = FineStudy(config.fine), ImagesStudy(config.images)

    def load(self, folder: Path | None) -> Data:
        return {**self.fine.load(folder), **self.images.load(folder)}

    def build(self, run: Run) -> nn.Module:
        model = self._host(run).build(_unchanged(run))
        if run.variant == BARE:
            model.relate = nn.Identity()
        if change := CHANGES.get(run.variant):
            ((name, layer),) = (each for each in model.named_modules() if type(each[1]) is InLay)
            model.set_submodule(name, altered(layer, change))
        return model

    def schedule(self, run: Run) -> Schedule:
        return self._host(run).schedule(_unchanged(run))

    def task(self, run: Run, data: Data) -> Task:
        task = self._host(run).task(run, data)
        return Task(task.draw, task.in_distribution, task.test or task.further_tests[TESTED])

    def stand_in(self, run: Run, count: int) -> tuple[Tensor, ...]:
        return self._host(run).stand_in(run, count)

    def observe(self, run: Run, model: nn.Module, task: Task) -> dict[str, float]:
        if run.variant != "inlay" or not isinstance(model, PictureClassifier):
            return {}
        batch = task.in_distribution[: self.schedule(run).batch_size]
        return relative_distances(model.front, task.in_distribution) | step_share(model, batch)

    def _host(self, run: Run) -> ModelStudy:
        return self.fine if run.model == ON_FINE else self.images


def _unchanged(run: Run) -> Run:
    return run._replace(variant="inlay") if run.variant in CHANGES else run


STUDY = AblationsStudy
