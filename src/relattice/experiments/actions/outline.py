"""The hidden-action experiment's settings and presets."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from itertools import product
from typing import Literal, NamedTuple, get_args

from relattice.experiments.harness.outline import (
    Arm,
    Config,
    Outline,
    Run,
    Setting,
    cross,
    expect_positive,
)
from relattice.training.schedule import Precision, Schedule

Size = Literal[30, 12, 8, 6]
Count = Literal[1, 2, 4, 8, 16, 32, 64, 128, 256, 512, 1024, 2048]
Family = Literal[
    "translation",
    "rotation",
    "reflection",
    "scaling",
    "composition",
    "marker",
    "noise",
    "shift",
    "roll",
    "recolouring",
]
Ending = Literal["fitted", "stalled", "cut off"]
"""Why a baseline's training ended. A row observes each one's share of its cases."""
FAMILIES: tuple[Family, ...] = get_args(Family)
PUBLISHED_FAMILIES = FAMILIES[:4]
COMPARED_FAMILIES = FAMILIES[:7]

GRADIENT, EXACT = Arm("latformer", "gradient"), Arm("latformer", "exact")
# `GRADIENT` with the correction trained too, with Adam's default betas, and with both.
ABLATIONS = WITH_CORRECTION, DEFAULT_BETAS, WITH_BOTH = (
    Arm("latformer", "with-correction"),
    Arm("latformer", "default-betas"),
    Arm("latformer", "with-both"),
)
ABLATION_SEEDS = 3
# The keys of `models.grids.BASELINES`, which cannot be read without importing torch.
TRANSFORMERS = "transformer", "augmented-transformer"
OTHER_BASELINES = "relative-attention", "absolute-attention", "cnn", "pixelcnn", "dnc"


class Point(NamedTuple):
    """A point of a curve, which is one setting."""

    size: Size
    family: Family
    examples: Count

    @property
    def name(self) -> str:
        return f"{self.size}x{self.size}-{self.family}-{self.examples}"


POINTS = {
    point.name: point
    for point in map(Point._make, product(get_args(Size), FAMILIES, get_args(Count)))
}


@dataclass(frozen=True)
class Curves:
    """Each of these families, from each of these numbers of examples."""

    families: tuple[Family, ...] = ()
    examples: tuple[Count, ...] = ()


@dataclass(frozen=True)
class Stage:
    """The curves on one lattice."""

    size: Size
    """The side of the lattice."""
    cases: int
    """Hidden actions in each family. With 0, this lattice is left out."""
    latformer: Curves
    ablations: Curves = Curves()
    """Of LatFormer's training by gradient."""
    transformers: Curves = Curves()
    """With and without augmentation."""
    other_baselines: Curves = Curves()

    def runs(self, seeds: int | None) -> list[Run]:
        def of(arms: Iterable[Arm], curves: Curves, usual_seeds: int = 1) -> list[Run]:
            points = product([self.size], curves.families, curves.examples) if self.cases else ()
            return cross(arms, [Point(*each).name for each in points], seeds or usual_seeds)

        runs = [
            *of([GRADIENT, EXACT], self.latformer),
            *of([GRADIENT, *ABLATIONS], self.ablations, ABLATION_SEEDS),
            *of([Arm(name, "plain") for name in TRANSFORMERS], self.transformers),
            *of([Arm(name, "plain") for name in OTHER_BASELINES], self.other_baselines),
        ]
        return list(dict.fromkeys(runs))


@dataclass(frozen=True)
class BaselineTraining:
    """A baseline trains in rounds, until it fits its examples or stops improving."""

    steps: int
    """Of the first round. Each further one is twice as long."""
    batch_size: int
    rounds: int
    """At most. A row says how many of its cases this limit cut off."""
    mixed_precision: Precision = "no"

    def __post_init__(self) -> None:
        expect_positive(self, "steps", "batch_size", "rounds")


@dataclass(frozen=True)
class ActionsConfig(Config):
    large: Stage
    small: Stage
    latformer: Schedule
    baselines: BaselineTraining
    noise: float
    """In the family `noise`, the share of the training outputs' cells that get a random colour."""
    test_grids: int
    development: bool
    """Use the grids and actions that are set aside for tuning."""

    def __post_init__(self) -> None:
        expect_positive(self, "test_grids")
        if not 0 <= self.noise <= 1:
            raise ValueError(f"noise: expected 0 to 1, received {self.noise}")
        cases, sizes = (self.large.cases, self.small.cases), (self.large.size, self.small.size)
        if min(cases) < 0 or not self.runs(None):
            raise ValueError(f"expected cases, families and examples to run, received {cases=}")
        if sizes[0] <= sizes[1]:
            raise ValueError(f"size: expected the large lattice to be larger, received {sizes}")

    def runs(self, seeds: int | None) -> list[Run]:
        return [*self.large.runs(seeds), *self.small.runs(seeds)]


def cpu() -> ActionsConfig:
    """Few curves for the baselines, so that each can train in full."""
    return ActionsConfig(
        large=Stage(30, 12, Curves(FAMILIES, (1, 2, 4, 8)), Curves(("composition",), (8,))),
        small=Stage(
            size=6,
            cases=3,
            latformer=Curves(PUBLISHED_FAMILIES, (2, 8, 32, 128, 512)),
            transformers=Curves(PUBLISHED_FAMILIES, (8, 32, 128, 512)),
            other_baselines=Curves(("translation",), (8, 32, 128)),
        ),
        latformer=Schedule(steps=40, batch_size=8, learning_rate=1e-2, decay=False),
        baselines=BaselineTraining(steps=400, batch_size=16, rounds=6),
        noise=0.1,
        test_grids=100,
        development=False,
    )


def quick() -> ActionsConfig:
    compared = Curves(("translation", "rotation"), (2, 32, 128))
    others = Curves(("translation",), (32,))
    return replace(
        cpu(),
        large=Stage(30, 3, Curves(PUBLISHED_FAMILIES, (1, 2, 8))),
        small=Stage(6, 1, compared, transformers=compared, other_baselines=others),
    )


def gpu() -> ActionsConfig:
    every = Curves(COMPARED_FAMILIES, (2, 8, 32, 128, 512, 2048))
    return replace(
        cpu(),
        large=Stage(30, 3, every, transformers=every, other_baselines=every),
        small=replace(cpu().small, cases=0),
        baselines=BaselineTraining(steps=1000, batch_size=64, rounds=3, mixed_precision="bf16"),
    )


def paper() -> ActionsConfig:
    """The lattice, actions and numbers of examples are the paper's. The training is ours."""
    every = Curves(PUBLISHED_FAMILIES, get_args(Count))
    return replace(
        gpu(),
        large=Stage(30, 12, every, transformers=every, other_baselines=every),
        baselines=BaselineTraining(steps=2000, batch_size=64, rounds=6),
    )


OUTLINE = Outline(
    title="Hidden actions",
    summary="Each model learns a hidden action from a number of pairs of ARC grids, and must get "
    "every cell right on grids of other tasks.",
    presets={"quick": quick, "cpu": cpu, "gpu": gpu, "paper": paper},
    settings={
        name: Setting(f"{size}×{size} lattice", f"{family} from {examples:,}", {})
        for name, (size, family, examples) in POINTS.items()
    },
    revision=2,
)
