"""Whole processes: the command line, and the peak memory of the ops on very large inputs."""

import os
import statistics
import subprocess
import sys
import sysconfig
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

import torch

from benchmarks.speed.cases import OURS
from benchmarks.speed.measure import MEGABYTE, Figure, counts_cpu_time

RELATTICE = str(Path(sysconfig.get_path("scripts")) / "relattice")
BASELINE, AGAIN = "baseline", "again"
# The unit of `ru_maxrss`.
RESIDENT_BYTES = 1 if sys.platform == "darwin" else 1024
# A child starts with its parent's peak memory, so a small process in between reports it.
REPORT = """
import resource, subprocess, sys, time
start = time.perf_counter()
subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, check=True)
used = resource.getrusage(resource.RUSAGE_CHILDREN)
print(time.perf_counter() - start, used.ru_utime + used.ru_stime, used.ru_maxrss)
"""


@dataclass(frozen=True)
class Command:
    name: str
    ours: tuple[str, ...]
    baseline: tuple[str, ...] | None = None
    rounds: int = 1
    prepare: Callable[[Path], None] = lambda folder: None
    """Writes the inputs to the empty folder in which the commands run."""
    again: bool = False
    """Also time a second run, which finds what the first has cached."""

    def __str__(self) -> str:
        return self.name

    def measure(self) -> dict[str, Figure]:
        """The median of rounds in which both take turns, so a first cold start does not count."""
        commands = {OURS: self.ours} | ({AGAIN: self.ours} if self.again else {})
        commands |= {BASELINE: self.baseline} if self.baseline else {}
        with TemporaryDirectory() as folder:
            self.prepare(Path(folder))
            caches = [Path(folder, f"cache-{number}") for number in range(self.rounds)]
            rounds = [[_run(command, cache) for command in commands.values()] for cache in caches]
        return {
            name: Figure(*map(statistics.median, zip(*runs, strict=True)))
            for name, runs in zip(commands, zip(*rounds, strict=True), strict=True)
        }


def _run(command: tuple[str, ...], cache: Path) -> tuple[float, float]:
    """Milliseconds, and the megabytes of the largest single process."""
    settings = {"RELATTICE_DATA": str(cache), "OMP_NUM_THREADS": str(torch.get_num_threads())}
    printed = subprocess.check_output(
        _python(REPORT, *command), text=True, cwd=cache.parent, env=os.environ | settings
    )
    elapsed, cpu, resident = map(float, printed.split())
    seconds = cpu if counts_cpu_time(torch.device("cpu")) else elapsed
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
