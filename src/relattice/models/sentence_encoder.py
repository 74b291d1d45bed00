"""A Hugging Face encoder that gives a vector for [CLS] and for each span of a sentence."""

from typing import Any

import torch
from jaxtyping import Bool, Float, Int
from torch import Tensor, nn

from relattice.extras import require
from relattice.pretrained import load_weights

# The one encoder that can be timed, or loaded from a run folder, without asking the hub.
BERT_BASE = "google-bert/bert-base-uncased"


class SentenceEncoder(nn.Module):
    """The first token's last state, then each span's mean over its tokens and the last `layers`.

    Spans are compared better a few layers down, where they are less bent toward the pretraining
    task. `parts` picks among these vectors, which are then joined end to end.
    """

    def __init__(self, transformer: Any, layers: int, parts: slice = slice(None)) -> None:
        super().__init__()
        if not 1 <= layers <= (most := transformer.config.num_hidden_layers + 1):
            raise ValueError(f"layers: expected 1 to {most} for this encoder, received {layers}")
        transformer.pooler = None  # unused, and every weight must get a gradient
        self.transformer, self.layers, self.parts = transformer, layers, parts

    def forward(
        self,
        ids: Int[Tensor, "*batch length"],
        real: Bool[Tensor, "*batch length"],
        spans: Bool[Tensor, "*batch spans length"],
    ) -> Float[Tensor, "*batch dim"]:
        length = int(real.sum(-1).max())
        states = self.transformer(
            input_ids=ids.flatten(0, -2)[:, :length].long(),
            attention_mask=real.flatten(0, -2)[:, :length],
            output_hidden_states=True,
        ).hidden_states
        marks = spans.flatten(0, -3)[..., :length]
        shares = marks / marks.sum(-1, keepdim=True).clamp(min=1)
        pooled = shares @ torch.stack(states[-self.layers :]).mean(0)
        vectors = torch.cat([states[-1][:, :1], pooled], dim=1)[:, self.parts]
        return vectors.reshape(*ids.shape[:-1], -1)


def load_transformer(name: str) -> Any:
    return load_weights(require("transformers").AutoModel, name, architecture(name))


def untrained_transformer(name: str) -> Any:
    return require("transformers").AutoModel.from_config(
        architecture(name), trust_remote_code=False, dtype=torch.float32
    )


def architecture(name: str) -> Any:
    if name == BERT_BASE:
        return require("transformers").BertConfig()
    config = require("transformers").AutoConfig.from_pretrained(name, trust_remote_code=False)
    if config.is_encoder_decoder:
        raise ValueError(f"{name}: expected an encoder alone, received one with a decoder")
    return config
