"""Agreement between the processes that `torchrun` starts. They need not share a disk."""

from collections.abc import Callable
from typing import TypeVar

import torch
from accelerate import PartialState
from accelerate.utils import broadcast_object_list

T = TypeVar("T")


def join() -> PartialState:
    """This process's place among all. Call it before anything else of accelerate's, which
    otherwise leaves each process without a GPU to believe that it is the only one."""
    return PartialState(cpu=not torch.accelerator.is_available())


def from_main(compute: Callable[[], T]) -> T:
    """Call `compute` in the main process only, and return its result in all of them."""
    return broadcast_object_list([compute() if join().is_main_process else None])[0]
