"""The solver on tasks made here with numpy and scipy, and on real ones."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import ndimage

from relattice import arc


def noise(random):
    return random.integers(0, 5, random.integers(4, 8, 2))


def dots(random):
    shape = random.integers(9, 14, 2)
    return (random.random(shape) < 0.04) * 2 + np.pad([[0]], [(0, n - 1) for n in shape])


def walls(random):
    return (random.random(random.integers(9, 13, 2)) < 0.5) * 3


def bars(random):
    """One row, up to 100 wide."""
    lengths = random.permutation(np.arange(1, 13))[:7]
    colour = random.integers(2, 10)
    return np.concatenate([[0] * random.integers(1, 4) + [colour] * n for n in lengths])[None]


def sprite(random):
    return np.pad(random.integers(1, 5, random.integers(2, 5, 2)), random.integers(1, 5, (2, 2)))


def longest_blue(grid):
    labels = ndimage.label(grid)[0]
    return np.where(labels == np.bincount(labels.ravel())[1:].argmax() + 1, 1, grid)


def crop(grid):
    return grid[ndimage.find_objects(grid.clip(0, 1))[0]]


def fall(grid):
    return np.take_along_axis(grid, np.argsort(grid > 0, axis=0, kind="stable"), axis=0)


RULES = {
    "rotate": (noise, np.rot90),
    "roll": (noise, lambda x: np.roll(x, 1, axis=1)),
    "upscale": (noise, lambda x: x.repeat(2, 0).repeat(3, 1)),
    "mirrored tiling": (noise, lambda x: np.hstack([x, x[:, ::-1]])),
    "colour map": (noise, np.array([5, 9, 1, 7, 2]).take),
    "gravity": (noise, fall),
    "halo": (dots, lambda x: np.where(x, x, ndimage.binary_dilation(x, np.ones((3, 3))))),
    "cross": (dots, lambda x: np.maximum(x.max(0), x.max(1, keepdims=True))),
    "fill holes": (walls, lambda x: np.where(x, x, 4 * ndimage.binary_fill_holes(x))),
    "longest bar": (bars, longest_blue),
    "crop and scale": (sprite, lambda x: crop(x).repeat(2, 0).repeat(2, 1)),
}


def examples(name, count=4, seed=0):
    draw, rule = RULES[name]
    random = np.random.default_rng(seed)
    return [(grid, rule(grid).astype(int)) for grid in (draw(random) for _ in range(count))]


@pytest.mark.parametrize("name", RULES)
def test_a_rule_found_from_four_examples_holds_on_new_grids(name):
    rule = arc.fit(examples(name))
    for grid, expected in examples(name, seed=1):
        assert rule.predict(grid).tolist() == expected.tolist()


@settings(max_examples=8)
@given(st.integers(0, 2**32), st.integers(1, 4), st.integers(1, 4), st.booleans())
def test_any_rule_returned_fits_the_examples_but_for_the_flaws_it_names(seed, rows, columns, same):
    random = np.random.default_rng(seed)
    shapes = [(rows, columns), (rows, columns) if same else random.integers(1, 5, 2)]
    pairs = [[random.integers(0, 3, shape) for shape in shapes] for _ in range(2)]
    if rule := arc.fit(pairs):
        assert sum((rule.predict(x) != y).sum() for x, y in pairs) == len(rule.program.flaws) <= 1


@pytest.mark.parametrize("side", [3, 6])
def test_noise_has_no_rule(side):
    pairs = np.random.default_rng(0).integers(0, 10, (3, 2, side, side))
    assert arc.fit(pairs) is None
    assert arc.solve(pairs, [pairs[0, 0]], effort="low") == [[]]


def test_contradictory_examples_have_no_rule():
    assert arc.fit([([[1, 2]], [[2, 1]]), ([[1, 2]], [[3, 3]])]) is None


def test_a_role_holds_for_a_colour_never_seen():
    def pair(common, rare, place):
        grid = np.full((4, 4), common)
        grid[place] = rare
        return np.pad(grid, 3), np.pad(np.full((4, 4), rare), 3)

    rule = arc.fit([pair(1, 2, (0, 1)), pair(3, 1, (2, 2)), pair(2, 4, (3, 0))])
    grid, expected = pair(8, 9, (1, 3))
    assert (rule.predict(grid) == expected).all()


@pytest.mark.parametrize("name", ["rotate", "halo", "crop and scale", "colour map"])
def test_one_wrong_pixel_is_pointed_at(name):
    pairs = examples(name)
    pairs[1][1][2, 3] = 8
    rule = arc.fit(pairs)
    assert "Example 2 seems to have a wrong cell at row 3, column 4" in rule.explain()
    assert all((rule.predict(x) == y).all() for x, y in examples(name, seed=1))


def test_confidence_follows_the_evidence():
    assert arc.fit(examples("rotate")).confidence > 0.9
    assert arc.fit([([[1, 0], [0, 0]], [[5, 0], [0, 7]])]).confidence < 0.5


def test_the_largest_grids_are_solved():
    grids = np.random.default_rng(0).integers(0, 10, (3, 128, 128))
    rule = arc.fit([(grid, grid[::-1]) for grid in grids[:2]])
    assert (rule.predict(grids[2]) == grids[2, ::-1]).all()


def test_a_time_limit_says_that_it_cut_in():
    with pytest.warns(UserWarning, match="time limit"):
        arc.fit(np.random.default_rng(0).integers(0, 3, (3, 2, 20, 20)), time_limit=1e-3)


@pytest.mark.parametrize(
    ("pairs", "message"),
    [
        ([], "at least one example"),
        ([([[1]],)], "example 1: expected an input and an output"),
        ([([[1]], [[1], [2, 3]])], "example 1 output, row 2: expected 1 cells"),
        ([([[1, 10]], [[1]])], "row 1, column 2: expected a colour from 0 to 9, received 10"),
        ([([[1.5]], [[1]])], "received 1.5"),
        ([([], [[1]])], "expected a list of rows"),
        ([(np.zeros((1, 129), int), [[1]])], "at most 128 cells a side"),
    ],
)
def test_bad_examples_are_named(pairs, message):
    with pytest.raises(ValueError, match=message):
        arc.fit(pairs)


def test_a_turn_learned_on_squares_holds_on_oblongs_and_exports():
    rule = arc.fit([(x, np.rot90(x)) for x in np.random.default_rng(0).integers(1, 9, (2, 4, 4))])
    assert rule.predict([[1, 2, 3]]).tolist() == [[3], [2], [1]]
    assert rule.unexportable() == []
