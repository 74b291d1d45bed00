"""A grid with its background, and a cache of all that has been worked out about it."""

from collections.abc import Callable
from functools import cached_property, lru_cache, wraps
from typing import Any, TypeVar, cast

import numpy as np
from numpy.typing import NDArray

from relattice.arc.grids import COLOUR_COUNT, NO_COLOUR, Grid
from relattice.arc.scene.kernels import in_place
from relattice.arc.scene.steps import Step
from relattice.lattice import NOTHING
from relattice.lattice.shapes import Shape

Index = NDArray[np.int64]
"""A hard attention mask: the row-major cell that each cell attends to, or `NOWHERE`."""
Numbers = NDArray[np.int64]
Flags = NDArray[np.bool_]
Point = tuple[float, float]

NOWHERE = NOTHING

Function = TypeVar("Function", bound=Callable[..., Any])


class Scene:
    """A grid that heads look at.

    A layer's canvas also knows the `source` scene and the `frame` that it was drawn through.
    """

    def __init__(
        self, grid: Grid, background: int, source: "Scene | None" = None, frame: Index | None = None
    ) -> None:
        self.grid = np.ascontiguousarray(grid)
        self.background = background
        self.shape: Shape = (grid.shape[0], grid.shape[1])
        self.rows, self.columns, self.index = coordinates(self.shape)
        # With a spare cell at the end, which index NOWHERE reads.
        self.cells = _followed_by(grid, NO_COLOUR)
        self.cache: dict[object, Any] = {}
        self._source = source
        self.frame = self.index if frame is None else frame

    @property
    def source(self) -> "Scene":
        return self._source or self

    @cached_property
    def foreground(self) -> Flags:
        return self.grid != self.background

    @cached_property
    def shows(self) -> Flags:
        """Like `cells`: whether each is foreground."""
        return np.append(self.foreground, False)

    @cached_property
    def histogram(self) -> Numbers:
        return np.bincount(self.grid.ravel(), minlength=COLOUR_COUNT)

    def at(self, rows: Numbers, columns: Numbers) -> Index:
        """The cells at coordinates of equal shape; `NOWHERE` outside the grid."""
        index = np.empty(rows.shape, np.int64)
        _locate(rows.ravel(), columns.ravel(), *self.shape, index.ravel())
        return index

    def reach(self, way: Step) -> Numbers:
        """Each cell's place as a coordinate that grows towards `way`."""
        return _reach(self.shape, way)

    def everywhere(self, value: int) -> Numbers:
        return full(self.shape, value)

    def seen(self, index: Index) -> Grid:
        """The colours at `index`, with the background where it attends to nothing."""
        return np.where(index == NOWHERE, self.background, self.cells[index])


def full(shape: int | tuple[int, ...], value: int) -> Numbers:
    """As `np.full`, in a third of its time on small arrays."""
    values = np.empty(shape, np.int64)
    values.fill(value)
    return values


def scene_of(grid: Grid, background: int) -> Scene:
    """The scene of a grid, shared with recent callers so that it is analysed only once."""
    return _shared(grid.astype(np.int8).tobytes(), grid.shape, background)


@lru_cache(maxsize=8)
def _shared(cells: bytes, shape: Shape, background: int) -> Scene:
    return Scene(np.frombuffer(cells, np.int8).astype(np.int64).reshape(shape), background)


def background_of(grid: Grid, fixed: int | None) -> int:
    """The `fixed` colour or, for None, the grid's commonest."""
    return int(np.bincount(grid.ravel()).argmax()) if fixed is None else fixed


@lru_cache(maxsize=256)
def coordinates(shape: Shape) -> tuple[Numbers, Numbers, Index]:
    """Each cell's row, column and row-major number."""
    rows, columns = np.indices(shape)
    return rows, columns, rows * shape[1] + columns


@lru_cache(maxsize=256)
def _reach(shape: Shape, way: Step) -> Numbers:
    rows, columns, _ = coordinates(shape)
    return way.rows * rows + way.columns * columns


def follow(index: Index, values: Numbers, missing: int = NOWHERE) -> Numbers:
    """`values` at `index`. Where the values are an index too, this composes two masks."""
    return _followed_by(values, missing).take(index)


def _followed_by(values: Numbers, last: int) -> Numbers:
    longer = np.empty(values.size + 1, np.int64)
    longer[:-1], longer[-1] = values.ravel(), last
    return longer


def memoized(function: Function) -> Function:
    """Compute `function(scene, *arguments)` once for each scene, or other holder of a `cache`."""

    def recall(scene: Scene, *arguments: Any) -> Any:
        key = (function, arguments)
        result = scene.cache.get(key, recall)
        if result is recall:
            result = scene.cache[key] = function(scene, *arguments)
        return result

    def recall_one(scene: Scene, argument: Any) -> Any:
        """Most calls are of this kind, and without tuples they take half the time."""
        known = scene.cache.get(function) or scene.cache.setdefault(function, {})
        result = known.get(argument, known)
        if result is known:
            result = known[argument] = function(scene, argument)
        return result

    chosen: Callable[..., Any] = recall_one if function.__code__.co_argcount == 2 else recall
    return cast(Function, wraps(function)(chosen))


@in_place
def _locate(rows: Numbers, columns: Numbers, height: int, width: int, index: Index) -> None:
    for i in range(len(rows)):
        inside = (rows[i] >= 0) & (rows[i] < height) & (columns[i] >= 0) & (columns[i] < width)
        index[i] = rows[i] * width + columns[i] if inside else NOWHERE
