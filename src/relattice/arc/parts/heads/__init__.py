"""Families of heads, one mechanism a file. Importing a family is what offers it to the solver."""

from relattice.arc.parts.heads import (
    actions,
    charts,
    insets,
    mirrors,
    moves,
    panels,
    pools,
    rays,
    roles,
    source,
    stamps,
    symmetry,
    twins,
)
