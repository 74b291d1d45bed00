"""`classify`'s step from Python, `ContextAdapter`, against other ways to adapt a classifier.

docs/shifted-data.md compares their accuracy.
"""

from dataclasses import dataclass
from functools import partial
from types import SimpleNamespace
from typing import Any

import torch
from torch import Tensor, nn

from benchmarks.shifted.peers import lame, t3a
from benchmarks.speed.cases import OURS, Case
from relattice import ContextAdapter

# As DINOv2-small's features of PACS.
DIM, CLASSES, FAMILIAR = 384, 7, 560


@dataclass(frozen=True)
class ShiftedSet:
    count: int

    def __str__(self) -> str:
        return f"features of {self.count:,} pictures"

    def case(self, device: Any, dtype: torch.dtype, compiled: bool = True) -> Case:
        torch.manual_seed(0)
        classifier = nn.Linear(DIM, CLASSES).requires_grad_(False)
        familiar, new = (
            8 * classifier.weight[torch.arange(count) % CLASSES] + torch.randn(count, DIM)
            for count in (FAMILIAR, self.count)
        )
        new += torch.randn(DIM)
        source = SimpleNamespace(features=familiar, classifier=classifier)
        domains = source, SimpleNamespace(features=new)
        rivals = {
            OURS: partial(_adapt_and_label, classifier, familiar, new),
            "LAME": partial(lame, *domains, neighbours=5, weight=1),
            "T3A": partial(t3a, *domains, supports=20, centre="target"),
        }
        return Case(rivals, [], same_values=False)


def _adapt_and_label(classifier: nn.Linear, familiar: Tensor, new: Tensor) -> Tensor:
    layer, logits = ContextAdapter(DIM, CLASSES), classifier(new)
    adaptation = layer.adapt(new, logits, familiar=(familiar, classifier(familiar)))
    assert adaptation.method != "none", "declining to adapt would take no time"
    return layer(new, logits)


SETS = [ShiftedSet(200), ShiftedSet(3000)]
