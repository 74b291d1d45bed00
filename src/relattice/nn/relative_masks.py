"""Masks for grids of any size, from gates over moves relative to each grid's own extent."""

from collections import defaultdict
from collections.abc import Callable, Collection, Hashable, Sequence
from math import inf, log
from operator import index
from typing import Unpack, cast

import torch
from jaxtyping import Bool, Float
from torch import Tensor, nn

from relattice.functional.modes import is_traced, without_autocast, working_dtype
from relattice.lattice import GateChoice, Layout, MaskSum, Move
from relattice.lattice.layout import GATES, moves_by_gate, same_size_matrices
from relattice.lattice.shapes import Shape
from relattice.nn.gates import ABSENT, Gates, GateSource
from relattice.nn.restarts import growing_noise
from relattice.nn.tables import Tables
from relattice.nn.weights import Factory

LOGITS_A_BIT = 1.4
"""The gates start on the simple moves."""
TRANSPOSE_BITS = 1.0
BRANCH_NOISE, MOVE_NOISE, TRAIT_NOISE = 1.0, 0.5, (0.5, 2.5)
"""At the start, so that heads differ. The last grows from the first restart to the last."""
LEAST_POOL = 1e-6
"""Far above the share of a choice that is `ABSENT`."""


class RelativeMasks(nn.Module):
    """A mask per head: `rows ⊗ columns` on the input, plus the same on its transpose.

    One gate weighs the two branches. Each of the four factors has a gate over `moves`, in which a
    move's logit is its own plus one for each of its traits. A head's gates share those, as rows
    and columns mostly move alike. The arguments are `LatFormer`'s.
    """

    def __init__(
        self,
        dim: int,
        heads: int,
        *,
        moves: Sequence[Move | GateChoice],
        gates: GateSource,
        context_dim: int | None,
        restarts: int,
        jitter: float,
        **factory: Unpack[Factory],
    ) -> None:
        super().__init__()
        if not 0 <= jitter < inf:
            raise ValueError(f"jitter: expected at least 0, received {jitter}")
        self.moves, self.jitter = moves_by_gate(moves), jitter
        self.hard, self.pool = False, [1.0] * restarts
        self.bits = self._table(lambda choice: choice.move.bits)
        self.start = self._table(lambda _: 0, ABSENT) - LOGITS_A_BIT * self.bits
        self.traits = _trait_table(self.moves)
        self.sizes = [2, self.bits.numel(), len(self.traits)]
        usable = self.bits.new_tensor([all(self.moves[:2]), all(self.moves[2:])])
        branch_bits = usable.new_tensor([0, TRANSPOSE_BITS])
        branches = ABSENT * (1 - usable) - LOGITS_A_BIT * branch_bits
        initial = self._join(branches, self.start)
        noise = growing_noise(*TRAIT_NOISE, restarts).repeat(1, len(initial))
        noise[:, :2], noise[:, 2 : 2 + self.bits.numel()] = BRANCH_NOISE, MOVE_NOISE
        self.gates = Gates(initial, heads, gates, dim, context_dim, noise, **factory)
        self.tables = Tables(self.traits, self.bits, branch_bits).to(self.gates.constant.device)
        self._latest_size: dict[Shape, Tables] = {}

    def forward(
        self, cells: Tensor, valid: Tensor, context: Tensor | None, layout: Layout
    ) -> MaskSum:
        logits = self.gates(cells, valid, context)
        with without_autocast(logits):
            return layout.mix(*self._shares(logits, self.hard, self.jitter * self.training))

    def layout_for(self, planes: Tensor, valid: Tensor | None, layout: Layout | None) -> Layout:
        """The given layout, if it suits these inputs, or one that keeps their sizes."""
        batch, _, height, width = planes.shape
        if layout is None:
            if valid is not None:
                raise ValueError(
                    "valid: expected a layout with it, since moves act on each grid's own extent, "
                    "received none: pass layout=model.layout(grids, sizes)"
                )
            sides = index(height), index(width)  # A traced program serves this size only.
            matrices = self._same_size_matrices(sides, planes.device)
            return Layout(tuple(matrices), planes.new_ones(1, *sides, dtype=torch.bool))
        if [each.shape[1] for each in layout.matrices] != [len(own) for own in self.moves]:
            raise ValueError("layout: expected one for this model's moves, received another's")
        grids, *padded = layout.valid.shape
        if grids not in (1, batch) or padded != [height, width]:
            raise ValueError(
                f"x: expected the layout's {grids} grids, padded to {tuple(padded)}, "
                f"received {batch} of {(height, width)}"
            )
        return layout

    def set_pool(self, pool: float | Sequence[float]) -> None:
        shares = list(pool) if isinstance(pool, Sequence) else [pool] * len(self.pool)
        if len(shares) != len(self.pool) or not all(LEAST_POOL <= each <= 1 for each in shares):
            raise ValueError(
                f"pool: expected {LEAST_POOL} to 1, once or for each of {len(self.pool)} "
                f"restarts, received {pool}"
            )
        self.pool = shares

    def chosen(
        self,
        cells: Tensor | None = None,
        valid: Tensor | None = None,
        context: Tensor | None = None,
    ) -> list[list[list[GateChoice]]]:
        """`[sample][head]`: the choices that hardened gates keep."""
        branches, moves = self._shares(self.gates(cells, valid, context), hard=True)
        found: list[list[list[GateChoice]]] = [[[] for _ in heads] for heads in branches]
        kept = moves * branches.repeat_interleave(2, -1).unsqueeze(-1)
        for sample, head, gate, slot in kept.nonzero().tolist():
            transposed, axis = GATES[gate]
            found[sample][head].append(GateChoice(transposed, axis, self.moves[gate][slot]))
        return found

    def description_length(self) -> Float[Tensor, " restarts"]:
        """In bits, the expected length of the choices, plus the gates' entropy."""
        logits = self.gates.constant_logits()
        with without_autocast(logits):
            branches, moves = self._shares(logits.detach() if self.hard else logits, hard=False)
        _, move_bits, branch_bits = self.tables.on(moves.device)
        bits = (moves * (move_bits - _log2(moves))).sum(-1)
        bits = bits.unflatten(-1, (2, 2)).sum(-1) + branch_bits
        return (branches * (bits - _log2(branches))).view(len(self.pool), -1).sum(1)

    def favour(self, logit: Callable[[GateChoice], float], heads: slice = slice(None)) -> None:
        """Add a logit to each choice of these heads of every restart. A branch gains what its
        gates gain on average."""
        extra = self._table(logit)
        gains = (self.start + extra).logsumexp(-1) - self.start.logsumexp(-1)
        logits = self.gates.constant_logits().detach().unflatten(0, (len(self.pool), -1))
        logits[:, heads] += self._join(gains.view(2, 2).mean(-1), extra).to(logits)
        self.gates.assign(logits.flatten(0, 1))

    def assign(self, heads: Sequence[Collection[GateChoice]]) -> None:
        """Make each head pool these choices, and no others."""
        moves = torch.stack([self._table(own.__contains__) for own in heads]) > 0
        self.keep(moves.view(len(heads), 2, -1).any(-1), moves)

    def keep(self, branches: Bool[Tensor, "heads 2"], moves: Bool[Tensor, "heads 4 moves"]) -> None:
        """Give these branches and moves the logit 0, and rule out all others."""
        self.gates.assign(ABSENT * self._join(~branches, ~moves).float())

    def hard_shares(self) -> tuple[Tensor, Tensor]:
        """Of the branches and of the moves, under hardened free gates."""
        return self._shares(self.gates.constant_logits(), hard=True)

    def _same_size_matrices(self, shape: Shape, device: torch.device) -> list[Tensor]:
        """A training loop asks for the same at each step, so the latest stay on the device."""
        gates = range(len(GATES))
        if is_traced():
            return [_same_size(self, gate, *shape).to(device) for gate in gates]
        if (tables := self._latest_size.get(shape)) is None:
            with torch.inference_mode(False):
                tables = Tables(*[_same_size(self, gate, *shape).detach() for gate in gates])
            self._latest_size = {shape: tables}
        return tables.on(device)

    def _join(self, branches: Tensor, moves: Tensor) -> Tensor:
        """A head's logits in a row, with 0 for the traits."""
        return nn.functional.pad(
            torch.cat([branches, moves.flatten(-2)], -1), (0, len(self.traits))
        )

    def _shares(self, logits: Tensor, hard: bool, jitter: float = 0.0) -> tuple[Tensor, Tensor]:
        branches, moves, traits = logits.to(working_dtype(logits)).split(self.sizes, dim=-1)
        marks = self.tables.on(traits.device)[0].to(traits.dtype)
        moves = (moves + traits @ marks).unflatten(-1, self.bits.shape)
        if hard:
            heads = logits.shape[-2] // len(self.pool)
            least = moves.new_tensor(self.pool).log().repeat_interleave(heads)[:, None]
            return _pooled(branches, least), _pooled(moves, least[..., None])
        if jitter:
            moves = moves + jitter * torch.randn_like(moves)
        return branches.softmax(-1), moves.softmax(-1)

    def _table(self, value: Callable[[GateChoice], float], padding: float = 0.0) -> Tensor:
        longest = max(map(len, self.moves))
        rows = [
            [value(GateChoice(*gate, move)) for move in own] + [padding] * (longest - len(own))
            for gate, own in zip(GATES, self.moves, strict=True)
        ]
        return torch.tensor(rows, dtype=torch.float32, device="cpu")


def _same_size(masks: RelativeMasks, gate: int, height: int, width: int) -> Tensor:
    """As a frozen parameter, since the compiler takes only those to keep their shape."""
    matrices = same_size_matrices(cast(Hashable, masks.moves[gate]), gate, (height, width))
    return nn.Parameter(torch.from_numpy(matrices), requires_grad=False)


# What `torch.compiler.assume_constant_result` does, after importing the compiler for seconds.
_same_size._dynamo_marked_constant = True  # type: ignore[attr-defined]


def _trait_table(moves: Sequence[Sequence[Move]]) -> Float[Tensor, "traits choices"]:
    longest, slots = max(map(len, moves)), defaultdict(list)
    for gate, own in enumerate(moves):
        for slot, move in enumerate(own, gate * longest):
            for trait in move.traits:
                slots[trait].append(slot)
    table = torch.zeros(len(slots), len(moves) * longest, dtype=torch.float32, device="cpu")
    for row, marked in zip(table, slots.values(), strict=True):
        row[marked] = 1
    return table


def _pooled(logits: Tensor, least: Tensor) -> Tensor:
    """Equal shares for the choices whose logit is within `least` of the leader's."""
    kept = (logits >= logits.amax(-1, keepdim=True) + least).to(logits.dtype)
    return kept / kept.sum(-1, keepdim=True)


def _log2(shares: Tensor) -> Tensor:
    return (shares + 1e-9).log() / log(2)
