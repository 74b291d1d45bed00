"""Libraries that come with an extra. A missing one says which extra to install."""

from importlib import import_module
from importlib.util import find_spec
from types import ModuleType

EXTRAS = {"transformers": "text", "triton": "triton"}
"""By library, as in pyproject.toml."""


class MissingExtra(ImportError, ValueError):
    """Also a ValueError, as are all errors that the command line shows without a traceback."""


def require(library: str) -> ModuleType:
    """Import a library of `EXTRAS`. One that is installed but broken raises its own error."""
    if find_spec(library) is None:
        raise MissingExtra(
            f'this needs {library}. In a clone of relattice: pip install ".[{EXTRAS[library]}]"'
        )
    return import_module(library)
