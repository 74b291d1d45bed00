"""Rules that version 0.1 saved still open, and give the outputs that they gave then.

Each line of `released_rules.jsonl` holds a rule file, a grid and its output. Between them they use
every family, field and option of that version. The file is never rewritten.
"""

import json
import re
from pathlib import Path

import pytest

from relattice import arc
from relattice.arc.parts.base import FAMILIES, Frame, Head, Measure
from relattice.arc.rule.migrations import from_format_1

TEXT = Path(__file__).with_name("released_rules.jsonl").read_text("utf-8")
CASES = [json.loads(line) for line in TEXT.splitlines()]
RELEASED_FAMILIES = {Head: 46, Measure: 34, Frame: 8}


def rows(digits):
    return [list(map(int, row)) for row in digits.split()]


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["name"])
def test_a_released_rule_opens_and_predicts_as_it_did(tmp_path, case):
    (tmp_path / "rule.json").write_text(json.dumps(case["file"]))
    rule = arc.load(tmp_path / "rule.json")
    assert rule.predict(rows(case["input"])).tolist() == rows(case["output"])
    assert rule.confidence == case["file"]["confidence"]


def test_every_released_family_is_among_them_and_still_exists():
    migrated = json.dumps([from_format_1(case["file"]["rule"]) for case in CASES])
    names = set(re.findall(r'"type": "(\w+)"', migrated)) - {"Dihedral"}
    counts = {
        kind: sum(issubclass(FAMILIES[name], kind) for name in names) for kind in RELEASED_FAMILIES
    }
    assert counts == RELEASED_FAMILIES
