"""What every reader returns."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from jaxtyping import Int64, UInt8
from numpy.typing import ArrayLike

Images = UInt8[np.ndarray, "count channels height width"]


class Labelled(NamedTuple):
    """Pictures as uint8 `[count, channels, height, width]`, and a class for each."""

    images: Images
    labels: Int64[np.ndarray, " count"]


def evenly_spaced(count: int, limit: int | None) -> Int64[np.ndarray, " chosen"]:
    """At most `limit` of `count` indices, so that data sorted by class keeps its range.

    >>> evenly_spaced(10, 4).tolist()
    [0, 2, 5, 7]
    """
    chosen = count if limit is None else min(count, limit)
    return np.arange(chosen) * count // chosen


def joined(parts: Sequence[Labelled], limit: int | None) -> Labelled:
    """The parts end to end, thinned to `limit`, in contiguous and writable arrays."""
    images, labels = (np.concatenate(arrays) for arrays in zip(*parts, strict=True))
    chosen = evenly_spaced(len(labels), limit)
    return Labelled(np.ascontiguousarray(images[chosen]), labels[chosen])


def checked(images: Images, labels: ArrayLike, classes: range) -> Labelled:
    """Raises ValueError unless there are pictures, and one label in `classes` for each."""
    labels = np.asarray(labels)
    if len(images) == 0:
        raise ValueError("it holds no pictures")
    if labels.shape != (len(images),):
        raise ValueError(f"expected {len(images):,} labels, received the shape {labels.shape}")
    if labels.dtype.kind not in "iuf" or not np.isin(labels, classes).all():
        raise ValueError(f"expected labels from {classes[0]} to {classes[-1]}, received others")
    return Labelled(images, labels.astype(np.int64))
