"""Restarts of one LatFormer side by side, and their training."""

from dataclasses import dataclass
from math import inf, log

import torch
from jaxtyping import Float, Int
from torch import Tensor, nn

from relattice.arc.descent.attention import look, tally
from relattice.arc.descent.encoding import Encoded
from relattice.arc.descent.gates import KEPT_SHARES, Gates
from relattice.arc.descent.readout import Readout
from relattice.training.examples import IGNORED, Examples
from relattice.training.loop import train
from relattice.training.recolouring import permute_colours
from relattice.training.schedule import Schedule

SOFT_STEPS, HARD_STEPS = 80, 25
LEARNING_RATE = 0.4
"""Every weight is a logit, and must travel some ten in these few steps."""
PENALTY = 0.15
"""The last weight of the description length against the likelihood. It rises from 0, since at
the start it would close the gates before the examples have spoken."""
FLOOR = 1e-12
"""Keeps the logarithm of a colour without votes finite."""


@dataclass(frozen=True)
class Course:
    """The examples of one task."""

    grids: Encoded
    labels: Int[Tensor, "batch cells"]
    free: list[int]
    """The colours that augmentation permutes."""


class Network(nn.Module):
    """Scores `[batch, vocab, restarts, cells]`. No weight is shared between restarts, and Adam
    ignores the loss's scale, so each trains as it would alone."""

    def __init__(self, gates: Gates, readout: Readout) -> None:
        super().__init__()
        self.gates, self.readout = gates, readout

    def forward(self, *grids: Tensor) -> Tensor:
        encoded = Encoded(*grids)
        return self.read(encoded.palette, look(encoded, self.gates()))

    def read(self, palette: Tensor, shown: Tensor) -> Tensor:
        return (tally(shown, palette, self.readout()) + FLOOR).log().transpose(1, 2)

    def length(self) -> Float[Tensor, " restarts"]:
        return self.gates.length() + self.readout.length()


class Hardened(Network):
    """Only the readout is left to train, so it takes what the fixed masks show."""

    def forward(self, *inputs: Tensor) -> Tensor:
        return self.read(*inputs)

    def length(self) -> Float[Tensor, " restarts"]:
        return self.readout.length()


def descend(network: Network, course: Course, seed: int, deadline: float = inf) -> None:
    """Train gates and readout together, then harden the gates and refit the readout."""
    _train(network, course.grids[1:], course, SOFT_STEPS, seed, deadline)
    shown = look(course.grids, network.gates.hardened())
    network.readout.repeat(len(KEPT_SHARES))
    hardened = Hardened(network.gates, network.readout)
    _train(hardened, (shown,), course, HARD_STEPS, seed, deadline)


def _train(
    network: Network,
    inputs: tuple[Tensor, ...],
    course: Course,
    steps: int,
    seed: int,
    deadline: float,
) -> None:
    restarts, cells = len(network.readout.own), int((course.labels != IGNORED).sum())

    def draw(_: int, generator: torch.Generator) -> Examples:
        palette, labels = permute_colours(
            [course.grids.palette, course.labels], course.free, generator
        )
        return Examples((palette, *inputs), labels.unsqueeze(1).expand(-1, restarts, -1))

    def penalty(step: int) -> Tensor:
        return PENALTY * step / steps * log(2) / cells * network.length().mean()

    schedule = Schedule(steps, len(course.labels), LEARNING_RATE, decay=False)
    train(network, draw, schedule, seed=seed, deadline=deadline, alone=True, penalty=penalty)
