"""The baselines by name, each with the way to train it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import torch
from jaxtyping import Int
from torch import Tensor, nn

from relattice.lattice.shapes import Shape
from relattice.models.grids.attention import AbsoluteAttention, RelativeAttention, Transformer
from relattice.models.grids.convolutions import CNN, PixelCNN
from relattice.models.grids.dnc import DNC
from relattice.training.examples import Examples
from relattice.training.loop import train
from relattice.training.recolouring import permute_colours
from relattice.training.schedule import Precision, Schedule

# The rates below are high, for short runs, and one large gradient would undo such a run.
GRADIENT_LIMIT = 1.0


@dataclass(frozen=True)
class Baseline:
    model: Callable[[Shape, int], nn.Module]
    learning_rate: float
    """The best on development grids, for a few hundred steps."""
    augmented: bool = False

    def fit(
        self,
        inputs: Int[Tensor, "batch height width"],
        outputs: Int[Tensor, "batch height width"],
        *,
        vocab: int,
        colours: Sequence[int],
        steps: int,
        batch_size: int,
        seed: int = 0,
        mixed_precision: Precision = "no",
    ) -> nn.Module:
        """A new model, trained on these pairs and left in eval mode, on their device.

        Cells of `outputs` that hold -100 do not count. Only an `augmented` baseline permutes
        `colours`; the others take all pairs in each step, if a batch holds as many.
        """
        whole = len(inputs) <= batch_size and not self.augmented

        def draw(count: int, generator: torch.Generator) -> Examples:
            chosen = torch.randint(len(inputs), (count,), generator=generator)
            pairs = (inputs, outputs) if whole else (inputs[chosen], outputs[chosen])
            x, y = permute_colours(pairs, colours, generator) if self.augmented else pairs
            return Examples((x, y) if isinstance(model, PixelCNN) else (x,), y)

        schedule = Schedule(
            steps,
            batch_size,
            self.learning_rate,
            clip=GRADIENT_LIMIT,
            mixed_precision=mixed_precision,
        )
        with torch.random.fork_rng(devices=[]):
            torch.default_generator.manual_seed(seed)
            model = self.model((inputs.shape[1], inputs.shape[2]), vocab).to(inputs.device)
            train(model, draw, schedule, seed=seed, alone=True)
        return model.eval()


BASELINES = {
    "cnn": Baseline(CNN, 1e-2),
    "absolute-attention": Baseline(AbsoluteAttention, 4e-2),
    "relative-attention": Baseline(RelativeAttention, 4e-2),
    "pixelcnn": Baseline(PixelCNN, 1e-2),
    "transformer": Baseline(Transformer, 3e-2),
    "augmented-transformer": Baseline(Transformer, 3e-2, augmented=True),
    "dnc": Baseline(DNC, 3e-2),
}
