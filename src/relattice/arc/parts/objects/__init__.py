"""Expressions over the objects of a grid, and the actions that they direct."""

from relattice.arc.parts.objects import properties, quantities, relationships, standing, ways
