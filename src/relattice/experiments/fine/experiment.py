"""FINE's models."""

from dataclasses import replace
from pathlib import Path

import torch
from jaxtyping import Float
from torch import Tensor, nn

from relattice.data.fine.problems import CHOICES, COLOURS, PANELS
from relattice.data.glyphs import PICTURE_SIZE
from relattice.experiments.fine.outline import FineConfig
from relattice.experiments.fine.problems import ProblemSets, problems_of, read_pictures
from relattice.experiments.harness.cache import cached, digest
from relattice.experiments.harness.experiment import Data, PanelExperiment, Splits
from relattice.experiments.harness.outline import Run
from relattice.functional import action_relations
from relattice.models.encoders import P4Encoder
from relattice.models.predictors import PREDICTORS
from relattice.models.relational import RelationalModel
from relattice.nn import ContextNorm, LatticeInLay
from relattice.training.examples import Examples
from relattice.training.processes import join

# Problems searched at a time. On a CPU more would overflow the cache, and take longer each.
CPU_CHUNK, ACCELERATOR_CHUNK = 8, 256
# Raise it when `action_relations` comes to compute something else.
VERSION = 1


class LatticeModel(nn.Module):
    """The variant `lattice`: LatticeInLay on the pixels, then the same predictor as the others."""

    def __init__(self, dim: int, predictor: nn.Module) -> None:
        super().__init__()
        self.relate, self.norm = LatticeInLay(dim, PANELS), ContextNorm(dim)
        self.predictor = predictor

    def forward(
        self,
        panels: Float[Tensor, "batch panels channels height width"],
        correlations: Float[Tensor, "batch panels panels actions"] | None = None,
    ) -> Float[Tensor, "batch choices"]:
        objects = self.relate(panels) if correlations is None else self.relate.bind(correlations)
        return self.predictor(self.norm(objects))


def with_relations(examples: Examples) -> Examples:
    """Add what the layer would otherwise compute again at every step and under every seed.

    On a CPU that takes most of a minute for a setting, so it is kept on disk.
    """
    name = digest(f"action_relations {VERSION}", [examples.inputs[0].numpy()])
    found = cached(name, lambda: {"correlations": _search(examples)})
    return replace(examples, inputs=(*examples.inputs, found["correlations"]))


def _search(examples: Examples) -> Float[Tensor, "problems panels panels actions"]:
    device = join().device
    chunks = examples.split(CPU_CHUNK if device.type == "cpu" else ACCELERATOR_CHUNK)
    found = (action_relations(*chunk.for_model(device).inputs) for chunk in chunks)
    return torch.cat([each.correlations.cpu() for each in found])


class FineExperiment(PanelExperiment[FineConfig]):
    def __init__(self, config: FineConfig) -> None:
        super().__init__(config)
        self.kept: dict[tuple[str, bool], ProblemSets] = {}

    def load(self, folder: Path | None) -> Data:
        return read_pictures(self.config, folder)

    def build(self, run: Run) -> nn.Module:
        config = self.config
        predictor = PREDICTORS[run.model](config.dim, PANELS, CHOICES)
        if run.variant == "lattice":
            return LatticeModel(config.dim, predictor)
        encoder = nn.Sequential(
            nn.AvgPool2d(PICTURE_SIZE // config.resolution),
            P4Encoder(COLOURS, config.widths, config.dim, cells=config.cells),
        )
        return RelationalModel(encoder, predictor, self.relation_layer(run, PANELS))

    def task(self, run: Run, data: Data) -> Splits:
        key = (run.setting, run.variant == "lattice")
        if key not in self.kept:
            self.kept.clear()
            problems = problems_of(self.config, run.setting, data)
            if run.variant == "lattice":
                problems = ProblemSets(*map(with_relations, problems))
            self.kept[key] = problems
        train, in_distribution, test = self.kept[key]
        return Splits(train.draw, in_distribution, test)

    def example_inputs(self, run: Run, count: int) -> tuple[Tensor, ...]:
        shape = (count, PANELS, COLOURS, PICTURE_SIZE, PICTURE_SIZE)
        panels = torch.randint(256, shape, dtype=torch.uint8)
        examples = Examples((panels,), torch.zeros(count, dtype=torch.long))
        return (panels, _search(examples)) if run.variant == "lattice" else (panels,)


EXPERIMENT = FineExperiment
