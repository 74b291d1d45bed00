"""Lines that objects draw: their colours, and the choice of those that the examples show."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import compress, product, starmap

import numpy as np

from relattice.arc.grids import Length
from relattice.arc.parts.base import Head, Measure
from relattice.arc.parts.drawings.evidence import LOOK_AHEAD, drawn_ahead, outlets, rivals
from relattice.arc.parts.drawings.outlets import (
    HEADING,
    OWNER,
    Nozzle,
    Outlet,
    Precedence,
)
from relattice.arc.parts.drawings.paths import (
    DODGES,
    STRAIGHT_ON,
    TURNS,
    Obstacle,
    Path,
    Reaction,
    Walled,
    launch,
    tracks,
)
from relattice.arc.parts.objects.expressions import Quantity, options, value
from relattice.arc.parts.shortlist import promising, telling, with_variants
from relattice.arc.scene.demonstrations import MOST_COLOURS, Demonstrations
from relattice.arc.scene.grouping import Grouping
from relattice.arc.scene.objects import objects_in, objects_of
from relattice.arc.scene.scene import NOWHERE, Index, Numbers, Scene, memoized
from relattice.arc.scene.steps import Choice
from relattice.arc.scene.walkers import WAYS, Tracks

LEAST_MEASURED = 0.6
"""The share of the lines whose length a number must give for it to be tried."""
DASHES = (2, 3)
ROUNDS, LEAST_SHARE = 3, 0.1
"""A rule often has several kinds of line, or lines and more, so each may explain little."""
MOST_REFINED, MOST_SPECIAL = 2, 2
"""Outlets whose lines may react by the obstacle's colour, and colours that they tell apart."""


class Colouring(Choice):
    START = "", 0
    MAIN = ", in its object's main colour", 2
    MARK = ", in the colour of its object's mark", 2
    MET = ", in the colour that it last met", 2.5
    GOAL = ", in the colour that it is to meet", 2.5
    ARRIVING = ", if it meets one", 2
    PATTERN = ", repeating the colours behind it", 3


class Trail(Head):
    path: Path
    ink: Colouring = Colouring.START
    COSTLY = True

    def __str__(self) -> str:
        return f"{self.path}{self.ink}"

    @classmethod
    def propose(cls, demos: Demonstrations) -> list["Trail"]:
        others = (
            cls(replace(best.path, outlet=outlet), best.ink)
            for best in trails(demos)[:1]
            for outlet in rivals(demos, best.path.outlet)
        )
        return list(dict.fromkeys([*trails(demos), *others]))

    def mask(self, scene: Scene) -> Index:
        walked, launched = tracks(scene, self.path), launch(scene, self.path.outlet)
        objects = objects_in(scene, self.path.outlet.grouping)
        if not (walked and launched and objects):
            return scene.everywhere(NOWHERE)
        starts, inks, _ = launched
        if self.ink in (Colouring.MAIN, Colouring.MARK):
            colours = objects.colour if self.ink is Colouring.MAIN else objects.mark
            inks = objects.found[0].cell_of(colours)[starts[:, OWNER]]
        index = np.append(inks, NOWHERE)[walked.walker]
        match self.ink:
            case Colouring.MET:
                return np.where(walked.met == NOWHERE, index, walked.met)
            case Colouring.GOAL:
                return walked.goal
            case Colouring.ARRIVING:
                return np.where(walked.goal == NOWHERE, NOWHERE, index)
            case Colouring.PATTERN:
                return np.where(index == NOWHERE, NOWHERE, _behind(scene, starts, walked))
        return index


def _behind(scene: Scene, starts: Numbers, walked: Tracks) -> Index:
    """The run of foreground that ends at each start, laid along its line again and again."""
    places = starts[:, :2, None] - WAYS[starts[:, HEADING], :, None] * np.arange(max(scene.shape))
    behind = scene.at(places[:, 0].copy(), places[:, 1].copy())
    runs = np.logical_and.accumulate(scene.shows[behind], 1).sum(1)
    return behind[walked.walker, -walked.steps % runs.clip(1)[walked.walker]]


@memoized
def trails(demos: Demonstrations) -> list[Trail]:
    """A path is chosen first for where it goes, and then for its colours."""

    def best(paths: Iterable[Path], rounds: int = ROUNDS) -> list[Path]:
        return [trail.path for trail in promising(demos, map(Trail, paths), rounds, LEAST_SHARE)]

    paths = [path for outlet in outlets(demos, False) for path in _straight(demos, outlet)]
    for rank, outlet in enumerate(outlets(demos, True)):
        paths += _reacting(demos, outlet)
        path = Path(outlet, Reaction.STOP)
        # Each round gives one more colour, of those that stop the line, a reaction of its own.
        while rank < MOST_REFINED and len(path.special) < MOST_SPECIAL:
            obstacles = starmap(Obstacle, product(_stoppers(demos, path), Reaction))
            tried = [replace(path, special=(*path.special, each)) for each in obstacles]
            found = promising(demos, map(Trail, [path, *tried]), share=0) if tried else []
            if not found or found[0].path == path:
                break
            path = found[0].path
            paths += [replace(path, reaction=reaction) for reaction in Reaction]
    inked = (Trail(path, ink) for path in best(paths) for ink in _inks(path.outlet))
    return with_variants(demos, promising(demos, inked, ROUNDS, LEAST_SHARE), _stacked)


def _stacked(trail: Trail) -> Iterator[Trail]:
    return (Trail(replace(trail.path, precedence=each), trail.ink) for each in Precedence)


def _inks(outlet: Outlet) -> list[Colouring]:
    mixed = outlet.grouping is Grouping.OBJECT
    idle = [Colouring.MARK] * (not mixed or outlet.nozzle is Nozzle.MARK) + [Colouring.MAIN] * (
        not mixed
    )
    return [ink for ink in Colouring if ink not in idle]


def _stoppers(demos: Demonstrations, path: Path) -> list[int]:
    """The colours that stop the path, if the examples' changes go on from where it stops."""
    colours: set[int] = set()
    for number in telling(demos):
        scene, changed = demos.scenes[number], demos.changed[number]
        if (walked := tracks(scene, path)) and (changed & (walked.walker == NOWHERE)).any():
            colours |= set(scene.cells[walked.goal[walked.goal != NOWHERE]].tolist())
    colours -= {obstacle.colour for obstacle in path.special}
    return sorted(colours) if len(colours) <= MOST_COLOURS else []


def _reacting(demos: Demonstrations, outlet: Outlet) -> Iterator[Path]:
    """The paths that treat all obstacles alike."""
    turns = _stoppers(demos, Path(outlet, Reaction.STOP))
    yield from (Path(outlet, reaction) for reaction in (Reaction if turns else STRAIGHT_ON))
    yield from (Path(outlet, dodge, returns=True) for dodge in (DODGES if turns else ()))
    yield from (Path(outlet, turn, walled=Walled.ALL) for turn in TURNS)
    yield Path(outlet, Reaction.BOUNCE, walled=Walled.LONG)


def _straight(demos: Demonstrations, outlet: Outlet) -> Iterator[Path]:
    """The whole line, which a clause may cut short or dash, and those that have a length."""
    yield Path(outlet, Reaction.UNDER)
    objects = objects_of(demos, outlet.grouping)
    assert objects
    starts = outlet.starts(objects)
    runs = drawn_ahead(demos, objects, starts)[0]
    usual = int(np.bincount(runs).argmax())
    if 1 < usual == runs.max() < LOOK_AHEAD:
        yield Path(outlet, Reaction.UNDER, length=usual)
    if runs.min() < runs.max():
        lengths = options(objects, Quantity)
        given = np.array([value(objects, length) for length in lengths])[:, starts[:, OWNER]]
        fitting = (given.clip(max=LOOK_AHEAD) == runs).mean(1) >= LEAST_MEASURED
        yield from (Path(outlet, Reaction.UNDER, length=n) for n in compress(lengths, fitting))


class Travelled(Measure):
    """Steps along a line, from 1; `NOWHERE` off it."""

    path: Path
    modulo: Length | None = None
    COSTLY = True

    def __str__(self) -> str:
        return f"the steps along {self.path}" + (f", modulo {self.modulo}" if self.modulo else "")

    @classmethod
    def propose(cls, demos: Demonstrations) -> Iterator["Travelled"]:
        for path in dict.fromkeys(trail.path for trail in trails(demos)):
            yield from (cls(path, modulo) for modulo in (None, *DASHES))

    def read(self, scene: Scene) -> Numbers:
        if (walked := tracks(scene, self.path)) is None:
            return scene.everywhere(NOWHERE)
        steps = walked.steps
        return np.where(steps < 0, NOWHERE, steps % self.modulo) if self.modulo else steps
