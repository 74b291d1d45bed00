"""Raven's progressive matrices (Zhang et al., 2019): a generator, a solver, and `.npz` files."""

from relattice.data.raven.archives import read, write
from relattice.data.raven.configurations import CONFIGURATIONS
from relattice.data.raven.drawing import render
from relattice.data.raven.figures import describe
from relattice.data.raven.generator import generate
from relattice.data.raven.problems import Problems
from relattice.data.raven.solver import solve

__all__ = ["CONFIGURATIONS", "Problems", "describe", "generate", "read", "render", "solve", "write"]
