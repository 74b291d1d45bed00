"""Colours named by how they relate to the others in their grid."""

from relattice.arc.grids import COLOURS, Colour
from relattice.arc.scene.scene import Flags, Scene, memoized
from relattice.arc.scene.steps import Choice


class Role(Choice):
    """Among the foreground colours."""

    COMMONEST = "commonest colour", 3
    RAREST = "rarest colour", 3
    SECOND = "second commonest colour", 4.5
    SECOND_RAREST = "second rarest colour", 5


Hue = Colour | Role
"""A colour, named outright or by its role."""


@memoized
def colour_of(scene: Scene, hue: Hue) -> int:
    """The background stands in for a role that no colour plays."""
    if isinstance(hue, int):
        return hue
    counts = scene.histogram.tolist()
    colours = [
        colour for colour, count in enumerate(counts) if count and colour != scene.background
    ]
    colours.sort(key=counts.__getitem__, reverse=hue in (Role.COMMONEST, Role.SECOND))
    return [*colours, scene.background, scene.background][hue in (Role.SECOND, Role.SECOND_RAREST)]


def cells_in(scene: Scene, hue: Hue | None) -> Flags:
    """The cells of a hue or, for None, of any colour but the background."""
    return scene.foreground if hue is None else scene.grid == colour_of(scene, hue)


def ground_in(scene: Scene, hue: Hue | None) -> Flags:
    """The cells of a hue or, for None, of the background."""
    return ~scene.foreground if hue is None else cells_in(scene, hue)


def ground_words(hue: Hue | None) -> str:
    return "background" if hue is None else hue_words(hue)


def hue_words(hue: Hue | None) -> str:
    """As an adjective."""
    if isinstance(hue, int):
        return COLOURS[hue]
    return "foreground" if hue is None else hue.words.replace(" ", "-")
