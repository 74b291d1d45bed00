"""What a frozen encoder or a search gives, computed once and kept on disk."""

import hashlib
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress

import numpy as np
from torch import Tensor, nn

from relattice.data.downloads import cache_folder
from relattice.files import check_writable
from relattice.training.checkpoints import Checkpoint


def cached(name: str, compute: Callable[[], Mapping[str, Tensor]]) -> Mapping[str, Tensor]:
    """`name` is a digest of all that the tensors depend on."""
    path = cache_folder() / "encodings" / f"{name}.safetensors"
    with suppress(FileNotFoundError, ValueError):  # a damaged file is made again
        return Checkpoint.load(path).tensors
    check_writable(path)
    tensors = compute()
    Checkpoint(tensors, {}).save(path)
    return tensors


def weights_digest(text: str, encoder: nn.Module) -> str:
    return digest(text, (part.cpu().numpy() for part in encoder.state_dict().values()))


def digest(text: str, arrays: Iterable[np.ndarray] = ()) -> str:
    hashed = hashlib.sha256(text.encode())
    for array in arrays:
        hashed.update(repr(array.shape).encode())
        hashed.update(array.tobytes())
    return hashed.hexdigest()
