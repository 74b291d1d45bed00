"""How hard the solver tries, counted in work so that results do not depend on the machine."""

import time
from collections.abc import Iterable
from dataclasses import dataclass, replace
from enum import Enum, auto
from math import inf
from typing import TypeVar

from relattice.arc.parts import drawings, frames, heads, layouts, measures, objects  # noqa: F401  (registered)
from relattice.arc.parts.base import FAMILIES, Part
from relattice.arc.scene.demonstrations import Demonstrations
from relattice.lattice import Dihedral

Kind = TypeVar("Kind", bound=Part)

ORDINARY_CELLS = 4000
"""Tasks with more output cells than this get more work, in proportion."""
LEAST_SCANNING = 25
"""Work that every table gets, since one that is made and not scanned is wasted."""


class Change(Enum):
    """What a retry may change about a task, other than turning all its grids alike."""

    POSE = auto()
    BACKGROUND = auto()
    LEAVE_ONE_OUT = auto()


@dataclass(frozen=True)
class Rivals:
    """How many to keep of the choices that the examples cannot tell apart."""

    defaults: int
    """Heads that give the targets by themselves."""
    frames: int
    """Other frames that draw the same canvases."""
    parts: int
    """Other paints or conditions, for each one in a clause."""
    lists: int
    """Complete lists of clauses for one layer."""
    rules: int
    past_frames: bool
    """Whether to try heads on a canvas that is right as it is, such as a symmetric crop."""


FEW_RIVALS = Rivals(defaults=6, frames=6, parts=3, lists=8, rules=40, past_frames=False)
MANY_RIVALS = Rivals(defaults=40, frames=40, parts=12, lists=48, rules=250, past_frames=True)
HINT_SLACK, HINT_WORK = 8.0, 1.5
"""A hint can favour a rule that is not the shortest, so the search goes this many bits further,
with this many times the work."""


@dataclass(frozen=True)
class Effort:
    work: float
    """In units of about a millisecond of one core."""
    layers: int
    """Most layers that paint; those that only frame come on top."""
    frames: int
    lists: int
    """Width of the beam over lists of clauses."""
    clauses: int
    """Ways to extend each list."""
    paints: int
    """Paints tried for each clause."""
    conditions: int
    """Width of the beam over a clause's conditions."""
    described: int
    """Heads for which conditions may also ask about the cell attended to."""
    overlays: int
    """Heads tried as a rough first layer."""
    slack: float
    """Bits past the best rule within which rivals are still sought."""
    arrangements: int = 2
    """Searches for acts on objects: on the input, on other canvases, or after a layer."""
    placements: int = 3000
    """Tried in each."""
    leads: int = 12
    """Placements, each with an ink, for which the objects to act on are sought."""
    mutated: int = 3
    """Rules, of different families, whose mutants are tried."""
    retries: "tuple[tuple[Change | Dihedral, Effort], ...]" = ()
    """Further searches, of the task turned or changed, that are made while the answer is unsure."""
    costly_layers: int = 1
    """The first layers, those that only frame included, that may use costly families."""
    turns: bool = True
    """Whether a clause may be tied over the four quarter turns."""
    repeats: bool = True
    """Whether a layer may repeat to a fixed point."""
    without: frozenset[type[Part]] = frozenset()
    """Families to leave out, for ablations."""
    rivals: Rivals = FEW_RIVALS

    def widened(self) -> "Effort":
        """For a search whose rules a hint will choose among. It is the same for every hint.

        A hint speaks of the task as given, so the first retry takes the place of them all.
        """
        if self.retries:
            return self.retries[0][1].widened()
        work, slack = self.work * HINT_WORK, self.slack + HINT_SLACK
        return replace(self, work=work, slack=slack, rivals=MANY_RIVALS)

    def families(self, kind: type[Kind]) -> list[type[Kind]]:
        """In an order that does not depend on which module happened to be imported first."""
        return [family for _, family in sorted(FAMILIES.items()) if issubclass(family, kind)]

    def allowed(self, parts: Iterable[Kind]) -> list[Kind]:
        return [part for part in parts if not (self.without and part.uses(self.without))]

    def propose(self, families: Iterable[type[Kind]], demos: Demonstrations) -> list[Kind]:
        return self.allowed(part for family in families for part in family.propose(demos))


DEFAULT = Effort(
    work=400,
    layers=3,
    frames=2,
    lists=3,
    clauses=3,
    paints=8,
    conditions=6,
    described=2,
    overlays=1,
    slack=5,
)
LOW = replace(DEFAULT, work=60, arrangements=1, placements=300, leads=6, mutated=0, costly_layers=0)
DEEP = replace(
    DEFAULT,
    work=3600,
    frames=3,
    lists=5,
    overlays=5,
    slack=20,
    arrangements=8,
    placements=6000,
    leads=24,
    costly_layers=2,
    rivals=replace(FEW_RIVALS, defaults=12, parts=6, lists=16, rules=100),
)
RETRIES: tuple[tuple[Change | Dihedral, Effort], ...] = (
    (Dihedral(transpose=True, flip_rows=True, flip_columns=True), DEEP),
    (Change.BACKGROUND, DEFAULT),
    (Change.POSE, DEFAULT),
    (Change.LEAVE_ONE_OUT, replace(DEFAULT, costly_layers=2)),
)
EFFORTS = {
    "low": LOW,
    "default": DEFAULT,
    "high": replace(DEFAULT, retries=RETRIES),
}


def deadline_in(seconds: float | None) -> float:
    return inf if seconds is None else time.monotonic() + seconds


class Budget:
    """The work left on one task. The prices were fitted to measured times."""

    def __init__(self, effort: Effort, cells: int, deadline: float) -> None:
        self.effort, self.deadline = effort, deadline
        self.scale = max(1, cells / ORDINARY_CELLS)
        self.left, self.floor = effort.work * self.scale, 0.0
        self.timed_out = False

    @property
    def late(self) -> bool:
        """Whether the deadline has passed. Who asks must then stop, so it is noted as a cut."""
        self.timed_out = time.monotonic() > self.deadline
        return self.timed_out

    @property
    def spent(self) -> bool:
        return self.left <= 0 or self.late

    @property
    def overdrawn(self) -> bool:
        """Whether even the table that is already paid for may be scanned no more."""
        return self.left <= self.floor or self.late

    def renew(self) -> None:
        self.left, self.floor = LEAST_SCANNING * self.scale, 0.0

    def scanned(self, counted: int) -> None:
        self.left -= 0.2 + 1.5e-8 * counted

    def tabulated(self, parts: int, examples: int, cells: int) -> None:
        self.left -= parts * (9e-3 * examples + 1.5e-5 * cells)
        self.floor = min(0, self.left - LEAST_SCANNING * self.scale)

    def framed(self, count: int, examples: int) -> None:
        self.left -= 0.8 + 1e-2 * count * examples

    def predicted(self, passes: int) -> None:
        self.left -= 0.1 + 0.15 * passes
