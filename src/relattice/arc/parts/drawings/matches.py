"""Finding a template again amid noise, where connected cells say nothing."""

from collections.abc import Iterator
from itertools import product

import numpy as np

from relattice.arc.parts.base import Head
from relattice.arc.parts.selection import Selection, landmarks
from relattice.arc.parts.shortlist import promising, telling
from relattice.arc.scene.demonstrations import Demonstrations
from relattice.arc.scene.grouping import Grouping
from relattice.arc.scene.motions import index_map
from relattice.arc.scene.roles import Hue, ground_in, ground_words
from relattice.arc.scene.scene import NOWHERE, Index, Scene, follow
from relattice.arc.scene.segments import segments
from relattice.arc.scene.templates import cut_out
from relattice.lattice import DIHEDRAL

LEAST_PATCHES = 12
"""A grid with fewer is not noisy."""
MOST_GROUND = 0.8
"""A template would fit almost anywhere in a colour with more than this share of the grid."""
LEAST_CLUES, MOST_CELLS = 3, 100
"""The cells that must match, and those of a template's box."""


class Match(Head):
    """The template, wherever cells of one colour have its shape or, `framed`, lie as they do in
    its box. The colour None is the background."""

    template: Selection
    colour: Hue | None
    framed: bool = False
    turning: bool = False
    BITS, COSTLY = 6, True

    def __str__(self) -> str:
        cells = ground_words(self.colour)
        fit = "lie as they do in its box" if self.framed else "have its shape"
        return f"{self.template}, wherever {cells} cells {fit}" + ", however turned" * self.turning

    @classmethod
    def propose(cls, demos: Demonstrations) -> list["Match"]:
        return promising(demos, cls._members(demos))

    @classmethod
    def _members(cls, demos: Demonstrations) -> Iterator["Match"]:
        for number in telling(demos)[:1]:
            scene, changed = demos.scenes[number], demos.changed[number]
            if segments(scene, Grouping.PATCH).count < LEAST_PATCHES or demos.erases:
                return
            for template, hue in product(landmarks(demos), demos.hues):
                ground, own = ground_in(scene, hue), template.cells(scene)
                if LEAST_CLUES <= own.sum() <= min(2 * changed.sum(), MOST_CELLS / 2):
                    # To have its shape, the cells of this colour must be the ones that change.
                    framings = (True, False) if ground[changed].all() else (True,)
                    for framed, turning in product(framings, (False, True)):
                        yield cls(template, hue, framed, turning)

    def mask(self, scene: Scene) -> Index:
        index, source = scene.everywhere(NOWHERE), self.template.find(scene)
        if source is None or (stamp := cut_out(scene, *source)).size > MOST_CELLS:
            return index
        ground = ground_in(scene, self.colour)
        clues = ground[source[0].window(source[1])] if self.framed else stamp != NOWHERE
        if clues.sum() < LEAST_CLUES or ground.mean() > MOST_GROUND:
            return index
        for action in DIHEDRAL if self.turning else DIHEDRAL[:1]:
            turn = index_map(action, stamp.shape)
            rows, columns = np.subtract(scene.shape, turn.shape) + 1
            if min(rows, columns) < 1:
                continue
            corners = scene.index[:rows, :columns].ravel()
            offsets = scene.index[: turn.shape[0], : turn.shape[1]]
            for offset in offsets[clues.ravel()[turn]].tolist():
                if not len(corners := corners[ground.ravel()[corners + offset]]):
                    break
            pattern = follow(turn, stamp)
            drawn = pattern != NOWHERE
            index.ravel()[corners[:, None] + offsets[drawn]] = pattern[drawn]
        return index
