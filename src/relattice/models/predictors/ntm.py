"""The Neural Turing Machine (Graves, Wayne and Danihelka, 2014)."""

import torch
from jaxtyping import Float
from torch import Tensor, nn

from relattice.models.memory import TINY, match_content, overwrite

SHIFTS = (-1, 0, 1)
# A key's strength, the gate, the shifts and the sharpening.
ADDRESS_CONTROLS = (1, 1, len(SHIFTS), 1)


class NTM(nn.Module):
    """An LSTM with one head that writes to a memory and one that reads from it."""

    def __init__(self, dim: int, objects: int, classes: int) -> None:
        super().__init__()
        self.width, slots = dim // 2, objects + 1
        self.controller = nn.LSTMCell(dim + self.width, dim)
        self.addresses = nn.Linear(dim, 2 * (self.width + sum(ADDRESS_CONTROLS)))
        self.changes = nn.Linear(dim, 2 * self.width)
        self.first_memory = nn.Parameter(0.1 * torch.randn(slots, self.width))
        self.first_focus = nn.Parameter(torch.randn(2, slots))
        self.readout = nn.Linear(dim + self.width, classes)

    def forward(self, x: Float[Tensor, "batch objects dim"]) -> Float[Tensor, "batch classes"]:
        memory = self.first_memory.expand(len(x), -1, -1)
        focus = self.first_focus.softmax(dim=-1).expand(len(x), -1, -1)
        read, state = x.new_zeros(len(x), self.width), None
        for now in x.unbind(dim=1):
            state = self.controller(torch.cat([now, read], dim=-1), state)
            focus = address(memory, focus, self.addresses(state[0]).unflatten(-1, (2, -1)))
            reading, writing = focus[..., None].unbind(dim=1)
            read = (reading * memory).sum(dim=1)
            erase, add = self.changes(state[0])[:, None].chunk(2, dim=-1)
            memory = overwrite(memory, writing, erase, add)
        assert state is not None
        return self.readout(torch.cat([state[0], read], dim=-1))


def address(
    memory: Float[Tensor, "batch slots dim"],
    previous: Float[Tensor, "batch heads slots"],
    controls: Float[Tensor, "batch heads controls"],
) -> Float[Tensor, "batch heads slots"]:
    """Equations 5 to 9: match by content, blend with the previous focus, shift, and sharpen."""
    softplus = nn.functional.softplus
    key, strength, gate, shift, sharpness = controls.split(
        [memory.shape[-1], *ADDRESS_CONTROLS], -1
    )
    content = match_content(memory, key, softplus(strength))
    gated = previous + gate.sigmoid() * (content - previous)
    rolled = torch.stack([gated.roll(step, dims=-1) for step in SHIFTS], dim=-1)
    shifted = (rolled * shift.softmax(dim=-1)[:, :, None]).sum(dim=-1)
    return ((1 + softplus(sharpness)) * (shifted + TINY).log()).softmax(dim=-1)
