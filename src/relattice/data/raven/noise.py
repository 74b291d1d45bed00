"""Shape-to-shape noise: where a rule says "constant", the shapes of a grid may differ.

A shape's value is the panel's value plus the shape's own offset, wrapped round to stay in range.
"""

import numpy as np
from jaxtyping import Bool, Int

from relattice.data.raven.configurations import Attribute, Component
from relattice.data.raven.problems import CONTEXT, PANELS, RuleType
from relattice.data.raven.rules import Matrices

# As in the official generators.
MIXED_SHARE = 3 / 4

Mixed = Bool[np.ndarray, "batch components"]
"""The components whose shapes may differ from each other."""
Attributes = Bool[np.ndarray, "batch components attributes"]


def draw_mixed(components: tuple[Component, ...], count: int, random: np.random.Generator) -> Mixed:
    is_grid = [len(component.slots) > 1 for component in components]
    return (random.random((count, len(components))) < MIXED_SHARE) & is_grid


def redrawn(matrices: Matrices, mixed: Mixed) -> Attributes:
    """The attributes that follow no rule, since each panel of the row has new shapes."""
    new_shapes = matrices.counted | (matrices.rules[..., Attribute.LAYOUT] == RuleType.ARITHMETIC)
    return _constant(matrices, mixed) & new_shapes[..., None]


def draw_offsets(
    components: tuple[Component, ...],
    matrices: Matrices,
    mixed: Mixed,
    candidates: Int[np.ndarray, "batch candidates components attributes"],
    random: np.random.Generator,
) -> Int[np.ndarray, "batch panels components shapes attributes"]:
    """Shapes that only stay or move keep their offsets along a row. All candidates share theirs."""
    shapes = max(len(component.slots) for component in components)
    ranges = np.array([[len(part.values(each)) for each in Attribute] for part in components])
    size = (len(mixed), CONTEXT + 1, len(components), shapes, len(Attribute))
    offsets = random.integers(ranges[:, None], size=size).astype(np.int8)

    anew = redrawn(matrices, mixed)
    # What tells the candidates apart must keep to its rule, or two of them would be right.
    deciding = (candidates != candidates[:, :1]).any(axis=1)
    noisy = _constant(matrices, mixed) & ~(anew & deciding)
    places = np.arange(PANELS).clip(max=CONTEXT)
    kept = np.where(anew[:, None, :, None], offsets[:, places], offsets[:, places // 3 * 3])
    return kept * noisy[:, None, :, None]


def _constant(matrices: Matrices, mixed: Mixed) -> Attributes:
    of_shapes = np.arange(len(Attribute)) != Attribute.LAYOUT
    return (matrices.rules == RuleType.CONSTANT) & mixed[..., None] & of_shapes
