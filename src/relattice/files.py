"""Reading files with clear errors, and writing them so that a failure never leaves half of one."""

import gc
import json
import os
import shutil
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, BinaryIO

MAX_JSON_BYTES = 64 * 2**20
"""All of ARC-2 takes 4 MB, and about ten times that when indented."""
MAX_JSON_VALUES = 6_000_000
"""Counted by their commas. All of ARC-2 has 2 million, and this many parse in half a second."""
MAX_JSON_CONTAINERS = 1_000_000
"""Lists, objects and keys, counted by brackets and colons. Each costs far more than a number."""
MAX_JSON_DEPTH = 64
"""A Kaggle file nests 6 deep, and a saved rule about 12."""
PAUSES_FOR_READERS = (0.01, 0.03, 0.1, 0.3, 1.0)
"""In seconds. Windows replaces no file that is open, be it in a worker or a virus scanner."""


def read_json(path: Path) -> Any:
    """Parse a file in UTF-8, UTF-16 or UTF-32; a ValueError names the file and the cause."""
    data = bytearray()
    with _failing_to("read", path), path.open("rb") as file:
        # In pieces, as a pipe does not tell its size.
        while len(data) <= MAX_JSON_BYTES and (piece := file.read(2**20)):
            data += piece
    for count, limit, what in (
        (len(data), MAX_JSON_BYTES, "bytes"),
        (data.count(b","), MAX_JSON_VALUES, "values"),
        (sum(map(data.count, b"[{:")), MAX_JSON_CONTAINERS, "lists, objects and keys"),
    ):
        if count > limit:
            raise ValueError(f"{path}: expected at most {limit:,} {what}, received more")
    too_deep = ValueError(f"{path}: nested too deeply: expected at most {MAX_JSON_DEPTH} levels")
    try:
        with collector_paused():
            document = json.loads(data, object_pairs_hook=_without_repeats)
    except RecursionError:
        raise too_deep from None
    except ValueError as error:
        raise ValueError(f"{path}: not valid JSON: {error}") from error
    level = [document]
    for _ in range(MAX_JSON_DEPTH + 1):
        level = gc.get_referents(*level)  # all that they hold, with no loop in Python
    if level:
        raise too_deep
    return document


def _without_repeats(items: list[tuple[str, Any]]) -> dict[str, Any]:
    if len(mapping := dict(items)) < len(items):
        for key, value in items:
            if mapping[key] is not value and mapping[key] != value:
                raise ValueError(f"the key {key!r:.40} stands twice, with different values")
    return mapping


@contextmanager
def collector_paused() -> Iterator[None]:
    """For parsing, importing and searching, which make many objects and little garbage."""
    was_running = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_running:
            gc.enable()


def check_writable(*paths: Path, keep: Iterable[Path] = ()) -> None:
    """Raise OSError now if a later write to one of `paths` would fail, or would replace another
    of them or one of the files to `keep`. Leaves nothing behind."""
    taken = set(map(os.path.realpath, keep))
    for path in paths:
        with _failing_to("write", path):
            if (real := os.path.realpath(path)) in taken:
                raise OSError("this command needs that file for something else")
            if path.exists() and not path.is_file():
                raise OSError(f"it is {'a folder' if path.is_dir() else 'no file'}")
            if path.exists() and not os.access(path, os.W_OK):
                raise OSError("it is read-only")
            nearest = next(folder for folder in Path(real).parents if folder.exists())
            # Not by `tempfile`, which on Windows answers a refusal by trying another name.
            (probe := _draft_in(nearest)).touch(exist_ok=False)
            probe.unlink()
        taken.add(real)


def write_whole(path: Path, data: bytes | bytearray) -> None:
    """Replace `path` by `data` in one step: readers see the old file or the new one."""
    with replacing(path) as file:
        file.write(data)


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """`write_whole` for data that comes in pieces. After an error, `path` is as it was."""
    check_writable(path)
    real = Path(os.path.realpath(path))  # write through a link, and not over it
    draft = _draft_in(real.parent)
    try:
        with _failing_to("write", path):
            real.parent.mkdir(parents=True, exist_ok=True)
            with draft.open("xb") as file:
                if real.exists():
                    shutil.copymode(real, draft)  # a private file stays private
                yield file
                file.flush()
                os.fsync(file.fileno())
            _replace(real, draft)
    finally:
        draft.unlink(missing_ok=True)


def _draft_in(folder: Path) -> Path:
    return folder / f".{os.urandom(8).hex()}.part"


def _replace(path: Path, draft: Path) -> None:
    for pause in PAUSES_FOR_READERS:
        with suppress(PermissionError):
            draft.replace(path)
            return
        time.sleep(pause)
    draft.replace(path)


def append(path: Path, data: bytes) -> None:
    """Add to the end of a file. A failure may leave the start of `data` there."""
    with _failing_to("write", path):
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("ab") as file:
            file.write(data)


@contextmanager
def _failing_to(verb: str, path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise type(error)(f"cannot {verb} {path}: {error.strerror or error}") from error
