"""Tensors with a JSON note, in a safetensors file. Reading one never runs code from it."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

import safetensors.torch
from safetensors import SafetensorError, safe_open
from torch import Tensor

from relattice.files import write_whole

FORMAT = 1


class Checkpoint(NamedTuple):
    tensors: Mapping[str, Tensor]
    note: Mapping[str, Any]

    def save(self, path: Path) -> None:
        """Write in one step: a killed process leaves the old file or the new one."""
        # Copies, since safetensors takes neither tied weights nor other memory layouts.
        tensors = {name: part.cpu().contiguous().clone() for name, part in self.tensors.items()}
        metadata = {"relattice": json.dumps({"format": FORMAT, **self.note})}
        write_whole(path, safetensors.torch.save(tensors, metadata))

    @staticmethod
    def load(path: Path) -> "Checkpoint":
        if not path.is_file():
            raise FileNotFoundError(f"{path} is {'not a file' if path.exists() else 'missing'}")
        try:
            with safe_open(path, framework="pt") as file:
                note = json.loads((file.metadata() or {})["relattice"])
                version = note.pop("format")
                tensors = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
        except (SafetensorError, KeyError, ValueError, TypeError, AttributeError) as error:
            raise ValueError(f"{path}: not a whole relattice checkpoint ({error})") from error
        if version != FORMAT:
            raise ValueError(f"{path}: expected checkpoint format {FORMAT}, received {version!r}")
        return Checkpoint(tensors, note)
