"""The confidence: near chance on noise, high on ample evidence, lower far from the examples."""

from dataclasses import replace
from itertools import product

import numpy as np
import pytest

from relattice import arc
from relattice.arc.hints.cues import Cue
from relattice.arc.hints.hint import Hint
from relattice.arc.search.chance import lucky_guess, output_bits
from relattice.arc.search.confidence import discounted
from relattice.arc.search.effort import EFFORTS
from relattice.arc.search.novelty import Novelty
from relattice.arc.search.rules import MOST_EXAMPLES

QUICK = replace(EFFORTS["default"], work=40)


def first(pairs, test, **options):
    (answers,) = arc.solve(pairs, [test], effort=QUICK, **options)
    return answers[0] if answers else None


def mirrored(count, seed=0):
    grids = np.random.default_rng(seed).integers(0, 5, (count, 4, 5))
    return [(grid, grid[:, ::-1].copy()) for grid in grids]


def rays(*columns, side=9):
    """Dots below a wall, and each joined to it."""
    before = np.zeros((side, side), int)
    before[0] = 1
    after = before.copy()
    for column in columns:
        row = 3 + column % (side - 3)
        before[row, column] = after[1 : row + 1, column] = 2
    return before, after


RAYS = [rays(1, 5), rays(2, 4, 7), rays(3, 8)]


@pytest.mark.parametrize(
    ("shape", "colours", "examples"),
    [((1, 1), 4, 3), ((1, 1), 2, 3), ((1, 1), 10, 2), ((1, 1), 4, 1), ((1, 2), 2, 2)],
)
def test_noise_gets_about_the_chance_of_a_guess(shape, colours, examples):
    random, answers = np.random.default_rng(1), []
    for _ in range(5):
        test, *inputs = random.integers(colours, size=(examples + 1, 5, 5))
        answers.append(first([(x, random.integers(colours, size=shape)) for x in inputs], test))
    chances = [(each.confidence, each.rule.confidence) for each in answers if each]
    guess = 1 / colours ** np.prod(shape)
    assert len(chances) >= 3 and np.max(chances) < guess + 0.35
    assert np.mean(chances, 0) == pytest.approx(guess, abs=0.15)


def test_a_single_cell_is_trusted_once_there_are_examples_enough():
    random = np.random.default_rng(0)
    pairs = [(grid, grid[:1, :1]) for grid in random.integers(0, 10, (13, 3, 3))]
    assert first(pairs[:2], pairs[-1][0]).confidence < 0.6
    assert first(pairs[:-1], pairs[-1][0]).confidence > 0.85


def test_ample_evidence_gives_high_confidence_and_one_example_never_does():
    *pairs, (test, _) = mirrored(4)
    answer, alone = first(pairs, test), first(pairs[:1], test)
    assert min(answer.confidence, answer.rule.confidence) > 0.9
    assert 0.5 < alone.confidence < 0.9 and alone.rule.confidence < 0.9


def test_a_repeated_example_is_no_further_evidence():
    pair, (test, _) = mirrored(2)
    assert first([pair] * 4, test).confidence == pytest.approx(
        first([pair], test).confidence, abs=0.03
    )


def test_a_test_that_faces_another_way_is_doubted():
    before, after = rays(2, 6)
    near, far = first(RAYS, before), first(RAYS, np.rot90(before))
    assert np.array_equal(near.grid, after) and near.confidence > 0.9
    assert not np.array_equal(far.grid, np.rot90(after)) and far.confidence < 0.7


def test_a_hint_that_settles_a_choice_raises_the_confidence():
    """The examples are symmetric under a half turn, so both mirrors fit them."""
    halves = np.random.default_rng(0).integers(1, 6, (3, 2, 4))
    grids = [np.vstack([half, half[::-1, ::-1]]) for half in halves]
    pairs, test = [(x, x[::-1]) for x in grids], np.arange(16).reshape(4, 4) % 5 + 1
    plain, hinted = first(pairs, test), first(pairs, test, hint=Hint.of(Cue.MIRROR, Cue.TOP_BOTTOM))
    assert np.array_equal(hinted.grid, test[::-1])
    assert plain.confidence < 0.6 and hinted.confidence > plain.confidence + 0.1


@pytest.mark.parametrize(("faulty", "share"), [((), 1.0), ((1, 7), 0.8)])
def test_a_large_task_gets_the_share_of_its_examples_that_the_rule_gets_right(faulty, share):
    *pairs, (test, _) = mirrored(MOST_EXAMPLES + 21)
    pairs = [(x, x if n % 10 in faulty else y) for n, (x, y) in enumerate(pairs)]
    answer = first(pairs, test)
    assert np.array_equal(answer.grid, test[:, ::-1])
    assert answer.rule.confidence == pytest.approx(share, abs=0.04)
    assert answer.confidence == pytest.approx(share, abs=0.04)


def test_the_gradient_method_allows_for_an_accident_too():
    noise = [(grid, np.array([[n]])) for n, (grid, _) in enumerate(mirrored(4))]
    assert discounted(0.9, 12, noise) == pytest.approx(0.25, abs=0.15)
    assert discounted(0.9, 12, mirrored(4)) == pytest.approx(0.9, abs=0.02)


def test_output_bits_are_about_a_code():
    """By Kraft's inequality, which the choice among four codes may exceed fourfold at most."""
    before = np.array([[0, 1, 1], [0, 0, 1]])
    outputs = np.array(list(product((0, 1), repeat=6))).reshape(-1, 2, 3)
    assert 1 <= sum(2 ** -output_bits([(before, after)]) for after in outputs) <= 4


def test_cells_that_are_kept_or_blank_rule_little_out():
    before, other = np.random.default_rng(0).integers(0, 4, (2, 20, 20))
    assert output_bits([(before, other)]) == pytest.approx(2 * other.size, rel=0.03)
    assert max(output_bits([(before, before)]), output_bits([(before, 0 * before)])) < 12


def test_a_guess_has_the_chance_of_the_palette():
    pairs = [(after, after) for after in np.random.default_rng(0).integers(0, 3, (3, 6, 6))]
    assert lucky_guess(pairs, 2) == pytest.approx(1 / 9)


def test_an_example_is_not_novel_and_each_departure_is_seen():
    novelty = Novelty(RAYS, 0)
    assert not any(value for pair in RAYS for value in novelty.of(*pair).values())
    before, after = RAYS[0]
    departures = {
        "input counts out of range": rays(1, 5, side=20),
        "other colours": (before * 3, after * 3),
        "faces another way": (before.T, after.T),
        "new neighbourhoods": rays(1, 2),
        "growth out of range": (before, after * 0),
        "edits out of range": (before, before),
        "effects differ": (before, np.where(before == 2, 0, after)),
    }
    assert [name for name, pair in departures.items() if not novelty.of(*pair)[name]] == []
