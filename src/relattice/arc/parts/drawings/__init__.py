"""Heads that draw what objects call for. Each family is large, and offers only a shortlist."""

from relattice.arc.parts.drawings import (
    aims,
    bands,
    connections,
    halos,
    hulls,
    matches,
    parades,
    trails,
    within,
)
