"""From a user's sentence to a hint, with T5 and the head that the package ships."""

from functools import cache

from relattice.arc.hints.encoder import T5_SMALL, TextEncoder
from relattice.arc.hints.head import HintHead
from relattice.arc.hints.hint import Hint


def read_hint(text: str, encoder: str = T5_SMALL) -> Hint:
    """`encoder` may name a folder with a copy of t5-small. It is loaded once in a process."""
    if not isinstance(text, str) or not any(map(str.isalnum, text)):
        raise ValueError(f"hint: expected some words, received {text!r:.40}")
    encode, head = _loaded(encoder)
    encoded = encode([text])
    if (dim := encoded.states.shape[1]) != len(head.centre):
        raise ValueError(
            f"{encoder}: expected {T5_SMALL}, {len(head.centre)} wide, received a width of {dim}"
        )
    return head.read(encoded)[0]


def as_hint(hint: str | Hint) -> Hint:
    return hint if isinstance(hint, Hint) else read_hint(hint)


@cache
def _loaded(encoder: str) -> tuple[TextEncoder, HintHead]:
    return TextEncoder.load(encoder), HintHead.load()
