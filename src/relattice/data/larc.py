"""LARC: crowd workers' descriptions of ARC's training tasks (Acquaviva et al., 2022, CC BY 4.0)."""

import csv
import io
import json
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from relattice.data.downloads import Download, cache_folder, fetch
from relattice.data.reading import decoding, locate
from relattice.files import read_json

Value = TypeVar("Value")

TASKS, DESCRIPTIONS, JOIN = "task.csv", "description.csv", "join.csv"
SPLIT = "train_test_split.json"
DOWNLOAD = Download(
    "https://raw.githubusercontent.com/samacqua/LARC/"
    "068abeaa4563c2ff56cd5276e09fd99e8c17cfec/dataset/summary/",
    {
        TASKS: "sha256:7ced69aa74a782d708365984f6196729c3ea24814356874bfa82f09392c915e1",
        DESCRIPTIONS: "sha256:27e2cd6f3a0acff6da86a423e427a3e1783f140de82a5cab24934c7f70080b4d",
        JOIN: "sha256:88e81b2ad6c538542c15895a5abb76f3b31d468eee0b22ce68d89e2d65984e8f",
        SPLIT: "sha256:7872e1b62eafa2397ac99922aae22de068f2ac412019832c21ef66fbea8b213d",
    },
    "LARC/dataset/summary",
)
HOMES = (DOWNLOAD.home, "dataset/summary", "summary")

TEXTS = ("description_input", "description_output_grid_size", "description_output")
# The form began each answer for the writer.
OPENING = re.compile(
    r"^(In the input, you should see|The output grid size|To make the output, you have to)[.… ]*"
)
TRUTHS = {"true": True, "1": True, "false": False, "0": False}
SEPARATORS = ",;\t"


@dataclass(frozen=True)
class Description:
    """The three answers are without the openings that the form supplied."""

    id: str
    task: str
    """ARC's id."""
    sees: str
    size: str
    does: str
    verified: bool
    """Whether its writer went on to solve the task's test."""


@dataclass(frozen=True)
class Larc:
    """The descriptions of the two halves of the tasks, as LARC splits them, sorted by task."""

    train: tuple[Description, ...]
    test: tuple[Description, ...]


def load_larc(folder: str | Path | None = None) -> Larc:
    """From `folder` or a `LARC/dataset/summary` in it. Without one, downloads once."""
    if folder is None:
        fetch(DOWNLOAD, folder := cache_folder())
    folder = Path(folder).expanduser()
    try:
        paths = {name: locate(folder, HOMES, [name]) for name in DOWNLOAD.checksums}
    except FileNotFoundError as error:
        raise FileNotFoundError(f"{error}. {DOWNLOAD.by_hand(folder)}") from error
    descriptions = sorted(_descriptions(paths), key=lambda each: (each.task, each.id))
    train, test = (
        tuple(each for each in descriptions if each.task in half) for half in _halves(paths[SPLIT])
    )
    if not train or not test:
        raise ValueError(f"{paths[SPLIT]}: expected a described task in each half, found none")
    return Larc(train, test)


def _descriptions(paths: Mapping[str, Path]) -> Iterator[Description]:
    names = _table(paths[TASKS], "task_id", "task_name")
    numbers = _table(paths[JOIN], "description_id", "task_id")
    texts = _table(paths[DESCRIPTIONS], "description_id", *TEXTS, "is_verified")
    for key in numbers:  # so that a file cut short is noticed
        _entry(texts, key, paths[DESCRIPTIONS])
    for key, (*answers, verified) in texts.items():
        (number,) = _entry(numbers, key, paths[JOIN])
        (name,) = _entry(names, number, paths[TASKS])
        if verified.lower() not in TRUTHS:
            raise ValueError(
                f"{paths[DESCRIPTIONS]}: is_verified of {key!r:.40}: "
                f"expected True or False, received {verified!r:.40}"
            )
        sees, size, does = (OPENING.sub("", answer) for answer in answers)
        task = name.removesuffix(".json")
        yield Description(key, task, sees, size, does, TRUTHS[verified.lower()])


def _entry(table: Mapping[str, Value], key: str, path: Path) -> Value:
    if key not in table:
        raise ValueError(f"{path} has no row for {key!r:.40}, which another of LARC's files names")
    return table[key]


def _halves(path: Path) -> tuple[set[str], set[str]]:
    match read_json(path):
        case {"train": [*first], "test": [*second]}:
            train, test = ({str(n).removesuffix(".json") for n in half} for half in (first, second))
            if shared := train & test:
                raise ValueError(f"{path}: the task {min(shared)!r:.40} is in both halves")
            return train, test
    raise ValueError(f'{path}: expected an object with the lists "train" and "test"')


def _table(path: Path, *columns: str) -> dict[str, list[str]]:
    """The other columns by the first. A key may repeat with the same values."""
    table: dict[str, list[str]] = {}
    header, rows = _rows(path, columns)
    for line, row in rows:
        if len(row) < len(header) or any(row[len(header) :]):
            raise ValueError(f"{path}, line {line}: expected {len(header)} fields, not {len(row)}")
        key, *values = (row[header.index(column)] for column in columns)
        if table.setdefault(key, values) != values:
            raise ValueError(f"{path}, line {line}: {key!r:.40} stands twice, with other values")
    return table


def _rows(path: Path, columns: tuple[str, ...]) -> tuple[list[str], list[tuple[int, list[str]]]]:
    """The header, which is the first line to name the first column, and the rows below it."""
    with decoding(path):
        data = path.read_bytes()
        lines = io.StringIO(data.decode(json.detect_encoding(data)), newline=None).readlines()
        start = next((n for n, line in enumerate(lines) if columns[0] in line.lower()), 0)
        separator = max(SEPARATORS, key="".join(lines[start : start + 1]).count)
        reader = csv.reader(lines[start:], delimiter=separator, skipinitialspace=True)
        header = [name.strip().lower() for name in next(reader, [])]
        rows = [(start + reader.line_num, [" ".join(f.split()) for f in row]) for row in reader]
    for column in columns:
        if (count := header.count(column)) != 1:
            raise ValueError(f"{path}: expected one column named {column}, found {count}")
    while not header[-1]:
        header.pop()
    return header, [(line, row) for line, row in rows if any(row)]
