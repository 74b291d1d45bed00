"""A table of figures, apart from how it is shown."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

from relattice.experiments.report.estimate import CONFIDENCE, Estimate

Rank = Literal["summary", "breakdown", "appendix"]
"""An appendix is shown on the HTML page alone."""

DAGGER = "†"
SPREAD_NOTE = "Accuracy in %, as mean ± standard deviation over seeds."
GAIN_NOTE = (
    "Gain: points over the model's plain variant, paired by setting and seed, with the "
    f"[{CONFIDENCE:.0%} t interval] over seeds. One seed gives no interval."
)
PUBLISHED_NOTE = "Published: quoted from the paper, whose data and training differ from ours."
COUNT_NOTE = "(n): the figure rests on n seeds."
GAP_NOTE = "–: no figure. A mean over settings takes only the seeds that finished all of them."
DIVERGED_NOTE = f"{DAGGER}: a run diverged, and its seed is left out."
NOTES = (SPREAD_NOTE, GAIN_NOTE, PUBLISHED_NOTE, COUNT_NOTE, GAP_NOTE, DIVERGED_NOTE)


@dataclass(frozen=True)
class Cell:
    figure: str = ""
    detail: str = ""
    """The spread or interval, and any marks."""
    share: float | None = None
    """An accuracy in [0, 1], for drawing a bar."""
    notes: frozenset[str] = frozenset()
    """Sentences that explain the cell, such as those of `NOTES`."""
    measured: bool = True

    def __str__(self) -> str:
        return f"{self.figure} {self.detail}".strip()


@dataclass(frozen=True)
class Line:
    label: str
    cells: Sequence[Cell]
    kind: Literal["measured", "gain", "published", "reference"] = "measured"


@dataclass(frozen=True)
class Table:
    group: str
    title: str
    header: Sequence[str]
    """A name for each cell of a line."""
    blocks: Sequence[Sequence[Line]]
    """A block of lines for each model, and one for chance and the shortcuts."""
    rank: Rank = "summary"

    @property
    def full_title(self) -> str:
        return f"{self.group}: {self.title}"

    @property
    def lines(self) -> list[Line]:
        return [line for block in self.blocks for line in block]

    def select(self, columns: Sequence[int]) -> "Table":
        """These columns, and the lines that have a figure in them."""
        blocks = [
            [
                replace(line, cells=[line.cells[index] for index in columns])
                for line in block
                if any(line.cells[index].figure for index in columns)
            ]
            for block in self.blocks
        ]
        header = [self.header[index] for index in columns]
        return replace(self, header=header, blocks=list(filter(None, blocks)))

    def trimmed(self) -> "Table":
        """Without empty lines and columns."""
        columns = range(len(self.header))
        return self.select([i for i in columns if any(each.cells[i].figure for each in self.lines)])


def notes(tables: Sequence[Table]) -> list[str]:
    """What a reader of these tables needs to be told."""
    cells = [cell for table in tables for line in table.lines for cell in line.cells]
    found = {note for cell in cells for note in cell.notes}
    return [*(note for note in NOTES if note in found), *sorted(found.difference(NOTES))]


def reference_cell(share: float | None, *notes: str) -> Cell:
    if share is None:
        return Cell()
    return Cell(_percent(share), share=share, notes=frozenset(notes), measured=False)


def published_cell(share: float | None) -> Cell:
    return reference_cell(share, PUBLISHED_NOTE)


def accuracy_cell(estimate: Estimate, seeds: int) -> Cell:
    """`seeds` is the count that the cell's line states."""
    if not estimate:
        return _gap(estimate)
    spread = f"± {_percent(estimate.spread)}" if len(estimate) > 1 else ""
    cell = Cell(_percent(estimate.mean), spread, estimate.mean, frozenset([SPREAD_NOTE]))
    return _marked(cell, estimate, seeds)


def gain_cell(gain: Estimate, seeds: int, note: str = GAIN_NOTE) -> Cell:
    if not gain:
        return _gap(gain)
    interval = "[{}, {}]".format(*map(_percent, gain.interval)) if len(gain) > 1 else ""
    cell = Cell(f"{100 * gain.mean:+z.1f}", interval, notes=frozenset([note]))
    return _marked(cell, gain, seeds)


def _gap(estimate: Estimate) -> Cell:
    if estimate.diverged:
        return Cell(DAGGER, notes=frozenset([DIVERGED_NOTE]))
    return Cell("–", notes=frozenset([GAP_NOTE]))


def _marked(cell: Cell, estimate: Estimate, seeds: int) -> Cell:
    marks = {COUNT_NOTE: f"({len(estimate)})"} if len(estimate) != seeds else {}
    marks |= {DIVERGED_NOTE: DAGGER} if estimate.diverged else {}
    detail = " ".join([cell.detail, *marks.values()]).strip()
    return Cell(cell.figure, detail, cell.share, cell.notes.union(marks))


def _percent(share: float) -> str:
    return f"{100 * share:z.1f}"
