"""The examples as one layer meets them, with the facts that families propose members from."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property
from typing import Any, TypeVar

import numpy as np

from relattice.arc.grids import Grid
from relattice.arc.scene.grouping import Grouping
from relattice.arc.scene.roles import Hue, Role, cells_in
from relattice.arc.scene.scene import Flags, Numbers, Scene
from relattice.arc.scene.segments import segments

Option = TypeVar("Option")

MOST_COLOURS = 5
"""With more colours than this in every example they are texture, and no action anchors on one."""
OBJECT_GROUPINGS = (
    *(Grouping.PIECE, Grouping.PATCH, Grouping.OBJECT, Grouping.BLOCK),
    *(Grouping.COLOUR, Grouping.PANEL, Grouping.CLUSTER, Grouping.ROOM),
)


class Demonstrations:
    """Scenes and their targets. Heads and measures meet it once the shapes agree."""

    def __init__(self, scenes: Sequence[Scene], targets: Sequence[Grid]) -> None:
        self.scenes, self.targets = scenes, targets
        self.cache: dict[object, Any] = {}

    def __iter__(self) -> Iterator[tuple[Scene, Grid]]:
        return zip(self.scenes, self.targets, strict=True)

    def distinct(
        self, options: Iterable[Option], view: Callable[[Scene, Option], np.ndarray]
    ) -> list[Option]:
        """The first of each set of options that look the same in every scene."""
        first: dict[bytes, Option] = {}
        for option in options:
            key = b"".join(view(scene, option).tobytes() for scene in self.scenes)
            first.setdefault(key, option)
        return list(first.values())

    @property
    def sized(self) -> bool:
        return all(scene.shape == target.shape for scene, target in self)

    @cached_property
    def framed(self) -> bool:
        return self.scenes[0].source is not self.scenes[0]

    @property
    def unframed(self) -> "Demonstrations":
        """The layer's inputs, with each target painted back where the frame read from."""
        return self._painted_back if self.framed else self

    @cached_property
    def _painted_back(self) -> "Demonstrations":
        targets = []
        for scene, target in self:
            painted = scene.source.cells.copy()
            painted[scene.frame] = target
            targets.append(painted[:-1].reshape(scene.source.shape))
        return Demonstrations([scene.source for scene in self.scenes], targets)

    @cached_property
    def colours(self) -> list[int]:
        """Foreground colours in most of the scenes, which a rule may therefore name."""
        present = sum(
            (scene.histogram > 0) & (np.arange(len(scene.histogram)) != scene.background)
            for scene in self.scenes
        )
        return np.flatnonzero(present * 3 > len(self.scenes) * 2).tolist()

    @cached_property
    def hues(self) -> list[Hue | None]:
        """The foreground (None), its colours if few, and roles that differ from those."""
        named = self.colours if len(self.colours) <= MOST_COLOURS else []
        return self.distinct([None, *named, Role.COMMONEST, Role.RAREST], cells_in)

    @cached_property
    def groupings(self) -> list[Grouping]:
        """The groupings into objects that differ here."""
        several = [
            grouping
            for grouping in OBJECT_GROUPINGS
            if any(segments(scene, grouping).count > 1 for scene in self.scenes)
            or grouping is Grouping.OBJECT
        ]
        return self.distinct(several, lambda scene, grouping: segments(scene, grouping).labels)

    @property
    def example_of_cell(self) -> Numbers:
        """For the targets' cells laid end to end, the number of each one's example."""
        return np.repeat(np.arange(len(self.targets)), [target.size for target in self.targets])

    @cached_property
    def changed(self) -> list[Flags]:
        return [scene.grid != target for scene, target in self]

    @cached_property
    def errors(self) -> int:
        return sum(map(np.count_nonzero, self.changed))

    @cached_property
    def overwritten(self) -> Numbers:
        """[examples, colours]: how many cells of each colour change."""
        return np.array(
            [
                np.bincount(scene.grid[changed], minlength=len(scene.histogram))
                for scene, changed in zip(self.scenes, self.changed, strict=True)
            ]
        )

    @cached_property
    def draws(self) -> bool:
        """Whether any background cell changes."""
        return any(self.overwritten[i, scene.background] for i, scene in enumerate(self.scenes))

    @cached_property
    def erases(self) -> bool:
        """Whether any cell becomes background."""
        return any(
            (scene.foreground & (target == scene.background)).any() for scene, target in self
        )
