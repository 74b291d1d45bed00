import csv
import hashlib
import json

import pytest

from relattice.data import larc
from relattice.data.larc import Description, Larc, load_larc

OPENED = "In the input, you should see...a 3×3 grid", "The output grid size... stays"
DOES = 'To make the output, you have to...flip it,\nthen "stop"; done'
TABLES = {
    "task.csv": [["task_id", "task_name"], [0, "aaa.json"], [1, "bbb.json"]],
    "join.csv": [["task_id", "description_id"], [0, "x"], [0, "x"], [1, "y"]],
    "description.csv": [
        ["description_id", *larc.TEXTS, "is_verified", "num_actions", "num_actions"],
        ["y", "dots", "", "turn it", "False", 1, 1],
        ["x", *OPENED, DOES, "True", 2, 2],
    ],
}
READ = Larc(
    train=(Description("x", "aaa", "a 3×3 grid", "stays", 'flip it, then "stop"; done', True),),
    test=(Description("y", "bbb", "dots", "", "turn it", False),),
)


def saved(folder, change=lambda rows: rows, encoding="utf-8", **dialect):
    for name, rows in TABLES.items():
        with (folder / name).open("w", encoding=encoding, newline="") as file:
            csv.writer(file, **{"lineterminator": "\n", **dialect}).writerows(change(rows))
    (folder / larc.SPLIT).write_text(json.dumps({"train": ["aaa.json"], "test": ["bbb.json"]}))
    return folder


@pytest.mark.parametrize(
    "form",
    [
        {},
        {"encoding": "utf-8-sig", "lineterminator": "\r\n"},
        {"encoding": "utf-16", "delimiter": "\t"},
        {"encoding": "utf-16-be"},
        {"delimiter": ";", "quoting": csv.QUOTE_ALL},
        {"change": lambda rows: [row[::-1] for row in rows]},
        {"change": lambda rows: [rows[0], *rows[:0:-1]]},
        {"change": lambda rows: [["LARC, exported"], [], *rows, ["", ""], []]},
        {"change": lambda rows: [[*row, ""] for row in rows]},
        {"change": lambda rows: [[f" {name.upper()}" for name in rows[0]], *rows[1:]]},
        {"change": lambda rows: [["TRUE" if x == "True" else x for x in row] for row in rows]},
    ],
)
def test_files_as_people_save_them_read_the_same(tmp_path, form):
    assert load_larc(saved(tmp_path, **form)) == READ


@pytest.mark.parametrize(
    ("name", "old", "new", "cause"),
    [
        ("task.csv", "task_name", "name", "one column named task_name, found 0"),
        ("task.csv", "1,bbb.json\n", "", "no row for '1'"),
        ("task.csv", "1,bbb", "0,bbb", "line 3: '0' stands twice"),
        ("join.csv", "1,y\n", "", "no row for 'y'"),
        ("description.csv", "y,dots,,turn it,False,1,1\n", "", "no row for 'y'"),
        ("description.csv", "turn it", "turn, it", "line 2: expected 7 fields, not 8"),
        ("description.csv", "False", "FAUX", "expected True or False, received 'FAUX'"),
        ("description.csv", "num_actions,", "is_verified,", "is_verified, found 2"),
        (larc.SPLIT, '["bbb.json"]', '["aaa.json"]', "'aaa' is in both halves"),
        (larc.SPLIT, '["bbb.json"]', "[]", "a described task in each half"),
        (larc.SPLIT, '"test"', '"valid"', 'the lists "train" and "test"'),
    ],
)
def test_a_fault_is_named_with_its_file(tmp_path, name, old, new, cause):
    path = saved(tmp_path) / name
    path.write_text(path.read_text("utf-8").replace(old, new), "utf-8")
    with pytest.raises(ValueError, match=f"{name}.*{cause}"):
        load_larc(tmp_path)


def test_a_legacy_encoding_an_empty_file_and_a_missing_one_are_named(tmp_path):
    with pytest.raises(ValueError, match=r"description\.csv.*utf-8"):
        load_larc(saved(tmp_path, encoding="cp1252"))
    (saved(tmp_path) / "join.csv").write_bytes(b"")
    with pytest.raises(ValueError, match=r"join\.csv: expected one column"):
        load_larc(tmp_path)
    (tmp_path / "join.csv").unlink()
    with pytest.raises(FileNotFoundError, match=r"join\.csv is missing\. Put https://"):
        load_larc(tmp_path)


def test_without_a_folder_the_download_is_read(tmp_path, monkeypatch):
    def fetch(download, folder):
        (folder / download.home).mkdir(parents=True)
        saved(folder / download.home)

    monkeypatch.setenv("RELATTICE_DATA", str(tmp_path))
    monkeypatch.setattr(larc, "fetch", fetch)
    assert load_larc() == READ


def test_the_real_files(shared_data):
    folder = shared_data("larc")
    for name, checksum in larc.DOWNLOAD.checksums.items():
        data = (folder / larc.DOWNLOAD.home / name).read_bytes()
        assert checksum == f"sha256:{hashlib.sha256(data).hexdigest()}"
    read = load_larc(folder)
    assert (len(read.train), len(read.test)) == (860, 799)
    assert [len({each.task for each in half}) for half in (read.train, read.test)] == [200, 200]
