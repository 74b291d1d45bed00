import re

import numpy as np
import pytest

from relattice.data.raven import generate, read, render, write

NAME = "center_single"
IMAGE = np.zeros((16, 160, 160), np.uint8)


def test_written_problems_are_read_back_in_order_and_by_split(tmp_path):
    problems = generate(NAME, 11)
    write(problems, tmp_path)
    panels, targets = read(tmp_path, NAME)
    assert np.array_equal(panels, render(problems)) and np.array_equal(targets, problems.targets)
    assert np.array_equal(read(tmp_path, NAME, "test").panels, panels[8:10])
    assert read(tmp_path, NAME, "train", size=20, limit=3).panels.shape == (3, 16, 20, 20)


def test_writing_replaces_no_file(tmp_path):
    (path,) = write(generate(NAME, 1), tmp_path)
    before = path.read_bytes()
    with pytest.raises(FileExistsError, match=re.escape(str(path))):
        write(generate(NAME, 2, seed=1), tmp_path)
    assert [each.read_bytes() for each in path.parent.iterdir()] == [before]


def test_a_missing_folder_is_named(tmp_path):
    with pytest.raises(FileNotFoundError, match=re.escape(str(tmp_path / NAME)) + ".*checksum"):
        read(tmp_path, NAME)


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda path: path.write_bytes(path.read_bytes()[:-50]), "damaged"),
        (
            lambda path: path.write_bytes(path.read_bytes()[:200] + path.read_bytes()[300:]),
            "damaged",
        ),
        (lambda path: path.write_bytes(b""), "damaged"),
        (lambda path: np.savez(path, image=IMAGE), "target"),
        (lambda path: np.savez(path, image=np.array([print]), target=0), "allow_pickle=False"),
        (lambda path: np.savez(path, image=IMAGE[:9], target=0), r"received uint8 \[9, 160, 160\]"),
        (lambda path: np.savez(path, image=IMAGE, target=8), "from 0 to 7, received 8"),
        (lambda path: np.savez(path, image=IMAGE, target=[1, 2]), r"received \[1, 2\]"),
    ],
)
def test_a_bad_file_is_named(tmp_path, spoil, cause):
    (path,) = write(generate(NAME, 1), tmp_path)
    spoil(path)
    with pytest.raises(ValueError, match=f"{re.escape(str(path))}.*{cause}"):
        read(tmp_path, NAME)
