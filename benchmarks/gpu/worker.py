"""One contest in a process of its own: all compile at once, and a crash costs only one."""

from dataclasses import asdict, dataclass
from multiprocessing.connection import Connection
from typing import Any

import torch

from benchmarks.gpu.contests import COMPILED_KERNEL, KERNEL, Contest
from benchmarks.speed.cases import OURS, Case
from benchmarks.speed.measure import checked_steps, measure

# Both sides round to bfloat16, which is good to about a hundredth after a few products.
MAX_DIFFERENCE = 0.05


@dataclass(frozen=True)
class Setting:
    device: str
    dtype: torch.dtype
    compiled: bool
    seconds: float
    """Of timing, for each of inference and training."""


def work(contest: Contest, setting: Setting, parent: Connection) -> None:
    """Warm up and say so; when told to, send one row for inference and one for training."""
    case = contest.case(setting.device, setting.dtype, setting.compiled)
    for training in False, True:
        # Rivals that run out of memory here, in a crowd, are tried again alone.
        checked_steps(case, training)
        torch.cuda.empty_cache()
    parent.send(None)
    parent.recv()
    for training in False, True:
        parent.send(_row(contest, case, training, setting.seconds))


def _row(contest: Contest, case: Case, training: bool, seconds: float) -> dict[str, Any]:
    differences = _differences(case, training)
    figures = measure(case, training, seconds)
    times = {name: figure.milliseconds for name, figure in figures.items() if not figure.failure}
    kernels = KERNEL, COMPILED_KERNEL
    best = min((name for name in times if name not in kernels), key=times.get)
    return {
        "case": str(contest.shape),
        "training": training,
        "right": all(
            differences.get(name, torch.inf) <= MAX_DIFFERENCE
            for name in kernels
            if name in figures
        ),
        "best_alternative": best,
        "speedup": times[best] / times.get(KERNEL, torch.inf),
        "wanted": contest.wanted,
        "figures": {name: asdict(figure) for name, figure in figures.items()},
        "differences": differences,
    }


def _differences(case: Case, training: bool) -> dict[str, float]:
    """Each rival's worst relative difference from the torch path, over output and gradients."""
    steps, _ = checked_steps(case, training)
    ours = [result.float() for result in steps[OURS]()]
    # A gradient that is truly zero is only rounding noise.
    least = max(result.norm() for result in ours) / 1000
    differences = {}
    for name, step in steps.items():
        pairs = zip(step(), ours, strict=True)
        errors = [(a - b).norm() / (b.norm() + least) for a, b in pairs if a is not None]
        differences[name] = torch.stack(errors).max().item()
    return differences
