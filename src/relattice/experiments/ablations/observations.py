"""What a trained PatchInLay does to distances, and what it costs."""

import time

import torch
from torch import Tensor, nn
from torch.utils.benchmark import Timer, timer

from relattice.data.distortions import DISTORTIONS
from relattice.experiments.ablations.changes import AFTER, BEFORE, STEP_SHARE, UNRELATED
from relattice.experiments.images.classifier import PictureClassifier
from relattice.experiments.images.pictures import distorted
from relattice.theory import relative_distance
from relattice.training.evaluation import BATCH_SIZE
from relattice.training.examples import Examples

# The mean distance of so many pairs has a standard error near 0.01.
PICTURES = 1000
TIMED_STEPS = 20


@torch.no_grad()
def relative_distances(layer: nn.Module, examples: Examples) -> dict[str, float]:
    """Figure 3b: the mean distance from a picture to each distortion of it.

    A layer that gave every picture the same output would bring all of these to zero, so the
    distance to an unrelated picture stands beside them.
    """
    clean, device = examples[:PICTURES], next(layer.parameters()).device
    others = {name: distorted(clean, name) for name in DISTORTIONS}
    others[UNRELATED] = clean[torch.arange(len(clean)).roll(1)]

    def seen(pictures: Examples, through: nn.Module) -> Tensor:
        batches = (batch.for_model(device) for batch in pictures.split(BATCH_SIZE))
        return torch.cat([through(*batch.inputs).flatten(1) for batch in batches])

    distances = {}
    for stage, through in ((BEFORE, nn.Identity()), (AFTER, layer)):
        own = seen(clean, through)
        for name, other in others.items():
            distance = relative_distance(own, seen(other, through)).mean()
            distances[f"{name}, {stage}"] = round(distance.item(), 3)
    return distances


def step_share(model: PictureClassifier, batch: Examples) -> dict[str, float]:
    """Table 11: the share of a forward and backward pass that the layer in front adds."""
    device = next(model.train().parameters()).device
    batch = batch.for_model(device)
    # CPU time is not thrown by other work on the machine, but it misses an accelerator's work.
    clock = time.process_time if device.type == "cpu" else timer

    def seconds(part: nn.Module) -> float:
        def step() -> None:
            nn.functional.cross_entropy(part(*batch.inputs), batch.labels).backward()

        return Timer("step()", globals={"step": step}, timer=clock).timeit(TIMED_STEPS).mean

    return {STEP_SHARE: round(1 - seconds(model.transformer) / seconds(model), 3)}
