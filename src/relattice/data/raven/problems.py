"""Problems as numbers, before they are drawn."""

from dataclasses import dataclass
from enum import IntEnum

import numpy as np
from jaxtyping import Bool, Int

from relattice.data.raven.configurations import Attribute, Configuration

CONTEXT = 8
"""The first panels of a problem: a 3×3 matrix in reading order, less its last panel."""
CANDIDATES = 8
PANELS = CONTEXT + CANDIDATES
ANGLES = 8
"""A shape is turned anticlockwise by a multiple of 45°. No rule governs that."""


class RuleType(IntEnum):
    CONSTANT = 0
    PROGRESSION = 1
    ARITHMETIC = 2
    DISTRIBUTE_THREE = 3


@dataclass(frozen=True)
class Problems:
    """The `attributes` axis is indexed by `Attribute`."""

    configuration: Configuration
    values: Int[np.ndarray, "batch panels components attributes"]
    angles: Int[np.ndarray, "batch panels components slots"]
    targets: Int[np.ndarray, " batch"]
    """The right candidate."""
    rules: Int[np.ndarray, "batch components attributes"]
    counted: Bool[np.ndarray, "batch components"]
    """Whether the layout's rule is about the number of shapes, and not their positions."""
    offsets: Int[np.ndarray, "batch panels components shapes attributes"] | None = None
    """With noise, how far each shape, in reading order, is from its panel's `values`."""

    def __len__(self) -> int:
        return len(self.targets)

    def __getitem__(self, index: slice | np.ndarray) -> "Problems":
        parts = (self.values, self.angles, self.targets, self.rules, self.counted)
        noise = () if self.offsets is None else (self.offsets,)
        return Problems(self.configuration, *(part[index] for part in (*parts, *noise)))

    def in_slot(self, component: int, slot: int) -> Int[np.ndarray, "batch panels attributes"]:
        """`values` as the shape in this slot has them, if there is one."""
        values = self.values[:, :, component]
        if self.offsets is None:
            return values
        earlier = np.bitwise_count(values[..., Attribute.LAYOUT] & (1 << slot) - 1)
        own = np.take_along_axis(self.offsets[:, :, component], earlier[..., None, None], axis=2)
        ranges = map(self.configuration.components[component].values, Attribute)
        first, count = np.array([(each.start, len(each)) for each in ranges], values.dtype).T
        return (values - first + own[:, :, 0]) % count + first
