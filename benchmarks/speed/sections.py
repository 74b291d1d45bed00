"""The benchmark's sections, and how the entries of each become rows."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

import torch

from benchmarks.speed import adapting, alignment, attention, commands, indirection, layers, pictures
from benchmarks.speed.cases import Case
from benchmarks.speed.limits import Limits
from benchmarks.speed.measure import measure
from benchmarks.speed.record import Row


class Shape(Protocol):
    def case(self, device: Any, dtype: torch.dtype, compiled: bool = True) -> Case: ...


@dataclass(frozen=True)
class Section:
    heading: str
    """Of its table's first column."""
    entries: Sequence[Shape | commands.Command]
    compiled: bool = False
    """Whether it is always timed against the compiler."""


SECTIONS = {
    "indirection": Section("batch × objects × dim", indirection.TRAINING_SHAPES),
    "attention": Section("case", attention.SHAPES),
    "layers": Section("layer", layers.LAYERS),
    "compiled": Section("layer", layers.NORMS, compiled=True),
    "grids": Section("`find_action` on", alignment.GRIDS),
    "alignment": Section("`find_action` on", alignment.PAIRS),
    "adapting": Section("`ContextAdapter` on", adapting.SETS),
    "pictures": Section("command", pictures.COMMANDS),
    "memory": Section("forward and backward", commands.LARGE_INPUTS),
    "commands": Section("command", commands.COMMANDS),
    "jobs": Section("command", commands.WHOLE_SET),
}


@dataclass(frozen=True)
class Bench:
    device: torch.device
    dtype: torch.dtype
    limits: Limits
    seconds: float
    compiled: bool

    def rows(self, section: str, entry: Shape | commands.Command) -> Iterator[Row]:
        """Training, where the entry has gradients, and inference."""
        if isinstance(entry, commands.Command):
            yield Row(section, str(entry), False, entry.measure())
            return
        torch.compiler.reset()  # It compiles a function for only so many shapes.
        case = entry.case(self.device, self.dtype, self.compiled or SECTIONS[section].compiled)
        for training in [True, False] if case.inputs else [False]:
            figures = measure(case, training, self.seconds)
            least = self.limits.least_milliseconds(case, training) if case.inputs else None
            yield Row(section, str(entry), training, figures, least)
