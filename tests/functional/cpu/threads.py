from contextlib import contextmanager

import pytest
import torch

from relattice.functional.inlay import indirection_cpu, normalization_cpu, window_cpu
from relattice.functional.matching import overlap


@contextmanager
def threads(count):
    """The kernels use so many, however small the work."""
    before = torch.get_num_threads()
    with pytest.MonkeyPatch.context() as patch:
        for module in indirection_cpu, normalization_cpu, overlap, window_cpu:
            patch.setattr(module, "LEAST_WORK", 1)
        torch.set_num_threads(count)
        try:
            yield
        finally:
            torch.set_num_threads(before)
