"""The search among all pairs of a sample's pictures, from coarse to fine."""

from collections.abc import Sequence
from dataclasses import dataclass

import torch
from jaxtyping import Bool, Float
from torch import Tensor

from relattice.functional.matching.canvas import Canvas
from relattice.functional.matching.grids import Grid
from relattice.functional.matching.hypotheses import Hypotheses
from relattice.functional.matching.nomination import nominate
from relattice.functional.matching.portable import leading_eigenvector
from relattice.functional.matching.refinement import refine
from relattice.functional.matching.spectra import nominate_exact


@dataclass(frozen=True)
class Proposal:
    """Where new hypotheses come from."""

    grids: tuple[Grid, ...]
    per_pair: int
    """Each grid nominates one action for each pair, and so many of those go on."""
    per_target: int
    """Bounds the cost of refinement, however many sources there are."""


@dataclass(frozen=True)
class Stage:
    """Add a proposal's hypotheses to the last round's, refine all, and keep each target's best."""

    cells: int
    steps: int
    keep: int
    proposal: Proposal | None = None
    exact: int = 0
    """How many of the lattice's own actions join each target's hypotheses."""


@torch.no_grad()
def search(
    pictures: Float[Tensor, "batch objects 1 height width"],
    pairs: Bool[Tensor, "batch targets sources"],
    rounds: Sequence[Stage],
) -> Hypotheses:
    """The best hypotheses among these pairs, with the axes `batch targets hypotheses`."""
    found: list[Hypotheses] = []
    for each in rounds:
        canvas = Canvas.of(pictures, each.cells)
        if each.proposal:
            found.append(_propose(canvas, each.proposal, pairs))
        if each.exact:
            nominees = nominate_exact(canvas).rule_out(~pairs[..., None])
            found.append(nominees.merge_last_axes().best(each.exact))
        refined = refine(canvas, Hypotheses.join(found), each.steps)
        # Views within a cell of each other would end at the same place.
        found = [refined.distinct(tolerance=2 / each.cells).best(each.keep)]
    return found[0]


def principal_channel(
    *pictures: Float[Tensor, "batch objects channels height width"],
) -> list[Float[Tensor, "batch objects 1 height width"]]:
    """The mix of channels that varies most within a sample's pictures. For a photograph that is
    about its brightness; unlike the mean, it keeps the contrast of one-hot or normalised maps."""
    if pictures[0].shape[2] == 1:
        return list(pictures)
    values = [each.flatten(-2) for each in pictures]
    centred = (each - each.mean(-1, keepdim=True) for each in values)
    covariance = torch.cat([each @ each.mT for each in centred], dim=1).sum(1)
    mix = leading_eigenvector(covariance)[:, None, None]
    return [(mix @ each.flatten(-2)).unflatten(-1, each.shape[-2:]) for each in pictures]


def _propose(canvas: Canvas, proposal: Proposal, pairs: Tensor) -> Hypotheses:
    nominees = Hypotheses.join([nominate(canvas, grid) for grid in proposal.grids])
    nominees = nominees.rule_out(~pairs[..., None])
    return nominees.best(proposal.per_pair).merge_last_axes().best(proposal.per_target)
