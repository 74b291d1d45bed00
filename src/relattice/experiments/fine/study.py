"""FINE's models and problems."""

from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from relattice.data.fine import CHOICES, PANELS, draw_problems
from relattice.data.fine_rules import FAMILIES
from relattice.data.glyphs import PICTURE_SIZE
from relattice.experiments.fine import lattice
from relattice.experiments.fine.outline import CONDITIONS, PICTURES, FineConfig
from relattice.experiments.fine.pictures import Split, fine_pictures
from relattice.experiments.outline import Run
from relattice.experiments.study import Data, ModelStudy, Task
from relattice.lattice.affine import Affine
from relattice.models.encoders import P4Encoder
from relattice.models.predictors import PREDICTORS
from relattice.models.relational import RelationalModel, relation_layer
from relattice.training.examples import Examples
from relattice.training.schedule import Schedule

COLOURS = 3
# Rendered at a time: 20 MB of floats.
CHUNK = 250


class Problems(NamedTuple):
    """A setting's problems, the same for every model and seed."""

    train: Examples
    in_distribution: Examples
    test: Examples


class FineStudy(ModelStudy[FineConfig]):
    def __init__(self, config: FineConfig) -> None:
        super().__init__(config)
        self.kept: dict[tuple[str, bool], Problems] = {}

    def load(self, folder: Path | None) -> Data:
        wanted = {part for each in self.config.transfers for part in self._splits(each)}
        return {
            f"{name} {split}": fine_pictures(name, split, folder, self.config.pictures)
            for name, split in sorted(wanted)
        }

    def build(self, run: Run) -> nn.Module:
        config = self.config
        predictor = PREDICTORS[run.model](config.dim, PANELS, CHOICES)
        if run.variant == "lattice":
            return lattice.build(config, predictor)
        encoder = nn.Sequential(
            nn.AvgPool2d(PICTURE_SIZE // config.resolution),
            P4Encoder(COLOURS, config.widths, config.dim, cells=config.cells),
        )
        relate = relation_layer(
            config.dim,
            PANELS,
            config.heads,
            inlay=run.variant == "inlay",
            symmetric_start=config.symmetric_start,
        )
        return RelationalModel(encoder, predictor, relate)

    def schedule(self, run: Run) -> Schedule:
        return self.config.schedule

    def task(self, run: Run, data: Data) -> Task:
        key = (run.setting, run.variant == "lattice")
        if key not in self.kept:
            self.kept.clear()
            problems = self._problems(run.setting, data)
            self.kept[key] = Problems(*(self._for(run, each) for each in problems))
        train, in_distribution, test = self.kept[key]
        return Task(train.draw, in_distribution, test)

    def stand_in(self, run: Run, count: int) -> tuple[Tensor, ...]:
        shape = (count, PANELS, COLOURS, PICTURE_SIZE, PICTURE_SIZE)
        panels = torch.randint(256, shape, dtype=torch.uint8)
        return self._for(run, Examples((panels,), torch.zeros(count, dtype=torch.long))).inputs

    def _for(self, run: Run, examples: Examples) -> Examples:
        return lattice.with_relations(examples) if run.variant == "lattice" else examples

    def _splits(self, transfer: str) -> list[tuple[str, Split]]:
        """The pictures of each part of `Problems`."""
        source, target = PICTURES[transfer]
        held_out: Split = "train" if self.config.development else "test"
        return [(source, "train"), (source, held_out), (target, held_out)]

    def _problems(self, setting: str, data: Data) -> Problems:
        transfer, family = CONDITIONS[setting]
        rules, config = FAMILIES[family], self.config
        train, familiar, foreign = (
            data[f"{name} {split}"] for name, split in self._splits(transfer)
        )
        return Problems(
            _render(train, rules.seen, config.train_problems, seed=0),
            _render(familiar, rules.seen, (config.test_problems + 1) // 2, seed=1),
            _render(foreign, rules.unseen, config.test_problems, seed=2 + config.development),
        )


def _render(pictures: np.ndarray, rules: tuple[Affine, ...], count: int, seed: int) -> Examples:
    generator, floats = torch.Generator().manual_seed(seed), torch.tensor(pictures) / 255
    sizes = [min(CHUNK, left) for left in range(count, 0, -CHUNK)]
    problems = Examples.join([draw_problems(floats, rules, size, generator) for size in sizes])
    return replace(
        problems, inputs=(problems.inputs[0].expand(-1, -1, COLOURS, -1, -1).contiguous(),)
    )


STUDY = FineStudy
