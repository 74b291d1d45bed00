"""`LatticeAttention` inside `nn.TransformerEncoder`, in the place of PyTorch's own layer."""

import torch
import tyro
from torch import Tensor, nn
from torch.utils.data import TensorDataset

from relattice import LatticeAttention, compare

SIDE, COLOURS, DIM, HEADS = 4, 4, 32, 4
CELLS, MARKER = SIDE * SIDE, COLOURS


class Classifier(nn.Module):
    def __init__(self, layer: nn.Module) -> None:
        super().__init__()
        self.colours = nn.Embedding(COLOURS + 1, DIM)
        self.positions = nn.Parameter(torch.randn(CELLS, DIM))
        # Nested tensors are for PyTorch's own layer alone.
        self.encoder = nn.TransformerEncoder(layer, num_layers=1, enable_nested_tensor=False)
        self.head = nn.Linear(DIM, COLOURS)

    def forward(self, cells: Tensor) -> Tensor:
        """`cells` is `[batch, cells]`, row by row."""
        return self.head(self.encoder(self.colours(cells) + self.positions)[cells == MARKER])


def grids(count: int, rows: range) -> TensorDataset:
    """Random colours, with a marker in one of `rows`. The label is the colour to its right."""
    cells, each = torch.randint(COLOURS, (count, CELLS)), torch.arange(count)
    row, column = torch.randint(rows.start, rows.stop, (count,)), torch.randint(SIDE - 1, (count,))
    cells[each, SIDE * row + column] = MARKER
    return TensorDataset(cells, cells[each, SIDE * row + column + 1])


def main(steps: int = 200, seeds: int = 5) -> None:
    """Train with the marker in the upper half, and test with it in the lower half."""
    torch.manual_seed(0)
    upper, lower = range(SIDE // 2), range(SIDE // 2, SIDE)
    comparison = compare(
        Classifier,
        lambda: LatticeAttention(DIM, HEADS, shape=(SIDE, SIDE)),
        train=grids(5000, upper),
        test=grids(500, upper),
        shifted=grids(500, lower),
        steps=steps,
        batch_size=32,
        learning_rate=0.02,
        seeds=seeds,
        plain=lambda: nn.TransformerEncoderLayer(DIM, HEADS, 4 * DIM, 0.0, batch_first=True),
        variant="LatticeAttention",
    )
    print(comparison)


if __name__ == "__main__":
    tyro.cli(main)
