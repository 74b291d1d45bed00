"""Which objects a window compares, and the constants that its formula and its kernel share."""

from typing import NamedTuple

# Down and right, in perpendicular pairs. The four opposite directions compare the same objects.
DIRECTIONS = ((0, 1), (1, 0), (1, 1), (1, -1))
# These two were chosen on CIFAR-10's development pictures.
SHARPNESS = 2.0
# This share of the whole image's mean distance keeps faint noise from counting as structure.
FLOOR = 0.3
# With context norm, this centres the edges on zero, and a model learns from them faster.
CENTRING = 1 / (1 + FLOOR)
# The same for a head that finds next to nothing in an image, as a share of what all heads find.
FAINT = 0.01
# Distances below this count as none, so that a flat image has finite values and gradients.
SMALLEST_DISTANCE = 1e-12

Shift = tuple[int, int]


class Window(NamedTuple):
    """The options of `window_indirection`."""

    cell_size: int
    reaches: tuple[int, ...]
    context_norm: bool = False

    @property
    def patch_size(self) -> int:
        return 2 * self.cell_size

    def pairs(self) -> list[tuple[Shift, Shift]]:
        """For each reach and direction, how far down and across from the margin's corner its first
        query and its first key lie. They straddle the object that they are counted for."""
        lead = max(self.reaches) // 2
        steps = [(far * down, far * across) for far in self.reaches for down, across in DIRECTIONS]
        return [
            ((lead - y // 2, lead - x // 2), (lead - y // 2 + y, lead - x // 2 + x))
            for y, x in steps
        ]

    def margins(self, patches: bool) -> tuple[int, int]:
        """How many pixels are read before the first cell and after the last."""
        size, far = self.cell_size, max(self.reaches)
        before, after = far // 2, far - far // 2
        if patches:
            return before * size + size // 2, after * size + size - size // 2
        return before, after
