"""Expressions over the objects of a grid, and the actions that they direct."""

from relattice.arc.parts.objects import (
    alignments,
    arrangement,
    placements,
    properties,
    quantities,
    queues,
    relationships,
    repainting,
    standing,
    travel,
    ways,
)
