"""Sample efficiency as tables and as a plot."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import get_args

from matplotlib.figure import Figure

from relattice.experiments.actions.outline import ABLATIONS, GRADIENT, POINTS, Ending, Family
from relattice.experiments.harness.outline import Arm
from relattice.experiments.report.curves import INK, line_styles, soften
from relattice.experiments.report.default_tables import OUT_OF_DISTRIBUTION
from relattice.experiments.report.estimate import Estimate
from relattice.experiments.report.groups import Group
from relattice.experiments.report.presentation import Presentation
from relattice.experiments.report.table import Cell, Line, Rank, Table, accuracy_cell
from relattice.experiments.results import Row
from relattice.printable import one_line

LEARNED = 0.99
NEEDED_NOTE = (
    f"Examples needed: the fewest of those tried from which exact match stays at {LEARNED:.0%} "
    "or more. After >: the most that were tried, and the (exact match there, in %)."
)
TRAINING_NOTE = (
    "Training: how many cases ended with every training example fitted, with too little progress "
    "in a round, or at the limit on rounds. Most steps: the mean over the cases of the longest row."
)
CUT_OFF_NOTE = "*: where it failed, the limit on rounds cut off a model that was still improving."
# With more arms, the table of every point is for the page alone.
MOST_ARMS_IN_FULL = 2
PANELS_IN_A_ROW, PANEL_INCHES, LEGEND_INCHES = 4, (2.3, 1.9), 0.6

Curve = Mapping[int, Estimate]
"""Exact match by the number of examples."""


class ActionsPresentation(Presentation):
    def tables(self, group: Group) -> Iterator[Table]:
        if not group.settings.keys() <= POINTS.keys():
            yield from super().tables(group)
            return
        families, arms = _families(group), _compared(group)
        needed = [
            Line(group.label(arm), [_needed(group, arm, family) for family in families])
            for arm in arms
        ]
        yield Table(group.name, "examples needed", families, [needed])

        counts = _counts(group)
        blocks = [[_line(group, arm, family) for arm in arms] for family in families]
        rank: Rank = "breakdown" if len(arms) <= MOST_ARMS_IN_FULL else "appendix"
        header = [f"{count:,}" for count in counts]
        yield Table(group.name, "exact match by examples", header, blocks, rank).trimmed()

        trained = [Line(group.label(arm), _training(group.rows_of(arm))) for arm in arms]
        if trained := [line for line in trained if line.cells]:
            header = [*get_args(Ending), "most steps"]
            yield Table(group.name, "training", header, [trained], "breakdown")
        if arms != list(group.arms):
            yield _ablations(group)

    def figures(self, group: Group) -> Mapping[str, Figure]:
        if not group.settings.keys() <= POINTS.keys():
            return {}
        return {"Exact match on unseen grids, by the number of training examples": plot(group)}


def plot(group: Group) -> Figure:
    """A panel for each family, and in it a curve for each model."""
    group = replace(group, arms=_compared(group))
    families, counts, drawn = _families(group), _counts(group), {}
    columns = min(len(families), PANELS_IN_A_ROW)
    rows = math.ceil(len(families) / columns)
    inches = PANELS_IN_A_ROW * PANEL_INCHES[0], rows * PANEL_INCHES[1] + LEGEND_INCHES
    figure = Figure(inches, layout="constrained")
    for number, family in enumerate(families):
        axes = figure.add_subplot(rows, columns, number + 1)
        # Earlier arms are wider and lie underneath, so that equal curves all stay visible.
        for order, (arm, line) in enumerate(line_styles(group).items()):
            curve = {count: each for count, each in _curve(group, arm, family).items() if each}
            means, width = [100 * each.mean for each in curve.values()], 1.2 if order else 3.5
            [drawn[group.label(arm)]] = axes.plot(
                [*curve],
                means,
                marker=".",
                color=line.colour,
                linestyle=line.style,
                linewidth=width,
            )
        axes.set_xscale("log", base=2)
        axes.set(ylim=(-4, 104), axisbelow=True)
        axes.set_xticks(counts, [f"{count:,}" for count in counts], rotation=45 * (len(counts) > 6))
        axes.minorticks_off()
        axes.set_title(family, loc="left", size=9, color=INK)
        axes.set_xlabel("examples", size=8, color=INK)
        axes.set_ylabel("" if number % columns else "exact match, %", size=8, color=INK)
        soften(axes)
    labels = [one_line(label).replace("$", r"\$") for label in drawn]  # $ would open a formula
    style = {"ncols": 5, "frameon": False, "fontsize": 8, "labelcolor": INK}
    figure.legend([*drawn.values()], labels, loc="outside lower center", **style)
    return figure


def _compared(group: Group) -> list[Arm]:
    return [arm for arm in group.arms if arm not in ABLATIONS]


def _families(group: Group) -> list[Family]:
    return list(dict.fromkeys(POINTS[name].family for name in group.settings))


def _counts(group: Group) -> list[int]:
    return sorted({POINTS[name].examples for name in group.settings})


def _curve(group: Group, arm: Arm, family: Family) -> Curve:
    own = {row.setting for row in group.rows_of(arm) if POINTS[row.setting].family == family}
    return {
        POINTS[name].examples: group.only([name]).estimate(arm, OUT_OF_DISTRIBUTION)
        for name in group.settings
        if name in own
    }


def _line(group: Group, arm: Arm, family: Family) -> Line:
    curve = _curve(group, arm, family)
    seeds = max(map(len, curve.values()), default=0)
    cells = [accuracy_cell(curve[n], seeds) if n in curve else Cell() for n in _counts(group)]
    return Line(f"{family}, {group.label(arm)}", cells)


def _needed(group: Group, arm: Arm, family: Family) -> Cell:
    means = {count: each.mean for count, each in _curve(group, arm, family).items() if each}
    if not means:
        return Cell()
    failed = max((count for count, mean in means.items() if round(mean, 9) < LEARNED), default=0)
    cut_off = any(
        POINTS[row.setting][1:] == (family, failed) and row.observations.get("cut off")
        for row in group.rows_of(arm)
    )
    mark, notes = "*" * cut_off, frozenset([NEEDED_NOTE, *[CUT_OFF_NOTE] * cut_off])
    if enough := [count for count in means if count > failed]:
        return Cell(f"{min(enough):,}", mark, notes=notes)
    return Cell(f"> {failed:,}", f"({100 * means[failed]:.1f}){mark}", notes=notes)


def _training(rows: Sequence[Row]) -> list[Cell]:
    """Empty for a model that did not train in rounds."""
    rows = [row for row in rows if "steps" in row.observations]
    if not rows:
        return []
    figures = [
        sum(row.observations.get(ending, 0) * len(row.cases) for row in rows)
        for ending in get_args(Ending)
    ]
    figures.append(max(row.observations["steps"] for row in rows))
    return [Cell(f"{figure:,.0f}", notes=frozenset([TRAINING_NOTE])) for figure in figures]


def _ablations(group: Group) -> Table:
    ablated = {row.setting for arm in ABLATIONS for row in group.rows_of(arm)}
    points = [group.only([name]) for name in group.settings if name in ablated]

    def line(arm: Arm) -> Line:
        estimates = [point.estimate(arm, OUT_OF_DISTRIBUTION) for point in points]
        seeds = max(map(len, estimates))
        return Line(group.label(arm), [accuracy_cell(each, seeds) for each in estimates])

    header = [setting.label for point in points for setting in point.settings.values()]
    lines = [line(arm) for arm in (GRADIENT, *ABLATIONS) if arm in group.arms]
    return Table(group.name, "ablations", header, [lines], "breakdown")


PRESENTATION = ActionsPresentation
