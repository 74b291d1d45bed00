import json
import shutil
from dataclasses import replace
from pathlib import Path
from typing import get_args

import pytest

from relattice.experiments.harness.folder import RunFolder
from relattice.experiments.harness.outline import ExperimentName, outline
from relattice.experiments.results import Results, Row

ROW = Row("transformer", "inlay", "a", 0, 0.5, 0.75, {"object": 1.0}, curve=[[10, 1.5, 0.25]])
RESULTS = Results("fine", "cpu", {"schedule": {"steps": 10}, "widths": [4]}, {"mnist": "1"}, [ROW])
EMPTY = replace(RESULTS, rows=[])


def begin(folder, results):
    with folder.working_on(results):
        pass


@pytest.mark.parametrize("experiment", get_args(ExperimentName))
def test_the_cpu_preset_can_add_runs_to_the_recorded_results(experiment, tmp_path):
    folder, config = RunFolder(tmp_path), outline(experiment).presets["cpu"]()
    shutil.copy(Path(__file__).parents[2] / "results" / f"{experiment}.json", folder.results)
    folder.check(Results.planned(experiment, "cpu", config))
    assert folder.finished() & set(config.runs(None))


def test_results_come_back_whole(tmp_path):
    for results in (RESULTS, replace(RESULTS, rows=[])):
        results.write(tmp_path / "results.json")
        assert Results.read(tmp_path) == results


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda document: document.update(format=2), "format 1, received 2"),
        (lambda document: document.pop("rows"), r"Expected `array`.*rows"),
        (lambda document: document.update(config=[]), r"Expected `object`.*config"),
        (lambda document: document["rows"].extend(document["rows"]), "one row for"),
        (lambda document: document["rows"][0].update(accuracy=50), r"\[0, 1\], received 50"),
        (lambda document: document["rows"][0].update(seed="0"), r"`int`.*rows\[0\].seed"),
        (lambda document: document["rows"][0].pop("accuracy"), "missing .* `accuracy`"),
        (lambda document: document["rows"][0].update(diverged="no"), "Expected `bool`"),
        (lambda document: document["rows"][0].update(diverge=True), "has the key 'diverge'"),
        (lambda document: document["rows"][0].update(measures={"a": None}), "Expected `float`"),
        (lambda document: document["rows"][0].update(seconds=10**400), "not a results file"),
        (lambda document: document.update(rows=[[]] * 10**6), "at most 1,000,000 lists"),
        (lambda document: document["rows"][0].update(curve=[[1, 2]]), "not a results file"),
    ],
)
def test_a_spoiled_file_is_named_with_the_cause(tmp_path, spoil, message):
    path = tmp_path / "results.json"
    RESULTS.write(path)
    document = json.loads(path.read_text())
    spoil(document)
    path.write_text(json.dumps(document))
    with pytest.raises(ValueError, match=rf"results\.json: .*{message}"):
        Results.read(path)


def test_a_folder_refuses_other_data_and_keeps_its_rows(tmp_path):
    folder = RunFolder(tmp_path)
    begin(folder, EMPTY)
    folder.add(ROW)
    begin(folder, replace(EMPTY, config={"schedule": {"steps": 10}, "widths": (4,)}))
    for other in ({"mnist": "2"}, {}):
        with pytest.raises(FileExistsError, match="whose data for mnist is '1', not"):
            begin(folder, replace(EMPTY, data=other))
    assert Results.read(tmp_path) == RESULTS


def test_a_folder_takes_an_option_that_it_lacks_only_while_that_is_off(tmp_path):
    folder = RunFolder(tmp_path)
    begin(folder, EMPTY)
    folder.add(ROW)
    begin(folder, replace(EMPTY, config={**EMPTY.config, "later": False}))
    with pytest.raises(FileExistsError, match="whose later is None, not True"):
        begin(folder, replace(EMPTY, config={**EMPTY.config, "later": True}))


def test_a_folder_with_nothing_to_keep_is_free_once_its_command_has_ended(tmp_path):
    folder, corrected = RunFolder(tmp_path), replace(EMPTY, preset="gpu")
    with folder.working_on(EMPTY), pytest.raises(FileExistsError, match="preset is 'cpu'"):
        begin(folder, corrected)
    begin(folder, corrected)
    assert Results.read(tmp_path) == corrected


def test_a_folder_whose_results_were_deleted_is_not_reused(tmp_path):
    folder = RunFolder(tmp_path)
    folder.checkpoint(ROW.run).parent.mkdir()
    folder.checkpoint(ROW.run).touch()
    with pytest.raises(FileExistsError, match="holds models but no results"):
        begin(folder, EMPTY)


def test_a_run_is_claimed_by_one_command_and_only_until_it_is_finished(tmp_path):
    first, second = RunFolder(tmp_path), RunFolder(tmp_path)
    begin(first, EMPTY)
    with first.claim(ROW.run) as ours, second.claim(ROW.run) as theirs:
        assert (ours, theirs) == (True, False)
    with second.claim(ROW.run) as theirs:
        assert theirs
        second.add(ROW)
    with first.claim(ROW.run) as ours:
        assert not ours
