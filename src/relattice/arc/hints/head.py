"""The small trained network between the frozen encoder and the cues."""

from pathlib import Path

import torch
from jaxtyping import Float
from torch import Tensor, nn

from relattice.arc.hints.cues import Cue
from relattice.arc.hints.encoder import Encoded
from relattice.arc.hints.hint import Hint
from relattice.training.checkpoints import Checkpoint

SHIPPED = Path(__file__).with_name("head.safetensors")
CREDIT = (
    "Trained on model-written sentences and on the training half of LARC (Acquaviva et al., "
    "https://github.com/samacqua/LARC, CC BY 4.0), with cues labelled by relattice's solver."
)
FEATURES = 192
INPUT_DROPOUT, FEATURE_DROPOUT = 0.2, 0.1
START_LOGIT = -4.0
"""A sentence gives few of the cues."""


class HintHead(nn.Module):
    """A feature is the most that any token shows of it, so a word counts in any text."""

    centre: Tensor

    def __init__(self, centre: Float[Tensor, " dim"]) -> None:
        """`centre` is the mean of the tokens' vectors."""
        super().__init__()
        self.register_buffer("centre", centre)
        self.features = nn.Linear(len(centre), FEATURES)
        self.cues = nn.Linear(FEATURES, len(Cue))
        nn.init.constant_(self.cues.bias, START_LOGIT)

    def forward(self, texts: Encoded) -> Float[Tensor, "texts cues"]:
        """Logits."""
        kept = nn.functional.dropout(torch.ones_like(self.centre), INPUT_DROPOUT, self.training)
        shown = self.features((texts.states - self.centre) * kept)
        most = torch.segment_reduce(shown, "max", lengths=texts.lengths).relu()
        return self.cues(nn.functional.dropout(most, FEATURE_DROPOUT, self.training))

    @torch.no_grad()
    def read(self, texts: Encoded) -> list[Hint]:
        chances = self.eval()(texts).sigmoid().tolist()
        return list(map(Hint, map(tuple, chances), texts.lengths.tolist()))

    def save(self, path: Path) -> None:
        note = {"cues": [cue.name for cue in Cue], "credit": CREDIT}
        Checkpoint(self.state_dict(), note).save(path)

    @staticmethod
    def load(path: Path = SHIPPED) -> "HintHead":
        tensors, note = Checkpoint.load(path)
        if note.get("cues") != [cue.name for cue in Cue]:
            raise ValueError(f"{path}: not a hint head for the cues of this relattice")
        with torch.device("meta"):  # draws nothing from the user's random generator
            head = HintHead(tensors["centre"])
        head.load_state_dict(tensors, assign=True)
        return head
