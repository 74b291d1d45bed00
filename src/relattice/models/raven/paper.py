"""The model of appendix K.1.2, a form of it that cannot compare candidates, and a control."""

from enum import Enum, auto

import torch
from jaxtyping import Float, Int
from torch import Tensor, nn

from relattice.lattice.shapes import expect_shape
from relattice.models.raven.encoders import CANDIDATES, CONTEXT


class View(Enum):
    """The panels that are related to each other as one sequence."""

    WHOLE = auto()
    """The paper's: the eight given panels, then the eight candidates."""
    PER_CANDIDATE = auto()
    """Eight sequences, each of the given panels and one candidate, which gets one score."""
    CANDIDATES_ONLY = auto()
    """Whatever such a model scores above chance, the answer sets gave away."""

    @property
    def scores(self) -> int:
        return 1 if self is View.PER_CANDIDATE else CANDIDATES

    @property
    def objects(self) -> int:
        return self.scores + (0 if self is View.CANDIDATES_ONLY else CONTEXT)


class DynamicResidualTree(nn.Module):
    """Adds to each object what comes of passing it up a tree of labels (Zhang et al., 2019).

    A node computes `relu(W input + label)`, with one `W` for each level. A leaf's input is the
    object, and any other node's is the sum of its children. The tree branches at its root only,
    and is given as the labels on each path from the root to a leaf.

    The labels' vectors are learned and start at zero, so that a label that training never showed
    adds nothing.
    """

    def __init__(self, dim: int, vocab: int, depth: int) -> None:
        super().__init__()
        self.labels = nn.Embedding(vocab, dim)
        nn.init.zeros_(self.labels.weight)
        self.levels = nn.ModuleList(nn.Linear(dim, dim) for _ in range(depth))

    def forward(
        self, x: Float[Tensor, "batch objects dim"], branches: Int[Tensor, "batch branches depth"]
    ) -> Float[Tensor, "batch objects dim"]:
        expect_shape("branches", branches, len(x), "branches", len(self.levels))
        labels, nodes = self.labels(branches)[:, :, :, None], x[:, None]
        for depth in range(len(self.levels) - 1, 0, -1):
            nodes = (self.levels[depth](nodes) + labels[:, :, depth]).relu()
        return x + (self.levels[0](nodes.sum(dim=1)) + labels[:, 0, 0]).relu()


class RavenModel(nn.Module):
    """An encoder, a tree, InLay or not, a second tree, and a predictor.

    `relate` and `predictor` take `view.objects` objects, and `predictor` gives `view.scores`.
    """

    def __init__(
        self,
        encoder: nn.Module,
        trees: tuple[DynamicResidualTree, DynamicResidualTree],
        predictor: nn.Module,
        relate: nn.Module,
        view: View = View.WHOLE,
    ) -> None:
        super().__init__()
        self.encoder, self.relate, self.predictor, self.view = encoder, relate, predictor, view
        self.tree_before, self.tree_after = trees

    def forward(
        self,
        panels: Float[Tensor, "batch 16 ..."],
        branches: Int[Tensor, "batch branches depth"],
    ) -> Float[Tensor, "batch 8"]:
        """`panels` are as the encoder takes them. `branches` are the labels of their structure."""
        objects = self.encoder(panels)
        if self.view is View.CANDIDATES_ONLY:
            objects = objects[:, CONTEXT:]
        objects = self.tree_before(objects, branches)
        if self.view is View.PER_CANDIDATE:
            context = objects[:, None, :CONTEXT].expand(-1, CANDIDATES, -1, -1)
            objects = torch.cat([context, objects[:, CONTEXT:, None]], dim=2).flatten(0, 1)
            branches = branches.repeat_interleave(CANDIDATES, dim=0)
        scores = self.predictor(self.tree_after(self.relate(objects), branches))
        return scores.reshape(len(panels), CANDIDATES)
