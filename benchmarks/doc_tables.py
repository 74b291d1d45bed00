"""Rewrite the docs' tables from results/. A table follows a line `<!-- table: NAME -->`.

python benchmarks/doc_tables.py [PAGE ...]

NAME is one of the solver's tables, or else stands for results/NAME.json. An experiment's results
give several tables and a closing line. A benchmark's file holds the rows, header first, under
"table"; NAME.KEY takes them from "tables" and KEY.
"""

import re
import sys
from pathlib import Path

from relattice.experiments.report.markdown import grid, markdown
from relattice.experiments.report.presentation import main_tables
from relattice.experiments.results import Results
from relattice.files import read_json, write_whole

ROOT = Path(__file__).parents[1]
SOLVER = read_json(ROOT / "results" / "solver.json")
END = "<!-- end of tables -->\n"
# A marker, and then all up to its closing line, or else the one table that follows it.
GENERATED = re.compile(rf"(<!-- table: ([\w.-]+) -->\n)(?:(?:(?!<!--).*\n)*{END}|(?:\|.*\n)*)")
# For an experiment's NAME.KEY: words in the titles of the tables that the page does without.
LEFT_OUT = {"means": "by setting", "main": "further measures"}


def totals(effort: str) -> list[list[object]]:
    rows = [["set", "whole tasks", "mean share of a task's outputs", "all outputs", "CPU s a task"]]
    for name, t in SOLVER[f"totals, {effort} effort"].items():
        share, outputs = t["task_shares"] / t["tasks"], f"{t['outputs_right']} / {t['outputs']}"
        whole = f"**{t['solved']}** / {t['tasks']}"
        rows.append([name, whole, f"{share:.1%}", outputs, f"{t['cpu_seconds']:.2f}"])
    return rows


def reliability() -> list[list[object]]:
    def cell(bins: list[dict], low: float) -> str:
        for found in (each for each in bins if each["from"] == low):
            return "{right} / {count} ({0:.0%}–{1:.0%})".format(*found["interval"], **found)
        return "–"

    answers, rules = SOLVER["reliability"]["answer"], SOLVER["reliability"]["rule"]
    columns = [answers["both"], answers["arc-validation"], rules["both"]]
    lows = [each["from"] for each in answers["both"]]
    return [
        ["confidence from", "answers right", "of those, validation alone", "rules of `fit` right"]
    ] + [[low, *(cell(bins, low) for bins in columns)] for low in reversed(lows)]


def ablation() -> list[list[object]]:
    lost = sorted(SOLVER["tasks lost without"].items(), key=lambda item: -sum(item[1].values()))
    return [["without", "training", "validation"], *([name, *n.values()] for name, n in lost)]


SOLVER_TABLES = {
    "default": lambda: totals("default"),
    "high": lambda: totals("high"),
    "reliability": reliability,
    "ablation": ablation,
    "invariance": lambda: [[*SOLVER["invariance"]], [*SOLVER["invariance"].values()]],
    "slips": lambda: [[*SOLVER["one wrong pixel"]], [*SOLVER["one wrong pixel"].values()]],
}


def generate(name: str, results: Path) -> str:
    if name in SOLVER_TABLES:
        return grid(SOLVER_TABLES[name]())
    stem, _, key = name.partition(".")
    path = results / f"{stem}.json"
    document = read_json(path)
    if "experiment" in document:
        tables = main_tables(Results.read(path))
        return markdown([t for t in tables if not key or LEFT_OUT[key] not in t.title]) + END
    return grid(document["tables"][key] if key else document["table"])


def refreshed(text: str, results: Path = ROOT / "results") -> str:
    return GENERATED.sub(lambda match: match[1] + generate(match[2], results), text)


if __name__ == "__main__":
    named = [ROOT / "docs" / Path(name).with_suffix(".md").name for name in sys.argv[1:]]
    for page in named or sorted((ROOT / "docs").glob("*.md")):
        write_whole(page, refreshed(page.read_text("utf-8")).encode())
