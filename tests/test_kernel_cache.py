"""A stored kernel is used again until a file that it imports changes."""

import re
import runpy
from pathlib import Path

import pytest

from relattice import kernel_cache

SOURCES = Path(kernel_cache.__file__).parent
LOOPS = '''"""
from relattice.near import SIZE
"""
from numba import cfunc
from relattice.kernel_cache import keyed
kernel = cfunc("void()", cache=True)(keyed(lambda: None))
'''


@pytest.fixture
def forget():
    def clear():
        kernel_cache._digest.cache_clear()
        kernel_cache._read.cache_clear()

    yield clear
    clear()


def test_only_a_change_in_an_imported_file_compiles_again(tmp_path, monkeypatch, forget):
    monkeypatch.setattr(kernel_cache, "ROOT", tmp_path)
    (tmp_path / "relattice/package").mkdir(parents=True)
    (tmp_path / "relattice/near.py").write_text("from relattice.package import far")
    (tmp_path / "relattice/package/far.py").write_text("import relattice.near")
    (tmp_path / "loops.py").write_text(LOOPS)
    hits = []
    for changed in "unrelated", "unrelated", "package/far", "near":
        with (tmp_path / f"relattice/{changed}.py").open("a") as file:
            file.write("\nSIZE = 1")
        forget()
        kernel = runpy.run_path(str(tmp_path / "loops.py"), run_name=__name__)["kernel"]
        hits.append(kernel.cache_hits)
    assert hits == [0, 1, 0, 0]


def test_every_file_that_stores_kernels_keys_them():
    texts = {path: path.read_text() for path in SOURCES.rglob("*.py")}
    storing = [path for path, text in texts.items() if re.search(r'\bcache(=|": )True', text)]
    assert storing and all("keyed" in texts[path] for path in storing)
