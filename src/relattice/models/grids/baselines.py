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
    """A kind of network from grids to grids, and the way to train it."""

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
        model: nn.Module | None = None,
    ) -> nn.Module:
        """A new model, trained on these pairs and left in eval mode, on their device.

        Cells of `outputs` that hold -100 do not count. Only an `augmented` baseline permutes
        `colours`; the others take all pairs in each step, if a batch holds as many.
        A `model` from an earlier call is trained further, in place of a new one.
        """
        whole = len(inputs) <= batch_size and not self.augmented

        def draw(count: int, generator: torch.Generator) -> Examples:
            chosen = torch.randint(len(inputs), (count,), generator=generator)
            pairs = (inputs, outputs) if whole else (inputs[chosen], outputs[chosen])
            x, y = permute_colours(pairs, colours, generator) if self.augmented else pairs
            return self.examples(x, y)

        schedule = Schedule(
            steps,
            batch_size,
            self.learning_rate,
            clip=GRADIENT_LIMIT,
            mixed_precision=mixed_precision,
        )
        with torch.random.fork_rng(devices=[]):
            torch.default_generator.manual_seed(seed)
            if model is None:
                model = self.model((inputs.shape[1], inputs.shape[2]), vocab).to(inputs.device)
            train(model, draw, schedule, seed=seed, alone=True)
        return model.eval()

    def examples(self, inputs: Tensor, outputs: Tensor) -> Examples:
        """The pairs as the network takes them in training, where a PixelCNN reads the outputs."""
        return Examples((inputs, outputs) if self.model is PixelCNN else (inputs,), outputs)


BASELINES = {
    "cnn": Baseline(CNN, 1e-2),
    "absolute-attention": Baseline(AbsoluteAttention, 4e-2),
    "relative-attention": Baseline(RelativeAttention, 4e-2),
    "pixelcnn": Baseline(PixelCNN, 1e-2),
    "transformer": Baseline(Transformer, 3e-2),
    "augmented-transformer": Baseline(Transformer, 3e-2, augmented=True),
    "dnc": Baseline(DNC, 3e-2),
}
"""The networks that LatFormer is compared with. Their sizes are ours.

| name | network |
| --- | --- |
| `transformer` | Two layers of width 32, with learned embeddings of rows and columns. |
| `augmented-transformer` | The same, with the colours permuted afresh in every example. |
| `absolute-attention` | One such layer. |
| `relative-attention` | One layer with a learned bias for each offset, and no other positions. |
| `cnn` | Residual convolutions, dilated until each cell sees all others. |
| `pixelcnn` | That CNN conditions a gated PixelCNN, which decodes cell by cell. |
| `dnc` | A Differentiable Neural Computer that reads a row at each step. |

```python
x = torch.randint(3, (64, 2, 4))
model = BASELINES["transformer"].fit(
    x, x.flip(-1), vocab=3, colours=range(3), steps=80, batch_size=16
)
logits = model(x)  # [batch, vocab, height, width]
```
"""
