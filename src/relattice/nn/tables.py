"""Constant tensors that follow a layer to its device, so that a step copies nothing there."""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor, nn

from relattice.functional.modes import is_traced


class Tables(nn.Module):
    """The tables stay on the CPU, and `on` copies them to where they are needed.

    As buffers they would be lost on the meta device and by `to_empty`.
    """

    def __init__(self, *tables: Tensor) -> None:
        super().__init__()
        self._originals = self._copies = list(tables)

    def on(self, device: torch.device) -> list[Tensor]:
        """The tables on `device`. The latest copies are kept."""
        if self._copies[0].device == device:
            return self._copies
        if is_traced():
            return [table.to(device) for table in self._originals]
        with torch.inference_mode(False):  # Or no later step could train with them.
            copies = [table.to(device) for table in self._originals]
        if type(copies[0]) is Tensor:  # Fake tensors hold no values.
            self._copies = copies
        return copies

    def _apply(self, fn: Callable[[Tensor], Tensor], recurse: bool = True) -> Any:
        """Follow `to(device)` at once, so that a compiled program holds no copying."""
        self.on(fn(self._copies[0].new_empty(0)).device)
        return super()._apply(fn, recurse)
