"""Whether the running code is being written into an exported program."""

import torch


def is_exporting() -> bool:
    """`torch.compiler.is_exporting`, which in PyTorch 2.11 is true under `torch.compile` too."""
    return torch.compiler._is_exporting_flag
