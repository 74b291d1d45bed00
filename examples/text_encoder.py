"""`InLay` after a frozen Hugging Face encoder. Needs the extra `text`."""

from itertools import permutations

import torch
import tyro
from torch import Tensor, nn
from transformers import AutoModel, AutoTokenizer

from relattice import InLay, compare

ANIMALS = "cat dog horse bird fish mouse bear lion wolf sheep goat duck"
VERBS = "take give make know find tell keep bring write read"
# The label is the place of the word that does not repeat.
PATTERNS = ("{0} {1} {1}", "{1} {0} {1}", "{1} {1} {0}")
MAX_TOKENS = 16
WIDTH = 32


class Classifier(nn.Module):
    """Each token's last state is an object."""

    def __init__(self, encoder: nn.Module, layer: nn.Module) -> None:
        super().__init__()
        self.encoder, self.layer = encoder, layer
        self.reader = nn.GRU(encoder.config.hidden_size, WIDTH, batch_first=True)
        self.head = nn.Linear(WIDTH, len(PATTERNS))

    def forward(self, ids: Tensor, real: Tensor) -> Tensor:
        tokens = self.encoder.eval()(input_ids=ids, attention_mask=real).last_hidden_state
        states, _ = self.reader(self.layer(tokens, mask=real))
        return self.head(states[torch.arange(len(ids)), real.sum(1) - 1])


def sentences(words: str) -> list[tuple[str, int]]:
    pairs = permutations(words.split(), 2)
    return [(form.format(*pair), label) for pair in pairs for label, form in enumerate(PATTERNS)]


def main(
    encoder: str = "sentence-transformers/all-MiniLM-L6-v2", steps: int = 200, seeds: int = 5
) -> None:
    """Learn to find the odd word out among animals, and test among verbs."""
    tokenizer = AutoTokenizer.from_pretrained(encoder, padding_side="right")
    frozen = AutoModel.from_pretrained(encoder).requires_grad_(False)

    def collate(examples: list[tuple[str, int]]) -> tuple[Tensor, ...]:
        texts, labels = zip(*examples, strict=True)
        tokens = tokenizer(list(texts), padding=True, return_tensors="pt")
        # The mask is True for real tokens, as the tokenizer's is 1.
        return tokens.input_ids, tokens.attention_mask.bool(), torch.tensor(labels)

    animals = sentences(ANIMALS)
    comparison = compare(
        lambda layer: Classifier(frozen, layer),
        lambda: InLay(frozen.config.hidden_size, MAX_TOKENS, context_norm=True),
        train=[each for index, each in enumerate(animals) if index % 4],
        test=animals[::4],
        shifted=sentences(VERBS),
        steps=steps,
        batch_size=16,
        learning_rate=0.01,
        seeds=seeds,
        collate=collate,
    )
    print(comparison)


if __name__ == "__main__":
    tyro.cli(main)
