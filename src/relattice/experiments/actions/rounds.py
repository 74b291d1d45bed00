"""Training a baseline in rounds, until it fits its examples or stops improving."""

import math
from copy import deepcopy
from dataclasses import dataclass, replace

import torch
from torch import nn

from relattice.experiments.actions.outline import BaselineTraining, Ending
from relattice.experiments.actions.rules import COLOURS
from relattice.models.grids import Baseline
from relattice.models.grids.dnc import DNC
from relattice.training.evaluation import predict
from relattice.training.examples import Examples
from relattice.training.recolouring import permute_colours

# A round is longer than all before it together. If it mends a smaller share of the wrong cells
# than this, the model has stopped improving.
LEAST_PROGRESS = 0.1
# Each round has this share of the last one's rate, since longer runs do best at lower rates.
RATE_DECAY = 0.5**0.5
# Without augmentation, the first round makes at most so many passes over a few examples.
FIRST_PASSES = 100
# An augmented baseline must fit its examples in any colours, so it is judged on so many copies.
LEAST_RECOLOURED = 256
# The DNC's step costs six of a Transformer's, and hardly more for a larger batch.
DNC_FEWER_STEPS, DNC_MORE_EXAMPLES = 3, 4


@dataclass(frozen=True)
class Trained:
    model: nn.Module
    """After the round that left the fewest wrong cells."""
    steps: int
    """Of all rounds."""
    ending: Ending


def train_in_rounds(
    baseline: Baseline,
    examples: Examples,
    training: BaselineTraining,
    *,
    vocab: int,
    seed: int,
    noisy_share: float = 0.0,
) -> Trained:
    """Each round goes on from the last one's weights for twice as many steps, and ends at a rate
    of zero. A model fits once it gets no more cells wrong than `noisy_share`, the share that noise
    has changed: beyond that it could only learn the noise."""
    steps, batch_size = _first_round(baseline, len(examples), training)
    judged = _judged(baseline, examples, seed)
    model, fewest, total = None, math.inf, 0
    for number in range(training.rounds):
        slower = replace(baseline, learning_rate=baseline.learning_rate * RATE_DECAY**number)
        latest = slower.fit(
            examples.inputs[0],
            examples.labels,
            vocab=vocab,
            colours=COLOURS,
            steps=steps * 2**number,
            batch_size=batch_size,
            seed=seed + number,
            mixed_precision=training.mixed_precision,
            model=deepcopy(model),
        )
        total += steps * 2**number
        wrong = wrong_share(predict(latest, judged), judged.labels)
        if model is None or wrong <= fewest:
            model = latest
        if wrong <= noisy_share:
            return Trained(model, total, "fitted")
        if wrong > (1 - LEAST_PROGRESS) * fewest:
            return Trained(model, total, "stalled")
        fewest = wrong
    return Trained(latest, total, "cut off")


def wrong_share(answers: torch.Tensor, labels: torch.Tensor) -> float:
    return int((answers != labels).sum()) / labels.numel()


def _first_round(baseline: Baseline, count: int, training: BaselineTraining) -> tuple[int, int]:
    """Its steps and the batch size."""
    steps, batch_size = training.steps, training.batch_size
    if baseline.model is DNC:
        steps, batch_size = math.ceil(steps / DNC_FEWER_STEPS), batch_size * DNC_MORE_EXAMPLES
    if not baseline.augmented:
        steps = min(steps, FIRST_PASSES * math.ceil(count / batch_size))
    return steps, batch_size


def _judged(baseline: Baseline, examples: Examples, seed: int) -> Examples:
    pairs = examples.inputs[0], examples.labels
    if not baseline.augmented:
        return baseline.examples(*pairs)
    copies = [grids.repeat(math.ceil(LEAST_RECOLOURED / len(grids)), 1, 1) for grids in pairs]
    return baseline.examples(*permute_colours(copies, COLOURS, torch.Generator().manual_seed(seed)))
