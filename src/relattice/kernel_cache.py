"""Keeping numba from running a stored kernel after a file that it was made from has changed."""

import re
from collections.abc import Callable
from functools import cache
from hashlib import sha256
from pathlib import Path
from typing import Any, TypeVar

Function = TypeVar("Function", bound=Callable[..., Any])

ROOT = Path(__file__).parents[1]
IMPORT = re.compile(rb"\n(?:from|import) (relattice[\w.]*)")


def keyed(function: Function) -> Function:
    """To be applied before `njit(cache=True)`, which notices changes only in the function's own
    file. It names what it stores after the function, so that name gains a digest of the imports."""
    function.__qualname__ += f"_{_digest(Path(function.__code__.co_filename))}"
    return function


@cache
def _digest(path: Path) -> str:
    """Of all the files of this library that `path` imports, directly or not."""
    found: set[Path] = set()
    waiting = {path}
    while waiting:
        waiting = {other for each in waiting for other in _read(each)[1]} - found
        found |= waiting
    return sha256(b"".join(_read(each)[0] for each in sorted(found))).hexdigest()[:12]


@cache
def _read(path: Path) -> tuple[bytes, list[Path]]:
    """A file's digest, and the files that it imports. A package stands for all its modules."""
    text = path.read_bytes() if path.is_file() else b""
    imported: list[Path] = []
    for name in IMPORT.findall(b"\n" + text):
        module = ROOT.joinpath(*name.decode().split("."))
        imported += module.glob("*.py") if module.is_dir() else [module.with_suffix(".py")]
    return sha256(text).digest(), imported
