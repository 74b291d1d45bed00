"""Seeded problems, each with exactly one right answer."""

from collections.abc import Sequence
from typing import Literal

import numpy as np

from relattice.data.raven.answers import classic, unbiased
from relattice.data.raven.configurations import CONFIGURATIONS, Attribute, Configuration, named
from relattice.data.raven.noise import draw_mixed, draw_offsets
from relattice.data.raven.problems import ANGLES, CANDIDATES, CONTEXT, PANELS, Problems, RuleType
from relattice.data.raven.rules import draw_matrices
from relattice.data.raven.solver import solve

Answers = Literal["classic", "unbiased"]
ANSWER_SETS = {"classic": classic, "unbiased": unbiased}
# Matrices drawn at a time. It is fixed, so that asking for more problems keeps the first ones.
ROUND = 2048


def generate(
    configuration: str,
    count: int,
    answers: Answers = "unbiased",
    seed: int | Sequence[int] = 0,
    *,
    noise: bool = False,
) -> Problems:
    """`count` problems of one of the `CONFIGURATIONS`, each checked by `solve`.

    A configuration has one or two components. In each, the layout, type, size and colour follow
    one rule along the rows:

    | rule | a row | applies to |
    | --- | --- | --- |
    | constant | a, a, a | all |
    | progression | a, a + d, a + 2d, for d of ±1 or ±2 | all; positions move round the slots |
    | arithmetic | a, b, a ± b | all but type; positions by union or difference |
    | distribute three | the same three values in each row | all |

    A `"classic"` wrong candidate is the answer with one attribute changed. `"unbiased"` candidates
    have three attributes right or wrong in all eight combinations. The wrong values come from the
    answer to a second, unseen matrix, so right and wrong values have the same distribution.

    Without `noise`, all shapes of a component share their type, size and colour. With it, as in the
    official generators, three grids in four vary from shape to shape whatever is "constant". Shapes
    that stay or move keep their looks along the row. Under the other rules of layout each panel has
    new shapes, and the attribute then follows no rule and decides nothing. If the candidates need
    it to tell them apart, it has no noise.

    Raising `count` keeps the earlier problems.

    >>> problems = generate("distribute_four", 5)
    >>> solve(problems).argmax(axis=1).tolist() == problems.targets.tolist()
    True
    """
    arrangement = named(configuration)
    if answers not in ANSWER_SETS:
        raise ValueError(f"answers: expected one of {list(ANSWER_SETS)}, received {answers!r:.40}")
    if count < 1:
        raise ValueError(f"count: expected at least 1, received {count}")
    # A stream of its own, or Up-Down and Left-Right would hold the same problems under one seed.
    stream = (list(CONFIGURATIONS).index(configuration),)
    random = np.random.default_rng(np.random.SeedSequence(seed, spawn_key=stream))
    rounds: list[tuple[np.ndarray, ...]] = []
    while sum(len(values) for values, *_ in rounds) < count:
        rounds.append(_round(arrangement, answers, noise, random))
    problems = Problems(arrangement, *map(np.concatenate, zip(*rounds, strict=True)))[:count]
    if (solve(problems) != (np.arange(CANDIDATES) == problems.targets[:, None])).any():
        raise RuntimeError(f"the solver disagrees with the generator on {configuration}, {seed=}")
    return problems


def _round(
    configuration: Configuration, answers: Answers, noise: bool, random: np.random.Generator
) -> tuple[np.ndarray, ...]:
    """The arrays of `Problems`, for those matrices that got a full set of candidates."""
    components = configuration.components
    matrices = draw_matrices(components, ROUND, random)
    alike = np.zeros_like(matrices.counted)
    mixed = draw_mixed(components, ROUND, random) if noise else alike
    candidates, complete = ANSWER_SETS[answers](components, matrices, mixed, random)
    order = random.permuted(np.tile(np.arange(CANDIDATES), (ROUND, 1)), axis=1)
    shuffled = candidates[np.arange(ROUND)[:, None], order]
    values = np.concatenate([matrices.values[:, :CONTEXT], shuffled], axis=1)
    angles = _angles(configuration, matrices.rules, random)
    parts = [values, angles, order.argmin(axis=1), matrices.rules, matrices.counted]
    if noise:
        parts.append(draw_offsets(components, matrices, mixed, candidates, random))
    return tuple(part[complete] for part in parts)


def _angles(
    configuration: Configuration, rules: np.ndarray, random: np.random.Generator
) -> np.ndarray:
    """Shapes that stay in place keep their angles along a row. All candidates share theirs."""
    slots = max(len(component.slots) for component in configuration.components)
    shape = (len(rules), CONTEXT + 1, len(configuration.components), slots)
    angles = random.integers(ANGLES, size=shape, dtype=np.int8)
    places = np.arange(PANELS).clip(max=CONTEXT)
    still = rules[:, None, :, Attribute.LAYOUT, None] == RuleType.CONSTANT
    return np.where(still, angles[:, places // 3 * 3], angles[:, places])
