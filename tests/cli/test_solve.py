"""`solve`, `score` and `apply`, as a user calls them."""

import io
import json
import re
import subprocess
import sys
from importlib.metadata import version
from xml.etree import ElementTree

import numpy as np
import pytest
from PIL import Image
from scipy import ndimage

from relattice.arc.hints.cues import Cue
from relattice.arc.hints.hint import Hint
from relattice.cli.main import COMMANDS, main

MIRROR = {
    "train": [
        {"input": [[1, 2, 0], [3, 0, 0]], "output": [[0, 2, 1], [0, 0, 3]]},
        {"input": [[4, 0, 5, 5], [1, 2, 3, 0]], "output": [[5, 5, 0, 4], [0, 3, 2, 1]]},
    ],
    "test": [
        {"input": [[6, 7, 8]], "output": [[8, 7, 6]]},
        {"input": [[1, 9]], "output": [[9, 1]]},
    ],
}
HOPELESS = {
    "train": [{"input": [[1]], "output": [[2]]}, {"input": [[1]], "output": [[3]]}],
    "test": [{"input": [[1]], "output": [[4]]}],
}

COUNT_KERNELS = """
import sys
from numba.extending import is_jitted
from relattice import arc
from relattice.arc.batch.solving import warm_up
def count():
    modules = [module for name, module in sys.modules.items() if name.startswith("relattice.")]
    kernels = {value for module in modules for value in vars(module).values() if is_jitted(value)}
    counts = [len(kernel.signatures) for kernel in kernels]
    print(sum(counts), max(counts))
warm_up()
count()
for task in arc.load_tasks("007bbfb7", "1cf80156", "22233c11"):
    arc.solve(task.pairs, task.test_inputs)
count()
"""


@pytest.fixture
def tasks(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "tasks").mkdir()
    for name, task in {"[red]mirror": MIRROR, "hopeless": HOPELESS}.items():
        (tmp_path / "tasks" / f"{name}.json").write_text(json.dumps(task))
    return tmp_path


def test_solve_explains_admits_failure_and_writes_every_test(tasks, capsys):
    assert main(["solve", "tasks", "--out", "out.json"]) == 0
    printed = capsys.readouterr().out
    for words in ("[red]mirror", "mirror left-right", "876", "No rule found.", "unanswered: 1"):
        assert words in printed
    written = json.loads((tasks / "out.json").read_text())
    assert written["hopeless"] == [{"attempt_1": [[1]], "attempt_2": [[1]]}]
    assert [test["attempt_1"] for test in written["[red]mirror"]] == [[[8, 7, 6]], [[9, 1]]]


def test_score_counts_from_the_truth_in_three_ways(tasks, capsys):
    half = {"[red]mirror": [{"attempt_1": [[0]], "attempt_2": [[8, 7, 6]]}]}
    (tasks / "half.json").write_text(json.dumps(half))
    assert main(["score", "half.json", "tasks"]) == 0
    printed = capsys.readouterr().out
    for words in ("0 of 2 tasks", "outputs: 25.0%", "1 of 3", "missing from the submission: 1"):
        assert words in printed


def test_jobs_do_not_change_the_answers(tasks):
    real = ["007bbfb7", "00d62c1b", "05f2a901", "22233c11"]
    for jobs in "12":
        assert main(["solve", *real, "--jobs", jobs, "--out", f"{jobs}.json"]) == 0
    assert (tasks / "1.json").read_bytes() == (tasks / "2.json").read_bytes()


def test_a_saved_rule_applies_to_new_grids(tasks):
    assert main(["solve", "tasks/[red]mirror.json", "--save-rule", "rule.json"]) == 0
    (tasks / "grids.json").write_text("[[[1, 2]], [[3, 4], [5, 6]]]")
    assert main(["apply", "rule.json", "grids.json", "--out", "out.json"]) == 0
    assert json.loads((tasks / "out.json").read_text()) == [[[2, 1]], [[4, 3], [6, 5]]]


def test_a_thousand_pairs_are_solved_applied_and_scored(tasks, capsys):
    random = np.random.default_rng(0)
    grids = [random.integers(0, 10, random.integers(2, 6, 2)) for _ in range(1000)]
    pairs = [{"input": grid.tolist(), "output": grid[::-1].tolist()} for grid in grids]
    (tasks / "re-arc.json").write_text(json.dumps(pairs))
    assert main(["solve", "re-arc.json", "--save-rule", "rule.json"]) == 0
    assert main(["apply", "rule.json", "re-arc.json", "--out", "out.json"]) == 0
    assert json.loads((tasks / "out.json").read_text()) == [pair["output"] for pair in pairs]

    (tasks / "split.json").write_text(json.dumps({"train": pairs[:3], "test": pairs[3:]}))
    assert main(["solve", "split.json", "--out", "out.json"]) == 0
    printed = capsys.readouterr().out
    assert re.search(r"left out of the search: (9\d\d) of \1", printed)
    assert printed.count("\n") < 400
    assert main(["score", "out.json", "split.json"]) == 0
    assert "997 of 997" in capsys.readouterr().out


def test_pictures_show_the_grids_colours(tasks):
    assert main(["solve", "tasks", "--picture", "p.png"]) == 0
    with Image.open(tasks / "p-hopeless.png") as picture:
        assert (249, 60, 49) in {colour for _, colour in picture.convert("RGB").getcolors(2**20)}
    assert len(list(tasks.glob("p-*.png"))) == 2


def test_a_picture_draws_the_measures_that_the_rule_reads(tasks):
    assert main(["solve", "00d62c1b", "--picture", "p.svg", "--digits"]) == 0
    assert "layer 1: whether" in (tasks / "p.svg").read_text()


def test_pictures_show_digits_when_asked(tasks):
    def white_in_the_red_cell(*options):
        """Example 1's output is a lone red cell, the first in the picture."""
        assert main(["solve", "tasks/hopeless.json", "--picture", "p.png", *options]) == 0
        with Image.open("p.png") as picture:
            pixels = np.asarray(picture.convert("RGB"))
        red = ndimage.label((pixels == (249, 60, 49)).all(2))[0]
        return (pixels[ndimage.find_objects(red)[0]] == 255).all(2).mean()

    assert white_in_the_red_cell() == 0
    assert 0.03 < white_in_the_red_cell("--digits") < 0.2


def test_colour_terminals_get_blocks_unless_digits_are_asked_for(tasks, capsys, monkeypatch):
    for name, value in {"FORCE_COLOR": "1", "COLORTERM": "truecolor", "TERM": "xterm"}.items():
        monkeypatch.setenv(name, value)
    monkeypatch.delenv("NO_COLOR", raising=False)
    main(["solve", "tasks"])
    assert "\x1b[38;2;249;60;49m██" in capsys.readouterr().out
    main(["solve", "tasks", "--digits"])
    assert "█" not in capsys.readouterr().out


def test_a_bad_task_is_reported_and_the_rest_are_written(tasks, capsys):
    (tasks / "tasks" / "bad.json").write_text("{")
    assert main(["solve", "tasks", "--out", "out.json"]) == 1
    assert "bad.json: not valid JSON" in capsys.readouterr().err
    assert len(json.loads((tasks / "out.json").read_text())) == 2


@pytest.mark.parametrize("out", ["tasks", "tasks/hopeless.json", "tasks/hopeless.json/below"])
def test_a_bad_destination_fails_before_the_work(tasks, capsys, out):
    assert main(["solve", "tasks", "--out", out]) == 1
    printed = capsys.readouterr()
    assert "cannot write" in printed.err and not printed.out
    assert json.loads((tasks / "tasks" / "hopeless.json").read_text()) == HOPELESS


def test_the_command_starts_without_torch():
    commands = ", ".join(f"relattice.cli.{name}" for name in ("main", *COMMANDS))
    code = f"import sys, {commands}; sys.exit('torch' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0


def test_a_grid_wider_than_the_terminal_is_printed_whole(tasks, capsys):
    main(["solve", "tasks/[red]mirror.json", "--save-rule", "rule.json"])
    (tasks / "wide.json").write_text(json.dumps([[1, 2] * 50]))
    assert main(["apply", "rule.json", "wide.json"]) == 0
    assert "21" * 50 in capsys.readouterr().out


def test_a_rule_that_was_not_found_is_not_passed_off_as_saved(tasks, capsys):
    main(["solve", "tasks/hopeless.json", "--save-rule", "rule.json"])
    assert "rule.json was not written" in capsys.readouterr().err


def test_output_goes_through_a_link(tasks):
    (tasks / "link.json").symlink_to(tasks / "real.json")
    main(["solve", "tasks", "--out", "link.json"])
    assert (tasks / "link.json").is_symlink() and "hopeless" in (tasks / "real.json").read_text()


def test_score_reports_a_bad_attempt_and_counts_it_as_wrong(tasks, capsys):
    attempts = [{"attempt_1": [[8, 7], [6]], "attempt_2": [[8.0, "7", 6]]}, {"attempt_1": [[99]]}]
    submission = {"[red]mirror": attempts, "hopeless": {"attempt_1": [[4]]}, "stranger": []}
    (tasks / "mixed.json").write_text(json.dumps(submission), "utf-16")
    assert main(["score", "mixed.json", "tasks"]) == 1
    printed = capsys.readouterr()
    assert "mixed.json, task [red]mirror, test 1, attempt_1, row 2" in printed.err
    for words in ("1 of 2 tasks", "2 of 3", "not among these tasks: 1", "counted as wrong: 2"):
        assert words in printed.out


def test_kaggles_solutions_are_enough_to_score(tasks, capsys):
    (tasks / "solutions.json").write_text(json.dumps({"a": [[[1]]], "b": [[[2]]]}))
    (tasks / "mine.json").write_text(json.dumps({"a": [{"attempt_1": [[1]]}]}))
    assert main(["score", "mine.json", "solutions.json"]) == 0
    assert "1 of 2 tasks" in capsys.readouterr().out
    assert main(["score", "solutions.json", "mine.json"]) == 1
    assert "expected a submission" in capsys.readouterr().err


def test_odd_names_stay_text_and_stay_in_their_folder(tasks, capsys):
    name = "../<script>[red]\x1b[2J$é中\ud800"
    (tasks / "odd.json").write_text(json.dumps({name: MIRROR, "b": MIRROR, f"{name}!": {}}))
    assert main(["solve", "odd.json", "--save-rule", "rules/r.json"]) == 1
    (tasks / "odd.json").write_text(json.dumps({name: HOPELESS}))
    assert main(["solve", "odd.json", "--picture", "p.svg"]) == 0
    for printed in capsys.readouterr():
        assert r"<script>[red]\x1b[2J$é中\ud800" in printed and "\x1b" not in printed
    assert len(list((tasks / "rules").glob("r-*.json"))) == 2
    assert not any("script" in element.tag for element in ElementTree.parse("p.svg").iter())


def test_a_terminal_without_unicode_loses_nothing(tasks, monkeypatch):
    monkeypatch.setattr(sys, "stdout", terminal := io.TextIOWrapper(io.BytesIO(), "ascii"))
    (tasks / "中.json").write_text(json.dumps(MIRROR))
    assert main(["solve", "中.json"]) == 0
    assert rb"\u4e2d" in terminal.buffer.getvalue()


def test_no_output_replaces_an_input_even_a_broken_one(tasks, capsys):
    (tasks / "tasks" / "r-hopeless.json").write_text("{")
    for option, name in (("--out", "r-hopeless.json"), ("--save-rule", "r.json")):
        assert main(["solve", "tasks", option, f"tasks/{name}"]) == 1
        assert "cannot write tasks/r-hopeless.json" in capsys.readouterr().err


def test_version_and_help(capsys):
    assert main(["--version"]) == 0
    assert capsys.readouterr().out == f"relattice {version('relattice')}\n"
    for command in COMMANDS:
        with pytest.raises(SystemExit, match="0"):
            main([command, "--help"])
        assert f"usage: relattice {command}" in capsys.readouterr().out


def test_the_first_task_leaves_no_kernel_to_compile():
    done = subprocess.run([sys.executable, "-c", COUNT_KERNELS], check=True, capture_output=True)
    after_warming_up, after_solving = done.stdout.splitlines()
    assert after_warming_up == after_solving
    assert after_solving.endswith(b" 1"), "a kernel is compiled twice, for arrays of two layouts"


def test_a_hint_chooses_among_rules_and_its_text_is_never_printed(tasks, capsys, monkeypatch):
    text, either = "<script>[red]\x1b[2J", {"train": [[[[1, 2], [2, 1]], [[2, 1], [1, 2]]]]}
    (tasks / "either.json").write_text(json.dumps(either | {"test": {"input": [[1, 2], [3, 4]]}}))
    for cue, answer in ((Cue.LEFT_RIGHT, [[2, 1], [4, 3]]), (Cue.TOP_BOTTOM, [[3, 4], [1, 2]])):
        hints = {text: Hint.of(Cue.MIRROR, cue)}
        monkeypatch.setattr("relattice.arc.hints.reading.read_hint", hints.pop)
        assert main(["solve", "either.json", "tasks", "--hint", text, "--out", "out.json"]) == 0
        assert json.loads((tasks / "out.json").read_text())["either"][0]["attempt_1"] == answer
        printed = capsys.readouterr().out
        assert f"Hint read as: mirror, {cue.value}" in printed and "script" not in printed
        assert ("not as hinted" in printed) == (cue is Cue.TOP_BOTTOM)


def test_the_gradient_method_gives_a_trained_rule_that_is_resumed_whole(tasks, capsys):
    (tasks / "bad.json").write_text("{")  # so that the finished task is kept
    command = ["solve", "tasks/[red]mirror.json", "bad.json", "--method", "gradient"]
    main([*command, "--save-rule", "rule.json"])
    first = (tasks / "rule.json").read_text()
    assert json.loads(first)["rule"]["learned"]
    main([*command, "--save-rule", "rule.json"])
    assert "resuming: 1 of 1" in capsys.readouterr().err
    assert (tasks / "rule.json").read_text() == first
