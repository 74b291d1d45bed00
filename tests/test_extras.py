import sys
import tomllib
from pathlib import Path

import pytest

from relattice.extras import EXTRAS, MissingExtra, require

PROJECT = tomllib.loads((Path(__file__).parents[1] / "pyproject.toml").read_text("utf-8"))[
    "project"
]


@pytest.mark.parametrize(("library", "extra"), EXTRAS.items())
def test_a_missing_library_names_an_extra_that_brings_it(monkeypatch, library, extra):
    assert any(each.startswith(library) for each in PROJECT["optional-dependencies"][extra])
    monkeypatch.setitem(sys.modules, library, None)
    with pytest.raises(MissingExtra, match=rf'needs {library}.*pip install ".\[{extra}\]"'):
        require(library)


def test_a_broken_library_is_not_called_missing(tmp_path, monkeypatch):
    (tmp_path / "transformers.py").write_text("import something_absent")
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.delitem(sys.modules, "transformers", raising=False)
    with pytest.raises(ModuleNotFoundError, match="something_absent"):
        require("transformers")
