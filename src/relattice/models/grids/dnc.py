"""The Differentiable Neural Computer (Graves et al., 2016)."""

from typing import NamedTuple

import torch
from jaxtyping import Float, Int
from torch import Tensor, nn

from relattice.lattice.shapes import Shape
from relattice.models.memory import TINY, match_content, overwrite

# A head reads what was written before its last slot, what matches its key, or what came after.
READ_MODES = 3
# Whether to free the slot just read, whether to write to a free slot, and whether to write.
GATES = 3
# All cells of a row share one small code for the tokens, so that a row fits into a slot.
CELL_DIM = 8


class Memory(NamedTuple):
    """The slots and the bookkeeping of one write head and one read head."""

    slots: Float[Tensor, "batch slots dim"]
    links: Float[Tensor, "batch slots slots"]
    """How far the first slot was written just after the second."""
    usage: Float[Tensor, "batch 1 slots"]
    precedence: Float[Tensor, "batch 1 slots"]
    writing: Float[Tensor, "batch 1 slots"]
    reading: Float[Tensor, "batch 1 slots"]

    @staticmethod
    def empty(like: Tensor, slots: int, dim: int) -> "Memory":
        shapes = (slots, dim), (slots, slots), *[(1, slots)] * 4
        return Memory(*(like.new_zeros(len(like), *shape) for shape in shapes))

    def after(self, controls: Float[Tensor, "batch 1 controls"]) -> "Memory":
        """One write, then one read: the equations of the paper's Methods."""
        write_key, read_key, erase, add, strengths, gates, modes = controls.split(
            [*[self.slots.shape[-1]] * 4, 2, GATES, READ_MODES], dim=-1
        )
        write_strength, read_strength = (1 + nn.functional.softplus(strengths)).chunk(2, dim=-1)
        free, allocate, write = gates.sigmoid().chunk(GATES, dim=-1)

        usage = (self.usage + self.writing * (1 - self.usage)) * (1 - free * self.reading)
        matching = match_content(self.slots, write_key, write_strength)
        writing = write * (matching + allocate * (allocation(usage) - matching))
        slots = overwrite(self.slots, writing.mT, erase, add)

        links = (1 - writing.mT - writing) * self.links + writing.mT * self.precedence
        links = links.triu(1) + links.tril(-1)
        precedence = (1 - writing.sum(dim=-1, keepdim=True)) * self.precedence + writing
        matching = match_content(slots, read_key, read_strength)
        ways = torch.cat([self.reading @ links, matching, self.reading @ links.mT], dim=1)
        return Memory(slots, links, usage, precedence, writing, modes.softmax(dim=-1) @ ways)


def allocation(usage: Float[Tensor, "*batch slots"]) -> Float[Tensor, "*batch slots"]:
    """Weights on the free slots, the least used first.

    >>> allocation(torch.tensor([1.0, 0.5, 0.2]))
    tensor([0.0000, 0.1000, 0.8000])
    """
    ordered, order = usage.sort(dim=-1, stable=True)
    # `cumprod` has a slow backward pass wherever a slot is still unused.
    logarithms = (ordered + TINY).log()
    ahead = (logarithms.cumsum(dim=-1) - logarithms).exp()
    return torch.zeros_like(usage).scatter(-1, order, (1 - ordered) * ahead)


class DNC(nn.Module):
    """Reads the grid once, then writes the output while it reads the grid again.

    A step takes a whole row. Cell by cell, a 30×30 grid would need 1,800 steps in sequence.
    """

    def __init__(self, shape: Shape, vocab: int, dim: int = 64) -> None:
        super().__init__()
        self.dim, row = dim, shape[1] * CELL_DIM
        self.embed = nn.Sequential(
            nn.Embedding(vocab, CELL_DIM), nn.Flatten(2), nn.Linear(row, dim)
        )
        self.clock = nn.Parameter(torch.randn(2 * shape[0], dim) / dim**0.5)
        self.controller = nn.LSTMCell(2 * dim, dim)
        self.controls = nn.Linear(dim, 4 * dim + 2 + GATES + READ_MODES)
        cells = nn.Unflatten(-1, (shape[1], CELL_DIM))
        self.readout = nn.Sequential(nn.Linear(3 * dim, row), cells, nn.Linear(CELL_DIM, vocab))

    def forward(
        self, grids: Int[Tensor, "batch height width"]
    ) -> Float[Tensor, "batch vocab height width"]:
        height = grids.shape[1]
        rows = self.embed(grids)
        memory, state = Memory.empty(rows, height, self.dim), None
        read, outputs = torch.zeros_like(rows[:, 0]), []
        for row in (rows.repeat(1, 2, 1) + self.clock).unbind(dim=1):
            state = self.controller(torch.cat([row, read], dim=-1), state)
            memory = memory.after(self.controls(state[0]).unsqueeze(1))
            read = (memory.reading @ memory.slots).squeeze(1)
            outputs.append((row, state[0], read))
        features = torch.stack([torch.cat(parts, dim=-1) for parts in outputs[height:]], dim=1)
        return self.readout(features).movedim(-1, 1)
