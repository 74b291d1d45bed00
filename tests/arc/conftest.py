from importlib import import_module

import numpy as np
import pytest

from relattice import arc
from relattice.arc.grids import as_grid
from relattice.arc.parts.base import ABSTRACT, FAMILIES
from relattice.arc.scene.scene import Scene


@pytest.fixture(scope="session")
def training():
    return {task.id: task for task in arc.load_tasks("arc1-train")}


@pytest.fixture
def scene():
    """A scene from rows of digits, with "." for black."""

    def make(*rows, background=0):
        return Scene(as_grid([list(row.replace(".", "0")) for row in rows]), background)

    return make


@pytest.fixture
def canvas(scene):
    """The scene of an input given as "12 3.", or the canvas of `size` at its top left corner."""

    def make(rows, size=None):
        source = scene(*rows.split())
        if size is None:
            return source
        index = source.at(*np.indices(size))
        return Scene(source.seen(index), source.background, source, index)

    return make


@pytest.fixture
def families():
    """The package's own families of one kind."""
    import_module("relattice.arc.rule.storage")  # registers them all

    def of(kind):
        own = (family for family in FAMILIES.values() if family.__module__.startswith("relattice."))
        return {family for family in own if issubclass(family, kind)} - ABSTRACT

    return of
