"""Rewrite the manual's tables from results/. A test fails when a page is out of date.

    python benchmarks/doc_tables.py [PAGE ...]

A table follows one of these comments, which name results/FILE.json:

    <!-- table: FILE -->            a benchmark's rows under "table", or an experiment's report
    <!-- table: FILE.KEY -->        a benchmark's rows under "tables" and KEY
    <!-- excerpt: FILE.KEY -->      some rows and columns of that
    <!-- excerpt: FILE, WORDS -->   some of the experiment's tables whose titles hold WORDS

The page chooses an excerpt's rows and columns by naming them, and this script fills the cells.
"""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

from relattice.experiments.report.markdown import grid, markdown
from relattice.experiments.report.presentation import main_tables
from relattice.experiments.report.table import Table
from relattice.experiments.results import Results
from relattice.files import read_json, write_whole

Rows = list[list[str]]

ROOT = Path(__file__).parents[1]
EXCERPT = re.compile(r"(<!-- excerpt: ([\w.-]+)(?:, (.+))? -->\n)((?:\|.*\n)+)")
SOLVER = read_json(ROOT / "results" / "solver.json")
END = "<!-- end of tables -->\n"
# A marker, and then all up to its closing line, or else the one table that follows it.
GENERATED = re.compile(rf"(<!-- table: ([\w.-]+) -->\n)(?:(?:(?!<!--).*\n)*{END}|(?:\|.*\n)*)")


def totals() -> list[list[object]]:
    rows = [["set", "tasks solved", "test outputs right", "at low effort", "at high effort"]]
    for name, t in SOLVER["totals, default effort"].items():
        others = (SOLVER.get(f"totals, {effort} effort", {}) for effort in ("low", "high"))
        low, high = (each.get(name, {}).get("solved", "") for each in others)
        outputs = f"{t['outputs_right']} / {t['outputs']}"
        rows.append([name, f"**{t['solved']}** / {t['tasks']}", outputs, low, high])
    return rows


def confidence() -> list[list[object]]:
    rows = [["set", "answers", "right", "mean confidence", "right at ≥ 0.9", "right at ≥ 0.7"]]
    for name, kinds in (SOLVER["confidence, left out"] | SOLVER["confidence, closed"]).items():
        t = kinds["answer"]
        bars = [(t[f"{bar} and right"], t[bar]) for bar in ("high", "likely")]
        shares = [
            f"{right} / {count} ({right / count:.0%})" if count else "" for right, count in bars
        ]
        rows.append([name, t["count"], *accuracy_and_confidence([t]), *shares])
    return rows


def noise() -> list[list[object]]:
    groups: dict[str, list[dict]] = {}
    for name, kinds in SOLVER["confidence, noise"].items():
        groups.setdefault(name if "1×1" in name else "larger", []).append(kinds["answer"])
    columns = [[name, *accuracy_and_confidence(group)] for name, group in groups.items()]
    return list(map(list, zip(["output", "right", "mean confidence"], *columns, strict=True)))


def accuracy_and_confidence(group: list[dict]) -> list[str]:
    count, right = (sum(t[key] for t in group) for key in ("count", "right"))
    mean = sum(t["count"] * t["mean confidence"] for t in group) / count
    return [f"{right / count:.0%}", f"{mean:.2f}"]


def classes() -> list[list[object]]:
    """The classes of part by the evidence for them: their tasks, and those that need them."""
    kinds: dict[str, list[str]] = {"enough": [], "only open": [], "too few": []}
    for name, groups in SOLVER["ablation"]["classes"].items():
        used, needed = (sum(t[key] for t in groups.values()) for key in ("used", "needed"))
        kind = (
            "too few" if used < 3 else "only open" if used == groups["open"]["used"] else "enough"
        )
        kinds[kind] += [f"`{name}` ({used}, {needed})"] * name.isidentifier()
    return [
        [
            "tasks",
            f"classes (tasks, and those lost without it); {len(kinds['enough'])} others pass",
        ],
        ["three or more, all among the 770", ", ".join(kinds["only open"])],
        ["fewer than three", ", ".join(kinds["too few"])],
    ]


def efforts() -> list[list[object]]:
    rows = SOLVER["time"]["efforts"].items()
    body = ([name, f"{t['cpu_seconds']:.2f}", f"{t['over released']:.2f}"] for name, t in rows)
    return [["effort", "CPU seconds a task", "over the released default's"], *body]


SOLVER_TABLES = {
    "classes": classes,
    "efforts": efforts,
    "totals": totals,
    "confidence": confidence,
    "noise": noise,
    "invariance": lambda: [[*SOLVER["invariance"]], [*SOLVER["invariance"].values()]],
    "slips": lambda: [[*SOLVER["one wrong pixel"]], [*SOLVER["one wrong pixel"].values()]],
}


def whole(name: str, results: Path) -> str:
    if name in SOLVER_TABLES:
        return grid(SOLVER_TABLES[name]())
    path = results / f"{name.partition('.')[0]}.json"
    if "experiment" in read_json(path):
        return markdown(main_tables(Results.read(path))) + END
    return grid(*stored_tables(name, "", results))


def excerpt(name: str, words: str, shown: str, results: Path) -> str:
    """`shown` with fresh cells. Where several tables have a cell, the first one gives it."""
    cells: dict[tuple[str, str], str] = {}
    for (_, *columns), *body in stored_tables(name, words, results):
        for label, *values in body:
            for column, value in zip(columns, values, strict=True):
                cells.setdefault((str(label), str(column)), value)
    header, _, *lines = ([c.strip() for c in line.split("|")[1:-1]] for line in shown.splitlines())
    labels, columns = [line[0] for line in lines], header[1:]
    for axis, wanted in enumerate((labels, columns)):
        known = list(dict.fromkeys(key[axis] for key in cells))
        if unknown := [each for each in wanted if each not in known]:
            raise ValueError(f"{name}: expected some of {known}, received {unknown}")
    body = [[label, *(cells.get((label, column), "") for column in columns)] for label in labels]
    return grid([header, *body], align="---:")


def stored_tables(name: str, words: str, results: Path) -> list[Rows]:
    stem, _, key = name.partition(".")
    path = results / f"{stem}.json"
    document = read_json(path)
    if "experiment" not in document:
        return [document["tables"][key] if key else document["table"]]
    tables = main_tables(Results.read(path))
    return [list(labelled_rows(table)) for table in tables if words in table.full_title]


def labelled_rows(table: Table) -> Iterator[list[str]]:
    """A line that says only "gain" or "published" gets the name of the model above it."""
    yield ["", *table.header]
    model = ""
    for line in table.lines:
        bare = line.label in ("gain", "published")
        model = model if bare else line.label
        yield [f"{model}, {line.label}" if bare else model, *map(str, line.cells)]


def refreshed(text: str, results: Path = ROOT / "results") -> str:
    text = GENERATED.sub(lambda match: match[1] + whole(match[2], results), text)
    return EXCERPT.sub(lambda m: m[1] + excerpt(m[2], m[3] or "", m[4], results), text)


if __name__ == "__main__":
    for page in list(map(Path, sys.argv[1:])) or sorted((ROOT / "docs").rglob("*.md")):
        write_whole(page, refreshed(page.read_text("utf-8")).encode())
