"""Counts copies from the host to a simulated device. On a GPU, each would stall the step."""

from contextlib import contextmanager

import torch
from torch.overrides import TorchFunctionMode
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves

FROM_PYTHON = torch.tensor, torch.as_tensor, torch.asarray, torch.Tensor.new_tensor
INDEXING = torch.Tensor.__getitem__, torch.Tensor.__setitem__


@contextmanager
def host_copies():
    """A list of the operations that bring values from the host to the meta device."""
    found = []

    class Operations(TorchDispatchMode):
        def __torch_dispatch__(self, op, types, args=(), kwargs=None):
            output = op(*args, **kwargs or {})
            given = [x for x in tree_leaves(args) if isinstance(x, torch.Tensor) and x.is_cpu]
            # A GPU's other operations take a single number as an argument of their launch.
            copies = op in (torch.ops.aten._to_copy.default, torch.ops.aten.copy_.default)
            if any(copies or x.ndim for x in given) and on_meta(output):
                found.append(str(op))
            return output

    class PythonValues(TorchFunctionMode):
        """On the meta device, these never become a tensor on the host."""

        def __torch_function__(self, function, types, args=(), kwargs=None):
            output = function(*args, **kwargs or {})
            if function in FROM_PYTHON and on_meta(output) and not on_meta(args[-1]):
                found.append(function.__name__)
            if function in INDEXING and on_meta(args[0]):
                index = args[1] if isinstance(args[1], tuple) else [args[1]]
                found.extend("list as index" for each in index if isinstance(each, list))
            return output

    with PythonValues(), Operations():
        yield found


def on_meta(values):
    return any(isinstance(x, torch.Tensor) and x.is_meta for x in tree_leaves(values))
