"""Families of measures, one mechanism a file. Importing a family offers it to the solver."""

from relattice.arc.parts.measures import (
    bearings,
    boxes,
    derived,
    local,
    objects,
    position,
    relations,
    sight,
    source,
    spread,
    tables,
)
