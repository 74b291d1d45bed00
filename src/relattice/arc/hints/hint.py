"""A sentence as the solver uses it: the chance that it gives each cue."""

from collections.abc import Iterable, Set
from dataclasses import dataclass

from relattice.arc.hints.cues import Cue

# Chosen by cross-validation on LARC's training half.
SENTENCE_BITS = 31.0
"""A sure cue takes this, over the root of the text's length, off a rule: 13 bits in a hint of six
tokens and 4 in a paragraph, which says much in passing."""
CUE_BITS = 1.0
"""Each cue of a rule costs this, so that a rule gains nothing by having many."""
NUMBER = {cue: number for number, cue in enumerate(Cue)}


@dataclass(frozen=True)
class Hint:
    """`read_hint` makes one from a text. `Hint()` says nothing."""

    chances: tuple[float, ...] = (0.0,) * len(Cue)
    """In the order of `Cue`."""
    tokens: int = 1

    @staticmethod
    def of(*cues: Cue) -> "Hint":
        """As sure of these cues as a short sentence is.

        >>> print(Hint.of(Cue.MIRROR, Cue.LEFT_RIGHT))
        mirror, left-right
        """
        return Hint(tuple(float(cue in cues) for cue in Cue), tokens=4 + len(cues))

    def __str__(self) -> str:
        return ", ".join(self.besides(frozenset())) or "nothing that the solver knows"

    def besides(self, cues: Set[Cue]) -> list[str]:
        """In words, what it asks for that is not among `cues`."""
        return [cue.value for cue in Cue if self.chances[NUMBER[cue]] > 0.5 and cue not in cues]

    def favour(self, cues: Iterable[Cue]) -> float:
        """The bits that it takes off a rule with these cues."""
        numbers = sorted(map(NUMBER.__getitem__, cues))  # a set's order would change the rounding
        sure = SENTENCE_BITS / self.tokens**0.5
        return sum(sure * self.chances[number] - CUE_BITS for number in numbers)
