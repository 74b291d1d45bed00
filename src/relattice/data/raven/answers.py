"""The eight candidates of a problem, the right one first."""

from itertools import product

import numpy as np
from jaxtyping import Bool, Int

from relattice.data.raven.configurations import Attribute, Component
from relattice.data.raven.noise import Mixed, redrawn
from relattice.data.raven.problems import CANDIDATES, CONTEXT
from relattice.data.raven.rules import Matrices, draw_matrices, scatter
from relattice.data.raven.solver import fitting

# Enough that seven are nearly always left after repeats and right answers are taken out.
PROPOSALS = 24
CORNERS = np.array(list(product([0, 1], repeat=3)))

AnswerSets = tuple[
    Int[np.ndarray, "batch candidates components attributes"], Bool[np.ndarray, " batch"]
]
"""The candidates, and the problems for which a full set was found."""


def classic(
    components: tuple[Component, ...], matrices: Matrices, mixed: Mixed, random: np.random.Generator
) -> AnswerSets:
    """RAVEN's: each wrong candidate is the answer with one attribute changed.

    So the answer is the candidate with the most common value of everything.
    """
    context, answers = np.split(matrices.values, [CONTEXT], axis=1)
    proposals = answers.repeat(PROPOSALS, axis=1)
    changeable = [
        (place, attribute)
        for (place, component), attribute in product(enumerate(components), Attribute)
        if len(component.values(attribute)) > 1
    ]
    picks = random.integers(len(changeable), size=proposals.shape[:2])
    changes = np.empty_like(picks)
    for pick, (place, attribute) in enumerate(changeable):
        chosen = picks == pick
        values = _any_values(components[place], attribute, int(chosen.sum()), random)
        proposals[chosen, place, attribute] = values
        changes[chosen] = values * len(changeable) + pick

    repeats = np.tril(changes[:, :, None] == changes[:, None, :], -1).any(axis=2)
    fits = fitting(components, context, proposals) | redrawn(matrices, mixed)[:, None]
    unfit = repeats | fits.all(axis=(2, 3))
    first = np.argsort(unfit, axis=1, kind="stable")[:, : CANDIDATES - 1]
    problems = np.arange(len(answers))[:, None]
    candidates = np.concatenate([answers, proposals[problems, first]], axis=1)
    return candidates, ~unfit[problems, first].any(axis=1)


def unbiased(
    components: tuple[Component, ...], matrices: Matrices, mixed: Mixed, random: np.random.Generator
) -> AnswerSets:
    """I-RAVEN's (Hu et al., 2021): three attributes, each right or wrong, in all eight ways.

    The wrong values are the answer to a second, unseen matrix, and an attribute is used only if
    neither answer fits the other's matrix. The two could then change places, so the candidates say
    nothing about which is right. Uniform wrong values would: sums are more often large.
    """
    twins = draw_matrices(components, len(mixed), random)
    context, answers = np.split(matrices.values, [CONTEXT], axis=1)
    other_context, others = np.split(twins.values, [CONTEXT], axis=1)
    confusable = fitting(components, context, others) | fitting(components, other_context, answers)
    confusable = confusable.reshape(len(answers), -1)
    # These are used last, since an attribute that is used loses its noise.
    noisy = (redrawn(matrices, mixed) | redrawn(twins, mixed)).reshape(confusable.shape)

    order = np.lexsort((random.random(confusable.shape), noisy, confusable))
    ranks = order.argsort(axis=1)
    varied = ranks[:, None, :] == np.arange(3)[:, None]
    wrong = (CORNERS @ varied).reshape(len(answers), CANDIDATES, *answers.shape[2:])
    return np.where(wrong, others, answers), (~confusable).sum(axis=1) >= 3


def _any_values(
    component: Component, attribute: Attribute, count: int, random: np.random.Generator
) -> np.ndarray:
    if attribute == Attribute.LAYOUT:
        slots = len(component.slots)
        return scatter(random.integers(1, slots + 1, size=count), slots, random)
    return random.choice(component.values(attribute), size=count)
