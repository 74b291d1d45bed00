"""Sequences of random objects in which some occur twice. The answer lies in where the twins stand.

Every object is new, and every class of a task has the same number of twins. So neither an
object's look nor anything that ignores order says a thing about the answer.
"""

from collections.abc import Sequence

import torch
from jaxtyping import Int
from torch import Tensor
from torch.nn.functional import normalize

from relattice.training.examples import Examples

# Two unrelated objects have a cosine of 0 ± 0.18, so twins stand out even among thousands of pairs.
FEATURES = 32
DISTANCES = 5
# Which of four places hold twins: AABB, ABAB and ABBA.
ARRANGEMENTS = (((0, 1), (2, 3)), ((0, 2), (1, 3)), ((0, 3), (1, 2)))
CLASSES = {"distance": DISTANCES, "arrangement": len(ARRANGEMENTS)}
MIN_LENGTH = DISTANCES + 1

Places = Int[Tensor, "batch pairs 2"]


def draw_twins(
    task: str, lengths: Sequence[int], count: int, generator: torch.Generator
) -> Examples:
    """`count` sequences, all of one length that is drawn from `lengths`.

    "distance": one pair of twins stands 1 to 5 places apart, and the label is that less one.
    "arrangement": two pairs stand anywhere, and follow (0), cross (1) or enclose (2) each other.
    """
    if task not in CLASSES:
        raise ValueError(f"task: expected one of {tuple(CLASSES)}, received {task!r}")
    if min(lengths) < MIN_LENGTH:
        raise ValueError(f"lengths: expected at least {MIN_LENGTH}, received {min(lengths)}")
    length = lengths[int(torch.randint(len(lengths), (), generator=generator))]
    labels = torch.randint(CLASSES[task], (count,), generator=generator)
    places = (_at_distance if task == "distance" else _arranged)(labels, length, generator)
    directions = normalize(torch.randn(count, length, FEATURES, generator=generator), dim=-1)
    objects, rows = directions * FEATURES**0.5, torch.arange(count)[:, None]
    objects[rows, places[..., 1]] = objects[rows, places[..., 0]]
    return Examples((objects,), labels)


def _at_distance(labels: Tensor, length: int, generator: torch.Generator) -> Places:
    distances = labels + 1
    first = (torch.rand(len(labels), generator=generator) * (length - distances)).long()
    return torch.stack([first, first + distances], dim=-1)[:, None]


def _arranged(labels: Tensor, length: int, generator: torch.Generator) -> Places:
    # `sampling.distinct` would do, but draws other problems than the recorded runs had.
    four = torch.rand(len(labels), length, generator=generator).argsort()[:, :4].sort().values
    return four.gather(1, torch.tensor(ARRANGEMENTS)[labels].flatten(1)).unflatten(1, (2, 2))
