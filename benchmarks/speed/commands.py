"""Whole processes: the command line, and the peak memory of the ops on very large inputs."""

import statistics
import subprocess
import sys
import sysconfig
from dataclasses import dataclass
from pathlib import Path

from benchmarks.speed.cases import OURS
from benchmarks.speed.measure import MEGABYTE, Figure

RELATTICE = str(Path(sysconfig.get_path("scripts")) / "relattice")
BASELINE = "baseline"
# The unit of `ru_maxrss`.
RESIDENT_BYTES = 1 if sys.platform == "darwin" else 1024
# A child starts with its parent's peak memory, so a small process in between reports it.
REPORT = """
import resource, subprocess, sys, time
start = time.perf_counter()
subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, check=True)
print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


@dataclass(frozen=True)
class Command:
    name: str
    ours: tuple[str, ...]
    baseline: tuple[str, ...] | None = None
    rounds: int = 1

    def __str__(self) -> str:
        return self.name

    def measure(self) -> dict[str, Figure]:
        """The median of rounds in which both take turns, so a first cold start does not count."""
        commands = {OURS: self.ours} | ({BASELINE: self.baseline} if self.baseline else {})
        rounds = [[_run(command) for command in commands.values()] for _ in range(self.rounds)]
        return {
            name: Figure(*map(statistics.median, zip(*runs, strict=True)))
            for name, runs in zip(commands, zip(*rounds, strict=True), strict=True)
        }


def _run(command: tuple[str, ...]) -> tuple[float, float]:
    """Milliseconds, and the megabytes of the largest single process."""
    printed = subprocess.check_output(_python(REPORT, *command), text=True)
    seconds, resident = map(float, printed.split())
    return 1e3 * seconds, resident * RESIDENT_BYTES / MEGABYTE


def _python(code: str, *arguments: str) -> tuple[str, ...]:
    return sys.executable, "-c", code, *arguments


INDIRECTION = """
import torch
from relattice.functional import indirection
shapes = (16384, 256), (4, 64, 256), (4, 64, 256), (16384, 256)
indirection(*[(torch.randn(shape) / 8).requires_grad_() for shape in shapes]).sum().backward()
"""
ATTENTION = """
import torch
from relattice import LatticeMask
from relattice.functional import masked_attention
q, k, v = torch.randn(3, 128 * 128, 64, requires_grad=True)
mask = LatticeMask(*torch.rand(2, 128, 128, requires_grad=True))
masked_attention(q, k, v, mask).sum().backward()
"""

IMPORT_TORCH = _python("import torch")
COMMANDS = [
    Command(
        "`relattice --help`, against `python -c pass`", (RELATTICE, "--help"), _python("pass"), 5
    ),
    Command(
        "`relattice solve 007bbfb7`, against `import torch`",
        (RELATTICE, "solve", "007bbfb7"),
        IMPORT_TORCH,
        3,
    ),
]
WHOLE_SET = [
    Command(
        "`relattice solve arc1-train --jobs 2`, against `--jobs 1`",
        (RELATTICE, "solve", "arc1-train", "--jobs", "2"),
        (RELATTICE, "solve", "arc1-train", "--jobs", "1"),
    )
]
LARGE_INPUTS = [
    Command("`indirection`, 16,384 objects, dim 256, 4 heads", _python(INDIRECTION)),
    Command("`masked_attention`, soft mask, 128×128, dim 64", _python(ATTENTION)),
]
