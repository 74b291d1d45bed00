"""The 117 geometric tasks of ARC-1's training set, and how a program search did on them."""

import json
from importlib.resources import files

_LISTED = json.loads(files(__package__).joinpath("geometric_tasks.json").read_bytes())

CATEGORIES: dict[str, list[str]] = _LISTED["categories"]
"""Task ids, sorted, under `translate`, `rotate`, `reflect` and `scale`."""
GEOMETRIC = frozenset(name for names in CATEGORIES.values() for name in names)
DEVELOPMENT = frozenset(name for names in CATEGORIES.values() for name in names[::2])
"""The tasks on which the gradient method was designed and tuned."""

SOLVED_BY_SEARCH = frozenset(_LISTED["search"]["solved"])
"""By icecuber's solver at depth 2, with two attempts."""
SEARCH_SECONDS: float = _LISTED["search"]["cpu_seconds"]
"""Its mean CPU time on these tasks."""
