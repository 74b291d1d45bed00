"""Labelled examples: a batch, a training set or a test set."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field

import torch
from jaxtyping import Bool, Int
from torch import Tensor

IGNORED = -100
"""The label of a cell that counts neither in the loss nor in the accuracy."""


@dataclass(frozen=True)
class Examples:
    """A model is called with `*inputs` and returns scores `[batch, classes, *cells]`.

    Inputs of type uint8 are pictures. They stay small in storage and reach the model in [0, 1].
    """

    inputs: tuple[Tensor, ...]
    labels: Int[Tensor, "batch *cells"]
    criteria: Mapping[str, Bool[Tensor, "batch classes"]] = field(default_factory=dict)
    """Looser marks by name, each True for the classes that it counts as right."""

    def __len__(self) -> int:
        return len(self.labels)

    def __getitem__(self, index: slice | Tensor) -> "Examples":
        if isinstance(index, slice):
            return self._map(lambda part: part[index])
        return self._map(lambda part: part.index_select(0, index.to(part.device)))

    def draw(self, count: int, generator: torch.Generator) -> "Examples":
        """A uniform sample, with replacement."""
        return self[torch.randint(len(self), (count,), generator=generator)]

    def right(self, predictions: Int[Tensor, "batch *cells"]) -> Bool[Tensor, " batch"]:
        """Which examples are right in every cell."""
        cells = (predictions == self.labels) | (self.labels == IGNORED)
        return cells.reshape(len(self), -1).all(dim=1)

    def split(self, size: int) -> Iterator["Examples"]:
        return (self[start : start + size] for start in range(0, len(self), size))

    def for_model(self, device: torch.device) -> "Examples":
        def move(part: Tensor) -> Tensor:
            part = part.to(device)
            return part.float().div_(255) if part.dtype == torch.uint8 else part

        return self._map(move)

    @staticmethod
    def join(parts: Sequence["Examples"]) -> "Examples":
        return Examples(
            tuple(map(torch.cat, zip(*(part.inputs for part in parts), strict=True))),
            torch.cat([part.labels for part in parts]),
            {
                name: torch.cat([part.criteria[name] for part in parts])
                for name in parts[0].criteria
            },
        )

    def _map(self, change: Callable[[Tensor], Tensor]) -> "Examples":
        criteria = {name: change(marks) for name, marks in self.criteria.items()}
        return Examples(tuple(map(change, self.inputs)), change(self.labels), criteria)


Draw = Callable[[int, torch.Generator], Examples]
"""Makes a batch of the given size, with no source of chance but the generator."""
