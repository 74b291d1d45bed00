"""What would it take for the paper's layer to help on grey pictures? Writes results/grayscale.json.

python benchmarks/grayscale.py DATA [TRIAL ...]

Each trial changes one thing in the `cpu` preset's ViT with `PatchInLay` in its default order,
and is tested on the development pictures of CIFAR-10 under seed 0.
With no trial named, all are run.
"""

import json
import sys
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

import torch
from torch import Tensor, nn

from relattice.experiments.harness.outline import Run
from relattice.experiments.images.classifier import Standardise
from relattice.experiments.images.experiment import ImagesExperiment
from relattice.experiments.images.outline import ImagesConfig, cpu
from relattice.files import read_json, write_whole
from relattice.models.relational import start_symmetric
from relattice.nn import PatchInLay
from relattice.training.evaluation import evaluate
from relattice.training.loop import train
from relattice.workers import use_one_thread

RESULTS = Path(__file__).parents[1] / "results" / "grayscale.json"
CONFIG = replace(
    cpu(), data_sets=("cifar10",), development=True, channels_first=False, corruptions=False
)
BY_CHANNEL = replace(CONFIG, channels_first=True)
COLUMNS = ("clean", "grayscale", "jitter")
# Two thirds of the preset's, so that many trials can be afforded.
STEPS = 1000
# About the contrast of the flattest patches of a photograph.
FAINT = 0.02


def centred_pictures(layer: PatchInLay) -> nn.Module:
    return nn.Sequential(Standardise(), layer)


def normalised_patches(layer: PatchInLay) -> nn.Module:
    """Each patch loses its mean colour and its contrast."""

    def normalise(patches: Tensor) -> Tensor:
        pixels = patches.unflatten(2, (-1, 3))
        centred = (pixels - pixels.mean(dim=2, keepdim=True)).flatten(2)
        return centred * (centred.square().mean(dim=2, keepdim=True) + FAINT**2).rsqrt()

    return _before(layer, normalise)


@torch.no_grad()
def larger_start(layer: PatchInLay) -> nn.Module:
    """Scores start nine times as large."""
    layer.inlay.query *= 3
    layer.inlay.key *= 3
    return layer


def symmetric_start(layer: PatchInLay) -> nn.Module:
    start_symmetric(layer.inlay.query, layer.inlay.key)
    return layer


def _before(layer: PatchInLay, change: Callable[[Tensor], Tensor]) -> nn.Module:
    layer.inlay.register_forward_pre_hook(lambda _, arguments: change(*arguments))
    return layer


@dataclass(frozen=True)
class Trial:
    variant: str = "inlay"
    steps: int = STEPS
    config: ImagesConfig = CONFIG
    change: Callable[[PatchInLay], nn.Module] = lambda layer: layer


TRIALS = {
    "plain ViT": Trial("plain"),
    "PatchInLay": Trial(),
    "the plain ViT's learning rate": Trial(config=replace(CONFIG, inlay_rate=None)),
    "half its own learning rate": Trial(config=replace(CONFIG, inlay_rate=1e-3)),
    "32 heads": Trial(config=replace(CONFIG, heads=32)),
    "heads that see all of a patch": Trial(config=replace(CONFIG, head_input="all")),
    "channels first in a patch": Trial(config=BY_CHANNEL),
    "channels first, 32 heads": Trial(config=replace(BY_CHANNEL, heads=32)),
    "centred pictures": Trial(change=centred_pictures),
    "larger start": Trial(change=larger_start),
    "keys start equal to queries": Trial(change=symmetric_start),
    "centred and normalised patches": Trial(change=normalised_patches),
    "LocalInLay": Trial("local"),
    "plain ViT, 5 times as long": Trial("plain", 5 * STEPS),
    "channels first, 5 times as long": Trial("inlay", 5 * STEPS, BY_CHANNEL),
    "LocalInLay, 5 times as long": Trial("local", 5 * STEPS),
}


def measure(trial: Trial, folder: Path) -> dict[str, float]:
    experiment, run = ImagesExperiment(trial.config), Run("vit", trial.variant, "cifar10", 0)
    task, model = experiment.task(run, experiment.load(folder)), experiment.new_model(run)
    model.front = trial.change(model.front)
    history = train(model, task.draw, replace(experiment.schedule(run), steps=trial.steps))
    tests = {"clean": task.in_distribution, **task.further_tests}
    found = {name: evaluate(model, tests[name])[0] for name in COLUMNS}
    return {"training": history.curve[-1][-1], **found}


def record(name: str, found: dict[str, float]) -> None:
    every = (read_json(RESULTS)["trials"] if RESULTS.exists() else {}) | {name: found}
    trials = {each: every[each] for each in TRIALS if each in every}
    rows = [[each, *(f"{100 * x:.1f}" for x in row.values())] for each, row in trials.items()]
    document = {"trials": trials, "table": [["", *found], *rows]}
    write_whole(RESULTS, f"{json.dumps(document, indent=1)}\n".encode())


if __name__ == "__main__":
    use_one_thread()
    data, *names = sys.argv[1:]
    for name in names or TRIALS:
        record(name, found := measure(TRIALS[name], Path(data)))
        print(name, found, flush=True)
