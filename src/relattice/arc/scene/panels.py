"""Panels: the rectangles into which full lines of one colour divide a grid."""

from dataclasses import dataclass

import numpy as np

from relattice.arc.scene.scene import NOWHERE, Flags, Numbers, Scene, memoized


@dataclass(frozen=True)
class Bands:
    """The panels along one axis."""

    number: Numbers
    """[side]: each line's band, `NOWHERE` on a divider."""
    starts: Numbers
    lengths: Numbers

    @classmethod
    def numbered(cls, number: Numbers) -> "Bands":
        lengths = np.bincount(number[number >= 0])
        return cls(number, (number == np.arange(len(lengths))[:, None]).argmax(1), lengths)

    @classmethod
    def between(cls, dividers: Flags) -> "Bands":
        opens = ~dividers
        opens[1:] &= dividers[:-1]
        return cls.numbered(np.where(dividers, NOWHERE, opens.cumsum() - 1))

    def __len__(self) -> int:
        return len(self.starts)

    def moved_to(self, band: Numbers | int) -> Numbers:
        """For each line, the line at the same place in `band`, or `NOWHERE`."""
        place = np.arange(len(self.number)) - self.starts[self.number]
        known = np.clip(band, 0, len(self) - 1)
        exists = (self.number >= 0) & (known == band) & (place < self.lengths[known])
        return np.where(exists, self.starts[known] + place, NOWHERE)


@dataclass(frozen=True)
class Panels:
    rows: Bands
    columns: Bands

    def __len__(self) -> int:
        return len(self.rows) * len(self.columns)

    @property
    def labels(self) -> Numbers:
        rows, columns = self.rows.number[:, None], self.columns.number
        return np.where((rows < 0) | (columns < 0), NOWHERE, rows * len(self.columns) + columns)


@memoized
def panels(scene: Scene) -> Panels:
    """Divide by the colour that lies most purely on full lines, else into squares."""
    grid = scene.grid
    height, width = scene.shape
    row_colours = np.where((grid == grid[:, :1]).all(1) & (width > 1), grid[:, 0], NOWHERE)
    column_colours = np.where((grid == grid[:1]).all(0) & (height > 1), grid[0], NOWHERE)
    best, best_purity = None, 0.0
    for colour in dict.fromkeys([*row_colours.tolist(), *column_colours.tolist()]):
        if colour == NOWHERE:
            continue
        rows, columns = row_colours == colour, column_colours == colour
        on_lines = grid.size - (~rows).sum() * (~columns).sum()
        # Background lines divide only where no drawn line does.
        purity = on_lines / scene.histogram[colour] + (colour != scene.background)
        if purity > best_purity:
            found = Panels(Bands.between(rows), Bands.between(columns))
            if len(found) > 1:
                best, best_purity = found, purity
    side = min(height, width)
    strip = side > 1 and height != width and height % side == width % side == 0
    if best is not None and (best_purity > 1 or not strip):
        return best
    side = side if strip else max(height, width)
    return Panels(
        Bands.numbered(np.arange(height) // side), Bands.numbered(np.arange(width) // side)
    )


def changing(lines: Numbers | Flags) -> Numbers:
    """The first line, and each that differs from the one before."""
    return np.flatnonzero(np.append(True, (lines[1:] != lines[:-1]).any(1)))


def blocks(lines: Numbers) -> Bands:
    """The longest equal bands within which no line differs from the one before."""
    return Bands.numbered(np.arange(len(lines)) // np.gcd.reduce([*changing(lines), len(lines)]))
