"""Models for Raven's matrices: the InLay paper's, and one that shares its rules."""
