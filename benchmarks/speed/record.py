"""The benchmark's results, and the machine that they belong to."""

import platform
from dataclasses import dataclass, field
from pathlib import Path

import torch

from benchmarks.speed.limits import Limits
from benchmarks.speed.measure import Figure, counts_cpu_time
from relattice.files import read_json

FORMAT = 2


@dataclass(frozen=True)
class Row:
    section: str
    case: str
    training: bool
    figures: dict[str, Figure]
    least_milliseconds: float | None = None


@dataclass(frozen=True)
class Machine:
    device: str
    instructions: str
    """The vector instructions that PyTorch uses on the CPU."""
    dtype: str
    threads: int
    clock: str
    torch: str

    @classmethod
    def of(cls, device: torch.device, dtype: torch.dtype) -> "Machine":
        if device.type == "cpu":
            name = torch.cpu.get_capabilities().get("cpu_name", platform.machine())
        else:
            name = torch.get_device_module(device).get_device_name(device)
        kind = str(dtype).removeprefix("torch.")
        instructions, threads = torch.backends.cpu.get_cpu_capability(), torch.get_num_threads()
        clock = "CPU time" if counts_cpu_time(device) else "elapsed time"
        return cls(name, instructions, kind, threads, clock, str(torch.__version__))


@dataclass(frozen=True)
class Record:
    machine: Machine
    limits: Limits
    rows: list[Row] = field(default_factory=list)

    @classmethod
    def read(cls, path: Path) -> "Record":
        stored = read_json(path)
        if stored.get("format") != FORMAT:
            raise ValueError(f"{path}: expected format {FORMAT}, received {stored.get('format')}")
        rows = [
            Row(**row | {"figures": {name: Figure(**f) for name, f in row["figures"].items()}})
            for row in stored["rows"]
        ]
        return cls(Machine(**stored["machine"]), Limits(**stored["limits"]), rows)
