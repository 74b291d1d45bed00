"""A picture of a task: its examples, what each head does, and the prediction."""

import textwrap
from collections.abc import Iterator, Sequence
from io import BytesIO
from pathlib import Path

import torch
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties, findfont, get_font

from relattice.arc.grids import Grid
from relattice.arc.parts.base import Painter, attend, measure, see
from relattice.arc.parts.heads.actions import Here
from relattice.arc.parts.objects.arrangement import Arrangement
from relattice.arc.rule.layer import Layer
from relattice.arc.rule.rule import Rule
from relattice.arc.scene.motions import turned
from relattice.arc.scene.scene import background_of
from relattice.arc.search.solution import Answer, Solution
from relattice.arc.tasks.scoring import ATTEMPTS, verdict
from relattice.arc.tasks.subplots import Subplot, draw_subplot
from relattice.arc.tasks.task import Task
from relattice.files import write_whole

PLOTS_A_ROW = 6
PLOT_INCHES = 2.3
MOST_EXAMPLES = 6
LINE_LETTERS = 150
DIGITS_DPI = 200
"""At which the digits of a 30×30 grid can be read."""


def save_picture(path: Path, task: Task, solution: Solution, digits: bool = False) -> None:
    """The format follows the path's ending. With `digits`, each cell shows its number too."""
    examples = [
        Subplot(f"example {number} {side}", grid)
        for number, pair in enumerate(task.pairs[:MOST_EXAMPLES], 1)
        for side, grid in zip(("input", "output"), pair, strict=True)
    ]
    tests = list(zip(task.test_inputs, task.test_outputs, solution.answers, strict=True))
    answered = next((grid for grid, _, offered in tests if offered), task.pairs[0][0])
    rule = solution.rule
    groups = [examples, list(_workings(rule, answered)) if rule else []]
    for grid, truth, offered in tests[:MOST_EXAMPLES]:
        groups.append([Subplot("test input", grid), *_outcome(offered, truth)])
    rows = [g[i : i + PLOTS_A_ROW] for g in groups for i in range(0, len(g), PLOTS_A_ROW)]

    words = rule.explain() if rule else "No rule found."
    lines = [f"{_drawable(task.id):.{LINE_LETTERS}}", *words.splitlines()]
    lines = [part for line in lines for part in textwrap.wrap(line, LINE_LETTERS)]
    height = PLOT_INCHES * len(rows) + 0.2 * len(lines)
    figure = Figure((PLOT_INCHES * PLOTS_A_ROW, height), layout="constrained")
    figure.suptitle("\n".join(lines), x=0.01, ha="left", size=11, parse_math=False)
    cells = figure.add_gridspec(len(rows), PLOTS_A_ROW)
    for row, plots in enumerate(rows):
        for column, plot in enumerate(plots):
            draw_subplot(figure.add_subplot(cells[row, column]), plot, digits)
    buffer = BytesIO()
    figure.savefig(
        buffer, format=path.suffix.lstrip(".") or "png", dpi=DIGITS_DPI if digits else None
    )
    write_whole(path, buffer.getvalue())


def _drawable(text: str) -> str:
    """With escapes for control codes, which spoil an SVG, and for letters that the font lacks."""
    letters = get_font(findfont(FontProperties())).get_charmap()
    return "".join(c if c.isprintable() and ord(c) in letters else ascii(c)[1:-1] for c in text)


def _workings(rule: Rule, grid: Grid) -> Iterator[Subplot]:
    """What each layer's frame, heads and measures make of the grid."""
    background = background_of(grid, rule.program.background)
    state = torch.as_tensor(turned(rule.program.action(grid, background), grid))
    if rule.program.pose:
        yield Subplot("the grid, turned", state.numpy())
    for number, layer in enumerate(map(Layer, rule.program.plans), 1):
        canvas = layer.canvas(state, background)
        if canvas.source is not canvas:
            yield Subplot(f"layer {number}: canvas", canvas.grid)
        for head in layer.heads:
            if head != Here():
                sources = None if head.READS_SOURCE else attend(canvas, head)
                yield Subplot(f"layer {number}: {head}", see(canvas, head), sources=sources)
        for part in layer.measures:
            title, values = f"layer {number}: {part}", measure(canvas, part)
            if isinstance(part, Arrangement):
                yield Subplot(title, values, arrows=tuple(part.journeys(canvas)))
            else:
                yield (
                    Subplot(title, values)
                    if isinstance(part, Painter)
                    else Subplot(title, numbers=values)
                )
        state = layer(state, background)


def _outcome(offered: Sequence[Answer], truth: Grid | None) -> Iterator[Subplot]:
    for number, answer in enumerate(offered[: len(ATTEMPTS)], 1):
        title, wrong = f"attempt {number}, confidence {answer.confidence:.2f}", None
        if verdict(answer.grid, truth):
            title += ": right"
        elif truth is not None and truth.shape != answer.grid.shape:
            title += ": wrong size"
        elif truth is not None:
            wrong = answer.grid != truth
            title += f": wrong cells: {wrong.sum()}"
        yield Subplot(title, answer.grid, wrong=wrong)
    if truth is not None:
        yield Subplot("known answer", truth)
