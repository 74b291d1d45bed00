"""The length of a canvas's side, as a function of the input."""

from collections.abc import Iterator
from fractions import Fraction

from relattice.arc.grids import Length
from relattice.arc.parts.base import Part
from relattice.arc.scene.demonstrations import Demonstrations
from relattice.arc.scene.grouping import Grouping
from relattice.arc.scene.roles import Role, cells_in
from relattice.arc.scene.scene import Scene, memoized
from relattice.arc.scene.segments import segments
from relattice.arc.scene.steps import Choice

LARGEST_TERM = 6
"""Of a ratio's numerator and denominator."""


class Side(Choice):
    OWN = "own side", 0
    NONE = "", 1
    OTHER = "other side", 2.5
    SHORTER = "the shorter side", 3
    LONGER = "the longer side", 3

    def of(self, scene: Scene, axis: int) -> int:
        own, other = scene.shape[axis], scene.shape[1 - axis]
        match self:
            case Side.NONE:
                return 1
            case Side.OWN:
                return own
            case Side.OTHER:
                return other
            case Side.SHORTER:
                return min(own, other)
            case Side.LONGER:
                return max(own, other)


class Count(Choice):
    NONE = "", 0
    SIDE = "itself", 3
    COLOURS = "the number of foreground colours", 3.5
    CELLS = "the number of foreground cells", 4
    PIECES = "the number of pieces", 4.5
    RAREST = "the number of cells in the rarest colour", 5
    BLANKS = "the number of background cells", 5

    def of(self, scene: Scene, axis: int) -> int:
        match self:
            case Count.NONE:
                return 1
            case Count.SIDE:
                return scene.shape[axis]
            case Count.COLOURS:
                return segments(scene, Grouping.COLOUR).count
            case Count.CELLS:
                return int(scene.foreground.sum())
            case Count.PIECES:
                return segments(scene, Grouping.PIECE).count
            case Count.RAREST:
                return int(cells_in(scene, Role.RAREST).sum())
            case Count.BLANKS:
                return int(scene.histogram[scene.background])


class Extent(Part):
    """`side × count × times ÷ over + plus`"""

    side: Side
    count: Count = Count.NONE
    times: int = 1
    over: Length = 1
    plus: int = 0
    BITS = -3  # a factor of 1 says nothing

    def __str__(self) -> str:
        factors = [str(self.side), str(self.count), str(self.times) if self.times > 1 else ""]
        words = " × ".join(filter(None, factors)) or "1"
        words += f" ÷ {self.over}" if self.over > 1 else ""
        return words + (f" {'+' if self.plus > 0 else '−'} {abs(self.plus)}" if self.plus else "")

    def words(self, axis: int) -> str:
        """With the input's height and width for its own side and the other."""
        own, other = ("width", "height") if axis else ("height", "width")
        return str(self).replace(Side.OWN.words, own).replace(Side.OTHER.words, other)

    @property
    def static(self) -> bool:
        return self.count in (Count.NONE, Count.SIDE)

    def of(self, scene: Scene, axis: int) -> int:
        return _base(scene, self.side, self.count, axis) * self.times // self.over + self.plus


@memoized
def _base(scene: Scene, side: Side, count: Count, axis: int) -> int:
    return side.of(scene, axis) * count.of(scene, axis)


def extents(demos: Demonstrations, axis: int) -> list[Extent]:
    """The extents that give every target's side, shortest description first."""
    return sorted(_fitting(demos, axis), key=lambda extent: extent.bits)


def _fitting(demos: Demonstrations, axis: int) -> Iterator[Extent]:
    wanted = [target.shape[axis] for target in demos.targets]
    if len(set(wanted)) == 1:
        yield Extent(Side.NONE, times=wanted[0])
    forms: list[tuple[Side, Count]] = [(side, Count.NONE) for side in Side if side is not Side.NONE]
    forms += [(side, count) for count in list(Count)[1:] for side in (Side.OWN, Side.NONE)]
    for side, count in forms:
        bases = [_base(scene, side, count, axis) for scene in demos.scenes]
        if not bases[0]:
            continue
        ratios = {Fraction(wanted[0], bases[0]): None, Fraction(1): None}
        if len(set(bases)) > 1:
            ratios |= dict.fromkeys(map(Fraction, (2, 3, 4, 0.5)))
        elif count not in (Count.NONE, Count.SIDE):
            continue
        for ratio in ratios:
            times, over = ratio.as_integer_ratio()
            rests = {goal - base * times // over for base, goal in zip(bases, wanted, strict=True)}
            if len(rests) == 1 and max(times, over) <= LARGEST_TERM:
                yield Extent(side, count, times, over, rests.pop())
