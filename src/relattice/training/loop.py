"""The one training loop."""

import math
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import torch
from torch import nn

from relattice.training.checkpoints import Checkpoint
from relattice.training.examples import IGNORED, Draw, Examples
from relattice.training.schedule import Schedule
from relattice.training.state import History, TrainingState
from relattice.training.strategies import Distributed, SingleProcess, choose_strategy

ADAM_BETAS = 0.9, 0.999  # torch's default
# The processes agree this often on whether to stop.
STEPS_BETWEEN_LOOKS = 10
SECONDS_BETWEEN_CHECKPOINTS = 10.0
# A large model waits longer, so that saving takes at most 5% of the time.
WAIT_PER_SECOND_OF_SAVING = 20


def train(
    model: nn.Module,
    draw: Draw,
    schedule: Schedule,
    *,
    seed: int = 0,
    checkpoint: Path | None = None,
    deadline: float = math.inf,
    on_progress: Callable[[int], None] = lambda step: None,
    penalty: Callable[[int], torch.Tensor] | None = None,
    alone: bool = False,
    betas: tuple[float, float] = ADAM_BETAS,
) -> History:
    """Minimise cross-entropy with Adam, on the best device and every process of `torchrun`.

    A step's batch and dropout depend on `seed` and the step's number alone, so a run that resumes
    from `checkpoint` ends with the same weights as one that never stopped. To that end each step
    seeds torch's global generator. At `deadline`, a `time.time()`, the loop saves and returns.
    It also returns early if the loss stops being finite.

    `penalty(step)` is added to the loss that is minimised, but not to the recorded one.
    With `alone`, the model stays on its device and no other process takes part.
    `betas` are Adam's: the lower they are, the sooner it forgets earlier gradients.
    """
    strategy = SingleProcess(model, schedule) if alone else choose_strategy(model, schedule)
    strategy.adam.param_groups[0]["betas"] = betas
    state = TrainingState(model, strategy.adam, strategy.scaler, schedule, seed)
    if checkpoint and strategy.decide(checkpoint.exists):
        try:
            state.restore(strategy.decide(lambda: Checkpoint.load(checkpoint)))
        except ValueError as error:
            raise ValueError(f"{error}. To start this run again, delete {checkpoint}") from error

    history, save_at = state.history, time.time() + SECONDS_BETWEEN_CHECKPOINTS
    while history.step < schedule.steps and not history.diverged:
        start = time.perf_counter()
        batch = _own_batch(draw, schedule.batch_size, seed, history.step, strategy)
        history.batch_seconds += time.perf_counter() - start

        scores = strategy.forward(*batch.inputs)
        loss = nn.functional.cross_entropy(scores, batch.labels, ignore_index=IGNORED)
        strategy.adam.param_groups[0]["lr"] = schedule.rate(history.step)
        strategy.descend(loss if penalty is None else loss + penalty(history.step))

        # Over grids, `max` is several times faster than `argmax`.
        accuracy = batch.right(scores.detach().max(dim=1).indices).float().mean()
        state.count_step(strategy.mean(torch.stack([loss.detach(), accuracy])))
        history.seconds += time.perf_counter() - start

        if history.step % STEPS_BETWEEN_LOOKS == 0:
            on_progress(history.step)
            late = strategy.decide(lambda: time.time() >= deadline)
            if checkpoint and strategy.rank == 0 and (late or time.time() >= save_at):
                save_at = _save(state, checkpoint)
            if late:
                break
    strategy.teardown()
    return history


def _save(state: TrainingState, path: Path) -> float:
    """Returns when to save next."""
    start = time.time()
    state.checkpoint().save(path)
    end = time.time()
    return end + max(SECONDS_BETWEEN_CHECKPOINTS, WAIT_PER_SECOND_OF_SAVING * (end - start))


def _own_batch(
    draw: Draw, size: int, seed: int, step: int, strategy: SingleProcess | Distributed
) -> Examples:
    """This process's part of the step's batch. Also seeds the step's dropout."""
    batch_seed, *dropout_seeds = np.random.SeedSequence([seed, step]).generate_state(
        1 + strategy.size
    )
    # Seeding every kind of device takes as long as a small model's step.
    seeded = torch.default_generator if strategy.device.type == "cpu" else torch
    seeded.manual_seed(int(dropout_seeds[strategy.rank]))
    batch = draw(size, torch.Generator().manual_seed(int(batch_seed)))
    return batch[strategy.rank :: strategy.size].for_model(strategy.device)
