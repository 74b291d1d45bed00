"""RAVEN's options, runs and presets."""

from dataclasses import dataclass, replace
from typing import get_args

from relattice.experiments.harness.outline import (
    Arm,
    Outline,
    PanelConfig,
    Run,
    cross,
    expect_positive,
    paired,
)
from relattice.experiments.raven.settings import (
    RAVEN_SETTINGS,
    Answers,
    RavenSetting,
    Transfer,
    described,
)
from relattice.training.schedule import Schedule

SHARED = "shared"
"""The model whose rule network all attributes and regions share."""
ON_PIXELS = Arm(SHARED, "pixels")
"""With InLay, and with plain convolutions in place of the figures' measures."""
CANDIDATES_ONLY = "candidates-only"
"""With InLay, and shown nothing of the question: the shared model, or the paper's Transformer."""
PREDICTORS = ("transformer", "relationnet", "lstm", "predinet")
ON_FIGURES = {f"{name}-on-figures": name for name in PREDICTORS}
"""The paper's models on the figures' measures, scoring one candidate at a time."""
ALL_CANDIDATES = "all-candidates"
"""The variant of those that has InLay and, as in the paper, reads all candidates at once."""
PER_CANDIDATE = "transformer-per-candidate"
"""The paper's Transformer, scoring each candidate without seeing the others."""


@dataclass(frozen=True)
class RavenConfig(PanelConfig):
    answers: tuple[Answers, ...]
    """Kinds of answer set. Classic ones give the answer away."""
    transfers: tuple[Transfer, ...]
    """halves: Up-Down to Left-Right. grids: 3×3 to 2×2. nested: Out-InGrid to Out-InCenter."""
    figures: bool
    """Train the shared model, and give the paper's models the measures of a panel's figures.
    Otherwise train only the paper's models, on pixels."""
    noise: bool
    """Let the shapes of a generated grid differ from each other, as official ones do."""
    all_models: bool
    """Train more than the first model and its candidates-only control."""
    other_seeds: int
    """Seeds of the other models and the controls. The first model gets 3."""
    resolution: int
    """Side of a panel in pixels, at most 160. Figures are always measured at 160."""
    cells: int
    """Side of the encoder's last map, after averaging. At 1, positions are forgotten."""
    train_problems: int
    test_problems: int
    official_files: bool = False
    """Train and test on the splits of RAVEN/ and I-RAVEN/ in --data, not on generated problems."""
    development: bool = False
    """For choosing settings: test on the Center layout, or on the official validation split."""

    def __post_init__(self) -> None:
        super().__post_init__()
        sizes = ("resolution", "cells", "train_problems", "test_problems")
        expect_positive(self, *sizes, "other_seeds", "answers", "transfers")

    @property
    def settings(self) -> list[RavenSetting]:
        return [
            RavenSetting(kind, transfer) for kind in self.answers for transfer in self.transfers
        ]

    def runs(self, seeds: int | None) -> list[Run]:
        names = [setting.name for setting in self.settings]
        if self.figures:
            first, control = SHARED, Arm(SHARED, CANDIDATES_ONLY)
            others = [ON_PIXELS, *paired(*ON_FIGURES)]
            others += [Arm(model, ALL_CANDIDATES) for model in ON_FIGURES]
        else:
            first, control = PREDICTORS[0], Arm(CANDIDATES_ONLY, "inlay")
            others = paired(*PREDICTORS[1:], PER_CANDIDATE)
        arms = [control, *others] if self.all_models else [control]
        runs = cross(paired(first), names, seeds or 3)
        return runs + cross(arms, names, seeds or self.other_seeds)


def cpu() -> RavenConfig:
    return RavenConfig(
        Schedule(steps=1000, batch_size=32, learning_rate=3e-3, clip=1),
        answers=("unbiased",),
        transfers=get_args(Transfer),
        figures=True,
        noise=True,
        all_models=True,
        other_seeds=3,
        resolution=32,
        widths=(16, 32, 32),
        cells=1,
        dim=16,
        heads=4,
        symmetric_start=True,
        train_problems=20_000,
        test_problems=2000,
    )


def quick() -> RavenConfig:
    small = cpu()
    return replace(
        small,
        schedule=replace(small.schedule, steps=400),
        transfers=("grids",),
        all_models=False,
        other_seeds=1,
        train_problems=4000,
        test_problems=1000,
    )


def gpu() -> RavenConfig:
    return replace(
        cpu(),
        schedule=Schedule(6000, 128, learning_rate=2e-3, clip=1, mixed_precision="bf16"),
        answers=get_args(Answers),
        resolution=80,
        widths=(32, 64, 128),
        dim=64,
        heads=8,
        train_problems=100_000,
        test_problems=5000,
    )


def paper() -> RavenConfig:
    return replace(
        cpu(),
        # 250 epochs of RAVEN's 6,000 training problems, at the highest of the paper's rates.
        schedule=Schedule(46_875, 32, learning_rate=3e-4, decay=False, clip=1),
        answers=get_args(Answers),
        figures=False,
        resolution=80,
        widths=(32, 32, 32),
        cells=10,
        dim=256,
        heads=1,
        symmetric_start=False,
        train_problems=6000,
    )


OUTLINE = Outline(
    title="RAVEN",
    summary="Which of eight candidates completes a 3×3 matrix of panels? Models are trained on "
    "one arrangement of shapes and tested on another.",
    presets={"quick": quick, "cpu": cpu, "gpu": gpu, "paper": paper},
    settings={name: described(setting) for name, setting in RAVEN_SETTINGS.items()},
)
