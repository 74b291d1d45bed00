"""Which way things point. With a clause tied over turns, these let the input choose the action."""

from collections.abc import Iterator

import numpy as np

from relattice.arc.parts.base import Measure
from relattice.arc.scene.demonstrations import Demonstrations
from relattice.arc.scene.roles import Hue, cells_in, hue_words
from relattice.arc.scene.scene import Numbers, Scene, memoized
from relattice.arc.scene.steps import SIDES, SideStep, Step


class Bearing(Measure):
    """Of a colour from the rest of the foreground, or of the foreground from the grid's centre."""

    colour: Hue | None
    side: SideStep
    BITS = 4

    def __str__(self) -> str:
        return f"whether the {hue_words(self.colour)} cells lie mainly {self.side.way} (1 if so)"

    def cases(self) -> dict[int, str]:
        cells = f"the {hue_words(self.colour)} cells"
        return {
            1: f"{cells} lie mainly {self.side.way}",
            0: f"{cells} do not lie mainly {self.side.way}",
        }

    @classmethod
    def propose(cls, demos: Demonstrations) -> Iterator["Bearing"]:
        return (cls(hue, side) for hue in demos.hues for side in SIDES)

    def read(self, scene: Scene) -> Numbers:
        return scene.everywhere(int(_bearing(scene, self.colour) == self.side))


@memoized
def _bearing(scene: Scene, hue: Hue | None) -> Step | None:
    cells = cells_in(scene, hue)
    rest = scene.foreground & ~cells
    if not cells.any():
        return None
    origin = np.argwhere(rest).mean(0) if rest.any() else (np.array(scene.shape) - 1) / 2
    down, right = (np.argwhere(cells).mean(0) - origin).tolist()
    return max(SIDES, key=lambda side: side.rows * down + side.columns * right)
