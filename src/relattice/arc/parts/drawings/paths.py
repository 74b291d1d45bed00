"""Where a line goes: it stops, bounces, turns or goes round where it meets something."""

import numpy as np

from relattice.arc.grids import Length
from relattice.arc.parts.base import Part
from relattice.arc.parts.drawings.outlets import (
    HEADING,
    OWNER,
    Nozzle,
    Outlet,
    Precedence,
)
from relattice.arc.parts.objects.expressions import Quantity, value
from relattice.arc.scene import walkers
from relattice.arc.scene.objects import objects_in
from relattice.arc.scene.roles import Hue, cells_in, hue_words
from relattice.arc.scene.scene import NOWHERE, Flags, Index, Numbers, Scene, memoized
from relattice.arc.scene.steps import Choice
from relattice.arc.scene.walkers import WAYS, Tracks, walk

LENGTH_BITS = 2
"""For having a length at all."""
MOST_STARTS = 512
"""Each may cross the whole grid many times, and more than this are no lines but texture."""


class Reaction(Choice):
    UNDER = "passes under", 0.5
    OVER = "passes over", 1.5
    STOP = "stops at", 1
    STRIKE = "stops on", 4
    BOUNCE = "bounces off", 2.5
    """A straight line turns to the side with more room."""
    LEFT = "turns left at", 3.5
    RIGHT = "turns right at", 3.5
    DODGE = "takes the shorter way round", 3.5
    DODGE_LEFT = "steps left round", 3.5
    DODGE_RIGHT = "steps right round", 3.5
    SPLIT = "flows both ways round", 3

    @property
    def effect(self) -> int:
        return getattr(walkers, self.name)


STRAIGHT_ON = (Reaction.UNDER, Reaction.OVER, Reaction.STOP)
DODGES = (Reaction.DODGE, Reaction.DODGE_LEFT, Reaction.DODGE_RIGHT, Reaction.SPLIT)
TURNS = (Reaction.BOUNCE, Reaction.LEFT, Reaction.RIGHT)


class Walled(Choice):
    ALL = "the grid's edges", 1.5
    LONG = "the grid's longer edges", 3


class Obstacle(Part):
    colour: Hue
    reaction: Reaction

    def __str__(self) -> str:
        return f"{self.reaction} {hue_words(self.colour)} cells"


class Path(Part):
    """Where a property picks the objects that lines leave, those objects are no obstacles."""

    outlet: Outlet
    reaction: Reaction
    special: tuple[Obstacle, ...] = ()
    walled: Walled | None = None
    length: Quantity | Length | None = None
    returns: bool = False
    """Whether it comes back to its first line after going round something."""
    precedence: Precedence | None = None
    """Without one, a cell belongs to the line that reaches it soonest."""
    BITS = 4

    def __str__(self) -> str:
        usual = f"{self.reaction} {'anything else' if self.special else 'obstacles'}"
        words = f"the line {self.outlet}, which {', '.join([*map(str, self.special), usual])}"
        words += (f" and {self.walled}" if self.walled else "") + " and comes back" * self.returns
        if self.length:
            fixed = isinstance(self.length, int)
            words += f", {self.length} long" if fixed else f", as long as its {self.length}"
        return words + (f" ({self.precedence})" if self.precedence else "")

    @property
    def bits(self) -> float:
        return super().bits + LENGTH_BITS * bool(self.length)

    def effects(self, scene: Scene, sources: Flags) -> Numbers:
        effects = np.full(
            np.add(scene.shape, 2), self.reaction.effect if self.walled else walkers.OUT
        )
        if self.walled is Walled.LONG:
            (effects if scene.shape[0] >= scene.shape[1] else effects.T)[[0, -1]] = walkers.OUT
        inner = effects[1:-1, 1:-1]
        inner[:] = np.where(scene.foreground, self.reaction.effect, walkers.FREE)
        if self.outlet.such and self.reaction is not Reaction.OVER:
            inner[sources] = walkers.UNDER
        for obstacle in self.special:
            inner[cells_in(scene, obstacle.colour) & scene.foreground] = obstacle.reaction.effect
        return effects


@memoized
def launch(scene: Scene, outlet: Outlet) -> tuple[Numbers, Index, Flags] | None:
    """The starts, the cell that each takes its colour from, and the cells of their objects."""
    objects = objects_in(scene, outlet.grouping)
    if objects is None or not 0 < len(starts := outlet.starts(objects)) <= MOST_STARTS:
        return None
    found, owner = objects.found[0], starts[:, OWNER]
    cells = scene.at(*starts[:, :2].T.copy())
    own = (found.labels.ravel()[cells] == owner) & (outlet.nozzle is not Nozzle.MIDDLE)
    inks = np.where(own, cells, found.cell_of(objects.colour)[owner])
    labels = np.append(found.labels, NOWHERE)
    while outlet.nozzle is Nozzle.MARK:  # its line comes out on the far side of its own object
        ahead = starts[:, :2] + WAYS[starts[:, HEADING]]
        if not (inside := labels[scene.at(*ahead.T.copy())] == owner).any():
            break
        starts[inside, :2] = ahead[inside]
    return starts, inks, np.append(outlet.chosen(objects), False)[found.labels]


@memoized
def tracks(scene: Scene, path: Path) -> Tracks | None:
    if (launched := launch(scene, path.outlet)) is None:
        return None
    (starts, _, sources), objects = launched, objects_in(scene, path.outlet.grouping)
    assert objects
    owners, ranks = starts[:, OWNER], np.zeros(len(starts), np.int64)
    if isinstance(path.length, Quantity):
        lengths = value(objects, path.length)[owners]
    else:
        lengths = np.full(len(starts), path.length or len(WAYS) * scene.grid.size)
    if path.precedence:
        ranks = path.precedence.ranks(objects, owners, starts[:, HEADING])
    table = np.column_stack([starts[:, :OWNER], lengths, ranks])
    return walk(scene, path.effects(scene, sources), table, path.returns)
