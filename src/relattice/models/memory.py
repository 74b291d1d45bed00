"""What the Neural Turing Machine and the Differentiable Neural Computer do alike."""

from jaxtyping import Float
from torch import Tensor, nn

# Keeps the logarithm of a weight, and a cosine with an empty slot, finite.
TINY = 1e-6


def match_content(
    memory: Float[Tensor, "batch slots dim"],
    keys: Float[Tensor, "batch heads dim"],
    strengths: Float[Tensor, "batch heads 1"],
) -> Float[Tensor, "batch heads slots"]:
    """A softmax over the slots of their cosines with each key, times the key's strength."""
    unit = nn.functional.normalize
    cosines = unit(keys, dim=-1, eps=TINY) @ unit(memory, dim=-1, eps=TINY).mT
    return (strengths * cosines).softmax(dim=-1)


def overwrite(
    memory: Float[Tensor, "batch slots dim"],
    weights: Float[Tensor, "batch slots 1"],
    erase: Float[Tensor, "batch 1 dim"],
    add: Float[Tensor, "batch 1 dim"],
) -> Float[Tensor, "batch slots dim"]:
    """Erase from each slot and add to it, as far as its weight says. Both come as logits."""
    return memory + weights * (add.tanh() - memory * erase.sigmoid())
