"""Actions on the coarse lattice whose cells are panels."""

from collections.abc import Iterator

import numpy as np

from relattice.arc.parts.base import Head, attend
from relattice.arc.scene.demonstrations import Demonstrations
from relattice.arc.scene.grouping import Grouping
from relattice.arc.scene.motions import agreeing, crossed, first_foreground
from relattice.arc.scene.panels import panels
from relattice.arc.scene.scene import NOWHERE, Index, Scene, follow, memoized
from relattice.arc.scene.segments import Segments, segments
from relattice.arc.scene.steps import DIRECTIONS, Step, UnitStep
from relattice.arc.scene.votes import Reduction, elected


def divided(demos: Demonstrations) -> bool:
    return all(len(panels(scene)) > 1 for scene in demos.scenes)


@memoized
def next_panel(scene: Scene, step: Step) -> Index:
    rows, columns = panels(scene).rows, panels(scene).columns
    return crossed(
        scene,
        rows.moved_to(rows.number + step.rows),
        columns.moved_to(columns.number + step.columns),
    )


class Across(Head):
    """The same place in the next panel or, `onward`, in the first to show foreground there."""

    step: UnitStep
    onward: bool = False
    BITS = 5

    def __str__(self) -> str:
        which = "first marked" if self.onward else "next"
        return f"the same place in the {which} panel {self.step.way}"

    @classmethod
    def propose(cls, demos: Demonstrations) -> Iterator["Across"]:
        if divided(demos):
            yield from (cls(step, onward) for step in DIRECTIONS for onward in (False, True))

    def mask(self, scene: Scene) -> Index:
        orbit = [next_panel(scene, self.step)]
        if not self.onward:
            return orbit[0]
        while orbit[-1].max() != NOWHERE:
            orbit.append(follow(orbit[-1], orbit[0]))
        return first_foreground(scene, orbit)


class Link(Head):
    """Between two panels that show one colour at this place."""

    step: UnitStep
    BITS = 5

    def __str__(self) -> str:
        return f"the colour at this place in panels both {self.step.way} and {(-self.step).way}"

    @classmethod
    def propose(cls, demos: Demonstrations) -> Iterator["Link"]:
        return map(cls, DIRECTIONS if divided(demos) else ())

    def mask(self, scene: Scene) -> Index:
        ahead, behind = (attend(scene, Across(step, True)) for step in (self.step, -self.step))
        return agreeing(scene, ahead, behind)


class Overlay(Head):
    """A vote among the cells at the same place in every segment's box."""

    grouping: Grouping
    reduction: Reduction
    BITS = 4

    def __str__(self) -> str:
        return f"the {self.reduction} at this place in all {self.grouping}s"

    @classmethod
    def propose(cls, demos: Demonstrations) -> Iterator["Overlay"]:
        for grouping in demos.groupings:
            if grouping in (Grouping.PANEL, Grouping.OBJECT, Grouping.BLOCK, Grouping.CLUSTER):
                yield from (cls(grouping, reduction) for reduction in Reduction)

    def mask(self, scene: Scene) -> Index:
        found = segments(scene, self.grouping)
        places = scene.at(
            scene.rows - found.spread(found.top), scene.columns - found.spread(found.left)
        )
        pooled = Segments(scene, np.where(found.labels >= 0, places, NOWHERE))
        winners = np.append(elected(pooled, self.reduction), NOWHERE)
        return winners[np.minimum(places, pooled.count)]
