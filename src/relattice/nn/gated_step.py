"""One step of an expert: frozen actions, and the mask that a gate over them gives."""

from collections.abc import Sequence

import torch
from jaxtyping import Float, Int
from torch import Tensor, nn

from relattice.lattice import IDENTITY, NOTHING, Action, Frame, IndexMap
from relattice.lattice.action import cross_lines
from relattice.lattice.shapes import Shape
from relattice.lattice.simplification import effect
from relattice.nn.tables import Tables

# Where the examples cannot tell two choices apart, such as a roll and a shift that push nothing
# over the edge, the one that the expert lists first keeps a lead of up to this many logits.
ORDER_PREFERENCE = 0.5


class GatedStep(nn.Module):
    """`M = Σ gate[c] · mask(actions[c])`, with the identity as choice 0. It has no weights.

    Each action's result is fitted back to `shape`; actions with the same effect count once.
    """

    def __init__(self, actions: Sequence[Action], shape: Shape) -> None:
        super().__init__()
        distinct: dict[tuple, Action] = {}
        for action in (IDENTITY, *actions):
            distinct.setdefault(effect([action, Frame(*shape)], shape), action)
        self.shape = shape
        self.actions = tuple(distinct.values())
        rows, columns, transposes = zip(*distinct, strict=True)
        self.along_one_axis = 1 in (len(set(rows)), len(set(columns))) and not any(transposes)
        self.axis = int(len(set(rows)) == 1)  # The one that moves: 0 for rows, 1 for columns.
        self.rows, self.columns, transposed = (
            torch.tensor(table, device="cpu") for table in (rows, columns, transposes)
        )
        lines = (self.rows, self.columns)[self.axis].T.contiguous()
        self.sources = Tables(self.rows, self.columns, transposed)
        self.entries = Tables(lines.clamp(min=0), (lines != NOTHING).float())

    def initial_logits(self, rest: float) -> Float[Tensor, " choices"]:
        """A gate with the share `rest` on the identity, and the remainder spread out."""
        logits = torch.linspace(0, -ORDER_PREFERENCE, len(self.actions), device="cpu")
        logits[0] = logits[1:].logsumexp(0) + logits.new_tensor(rest).logit()
        return logits

    def soft(self, gate: Float[Tensor, "samples 1 choices"]) -> Float[Tensor, "samples size size"]:
        """For choices that move `along_one_axis`, their mixture: the mask's factor for `axis`."""
        lines, inside = self.entries.on(gate.device)
        shares, size = gate * inside, len(lines)
        empty = gate.new_zeros(gate.shape[0], size, size)
        return empty.scatter_add(-1, lines.expand_as(shares), shares)

    def hard(self, choice: Int[Tensor, " *batch"]) -> IndexMap:
        """The chosen actions alone."""
        rows, columns, transposes = (table[choice] for table in self.sources.on(choice.device))
        return cross_lines(rows, columns, transposes[..., None, None], self.shape)
