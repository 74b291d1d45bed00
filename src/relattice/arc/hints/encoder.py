"""A frozen T5 encoder, which turns texts into a vector for each token."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import torch
from jaxtyping import Float, Int
from torch import Tensor

from relattice.extras import require
from relattice.pretrained import load_tokenizer, load_weights

T5_SMALL = "google-t5/t5-small"
MOST_TOKENS = 512
"""The length that T5 was trained on. A longer text is cut."""
STATE_LENGTH = 3.4
"""The mean length of t5-small's last states."""
BATCH_SIZE = 16
"""Texts are sorted by length, so that batches this small hold next to no padding."""


class Encoded(NamedTuple):
    """The tokens of several texts, end to end."""

    states: Float[Tensor, "tokens dim"]
    lengths: Int[Tensor, " texts"]

    @staticmethod
    def of(texts: Sequence[Tensor]) -> "Encoded":
        return Encoded(torch.cat(list(texts)), torch.tensor([len(text) for text in texts]))

    def texts(self) -> Sequence[Tensor]:
        return self.states.split(self.lengths.tolist())


class TextEncoder:
    def __init__(self, tokenizer: Any, transformer: Any) -> None:
        self.tokenizer, self.transformer = tokenizer, transformer.eval()

    @staticmethod
    def load(name: str = T5_SMALL) -> "TextEncoder":
        """From the hub, once, or from a folder."""
        kind = require("transformers").T5EncoderModel
        try:
            return TextEncoder(load_tokenizer(name), load_weights(kind, name))
        except (OSError, ValueError) as error:
            cause = str(error).partition("\n")[0]
            raise OSError(f"cannot load {name}, which reads hints: {cause}") from error

    @torch.no_grad()
    def __call__(self, texts: Sequence[str]) -> Encoded:
        """A token's vector is its last state plus its embedding, which tells the word itself more
        plainly. Case, spacing and a final full stop make no difference."""
        plain = [" ".join(text.lower().split()).rstrip(" .!") for text in texts]
        distinct = sorted(set(plain), key=lambda text: (len(text), text))
        states = {}
        for start in range(0, len(distinct), BATCH_SIZE):
            batch = distinct[start : start + BATCH_SIZE]
            tokens = self.tokenizer(
                batch, padding=True, truncation=True, max_length=MOST_TOKENS, return_tensors="pt"
            )
            last = self.transformer(tokens.input_ids, tokens.attention_mask).last_hidden_state
            words = torch.nn.functional.normalize(self.transformer.shared(tokens.input_ids), dim=-1)
            both = last + STATE_LENGTH * words
            for text, vectors, real in zip(batch, both, tokens.attention_mask, strict=True):
                states[text] = vectors[real.bool()]
        return Encoded.of([states[text] for text in plain])
