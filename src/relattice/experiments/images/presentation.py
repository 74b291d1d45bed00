"""Tables with a column for each distortion, and clean accuracy beside every gain."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import get_args

from relattice.experiments.compare.presentation import VerdictPresentation
from relattice.experiments.compare.scoring import CLEAN_SET, TestSet, shifted_sets
from relattice.experiments.harness.outline import Arm, Setting
from relattice.experiments.images.settings import (
    IMAGE_SETTINGS,
    LAYERS,
    Corruption,
    Distortion,
    published,
)
from relattice.experiments.report.default_tables import (
    IN_DISTRIBUTION,
    OUT_OF_DISTRIBUTION,
    counted,
    further,
)
from relattice.experiments.report.groups import Group, Measure, mean_of_all
from relattice.experiments.report.presentation import Conclusion, Presentation
from relattice.experiments.report.table import (
    Cell,
    Line,
    Rank,
    Table,
    accuracy_cell,
    gain_cell,
    published_cell,
    reference_cell,
)
from relattice.experiments.results import Results

NAMES = {"inlay": "PatchInLay", "local": "LocalInLay", "window": "WindowInLay"}
MEAN = "mean"
DISTORTED_SETS = [TestSet(name, [name], further(name), place=0) for name in get_args(Distortion)]
Column = tuple[Group, Measure]


def _mean_of(names: Sequence[str]) -> Measure:
    return lambda row: mean_of_all([row.measures.get(name) for name in names])


MEAN_SET = TestSet(
    "the mean of six distortions", get_args(Distortion), _mean_of(get_args(Distortion)), 0
)


class ImagesPresentation(Presentation):
    def tables(self, group: Group) -> Iterator[Table]:
        if not group.settings.keys() <= IMAGE_SETTINGS.keys():
            yield from super().tables(group)
            return
        columns = _columns(group)
        augmented = any(IMAGE_SETTINGS[name].held_back for name in group.settings)
        title = "tested on the one left out" if augmented else "trained without augmentation"
        yield _table(group, title, group.arms, columns)
        names = get_args(Corruption)
        if tested := {row.run[:2] for row in group.rows if row.measures.keys() & names}:
            arms = [arm for arm in group.arms if arm in tested]
            yield _table(group, "under unseen corruptions", arms, _each_and_mean(group, names))


class OwnPicturesPresentation(VerdictPresentation):
    @property
    def title(self) -> str:
        return "Does a layer help on your pictures?"

    @property
    def summary(self) -> str:
        count = self.results.data.get("own train labels", "").partition(" ")[0]
        return (
            f"A small Vision Transformer is trained on {count or 'your'} pictures of "
            f"{len(self.classes)} classes: plain, and behind each layer. Clean "
            "pictures are held out from the training folder, and the distortions are made of them."
        )

    @property
    def folders(self) -> list[TestSet]:
        config = self.results.config
        return [] if config.get("development") else shifted_sets(config)

    @property
    def shifted(self) -> list[TestSet]:
        return self.folders or [MEAN_SET]

    def name(self, variant: str) -> str:
        return NAMES.get(variant, variant)

    def judged(self, group: Group) -> list[Arm]:
        return [arm for arm in super().judged(group) if arm.variant in LAYERS]

    def conclusions(self, group: Group) -> Iterator[Conclusion]:
        if list(group.settings) == ["own"]:
            yield from super().conclusions(group)

    def sample_titles(self, setting: Setting) -> Sequence[str]:
        distortion = setting.label if setting.label in get_args(Distortion) else None
        first = distortion or DISTORTED_SETS[0].label
        names = [test.label for test in self.folders] or [first]
        return [f"{name}, trained on all but {first}" for name in names] if distortion else names

    def tables(self, group: Group) -> Iterator[Table]:
        if self.folders:
            yield self.overview(group, "accuracy", [*self.folders, CLEAN_SET])
        if list(group.settings) != ["own"]:
            yield from ImagesPresentation(self.results).tables(group)
            return
        distorted = [replace(MEAN_SET, label=MEAN), CLEAN_SET, *DISTORTED_SETS]
        rank: Rank = "appendix" if self.folders else "summary"
        yield self.overview(group, "accuracy under distortions", distorted, rank)
        yield from self.class_tables(group, [*self.shifted, CLEAN_SET])


def _columns(group: Group) -> dict[str, Column]:
    held_back = {name: IMAGE_SETTINGS[name].held_back for name in group.settings}
    columns: dict[str, Column] = {"clean": (group, IN_DISTRIBUTION)}
    if all(held_back.values()):
        for name, distortion in held_back.items():
            columns[str(distortion)] = (group.only([name]), OUT_OF_DISTRIBUTION)
        return columns | {MEAN: (group, OUT_OF_DISTRIBUTION)}
    return columns | _each_and_mean(group, get_args(Distortion))


def _each_and_mean(group: Group, names: Sequence[str]) -> dict[str, Column]:
    return {name: (group, further(name)) for name in names} | {MEAN: (group, _mean_of(names))}


def _table(group: Group, title: str, arms: Sequence[Arm], columns: Mapping[str, Column]) -> Table:
    blocks = [list(_lines(group, arm, columns)) for arm in arms]
    for name, share in group.lines.items():
        cells = [Cell(), *[reference_cell(share)] * len(columns)]
        blocks.append([Line(name, cells, "reference")])
    return Table(group.name, title, ["seeds", *columns], blocks).trimmed()


def _lines(group: Group, arm: Arm, columns: Mapping[str, Column]) -> Iterator[Line]:
    label = f"{arm.variant} ({NAMES[arm.variant]})" if arm.variant in NAMES else arm.variant
    if trained := bool(group.rows_of(arm)):
        estimates = [part.estimate(arm, measure) for part, measure in columns.values()]
        yield Line(label, counted(estimates, accuracy_cell))
    if group.is_paired(arm) and arm.variant in LAYERS:
        gains = [part.gain(arm, measure) for part, measure in columns.values()]
        yield Line("gain", counted(gains, gain_cell), "gain")
    figures: dict[str, float] = {}
    for name in group.settings:
        figures |= published(IMAGE_SETTINGS[name], arm.variant)
    cells = [Cell(), *(published_cell(figures.get(name)) for name in columns)]
    yield Line("published" if trained else f"{label}, published", cells, "published")


def _presentation(results: Results) -> Presentation:
    own = results.config.get("classes") or any(row.setting == "own" for row in results.rows)
    return (OwnPicturesPresentation if own else ImagesPresentation)(results)


PRESENTATION = _presentation
