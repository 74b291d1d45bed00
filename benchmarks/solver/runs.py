"""The solver's figures, kept in results/solver.json."""

import json
from pathlib import Path
from typing import Any

from relattice.files import write_whole

RESULTS = Path(__file__).parents[2] / "results" / "solver.json"


def recorded() -> dict[str, Any]:
    return json.loads(RESULTS.read_bytes()) if RESULTS.exists() else {"format": 1}


def record(section: str, figures: Any) -> None:
    write_whole(RESULTS, json.dumps(recorded() | {section: figures}, indent=1).encode() + b"\n")
    print(json.dumps(figures, indent=1))
