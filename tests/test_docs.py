"""Every Python sample in the manual runs, each page top to bottom, and the reference is current."""

import re
import runpy
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
SAMPLES = {
    page.name: "\n".join(re.findall(r"```python\n(.*?)```", page.read_text("utf-8"), re.DOTALL))
    for page in (ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md")))
}


@pytest.mark.parametrize("page", [page for page, code in SAMPLES.items() if code])
def test_samples_run(page, tmp_path):
    # In a process of its own, since a sample may register a new family of heads.
    command = [sys.executable, "-X", "utf8", "-c", SAMPLES[page]]
    result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)
    assert result.returncode == 0, result.stderr


def test_the_api_reference_is_up_to_date():
    page = runpy.run_path(str(ROOT / "docs" / "api.py"))["page"]()
    assert (ROOT / "docs" / "api.md").read_text("utf-8") == page, "run python docs/api.py"
