"""The gated experts, composed: from gates to a mask, or to the actions that it stands for."""

from collections.abc import Sequence
from typing import cast

import torch
from torch import Tensor, nn

from relattice.functional.attention.cpu.mixing import GATE_FLOOR, mix_gates
from relattice.functional.modes import without_autocast, working_dtype
from relattice.lattice import (
    EXPERTS,
    IDENTITY,
    Action,
    Expert,
    Frame,
    IndexMap,
    Mask,
    MaskSum,
    simplify,
)
from relattice.lattice.experts import split_experts
from relattice.lattice.factored import StackedSum
from relattice.lattice.mask import as_dtype
from relattice.lattice.shapes import Shape, lattice_shape
from relattice.nn.exact_gates import best_choices
from relattice.nn.gated_step import GatedStep
from relattice.nn.gates import INITIAL_NOISE, Gates, GateSource
from relattice.nn.restarts import growing_noise
from relattice.nn.tables import Tables
from relattice.nn.weights import Device

# The lead of a solved gate's choice. It leaves the others less than the floor.
DECIDED_LOGIT = 20.0
# On the last restart's logits: enough to make another choice lead.
RESTART_NOISE = 2.0


class MaskGenerator(nn.Module):
    """A learned lattice action per head, as a mask with batch axes `[batch or 1, heads]`.

    The mask is `Σ gate[o] · translate_o · scale_o · o`, over the orientations `o` that rotation
    and reflection reach. Each has its own later gates: shared ones get stuck in the best shift
    of a wrong orientation. While `hard` is set, every gate takes its likeliest choice and the
    mask is an `IndexMap`, which carries no gradient.

    Args:
        shape: `(height, width)` or `(length,)` of the lattice.
        dim: The length of a cell's vector, which `gates="input"` reads.
        heads: The number of masks.
        experts: The families of actions that the gates choose from.
        gates: What the action depends on: nothing (`"free"`), what the cells hold (`"input"`),
            or a vector (`"context"`).
        context_dim: The length of that vector.
        restarts: So many independent sets of heads, which start further and further from the
            usual guess. They follow one another along the axis of heads.
        device: Where the weights are made.
        dtype: Their type.

    >>> MaskGenerator((4, 4), dim=8, heads=2)().dense().shape
    torch.Size([1, 2, 16, 16])
    """

    def __init__(
        self,
        shape: Sequence[int],
        dim: int,
        heads: int = 1,
        *,
        experts: Sequence[Expert] = EXPERTS,
        gates: GateSource = "free",
        context_dim: int | None = None,
        restarts: int = 1,
        device: Device = None,
        dtype: torch.dtype | None = None,
    ) -> None:
        super().__init__()
        self.shape = lattice_shape(shape)
        self.hard = False
        if not all(isinstance(expert, Expert) for expert in experts):
            raise TypeError(f"experts: expected instances of Expert, received {experts}")
        orientations, offered = split_experts(experts, self.shape)
        steps = [(GatedStep(actions, self.shape), expert.rest) for expert, actions in offered]
        steps = [(step, rest) for step, rest in steps if len(step.actions) > 1]
        if not all(step.along_one_axis for step, _ in steps):
            raise ValueError("experts: expected steps that turn, mirror or move along one axis")
        if len(orientations) == 1 and not steps:
            raise ValueError(f"experts: expected one that can move a {self.shape} lattice")
        self.turn = GatedStep(orientations, self.shape)
        self.steps = nn.ModuleList(step for step, _ in steps)
        self.choices = [len(step.actions) for step, _ in steps]

        # A branch's logits are its own, then those of its gates. The last branch is unturned and
        # starts from the opposite guess, for actions that the usual start cannot reach.
        own = torch.zeros(1, device="cpu")
        usual = [own, *[step.initial_logits(rest) for step, rest in steps]]
        opposite = [own, *[step.initial_logits(1 - rest) for step, rest in steps]]
        self.branches = (*orientations, IDENTITY)
        initial = torch.cat(usual * len(orientations) + opposite)
        noise = None if restarts == 1 else growing_noise(INITIAL_NOISE, RESTART_NOISE, restarts)
        self.gates = Gates(
            initial, heads, gates, dim, context_dim, noise, device=device, dtype=dtype
        )
        self.plain = sum(not branch.transpose for branch in self.branches)
        self.tables = _mixing_tables(self.branches, self._steps(), self.shape)
        self.to(self.gates.constant.device)  # The tables join the weights.

    def forward(
        self,
        cells: Tensor | None = None,
        valid: Tensor | None = None,
        context: Tensor | None = None,
    ) -> Mask:
        """The mask. Free gates need no argument.

        Args:
            cells: `[batch, cells, dim]`, for `gates="input"`.
            valid: `[batch, cells]`, False for cells that the gates must not read.
            context: `[batch, context_dim]`, for `gates="context"`.
        """
        logits = self._logits(cells, valid, context)
        with without_autocast(logits):
            return self._hard(logits) if self.hard else self._soft(logits)

    def actions(
        self,
        cells: Tensor | None = None,
        valid: Tensor | None = None,
        context: Tensor | None = None,
    ) -> list[list[Action]]:
        """`[sample][head]`: the action that the hardened mask performs, exactly.

        Args:
            cells: As in `forward`.
            valid: As in `forward`.
            context: As in `forward`.
        """
        chosen = torch.stack(self._choose(self._logits(cells, valid, context)), dim=-1)
        return [[self._action(choices) for choices in sample] for sample in chosen.tolist()]

    def solve(self, matches: Tensor) -> None:
        """Set free gates to the action whose cells match best.

        Args:
            matches: How well each target cell matches each source cell; see `exact_gates.matches`.
        """
        if (self.gates.source, heads := len(self.gates.constant)) != ("free", 1):
            raise ValueError(
                f"expected gates='free' and heads=1, received gates={self.gates.source!r}, {heads=}"
            )
        turn, *later = best_choices(matches, self.turn, self._steps())
        own = [torch.eye(count)[choice] for count, choice in zip(self.choices, later, strict=True)]
        logits = torch.zeros(len(self.branches), 1 + sum(self.choices))
        logits[turn] = DECIDED_LOGIT * torch.cat([torch.ones(1), *own])
        self.gates.assign(logits.view(1, -1))

    def _steps(self) -> list[GatedStep]:
        return cast(list[GatedStep], list(self.steps))

    def _logits(self, cells: Tensor | None, valid: Tensor | None, context: Tensor | None) -> Tensor:
        logits = self.gates(cells, valid, context)
        return as_dtype(logits, working_dtype(logits)).unflatten(-1, (len(self.branches), -1))

    def _soft(self, logits: Tensor) -> MaskSum:
        rows, columns = mix_gates(logits, self.tables.on(logits.device), self._factors)
        return StackedSum(rows, columns, self.plain)

    def _factors(self, logits: Tensor) -> tuple[Tensor, Tensor]:
        """The rows and the columns of every branch of every head, weighted by its share."""
        *_, order, rows, columns = self.tables.on(logits.device)
        terms = logits.shape[:-1]
        logits = logits.index_select(-2, order).view(-1, 1, logits.shape[-1])
        turn, *later = logits.split([1, *self.choices], dim=-1)
        rows = _gate(turn.view(terms))[..., None, None] * rows.to(logits.dtype)
        factors = [
            rows.flatten(0, -3),
            columns.to(logits.dtype).expand(*terms, -1, -1).flatten(0, -3),
        ]
        for step, own in zip(self._steps(), later, strict=True):
            factors[step.axis] = step.soft(_gate(own)).bmm(factors[step.axis])
        return factors[0].view(rows.shape), factors[1].view(*terms, *columns.shape[1:])

    def _choose(self, logits: Tensor) -> list[Tensor]:
        """The orientation of the likeliest branch, then the likeliest choice of its gates."""
        branch = logits[..., :1].argmax(-2, keepdim=True)
        row = logits.gather(-2, branch.expand_as(logits[..., :1, :])).squeeze(-2)
        _, *later = row.split([1, *self.choices], dim=-1)
        turn = branch[..., 0, 0] % len(self.turn.actions)  # The last branch is unturned too.
        return [turn, *[own.argmax(-1) for own in later]]

    def _hard(self, logits: Tensor) -> IndexMap:
        turn, *later = self._choose(logits)
        mask = self.turn.hard(turn)
        for step, choice in zip(self._steps(), later, strict=True):
            mask = step.hard(choice).after(mask)
        return mask

    def _action(self, choices: list[int]) -> Action:
        chain: list[Action] = []
        for step, choice in zip([self.turn, *self._steps()], choices, strict=True):
            chain += [step.actions[choice], Frame(*self.shape)]
        return simplify(chain, self.shape)


def _gate(logits: Tensor) -> Tensor:
    return (1 - GATE_FLOOR) * logits.softmax(-1) + GATE_FLOOR / logits.shape[-1]


def _mixing_tables(branches: Sequence[Action], steps: Sequence[GatedStep], shape: Shape) -> Tables:
    """As `mix_gates` takes them. The transposed branches come last."""
    with torch.device("cpu"):
        spans, lines = [], torch.zeros(1, max(shape), dtype=torch.long)
        for step in steps:
            own = (step.rows, step.columns)[step.axis]
            spans.append([step.axis, len(lines), len(lines) + len(own)])
            lines = torch.cat([lines, nn.functional.pad(own, (0, max(shape) - own.shape[1]))])
        masks = [branch.mask(shape) for branch in branches]
        order = torch.tensor([mask.transpose for mask in masks]).argsort(stable=True)
        turns = zip(*[(mask.rows, mask.columns) for mask in masks], strict=True)
        factors = [torch.stack(each)[order].float() for each in turns]
        return Tables(torch.tensor(spans, dtype=torch.long).view(-1, 3), lines, order, *factors)
