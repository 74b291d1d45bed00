"""The cues that a rule bears. A family that is not named here is marked by its fields alone."""

from collections.abc import Iterator, Mapping
from functools import lru_cache
from typing import Any

from relattice.arc.grids import COLOURS, NO_COLOUR
from relattice.arc.hints.cues import Cue
from relattice.arc.parts.base import Head, Part
from relattice.arc.parts.frames.extents import Count, Extent, Side
from relattice.arc.parts.frames.resize import Fill, Resize
from relattice.arc.parts.heads.actions import Shift
from relattice.arc.parts.heads.mirrors import Spin, Subgroup, Unfold
from relattice.arc.parts.heads.moves import Fall
from relattice.arc.parts.heads.rays import Ray
from relattice.arc.parts.heads.source import Sheet
from relattice.arc.parts.layouts.formations import FIRST
from relattice.arc.parts.layouts.glyphs import Cutout
from relattice.arc.parts.layouts.layout import Layout
from relattice.arc.parts.layouts.listing import Listing, Ranking
from relattice.arc.parts.measures.objects import Pooled
from relattice.arc.parts.measures.tables import Lookup
from relattice.arc.parts.objects.arrangement import Act, Fate, Ink
from relattice.arc.parts.objects.placements import Stay
from relattice.arc.parts.objects.properties import Foremost
from relattice.arc.parts.objects.quantities import Own
from relattice.arc.parts.objects.travel import Stop, Travel
from relattice.arc.parts.objects.ways import Compass
from relattice.arc.parts.selection import Extreme, Richest
from relattice.arc.rule.program import Clause, Condition, Plan, Program, Relation
from relattice.arc.scene.grouping import Grouping
from relattice.arc.scene.roles import Role
from relattice.arc.scene.steps import Axis, Choice, Step
from relattice.arc.scene.traits import Reading, Trait
from relattice.arc.scene.votes import Reduction
from relattice.lattice import DIHEDRAL, Dihedral

FAMILIES_OF_CUE = {
    Cue.MOVE: ("Fall", "Attract", "Home"),
    Cue.SLIDE: ("Fall", "Attract", "Home"),
    Cue.CROP: ("Crop",),
    Cue.SCALE: ("Stretched",),
    Cue.COUNT: ("Dot", "Bar", "Whole", "Holds"),
    Cue.CONDENSE: ("Squeeze",),
    Cue.PANELS: ("Across", "Link", "Chart", "Coarse"),
    Cue.SHAPE: ("Outline", "Twin", "Square"),
    Cue.PLACE: ("Spot", "Margin", "OffCentre", "Order", "Tile"),
    Cue.BORROWED_COLOUR: ("Ranked", "Landmark", "Spot", "Vote", "Touching", "Closest", "Nearest"),
    Cue.BORDER: ("Depth", "Rim"),
    Cue.OVERLAY: ("Sheet", "Pile", "Stacked", "Overlay", "Heap"),
    Cue.SYMMETRY: ("Restore", "Echo", "Kaleidoscope"),
    Cue.CONTINUE: ("Periodic", "Continue", "Cycle", "Parade", "Banded"),
    Cue.COPY: ("Stamp", "Complete", "Inset", "Chart", "Match"),
    Cue.LINE: ("Ray", "Bridge", "Sighted", "Farthest", "Range", "Walls", "Trail"),
    Cue.CONNECT: ("Bridge", "Link", "Connection", "Shortest"),
    Cue.INSIDE: ("Enclosed", "Spans"),
    Cue.AROUND: ("Around", "Alike", "Surrounding", "Distance", "Ring", "Halo"),
}
CUES_OF_OPTION: Mapping[Choice | Dihedral, tuple[Cue, ...]] = {
    DIHEDRAL[1]: (Cue.ROTATE, Cue.CLOCKWISE),
    DIHEDRAL[2]: (Cue.ROTATE, Cue.HALF_TURN),
    DIHEDRAL[3]: (Cue.ROTATE, Cue.ANTICLOCKWISE),
    DIHEDRAL[4]: (Cue.MIRROR, Cue.LEFT_RIGHT),
    DIHEDRAL[5]: (Cue.MIRROR, Cue.TOP_BOTTOM),
    DIHEDRAL[6]: (Cue.MIRROR, Cue.TRANSPOSE),
    DIHEDRAL[7]: (Cue.MIRROR, Cue.ANTI_TRANSPOSE),
    Subgroup.MIRRORS: (Cue.MIRROR,),
    Subgroup.ROTATIONS: (Cue.ROTATE,),
    **dict.fromkeys((Role.COMMONEST, Reduction.COMMONEST), (Cue.COMMONEST,)),
    **dict.fromkeys((Role.RAREST, Reduction.RAREST), (Cue.RAREST,)),
    **dict.fromkeys((Axis.DIAGONAL, Axis.ANTIDIAGONAL), (Cue.DIAGONAL,)),
    **dict.fromkeys((Trait.HOLES, Trait.GAPS, Trait.MIRRORS), (Cue.SHAPE,)),
    Trait.BORDERS: (Cue.BORDER,),
    Grouping.PANEL: (Cue.PANELS,),
}
SIZES = (Trait.SIZE, Trait.AREA, Trait.HEIGHT, Trait.WIDTH, Trait.LENGTH, Trait.FILLED)
FREQUENCIES = (Trait.COPIES, Trait.SHAPE_COPIES, Trait.COLOUR_COPIES)
STEPS = {1: Cue.ONE_STEP, 2: Cue.TWO_STEPS, 3: Cue.THREE_STEPS}
FACTORS = {2: Cue.DOUBLE, 3: Cue.TRIPLE}


@lru_cache(maxsize=2**10)
def cues_of(program: Program) -> frozenset[Cue]:
    if all(plan == Plan() for plan in program.plans):
        return frozenset([Cue.KEEP])
    return frozenset().union(*map(part_cues, program.plans))


@lru_cache(maxsize=2**12)
def part_cues(part: Part) -> frozenset[Cue]:
    cues = {cue for cue, names in FAMILIES_OF_CUE.items() if type(part).__name__ in names}
    for name, field in vars(part).items():
        for item in field if type(field) is tuple else [field]:
            cues.update(_of_field(name, item))
    cues.update(_particular(part))
    if isinstance(part, Plan) and isinstance(part.frame, Resize) and _shows_canvas(part):
        cues.update(_filling(part.frame))
    if isinstance(part, Clause) and part.turns:  # it goes every way
        cues -= {Cue.UP, Cue.DOWN, Cue.LEFT, Cue.RIGHT}
    return frozenset(cues)


def _of_field(name: str, field: Any) -> Iterator[Cue]:
    if isinstance(field, Part):
        yield from part_cues(field)
    elif isinstance(field, Choice | Dihedral):
        yield from CUES_OF_OPTION.get(field, ())
    elif isinstance(field, int) and name in ("colour", "paint", "default"):
        yield _colour(field)
    elif (name in ("step", "way") and all(field)) or (name == "diagonal" and field):
        yield Cue.DIAGONAL


def _particular(part: Part) -> Iterator[Cue]:
    match part:
        case Condition(Head(), Relation.IS, int(colour)) if colour != NO_COLOUR:
            yield _colour(colour)
        case Condition(Shift()):
            yield Cue.AROUND
        case Lookup(keys, entries):
            for *readings, colour in entries:
                seen = (r for key, r in zip(keys, readings, strict=True) if isinstance(key, Head))
                yield from (_colour(each) for each in (*seen, colour) if each != NO_COLOUR)
        case Plan(default=Shift(step)) | Clause(paint=Shift(step), turns=False):
            yield Cue.MOVE
            yield from (STEPS[abs(length)] for length in step if abs(length) in STEPS)
        # A cell that looks one way is reached by what comes from there.
        case Shift(step, cyclic):
            yield from (*_ways(-step), *[Cue.WRAP] * cyclic)
        case Ray(step):
            yield from _ways(-step)
        case Fall(side):
            yield from _ways(side)
        case Unfold(side):
            yield from (Cue.MIRROR, Cue.EACH, *_axes(*map(bool, side)), *_ways(side))
        case Act(placement=Stay(), colour=Ink.ANCHOR | Ink.ANCHOR_MARK):
            yield from (Cue.EACH, Cue.BORROWED_COLOUR)
        case Act(placement=placement, source=source) if placement != Stay():
            yield from (Cue.EACH, Cue.COPY if source is Fate.KEPT else Cue.MOVE)
        case Travel(way, length, mirrored):
            yield from (*[Cue.SLIDE] * (length is Stop.BLOCKED), *[Cue.MIRROR] * mirrored)
            yield from _ways(way.step) if isinstance(way, Compass) else ()
            yield from (cue for cells, cue in STEPS.items() if cells == length)
        case Foremost(Own(trait), least, negated=False):
            yield from _superlative(Grouping.OBJECT, trait, least)
        case Spin():
            yield Cue.EACH
        case Sheet(row, column, mirrored=True) if row % 2 or column % 2:
            yield from (Cue.MIRROR, *_axes(row % 2 == 1, column % 2 == 1))
        case Extent(side, count, times, over):
            if count is not Count.NONE:
                yield Cue.COUNT
            elif side is Side.NONE:
                yield Cue.FIXED_SIZE
            elif over == 1 and times in FACTORS:
                yield FACTORS[times]
        case Extreme(grouping, trait, least):
            yield from _superlative(grouping, trait, least)
        case Layout(Listing(grouping, _, order), glyph, formation):
            yield from [Cue.CROP] * (formation == FIRST and isinstance(glyph, Cutout))
            if isinstance(order, Ranking) and isinstance(order.quantity, Own):
                yield from _superlative(grouping, order.quantity.trait, order.least)
        case Pooled(grouping, trait, reading) if reading is not Reading.VALUE:
            yield from _superlative(grouping, trait, reading is Reading.FROM_LEAST)
        case Pooled(_, Trait.SIZE):
            yield Cue.COUNT
        case Richest(least=least):
            yield Cue.RAREST if least else Cue.COMMONEST


def _shows_canvas(plan: Plan) -> bool:
    """Otherwise the frame only sets the size, and how it fills the canvas is beside the point."""
    return isinstance(plan.default, Head) and not plan.default.READS_SOURCE


def _filling(frame: Resize) -> Iterator[Cue]:
    grows = [
        side.times > side.over or side.count is not Count.NONE
        for side in (frame.height, frame.width)
    ]
    match frame.rows:
        case Fill.SCALED:
            yield Cue.SCALE
        case Fill.PERIODIC:
            yield Cue.CONTINUE
        case Fill.TILED | Fill.SPACED if any(grows):
            yield Cue.TILE
        case Fill.MIRRORED | Fill.MIRRORED_BACK | Fill.BOUNCED if any(grows):
            yield from (Cue.TILE, Cue.MIRROR, *_axes(*grows))


def _colour(colour: int) -> Cue:
    return Cue(COLOURS[colour])


def _ways(step: Step) -> Iterator[Cue]:
    return map(Cue, step.way.split("-"))


def _axes(rows: bool, columns: bool) -> list[Cue]:
    return [Cue.TOP_BOTTOM] * rows + [Cue.LEFT_RIGHT] * columns


def _superlative(grouping: Grouping, trait: Trait, least: bool) -> Iterator[Cue]:
    if trait in FREQUENCIES or (trait is Trait.SIZE and grouping is Grouping.COLOUR):
        yield Cue.RAREST if least else Cue.COMMONEST
    elif trait in SIZES:
        yield Cue.SMALLEST if least else Cue.LARGEST
