"""LatFormer's four experts: which actions each one's gates choose among."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

from relattice.lattice.action import Action
from relattice.lattice.dihedral import IDENTITY, ROTATIONS, Dihedral
from relattice.lattice.scaling import Downscale, Upscale
from relattice.lattice.shapes import Shape
from relattice.lattice.simplification import effect
from relattice.lattice.translation import Translation

# A shift this far along both axes still keeps more than half of the lattice.
SHORT_SHARE = 1 / 4


class Expert(ABC):
    """A family of actions, as steps that apply one after another.

    A step either turns or mirrors the lattice, or moves along one axis. Steps of the first kind
    apply before all others.
    """

    rest: ClassVar[float] = 0.5
    """The share of each gate that starts out on the identity."""

    @abstractmethod
    def steps(self, shape: Shape) -> Sequence[Sequence[Action]]:
        """For each step, the actions that it may take besides leaving the lattice as it is."""


@dataclass(frozen=True)
class TranslationExpert(Expert):
    """Any translation, with a gate per axis. It may wrap around or not, unless `cyclic` says.

    Examples that push nothing over the edge fit both. A short move is then taken for a shift,
    and a long one for a roll: a shift loses ever more of the lattice, and a roll nothing.
    """

    cyclic: bool | None = None
    # Spread out: a shift along one axis gets a gradient only through the right one on the other.
    rest: ClassVar[float] = 0.1

    def steps(self, shape: Shape) -> Sequence[Sequence[Action]]:
        return [
            [Translation(offset, 0, cyclic) for offset, cyclic in self._moves(shape[0])],
            [Translation(0, offset, cyclic) for offset, cyclic in self._moves(shape[1])],
        ]

    def _moves(self, size: int) -> list[tuple[int, bool]]:
        rolls = [(offset, True) for offset in range(-((size - 1) // 2), size // 2 + 1)]
        shifts = [(offset, False) for offset in range(1 - size, size)]
        short = [move for move in shifts if abs(move[0]) <= SHORT_SHARE * size]
        moves = dict.fromkeys(short + rolls + shifts)
        return [move for move in moves if self.cyclic in (None, move[1])]


@dataclass(frozen=True)
class RotationExpert(Expert):
    """Rotations about the centre. Only a square lattice takes quarter turns."""

    def steps(self, shape: Shape) -> Sequence[Sequence[Action]]:
        return [ROTATIONS]


@dataclass(frozen=True)
class ReflectionExpert(Expert):
    """Mirror images along each axis. The diagonal ones need a rotation expert too."""

    def steps(self, shape: Shape) -> Sequence[Sequence[Action]]:
        return [[Dihedral(flip_rows=True)], [Dihedral(flip_columns=True)]]


@dataclass(frozen=True)
class ScalingExpert(Expert):
    """Up- and downscaling about the top left corner, with a gate per axis."""

    max_factor: int = 5  # The range of the synthetic tasks of Atzeni et al. (2023).
    # Mostly at rest, or it would blur what the translation gates see.
    rest: ClassVar[float] = 0.8

    def __post_init__(self) -> None:
        if self.max_factor < 2:
            raise ValueError(f"max_factor: expected at least 2, received {self.max_factor}")

    def steps(self, shape: Shape) -> Sequence[Sequence[Action]]:
        factors = range(2, self.max_factor + 1)
        return [
            [scale(factor, 1) for scale in (Upscale, Downscale) for factor in factors],
            [scale(1, factor) for scale in (Upscale, Downscale) for factor in factors],
        ]


EXPERTS = (RotationExpert(), ReflectionExpert(), ScalingExpert(), TranslationExpert())
"""All four, in the order in which they apply: a shift reads as it looks in the output."""


def split_experts(
    experts: Sequence[Expert], shape: Shape
) -> tuple[tuple[Dihedral, ...], list[tuple[Expert, Sequence[Action]]]]:
    """The distinct orientations that the experts reach, identity first, and their other steps."""
    orientations, others = [IDENTITY], []
    for expert in experts:
        for step in expert.steps(shape):
            turns = [action for action in step if isinstance(action, Dihedral)]
            if len(turns) == len(step):
                orientations += [turn @ earlier for turn in turns for earlier in orientations]
            else:
                others.append((expert, step))
    distinct: dict[tuple, Dihedral] = {}
    for orientation in orientations:
        if orientation.output_shape(shape) == shape:
            distinct.setdefault(effect([orientation], shape), orientation)
    return tuple(distinct.values()), others
