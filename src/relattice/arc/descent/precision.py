"""Descent is tuned for float32, whatever the caller computes in."""

from collections.abc import Iterator
from contextlib import contextmanager

import torch


@contextmanager
def in_float32(device: str = "cpu") -> Iterator[None]:
    callers = torch.get_default_dtype()
    torch.set_default_dtype(torch.float32)
    try:
        with torch.autocast(device, enabled=False):
            yield
    finally:
        torch.set_default_dtype(callers)
