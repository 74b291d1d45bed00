"""What a layer is made of, as plain values: a frame, and a list of clauses over heads."""

from collections.abc import Iterator

from torch import nn

from relattice.arc.grids import Colour, Grid
from relattice.arc.parts.base import Frame, Head, Measure, Painter, Part
from relattice.arc.parts.frames.crop import Same
from relattice.arc.parts.heads.actions import Here
from relattice.arc.parts.measures.tables import check_reading
from relattice.arc.parts.poses import Pose
from relattice.arc.scene.scene import scene_of
from relattice.arc.scene.steps import Choice
from relattice.lattice import IDENTITY, Dihedral

QUARTER_TURNS = 4

Paint = Head | Painter | Colour
"""Copy what a head sees, or write a colour, from a table or outright."""


class Relation(Choice):
    IS = "is", 1
    AT_LEAST = "is at least", 1.5
    FOREGROUND = "is foreground", 1


class Condition(Part):
    """A test of one cell. `value` is a colour, a number, or another head to agree with."""

    subject: Head | Measure
    relation: Relation
    value: Head | int = 0
    negated: bool = False

    def validate(self) -> None:
        if isinstance(self.value, int):
            check_reading(self.subject, self.value)


class Clause(Part):
    """Paint the cells that meet all the conditions; a head that sees nothing paints nothing.

    With `turns`, the clause also holds after each quarter turn: weights tied as in a p4
    convolution.
    """

    conditions: tuple[Condition, ...]
    paint: Paint
    turns: bool = False

    def orbit(self) -> Iterator["Clause"]:
        clause = self
        for _ in range(QUARTER_TURNS if self.turns else 1):
            yield clause
            paint = clause.paint if isinstance(clause.paint, int) else clause.paint.turned()
            clause = Clause(tuple(test.turned() for test in clause.conditions), paint)


class Plan(Part):
    """The first clause that paints a cell decides it; `default` takes the rest."""

    frame: Frame = Same()
    clauses: tuple[Clause, ...] = ()
    default: Paint = Here()
    repeats: bool = False
    """Whether the layer is applied again until nothing changes."""

    def parts(self) -> list[Head | Measure]:
        """Every head and measure that the readout uses, once each."""
        used: list[Head | Measure | int] = []
        for clause in self.clauses:
            for turned in clause.orbit():
                used += [part for test in turned.conditions for part in (test.subject, test.value)]
                used.append(turned.paint)
        return [part for part in dict.fromkeys([*used, self.default]) if not isinstance(part, int)]


class Flaw(Part):
    """A cell of a demonstration's output that the rule takes for an outlier. Counted from 0."""

    example: int
    row: int
    column: int
    shown: Colour
    predicted: Colour


class Learned(Part, abstract=True):
    """A layer that gradient descent found. It is defined in `gradient`, which the exact method
    never imports."""

    def layer(self) -> nn.Module:
        raise NotImplementedError


class Program(Part):
    plans: tuple[Plan, ...]
    background: Colour | None
    """None for each input's commonest colour."""
    flaws: tuple[Flaw, ...] = ()
    learned: Learned | None = None
    pose: Pose | Dihedral | None = None
    """The action that turns a grid before the layers. Their output is turned back."""

    def action(self, grid: Grid, background: int) -> Dihedral:
        if isinstance(self.pose, Pose):
            return self.pose.action(scene_of(grid, background))
        return self.pose or IDENTITY

    def validate(self) -> None:
        if not (self.plans or self.learned):
            raise ValueError("expected at least one layer, received none")
