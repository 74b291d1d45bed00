"""Learned tables from a few readings to a colour: colour maps, shape classes, fixed patterns."""

from collections.abc import Iterator

import numpy as np

from relattice.arc.grids import COLOUR_COUNT, COLOURS, NO_COLOUR
from relattice.arc.parts.base import Head, Measure, Painter, measure, see
from relattice.arc.parts.heads.actions import Here
from relattice.arc.parts.heads.pools import Vote
from relattice.arc.parts.heads.roles import Ranked
from relattice.arc.parts.heads.source import Before
from relattice.arc.parts.measures.boxes import Offset, Ring
from relattice.arc.parts.measures.objects import Pooled, Whole
from relattice.arc.parts.measures.position import Margin
from relattice.arc.parts.measures.source import Earlier
from relattice.arc.scene.demonstrations import Demonstrations
from relattice.arc.scene.grouping import Grouping
from relattice.arc.scene.roles import Role
from relattice.arc.scene.scene import Numbers, Scene
from relattice.arc.scene.segments import segments
from relattice.arc.scene.steps import DOWN, LEFT, RIGHT, UP
from relattice.arc.scene.traits import Trait
from relattice.arc.scene.votes import Reduction

Key = Head | Measure

ENTRY_BITS = 2.2
UNCONFIRMED_BITS = 5.0
"""Such an entry may only memorise its example. Plain colour maps are exempt: they are common."""
LEAST_ENTRIES, MOST_ENTRIES_A_CHANGE = 2, 0.6
MOST_ENTRIES_SHOWN = 10
KEY_RANGE, MOST_KEYS = 2**15, 4
"""Readings are told apart modulo this range, so that this many fit in one integer."""


class Outline(Measure):
    """A number that stands for the segment's shape. Only tables use it."""

    grouping: Grouping
    BITS = 3

    def __str__(self) -> str:
        return f"its {self.grouping}'s shape"

    def read(self, scene: Scene) -> Numbers:
        found = segments(scene, self.grouping)
        return found.spread(found.outlines[:, 0] % (KEY_RANGE // 2))


class Lookup(Painter):
    """`NO_COLOUR` for readings with no entry."""

    keys: tuple[Key, ...]
    entries: tuple[tuple[int, ...], ...]
    """Each is the keys' readings, and then the colour."""
    unconfirmed: int = 0
    """How many entries a single example vouches for."""

    def __str__(self) -> str:
        words = f"the colour that a table of {len(self.entries)} gives for "
        words += " and ".join(map(str, self.keys))
        if len(self.entries) <= MOST_ENTRIES_SHOWN and not self.uses({Outline}):
            words += f" ({'; '.join(map(self._entry_words, self.entries))})"
        return words

    def _entry_words(self, entry: tuple[int, ...]) -> str:
        readings = (
            (*COLOURS, "missing")[value] if isinstance(key, Head) else str(value)
            for key, value in zip(self.keys, entry, strict=False)
        )
        return f"{', '.join(readings)} → {COLOURS[entry[-1]]}"

    def validate(self) -> None:
        if not (1 <= len(self.keys) <= MOST_KEYS and self.entries):
            raise ValueError(f"expected a table with 1 to {MOST_KEYS} keys and at least one entry")
        for entry in self.entries:
            if len(entry) != len(self.keys) + 1 or not 0 <= entry[-1] < COLOUR_COUNT:
                raise ValueError(f"expected a reading for each key and a colour, received {entry}")
            for key, reading in zip(self.keys, entry, strict=False):
                check_reading(key, reading)

    @property
    def bits(self) -> float:
        doubt = UNCONFIRMED_BITS * self.unconfirmed * (self.keys != (Here(),))
        return 5 + max(key.bits for key in self.keys) + ENTRY_BITS * len(self.entries) + doubt

    @classmethod
    def propose(cls, demos: Demonstrations) -> Iterator["Lookup"]:
        """An entry for each reading that two cells or more show, all with one new colour."""
        target = np.concatenate([target.ravel() for target in demos.targets])
        changed = np.concatenate([changed.ravel() for changed in demos.changed])
        example = demos.example_of_cell
        for keys in _keys(demos):
            readings = np.hstack([_read(scene, keys) for scene in demos.scenes])
            _, first, entry = np.unique(_code(readings), return_index=True, return_inverse=True)
            votes = np.bincount(entry * COLOUR_COUNT + target, minlength=len(first) * COLOUR_COUNT)
            votes = votes.reshape(-1, COLOUR_COUNT)
            agreeing, clashes = votes.max(1), votes.sum(1) - votes.max(1)
            sound = (clashes == 0) | (
                (clashes == 1) & (clashes.sum() == 1)
            )  # one outlier is allowed
            colours = votes.argmax(1)
            useful = np.bincount(entry, changed & (target == colours[entry])) > 0
            kept = np.flatnonzero(sound & useful & (agreeing > 1))
            if LEAST_ENTRIES <= len(kept) <= MOST_ENTRIES_A_CHANGE * demos.errors:
                rows = np.vstack([readings[:, first[kept]], colours[kept]]).T.tolist()
                shared = np.bincount(entry, example != example[first][entry])[kept]
                yield cls(keys, tuple(map(tuple, rows)), int((shared == 0).sum()))

    def read(self, scene: Scene) -> Numbers:
        *readings, colours = np.array(self.entries).T
        matches = _code(_read(scene, self.keys))[:, None] == _code(np.array(readings))
        return np.where(matches.any(1), colours[matches.argmax(1)], NO_COLOUR).reshape(scene.shape)


def check_reading(key: Key, reading: int) -> None:
    """Heads and painters give a colour or none. Other measures give any number."""
    if isinstance(key, Head | Painter) and not 0 <= reading <= NO_COLOUR:
        raise ValueError(f"expected a colour, or {NO_COLOUR} for none, received {reading}")


def _keys(demos: Demonstrations) -> list[tuple[Key, ...]]:
    piece, place = Grouping.PIECE, (Margin(UP), Margin(LEFT))
    colour, offset = Vote(piece, Reduction.FOREGROUND), (Offset(piece, DOWN), Offset(piece, RIGHT))
    keys: list[tuple[Key, ...]] = [(Here(),), offset, (colour, *offset)]
    keys.append((colour, Ring(piece), Here()))
    for grouping in demos.groupings[:3]:
        keys += [(Outline(grouping), Here()), (Pooled(grouping, Trait.SIZE), Here())]
    if len({target.shape for target in demos.targets}) == 1:
        commonest = Ranked(Role.COMMONEST)
        keys += [(Here(), *place), (Before(commonest) if demos.framed else commonest, *place)]
        for kind in (Whole(Trait.COLOURS), Whole(Trait.SIZE), Outline(Grouping.FOREGROUND)):
            keys.append((Earlier(kind) if demos.framed else kind, *place))
    return keys


def _read(scene: Scene, keys: tuple[Key, ...]) -> Numbers:
    """[keys, cells]"""
    rows = [see(scene, key) if isinstance(key, Head) else measure(scene, key) for key in keys]
    return np.array(rows).reshape(len(keys), -1)


def _code(readings: Numbers) -> Numbers:
    return KEY_RANGE ** np.arange(len(readings)) @ (readings % KEY_RANGE)
