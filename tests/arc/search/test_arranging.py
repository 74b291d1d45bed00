"""Tasks about objects, drawn at random. The test input has more objects than any example."""

import numpy as np
import pytest
from scipy.ndimage import binary_dilation

from relattice import arc

SHAPES = [[[1, 1], [1, 0]], [[1, 1, 1]], [[1], [1]], [[1, 1], [1, 1]], [[1, 1, 1], [0, 1, 0]]]
SLOT = 7


def slots(random, count):
    """Corners of boxes that do not meet."""
    return [(SLOT * (n // 4) + 1, SLOT * (n % 4) + 1) for n in random.permutation(12)[:count]]


def put(grid, corner, picture):
    rows, columns = np.nonzero(picture)
    grid[corner[0] + rows, corner[1] + columns] = np.asarray(picture)[rows, columns]


def into_holes(random, count):
    before, after = np.zeros((2, 3 * SLOT, 4 * SLOT), int)
    corners = slots(random, 2 * count)
    for shape, start, block in zip(
        random.permutation(5), corners[::2], corners[1::2], strict=False
    ):
        piece, inside = np.multiply(SHAPES[shape], random.integers(1, 5)), np.add(block, 1)
        put(before, start, np.rot90(piece, random.integers(4)))
        for grid in (before, after):
            put(grid, block, np.full((5, 5), 8))
        put(before, inside, -1 * (piece > 0))
        put(after, inside, piece)
    return before.clip(0), after


def along_their_marks(random, count):
    """Each bar moves towards its marked end, by its own size."""
    before, after = np.zeros((2, 5 * SLOT, 6 * SLOT), int)
    for row in 6 * random.permutation(5)[:count] + 2:
        bar = [[*[random.integers(1, 4)] * random.integers(2, 5), 5]]
        way, column = random.choice([-1, 1]), random.integers(10, 25)
        put(before, (row, column), np.array(bar)[:, ::way])
        put(after, (row, column + way * len(bar[0])), np.array(bar)[:, ::way])
    return (before.T, after.T) if random.random() < 0.5 else (before, after)


def stacked_by_length(random, count):
    """Bars pile up at the bottom right, on the longest, which lies there already."""
    before, after = np.zeros((2, 12, 9), int)
    before[-1] = after[-1] = 8
    lengths, rows = np.sort(random.permutation(7)[:count]) + 1, 2 * random.permutation(5)
    for place, (length, row) in enumerate(zip(lengths[::-1], rows, strict=False), 2):
        before[row, :length] = after[-place, -length:] = random.integers(1, 8)
    return before, after


def drawn(concept, seed):
    random = np.random.default_rng(seed)
    return [concept(random, count) for count in (2, 3, 3)], concept(random, 5)


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize(
    ("concept", "words"),
    [
        (into_holes, "Move each piece into the hole or notch that it fills"),
        (along_their_marks, "its mark"),
        (stacked_by_length, "into a queue"),
    ],
)
def test_the_rule_is_the_one_that_a_person_would_state(concept, words, seed, tmp_path):
    pairs, (test, expected) = drawn(concept, seed)
    answer = arc.solve(pairs, [test])[0][0]
    assert np.array_equal(answer.grid, expected)
    assert words in answer.rule.explain() and "contrived" not in answer.rule.explain()
    answer.rule.save(tmp_path / "rule.json")
    assert np.array_equal(arc.load(tmp_path / "rule.json").predict(test), expected)


def test_one_wrong_cell_is_named():
    pairs, (test, expected) = drawn(into_holes, 0)
    pairs[1][1][0, 0] = 3
    rule = arc.fit(pairs)
    assert np.array_equal(rule.predict(test), expected)
    assert "Example 2 seems to have a wrong cell at row 1, column 1" in rule.explain()


def test_a_layer_over_cells_finishes_what_the_objects_begin():
    def haloed(random, count):
        before, after = along_their_marks(random, count)
        after[binary_dilation(after == 5) & (after == 0)] = 7
        return before, after

    pairs, (test, expected) = drawn(haloed, 0)
    answer = arc.solve(pairs, [test])[0][0]
    assert np.array_equal(answer.grid, expected) and len(answer.rule.layers) == 2


def test_a_contrived_rule_is_announced_before_it_is_shown():
    random = np.random.default_rng(0)
    rules = (arc.fit(random.integers(3, size=(2, 2, 3, 3))) for _ in range(9))
    lines = next(filter(None, rules)).explain().splitlines()
    assert lines[0].startswith("Only a contrived rule fits") and len(lines) > 3
