"""Time and peak memory of a case's rivals, fairly, on a machine whose speed drifts."""

import os
import statistics
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from itertools import accumulate

import torch
from torch import Tensor

from benchmarks.speed.cases import OURS, Case

Step = Callable[[], list[Tensor]]

# A rival runs this long before the next takes over, so that it meets its own caches and heap, as
# in a training loop. Its first call in a turn does not count, unless it is the only one.
TURN_SECONDS = 0.02
# Another rival's caches and heap hardly affect a call as long as this.
LONG_CALL_SECONDS = 0.15
# So many rounds at least, unless they would take longer than this.
MIN_ROUNDS, PATIENCE_SECONDS = 3, 1.5
# Relative error, in units of the last place, that sums of thousands of terms may reach.
TOLERANCE_ULPS = {torch.float64: 2000, torch.float32: 2000, torch.float16: 50, torch.bfloat16: 12}
MEGABYTE = 2**20

os.environ.setdefault("KINETO_LOG_LEVEL", "6")  # The profiler announces every start and stop.
# The compiler's workers would start up in the background, on the cores that are being timed.
os.environ.setdefault("TORCHINDUCTOR_COMPILE_THREADS", "1")


@dataclass(frozen=True)
class Figure:
    milliseconds: float | None = None
    megabytes: float | None = None
    """The most that a step holds at once, beyond its inputs."""
    failure: str | None = None
    """Why the rival cannot run here."""


def measure(case: Case, training: bool, seconds: float) -> dict[str, Figure]:
    """Check that every rival computes what we do, then time them in turns for about `seconds`."""
    steps, failures = checked_steps(case, training)
    device = case.inputs[0].device if case.inputs else torch.device("cpu")
    times = median_seconds(steps, device, seconds)
    return {
        name: Figure(failure=failures[name])
        if name in failures
        else Figure(1e3 * times[name], peak_bytes(steps[name], device) / MEGABYTE)
        for name in case.rivals
    }


def checked_steps(case: Case, training: bool) -> tuple[dict[str, Step], dict[str, str]]:
    """The steps that run, each called once, and the reasons of those that do not."""
    gradient = None
    if training:
        with torch.no_grad():
            gradient = torch.randn_like(case.rivals[OURS]())
    steps = {name: partial(_step, rival, case, gradient) for name, rival in case.rivals.items()}
    expected, failures = steps[OURS](), {}
    for name in [name for name in steps if name != OURS]:
        try:
            results = steps[name]()
        except RuntimeError as error:  # Not implemented, not compilable, or out of memory.
            failures[name] = _reason(error)
            del steps[name]
        else:
            if case.same_values:
                _expect_same(name, results, expected)
    return steps, failures


def counts_cpu_time(device: torch.device) -> bool:
    """On one thread that is what an idle machine's clock would show, however busy this one is."""
    return device.type == "cpu" and torch.get_num_threads() == 1


def median_seconds(
    steps: Mapping[str, Callable[[], object]], device: torch.device, seconds: float
) -> dict[str, float]:
    clock = time.process_time if counts_cpu_time(device) else time.perf_counter
    times = take_turns(steps, device, seconds, clock)
    return {name: statistics.median(calls) for name, calls in times.items()}


def take_turns(
    steps: Mapping[str, Callable[[], object]],
    device: torch.device,
    seconds: float,
    clock: Callable[[], float],
) -> dict[str, list[float]]:
    """Every round gives each step a turn, so a slow spell hits all and their ratios survive it."""
    times: dict[str, list[float]] = {name: [] for name in steps}
    start, rounds = clock(), 0
    while clock() - start < max(seconds, PATIENCE_SECONDS * (rounds < MIN_ROUNDS)):
        rounds += 1
        for name, step in steps.items():
            turn = [_seconds(step, device, clock)]
            while sum(turn) < (LONG_CALL_SECONDS if len(turn) == 1 else TURN_SECONDS):
                turn.append(_seconds(step, device, clock))
            times[name] += turn[1:] or turn
    return times


def peak_bytes(step: Callable[[], object], device: torch.device) -> int:
    """The most that torch's allocator holds for one call."""
    if device.type != "cpu":
        torch.accelerator.reset_peak_memory_stats(device)
        before = torch.accelerator.memory_allocated(device)
        step()
        return torch.accelerator.max_memory_allocated(device) - before
    with torch.autograd.profiler.profile(profile_memory=True, use_kineto=True) as profile:
        step()
    changes = [event for event in profile.kineto_results.events() if event.name() == "[memory]"]
    changes.sort(key=lambda event: event.start_ns())
    return max(accumulate((event.nbytes() for event in changes), initial=0))


def _step(forward: Callable[[], Tensor], case: Case, gradient: Tensor | None) -> list[Tensor]:
    with torch.set_grad_enabled(gradient is not None):
        output = forward()
    if gradient is None:
        return [output]
    return [output, *torch.autograd.grad(output, case.inputs, gradient, allow_unused=True)]


def _seconds(step: Callable[[], object], device: torch.device, clock: Callable[[], float]) -> float:
    synchronize = torch.get_device_module(device).synchronize
    synchronize(device)
    start = clock()
    step()
    synchronize(device)
    return clock() - start


def _expect_same(name: str, results: list[Tensor], expected: list[Tensor]) -> None:
    """The output and every gradient that both compute. A true zero is rounding noise for some, so
    a thousandth of the largest result sets the least scale."""
    dtype = expected[0].dtype
    pairs = zip(results, expected, strict=True)
    pairs = [(a.float(), b.float()) for a, b in pairs if a is not None and b is not None]
    least = max(ours.norm() for _, ours in pairs) / 1000
    for number, (theirs, ours) in enumerate(pairs):
        error = (theirs - ours).norm() / (ours.norm() + least)
        if not error <= TOLERANCE_ULPS[dtype] * torch.finfo(dtype).eps:
            raise ValueError(f"{name}: result {number} differs from ours by {error:.1e}")


def _reason(error: BaseException) -> str:
    """The first sentence of the innermost cause, which the compiler wraps in advice."""
    while cause := error.__cause__ or error.__context__:
        error = cause
    return str(error).strip().split("\n")[0].split(". ")[0]
