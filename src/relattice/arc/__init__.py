"""An ARC solver whose rules are LatFormers. Reading and scoring tasks imports no torch."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from relattice.arc.hints.reading import read_hint
    from relattice.arc.model.layer import RuleDoesNotApply
    from relattice.arc.model.rule import Rule, load
    from relattice.arc.solver import Answer, fit, solve
    from relattice.arc.sources import load_tasks
    from relattice.arc.tasks import Task

__all__ = [
    "Answer",
    "Rule",
    "RuleDoesNotApply",
    "Task",
    "fit",
    "load",
    "load_tasks",
    "read_hint",
    "solve",
]

_HOMES = {
    "Answer": "solver",
    "Rule": "model.rule",
    "RuleDoesNotApply": "model.layer",
    "Task": "tasks",
    "fit": "solver",
    "load": "model.rule",
    "load_tasks": "sources",
    "read_hint": "hints.reading",
    "solve": "solver",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
