"""LatFormer's baselines: models from a grid of tokens to a grid of tokens.

Each is made by `Model(shape, vocab)`, and maps integers `[batch, *shape]` to logits
`[batch, vocab, *shape]`. `BASELINES[name].fit` makes one and trains it.
"""

from relattice.models.grids.baselines import BASELINES, Baseline

__all__ = ["BASELINES", "Baseline"]
