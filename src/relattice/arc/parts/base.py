"""The three kinds of part that a rule is built from: heads, measures and frames."""

from collections.abc import Iterable, Set
from dataclasses import dataclass, replace
from functools import cache, lru_cache, partial
from math import log2
from typing import TYPE_CHECKING, Any, ClassVar, Self, dataclass_transform, get_type_hints

from relattice.arc.grids import COLOURS, MAX_SIDE, Grid
from relattice.arc.scene.demonstrations import Demonstrations
from relattice.arc.scene.scene import Index, Numbers, Scene, memoized
from relattice.lattice import DIHEDRAL, Dihedral

COLOUR_BITS = log2(len(COLOURS))
DIHEDRAL_BITS = log2(len(DIHEDRAL))
FLAG_BITS = 1.5
"""For a yes-or-no field that is set. No is the usual case, and is free."""

FAMILIES: dict[str, type["Part"]] = {}
"""Every kind of part by class name, which is how a saved rule refers to it."""
ABSTRACT: set[type["Part"]] = set()
"""The kinds that only group other families, and so cannot be in a rule."""

field_types = cache(partial(get_type_hints, include_extras=True))


class _Reusing(type):
    """Gives the part made last from the same arguments. A search names the same few thousand
    again and again, and finds one in a cache without comparing fields if it is the same object."""

    if not TYPE_CHECKING:
        __call__ = lru_cache(maxsize=2**15, typed=True)(type.__call__)


@dataclass_transform(frozen_default=True)
class Part(metaclass=_Reusing):
    """A family of parts. A subclass is a frozen dataclass, and the solver uses it once imported."""

    __slots__ = ("_hash",)
    _hash: int

    BITS: ClassVar[float] = 0
    """Description length of the choice of this family. Its fields add their own."""
    STATIC: ClassVar[bool] = False
    """Whether it depends on the grid's shape alone, which lets it be exported."""
    COSTLY: ClassVar[bool] = False
    """Whether proposing it takes so long that only a rule's first layers may use it."""

    def __init_subclass__(cls, abstract: bool = False) -> None:
        # Within one module it is the same family defined again, as in a notebook.
        if (home := FAMILIES.get(cls.__name__, cls).__module__) != cls.__module__:
            raise ValueError(f"{cls.__name__} already names a family in {home}; rename yours")
        cls.__hash__ = Part.__hash__  # type: ignore[method-assign]
        dataclass(frozen=True)(cls)
        FAMILIES[cls.__name__] = cls
        if abstract:
            ABSTRACT.add(cls)

    def __hash__(self) -> int:
        try:
            return self._hash
        except AttributeError:
            object.__setattr__(self, "_hash", hash((type(self), *vars(self).values())))
            return self._hash

    def __getstate__(self) -> dict[str, Any]:
        """Without the hash, which differs between processes."""
        return vars(self)

    @classmethod
    def propose(cls, demos: Demonstrations) -> Iterable[Self]:
        """The members that are worth scoring on these examples."""
        return ()

    @property
    def bits(self) -> float:
        return _bits(self)

    @property
    def static(self) -> bool:
        inner = [field for field in vars(self).values() if isinstance(field, Part)]
        return self.STATIC and all(part.static for part in inner)

    def validate(self) -> None:
        """Called on loading. Raise ValueError for fields that are each valid and yet disagree."""

    @property
    def families(self) -> frozenset[type["Part"]]:
        """Its own, and those of all the parts inside it."""
        return _families(self)

    def uses(self, families: Set[type["Part"]]) -> bool:
        return not self.families.isdisjoint(families)

    def turned(self) -> Self:
        """The part that does the same job once the grid has made a quarter turn."""
        return _turned(self)


class Head(Part, abstract=True):
    """Hard attention: each cell of the canvas looks at one cell, and reads its colour."""

    READS_SOURCE: ClassVar[bool] = False
    """Whether it looks into the layer's input, and not into the canvas that the frame drew."""

    def mask(self, scene: Scene) -> Index:
        raise NotImplementedError


class Measure(Part, abstract=True):
    """A number for each cell of the canvas: a position, or a count pooled over a segment."""

    def read(self, scene: Scene) -> Numbers:
        raise NotImplementedError

    def cases(self) -> dict[int, str]:
        """Where the numbers only stand for a few cases, a statement of each."""
        return {}


class Painter(Measure, abstract=True):
    """A measure whose numbers are colours, or `NO_COLOUR`, so that a clause can paint with it."""


class Frame(Part, abstract=True):
    """A mask from a new canvas, of any size, to the layer's input."""

    FOLLOWS: ClassVar[bool] = True
    """Whether it is cheap enough to try on every canvas that another frame has drawn."""
    SCREENED: ClassVar[bool] = False
    """Whether it proposes only a few members that the targets bear out. That takes time, so it is
    tried on the input alone, and its canvases are the first that other frames are tried on."""
    RETURNS: ClassVar[bool] = False
    """Whether it has a way `back`. It is then tried alone, where outputs have the input's size."""

    def mask(self, scene: Scene) -> Index | None:
        """None where the grid lacks what the frame is anchored to."""
        raise NotImplementedError

    def back(self, scene: Scene) -> Index | None:
        """For a layer that returns to its input's lattice, the canvas cell that each cell takes."""
        return None


@memoized
def attend(scene: Scene, head: Head) -> Index:
    """The head's mask, as both the search and the forward pass obtain it."""
    return head.mask(scene)


def see(scene: Scene, head: Head) -> Grid:
    """The colours that the head attends to, with `NO_COLOUR` where it attends to no cell."""
    return (scene.source if head.READS_SOURCE else scene).cells.take(attend(scene, head))


@memoized
def measure(scene: Scene, part: Measure) -> Numbers:
    return part.read(scene)


def draw(scene: Scene, frame: Frame) -> Scene | None:
    """The canvas that the frame draws from the scene; None where the frame does not apply."""
    index = frame.mask(scene)
    if index is scene.index:
        return scene
    if index is None or not 0 < min(index.shape) <= max(index.shape) <= MAX_SIDE:
        return None
    return Scene(scene.seen(index), scene.background, scene, index)


framed = memoized(draw)
"""For the forward pass. The search draws afresh, so that its canvases are freed at once."""


@lru_cache(maxsize=2**15)
def _bits(part: Part) -> float:
    return part.BITS + sum(_field_bits(name, field) for name, field in vars(part).items())


@lru_cache(maxsize=2**15)
def _families(part: Part) -> frozenset[type[Part]]:
    fields = (field if isinstance(field, tuple) else [field] for field in vars(part).values())
    inner = (each.families for field in fields for each in field if isinstance(each, Part))
    return frozenset([type(part)]).union(*inner)


def _field_bits(name: str, field: Any) -> float:
    if field is None or isinstance(field, bool):
        return FLAG_BITS if field else 0
    if isinstance(field, int):
        return COLOUR_BITS if name == "colour" else 1.5 * log2(1 + abs(field))
    if type(field) is tuple:
        return sum(item.bits for item in field)
    return DIHEDRAL_BITS if isinstance(field, Dihedral) else field.bits


@lru_cache(maxsize=2**15)
def _turned(part: Any) -> Any:
    return replace(part, **{name: _field_turned(field) for name, field in vars(part).items()})


def _field_turned(field: Any) -> Any:
    if type(field) is tuple:
        return tuple(map(_field_turned, field))
    return field.turned() if hasattr(field, "turned") else field
