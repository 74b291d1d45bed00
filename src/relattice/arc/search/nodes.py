"""Stacks of layers under construction: where they start, and how they grow."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import islice

import numpy as np

from relattice.arc.grids import Grid, Pair
from relattice.arc.parts.base import Frame
from relattice.arc.parts.frames.crop import Same
from relattice.arc.parts.frames.resize import Reorient
from relattice.arc.parts.heads.actions import Turn
from relattice.arc.rule.direct import read_out
from relattice.arc.rule.program import Clause, Plan, Program
from relattice.arc.scene.demonstrations import Demonstrations
from relattice.arc.scene.scene import Scene, background_of
from relattice.arc.search.beam import CLAUSE_BITS
from relattice.arc.search.bitsets import sizes
from relattice.arc.search.decision_lists import DecisionList
from relattice.arc.search.effort import Effort
from relattice.arc.search.framings import Framing
from relattice.arc.search.truth_table import HERE, TruthTable

LAYER_BITS = 4.0
FRAME_LAYER_BITS = 1.0
UNEXPLAINED_BITS = 70.0
"""A guess at what it takes to put right all the cells that have to change."""
OVERLAY_BITS = CLAUSE_BITS + 6
HARM_WEIGHT = 0.5
"""A stray cell is easier to take back than a missing one is to add."""


@dataclass(frozen=True)
class Node:
    """Finished layers and the next one's frame, with the examples that they leave to it."""

    demos: Demonstrations
    background: int | None
    bits: float
    plans: tuple[Plan, ...] = ()
    frame: Frame = field(default_factory=Same)
    equivalents: tuple[tuple[Frame, Frame], ...] = ()
    """Frames used so far, each with another that the examples cannot tell from it."""

    @property
    def painted(self) -> int:
        return sum(plan != Plan(plan.frame) for plan in self.plans)

    def through(self, framing: Framing, most_equivalents: int) -> "Node":
        """With a further frame. This node's own becomes a layer that only attends."""
        frame, *others = framing.frames
        equivalents = (*self.equivalents, *((frame, other) for other in others[:most_equivalents]))
        plans = self.plans if self.frame == Same() else (*self.plans, Plan(self.frame))
        bits = self.bits + frame.bits + FRAME_LAYER_BITS * bool(plans)
        return Node(framing.demos, self.background, bits, plans, frame, equivalents)

    def outputs(self, plan: Plan) -> Iterator[Grid]:
        """The forward pass of the next layer, with this readout, on each example."""
        plan = replace(plan, frame=self.frame)
        return (read_out(scene, plan) for scene in self.demos.scenes)

    def after(self, plan: Plan, bits: float) -> "Node":
        scenes = [
            Scene(output, scene.background)
            for output, scene in zip(self.outputs(plan), self.demos.scenes, strict=True)
        ]
        plans = (*self.plans, replace(plan, frame=self.frame))
        demos, bits = Demonstrations(scenes, self.demos.targets), self.bits + bits + LAYER_BITS
        return Node(demos, self.background, bits, plans, Same(), self.equivalents)

    def programs(self, plan: Plan, bits: float) -> Iterator[tuple[Program, float]]:
        """The whole rules that end in this readout, with their description lengths."""
        last = replace(plan, frame=self.frame)
        if isinstance(plan.default, Turn) and last == Plan(default=plan.default):
            last = Plan(Reorient(plan.default.action))  # which suits oblong grids too
        plans, bits = (*self.plans, last), self.bits + bits
        yield Program(plans, self.background), bits
        for frame, equivalent in self.equivalents:
            swapped = tuple(replace(p, frame=equivalent) if p.frame == frame else p for p in plans)
            yield Program(swapped, self.background), bits + equivalent.bits - frame.bits


def root(pairs: list[Pair], background: int | None, bits: float = 0) -> Node:
    """An empty stack."""
    scenes = [Scene(grid, background_of(grid, background)) for grid, _ in pairs]
    return Node(Demonstrations(scenes, [target for _, target in pairs]), background, bits)


@dataclass(frozen=True)
class PartialLayer:
    """A layer that leaves some cells wrong, for a later one to finish."""

    plan: Plan
    bits: float
    estimate: float


def partial_layers(
    table: TruthTable, unfinished: list[DecisionList], effort: Effort
) -> list[PartialLayer]:
    """The most promising: lists that are right as far as they go, and rough overlays."""
    before = table.readings.demos.errors
    useful = [d for d in unfinished if d.errors < before and d.bits and not d.flaws]
    estimates = [draft.bits + UNEXPLAINED_BITS * draft.errors / before for draft in useful]
    best = np.argsort(estimates, kind="stable")[: effort.lists]
    found = [PartialLayer(useful[n].plan(table), useful[n].bits, estimates[n]) for n in best]
    found += islice(_overlays(table, before), effort.overlays)
    return sorted(found, key=lambda layer: layer.estimate)


def _overlays(table: TruthTable, before: int) -> Iterator[PartialLayer]:
    """A head's foreground drawn on the background, although it is wrong in places."""
    heads = slice(len(table.readings.painters))  # the first conditions ask these for foreground
    drawn = table.holds[heads] & ~table.holds[HERE]
    harm = sizes(drawn & ~table.right[heads] & table.right[HERE])
    errors = before - sizes(drawn & table.right[heads]) + HARM_WEIGHT * harm
    bits = OVERLAY_BITS + table.part_bits[heads]
    estimates = bits + UNEXPLAINED_BITS * errors / max(before, 1)
    for head in estimates.argsort(kind="stable").tolist():
        if harm[head] and errors[head] < before:
            conditions = table.condition(HERE, True), table.condition(head, False)
            plan = Plan(clauses=(Clause(conditions, table.paints[head]),))
            yield PartialLayer(plan, bits[head], estimates[head])
