"""Drawn lines against independent references, and tasks whose tests vary what the examples show."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import ndimage

from relattice import arc
from relattice.arc.parts.base import Head, attend
from relattice.arc.parts.drawings.connections import Shortest
from relattice.arc.parts.drawings.linkages import Linkage, Linking
from relattice.arc.parts.drawings.outlets import Nozzle, Outlet
from relattice.arc.parts.drawings.paths import Path, Reaction, Walled
from relattice.arc.parts.drawings.trails import Trail
from relattice.arc.parts.heads.charts import Chart, Charted
from relattice.arc.parts.objects.properties import Hued
from relattice.arc.parts.objects.relationships import Such
from relattice.arc.parts.objects.ways import Compass
from relattice.arc.parts.selection import Foreground
from relattice.arc.rule.migrations import from_format_1
from relattice.arc.rule.storage import decode
from relattice.arc.scene.demonstrations import Demonstrations
from relattice.arc.scene.grouping import Grouping
from relattice.arc.scene.scene import Scene
from relattice.arc.scene.steps import DOWN, RIGHT, Step

SIDES, SEEDS = st.integers(2, 9), st.integers(0, 2**16)
QUICK = settings(max_examples=25, deadline=None, derandomize=True)


def from_red(step):
    return Outlet(Grouping.COLOUR, Nozzle.FRONT, Compass(step), Hued(2))


@QUICK
@given(SIDES, SIDES)
def test_a_ball_follows_the_straight_line_of_the_unfolded_table(height, width):
    grid, expected = np.zeros((2, height, width), int)
    grid[0, 0], steps = 2, np.arange(1, 2 * height * width)
    expected[*(abs((steps + last) % (2 * last) - last) for last in (height - 1, width - 1))] = 1
    ball = Trail(Path(from_red(Step(1, 1)), Reaction.BOUNCE, walled=Walled.ALL))
    assert np.array_equal((attend(Scene(grid, 0), ball) >= 0).flat[1:], expected.flat[1:])


@pytest.mark.parametrize("reaction", [Reaction.OVER, Reaction.UNDER])
def test_a_line_that_may_cross_the_edges_ends_there(scene, reaction):
    line = Trail(Path(from_red(RIGHT), reaction, walled=Walled.ALL))
    assert attend(scene("2..", "..."), line).tolist() == [[-1, 0, 0], [-1, -1, -1]]


@QUICK
@given(SIDES, SIDES, SEEDS)
def test_a_shortest_way_joins_its_ends_in_as_many_steps_as_a_flood_takes(height, width, seed):
    grid = 5 * (np.random.default_rng(seed).random((height + 1, width)) < 0.2)
    grid[0, 0], grid[-1, -1] = 1, 2
    head = Shortest(Linkage(Hued(1), Such(Hued(2)), Linking.NEAREST))
    way = attend(Scene(grid, 0), head) >= 0
    floods = (ndimage.binary_dilation(grid == 1, None, n, grid != 5) for n in range(1, grid.size))
    steps = next((n for n, flood in enumerate(floods) if flood[-1, -1]), 0)
    assert way.sum() == steps and not grid[way].any()
    assert ndimage.label(way | (grid % 5 > 0))[1] == (1 if steps else 2)


def waterfall(random):
    """Red runs down from the top, and both ways off each ledge."""
    grid = np.zeros(random.integers(11, 15, 2), int)
    grid[0, column := random.integers(4, 7)] = 2
    for row in range(3, len(grid) - 1, 3):
        grid[row, column - 1 : column + random.integers(1, 3)] = 5
        column = max(2, column - 2)
    wet, last = grid == 2, None
    while not np.array_equal(wet, last):
        last, held = wet, wet & (np.roll(grid, -1, 0) == 5)
        reached = np.pad(wet, ((1, 0), (0, 0)))[:-1] | ndimage.binary_dilation(held, [[1, 1, 1]])
        wet = wet | reached & (grid == 0)
    return grid, np.where(wet, 2, grid)


def test_a_drawn_rule_holds_for_new_sizes_and_colours():
    random = np.random.default_rng(0)
    pairs = [waterfall(random) for _ in range(7)]
    answers = arc.solve(pairs[:3], [grid for grid, _ in pairs[3:]])
    for offered, (_, target) in zip(answers, pairs[3:], strict=True):
        assert np.array_equal(offered[0].grid, target)


def test_a_line_that_flows_round_obstacles_goes_where_water_would():
    grid, target = waterfall(np.random.default_rng(1))
    water = attend(Scene(grid, 0), Trail(Path(from_red(DOWN), Reaction.SPLIT)))
    assert np.array_equal(water >= 0, grid != target)


@pytest.mark.parametrize(("enlarged", "charted"), [(False, "EACH_PANEL"), (True, "PANELS")])
def test_format_1s_model_panel_opens_as_a_chart(enlarged, charted):
    saved = {"type": "Model", "panel": {"type": "Foreground"}, "enlarged": enlarged}
    assert decode(from_format_1(saved), Head) == Chart(Foreground(), Charted[charted])


def scribbles(random):
    """A pair that may be tiny, empty, full or unchanged, often with rays drawn from its cells."""
    shape, density = random.choice([1, 2, 5, 9], 2), random.choice([0, 0.05, 0.2, 1])
    grid = random.integers(1, random.choice([2, 4, 10]), shape) * (random.random(shape) < density)
    rays, noise = np.maximum.accumulate(grid), random.integers(3, size=shape)
    return grid, [grid, noise, rays, rays, np.where(grid, grid, rays), 0 * grid][random.integers(6)]


@pytest.mark.parametrize("seed", range(30))
def test_costly_families_propose_valid_heads_for_any_examples(families, seed):
    random = np.random.default_rng(seed)
    grids, targets = zip(*(scribbles(random) for _ in range(1 + seed % 3)), strict=True)
    demos, other = Demonstrations([Scene(x, 0) for x in grids], targets), scribbles(random)[0]
    for family in filter(lambda family: family.COSTLY, families(Head)):
        for head in family.propose(demos):
            index = attend(Scene(other, 0), head)
            assert index.shape == other.shape and -1 <= index.min() <= index.max() < other.size
