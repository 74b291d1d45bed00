"""Copies of an object that go on regularly from it."""

from itertools import product

import numpy as np

from relattice.arc.parts.base import Head
from relattice.arc.parts.drawings.evidence import outlets
from relattice.arc.parts.drawings.outlets import Nozzle, Outlet, headings
from relattice.arc.parts.shortlist import promising
from relattice.arc.scene.demonstrations import Demonstrations
from relattice.arc.scene.objects import MOST_LISTED, objects_in
from relattice.arc.scene.scene import NOWHERE, Index, Numbers, Scene
from relattice.arc.scene.templates import cut_out, press
from relattice.arc.scene.walkers import WAYS

GAPS = (0, 1)


def _repeat(index: Index, stamp: Index, corner: Numbers, way: Numbers, gap: int) -> None:
    """Press `stamp` again and again, up to the border. `corner` is where the original is."""
    (top, left), (down, right) = corner.tolist(), (way * np.add(stamp.shape, gap)).tolist()
    for times in range(1, max(index.shape) // max(abs(down), abs(right), 1) + 2):
        press(index, stamp, top + times * down, left + times * right)


class Parade(Head):
    """Copies of each object, in the outlet's directions."""

    outlet: Outlet
    gap: int = 0
    BITS, COSTLY = 6, True

    def __str__(self) -> str:
        apart = f", {self.gap} apart" if self.gap else ""
        return f"{self.outlet.who}, repeated {self.outlet.way} to the border{apart}"

    @classmethod
    def propose(cls, demos: Demonstrations) -> list["Parade"]:
        found = outlets(demos, False)
        whole = [Outlet(each.grouping, Nozzle.FRONT, each.way, each.such) for each in found]
        return promising(demos, (cls(*choice) for choice in product(whole, GAPS)), rounds=2)

    def mask(self, scene: Scene) -> Index:
        index, objects = scene.everywhere(NOWHERE), objects_in(scene, self.outlet.grouping)
        if objects and objects.count <= MOST_LISTED:
            aims = headings(objects, self.outlet.way) & self.outlet.chosen(objects)[:, None]
            for owner, heading in np.argwhere(aims).tolist():
                stamp = cut_out(scene, objects.found[0], owner)
                _repeat(index, stamp, objects.boxes[owner, :2], WAYS[heading], self.gap)
        return index
