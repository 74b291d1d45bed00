"""Families of frames, one mechanism a file. Importing a family offers it to the solver."""

from relattice.arc.parts.frames import crop, extents, resize, squeeze
