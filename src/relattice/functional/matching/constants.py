"""Tensors that depend on sizes alone, and so are made once."""

from collections.abc import Callable, Hashable
from functools import lru_cache, wraps
from typing import TypeVar

import torch
from torch.utils._python_dispatch import _disable_current_modes

Result = TypeVar("Result")

# A few picture sizes' worth of grids.
KEPT_RESULTS = 32


def made_once(function: Callable[..., Result]) -> Callable[..., Result]:
    """`lru_cache` for plain tensors. One made under `torch.export` would hold no values, and one
    made in inference mode could not meet gradients later."""
    cached = lru_cache(KEPT_RESULTS)(torch.inference_mode(False)(function))

    @wraps(function)
    def call(*arguments: Hashable) -> Result:
        if torch.compiler.is_dynamo_compiling():
            return function(*arguments)
        with _disable_current_modes():
            return cached(*arguments)

    return call
