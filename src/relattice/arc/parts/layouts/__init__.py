"""Outputs laid out from a list of objects: which, in what order, what of each, and where."""

from relattice.arc.parts.layouts import formations, glyphs, layout, listing
