"""What can be said of an experiment without importing torch: its presets, runs and references."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from importlib import import_module
from typing import Any, Literal, NamedTuple, Self, get_args

from relattice.training.schedule import Schedule

ExperimentName = Literal[
    "fine", "raven", "glyphs", "lengths", "images", "fewrel", "ablations", "actions", "arc", "larc"
]
"""Each is a package, with `OUTLINE` in its `outline.py` and `EXPERIMENT` in its `experiment.py`."""
COMPARE = "compare"
"""In an experiment's place, for the results of `relattice.compare`."""
Preset = Literal["quick", "cpu", "gpu", "paper"]


class Run(NamedTuple):
    """One trained model. Runs that differ in `variant` alone are paired."""

    model: str
    variant: str
    setting: str
    seed: int

    @property
    def name(self) -> str:
        return ".".join(map(str, self))


class Arm(NamedTuple):
    model: str
    variant: str


@dataclass(frozen=True)
class Config:
    """Everything that decides a run's figures, apart from the run itself and the data files."""

    def runs(self, seeds: int | None) -> list[Run]:
        """The runs, headline first. `seeds` replaces the number that each arm gets by default."""
        raise NotImplementedError

    @property
    def shifted_tests(self) -> tuple[str, ...]:
        """The names of a user's own shifted sets. More may be added after training."""
        return ()

    def with_tests_of(self, stored: Mapping[str, Any]) -> Self:
        """This config, with the shifted sets of a run folder's `stored` one before its own."""
        return self


def cross(arms: Iterable[Arm], settings: Iterable[str], seeds: int) -> list[Run]:
    """Each arm in each setting under each seed. A setting's runs stay together, to share data."""
    arms, settings = list(arms), dict.fromkeys(settings)  # an option may name one twice
    return [Run(*arm, name, seed) for name in settings for seed in range(seeds) for arm in arms]


def paired(*models: str) -> list[Arm]:
    return [Arm(model, variant) for model in models for variant in ("plain", "inlay")]


def expect_positive(config: object, *names: str) -> None:
    """Raise if a number is below 1, or a tuple is empty or holds such a number."""
    for name in names:
        value = getattr(config, name)
        parts = value if isinstance(value, tuple) else (value,)
        if not parts or any(isinstance(part, int) and part < 1 for part in parts):
            raise ValueError(f"{name}: expected at least 1, received {value}")


@dataclass(frozen=True)
class PanelConfig(Config):
    """Of `fine`, `raven` and `glyphs`, which encode a problem's panels and then relate them."""

    schedule: Schedule
    widths: tuple[int, ...]
    """Channels of the encoder's layers."""
    dim: int
    """Features of an encoded panel."""
    heads: int
    """Of InLay."""
    symmetric_start: bool
    """Start InLay's keys equal to its queries."""

    def __post_init__(self) -> None:
        expect_positive(self, "widths", "dim", "heads")


@dataclass(frozen=True)
class Setting:
    """How a report shows one setting."""

    group: str
    """Settings of one group share a table, with a mean over them."""
    label: str
    lines: Mapping[str, float]
    """Accuracies that need no learning of the rule, by name: chance, and any shortcut."""
    choices: int = 0
    """How many of a problem's pictures, counted from the end, are answers to choose from."""
    published: Mapping[Arm, float] = field(default_factory=dict)
    """The paper's accuracies, in [0, 1]. They may include arms that we do not train."""


@dataclass(frozen=True)
class Outline:
    title: str
    summary: str
    """What is trained on and what is tested on, in a sentence or two."""
    presets: Mapping[Preset, Callable[[], Config]]
    settings: Mapping[str, Setting]
    revision: int = 1
    """Raise it when the same config and data come to give other figures, beyond rounding."""
    data_options: tuple[str, ...] = ()
    """Options that act only through the data read, by whose digests a run folder judges them."""


def outline(experiment: str) -> Outline:
    if experiment not in get_args(ExperimentName):
        raise ValueError(
            f"experiment: expected one of {get_args(ExperimentName)}, received {experiment!r:.40}"
        )
    return import_module(f"relattice.experiments.{experiment}.outline").OUTLINE
