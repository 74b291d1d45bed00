"""One grid of a picture, with its title, digits, wrong cells and arrows."""

import textwrap
from colorsys import rgb_to_yiq
from dataclasses import dataclass
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PathCollection, QuadMesh
from matplotlib.colors import ListedColormap
from matplotlib.path import Path
from matplotlib.textpath import TextPath
from matplotlib.ticker import MaxNLocator
from matplotlib.transforms import Affine2D

from relattice.arc.grids import NO_COLOUR, PALETTE, Grid
from relattice.arc.scene.scene import NOWHERE, Flags, Index, Numbers, Point

MOST_ARROWS = 12
COLOUR_MAP = ListedColormap([*PALETTE, "white"])
DIGIT_SHARE = 0.6
"""Of a cell's side."""


@dataclass(frozen=True)
class Subplot:
    title: str
    grid: Grid | None = None
    numbers: Numbers | None = None
    """A measure, in place of colours."""
    sources: Index | None = None
    """A head's mask on this same lattice, to draw as arrows."""
    arrows: tuple[tuple[Point, Point], ...] = ()
    """From tail to tip, each across and then down."""
    wrong: Flags | None = None


def draw_subplot(axes: Axes, plot: Subplot, digits: bool) -> None:
    axes.set(xticks=[], yticks=[], aspect="equal")
    axes.set_title(textwrap.fill(plot.title, 34), size=9)
    axes.invert_yaxis()
    if plot.grid is None:
        mesh = axes.pcolormesh(values := np.asarray(plot.numbers), cmap="viridis")
        axes.figure.colorbar(mesh, shrink=0.7, ticks=MaxNLocator(5, integer=True))
        written = np.full(values.shape, True)
    else:
        mesh = axes.pcolormesh(values := plot.grid, cmap=COLOUR_MAP, ec="#555", lw=0.2)
        mesh.set_clim(-0.5, NO_COLOUR + 0.5)
        written = values != NO_COLOUR
    if digits:
        _write_numbers(axes, mesh, values, written)
    if plot.wrong is not None:
        rows, columns = plot.wrong.nonzero()
        corner = 0.2 if digits else 0.5  # beside the digit, which the cross would hide
        axes.scatter(columns + corner, rows + corner, marker="X", c="white", ec="black", lw=0.5)
    arrows = plot.arrows if plot.sources is None else _arrows(values, plot.sources.ravel())
    for tail, tip in arrows[:: len(arrows) // MOST_ARROWS + 1]:
        style = {"arrowstyle": "->", "color": "white", "lw": 0.8}
        axes.annotate("", tip, tail, arrowprops=style)


def _write_numbers(axes: Axes, mesh: QuadMesh, values: Numbers, written: Flags) -> None:
    """One collection for each number: a text for each cell would take a minute on large grids."""
    for value in np.unique(values[written]).tolist():
        glyphs = TextPath((0, 0), str(value), size=1)
        box = glyphs.get_extents()
        scale = DIGIT_SHARE / max(box.width, box.height)
        centred = Affine2D().translate(*-box.get_points().mean(0)).scale(scale, -scale)
        outline = glyphs.transformed(centred)
        places = np.argwhere(values == value)[:, ::-1] + 0.5
        paths = [Path(outline.vertices + place, outline.codes) for place in places]
        brightness = rgb_to_yiq(*mesh.cmap(mesh.norm(value))[:3])[0]
        ink = "black" if brightness > 0.5 else "white"
        axes.add_collection(PathCollection(paths, fc=ink, lw=0), False)


def _arrows(grid: Grid, sources: Index) -> tuple[tuple[Point, Point], ...]:
    width, common = grid.shape[1], np.bincount(grid.ravel()).argmax()
    telling = (sources != NOWHERE) & (sources != np.arange(len(sources)))

    def centre(cell: Any) -> Point:
        return cell % width + 0.5, cell // width + 0.5

    cells = np.flatnonzero(telling & (grid.ravel() != common))
    return tuple((centre(sources[cell]), centre(cell)) for cell in cells)
