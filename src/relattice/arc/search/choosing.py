"""Which objects, and which partners: a short conjunction that picks the sound sprites alone.

Each object has a word of 64 bits, a bit for each possible partner from the nearest on. So the
nearest partner that meets a conjunction is the lowest bit of the words' intersection.
"""

from collections.abc import Iterator
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from relattice.arc.parts.base import FLAG_BITS
from relattice.arc.parts.objects.arrangement import CONDITION_BITS, Choosing
from relattice.arc.parts.objects.expressions import Property, Relationship, options, value
from relattice.arc.parts.objects.placements import Couples
from relattice.arc.parts.objects.relationships import Such
from relattice.arc.scene.kernels import in_place
from relattice.arc.scene.objects import Objects
from relattice.arc.scene.scene import Flags, Numbers
from relattice.arc.search.bitsets import Bits, pack, popcount

Floats = NDArray[np.float64]

MOST_CONDITIONS, BEAM = 3, 3
SLACK = 4.0
"""Bits past the best conjunction within which others are still given."""
UNDRAWN_BITS = 45.0
"""A guess at what other acts would cost, were this one to put nothing right."""
UNSOUND_BITS = 2.5
"""A guess at what it costs to halve the unsound sprites that a conjunction picks."""


class Chooser:
    """Every couple of a table's objects, or every object alone, and the conditions on them."""

    def __init__(self, objects: Objects, anchored: bool, moving: Flags) -> None:
        self.objects, self.anchored = objects, anchored
        self.opening_bits = self._choosing((), False).bits
        self.allowed = objects.others if anchored else np.eye(objects.count, dtype=bool)
        sources, anchors = np.nonzero(self.allowed)
        self.couples = Couples(objects, sources, anchors, moving[sources] & (not anchored))

    @cached_property
    def partners(self) -> tuple[Numbers, Numbers]:
        """An index into `[objects, objects]` that puts each row in the order of its word's bits."""
        distances = self.objects.distances if self.anchored else 0
        order = np.where(self.allowed, distances, np.iinfo(np.int64).max).argsort(1, kind="stable")
        return np.arange(len(order))[:, None], order[:, : self.allowed.sum(1).max()]

    @cached_property
    def numbers(self) -> Numbers:
        """[sources, anchors]: each couple's number, or one past the last."""
        numbers = np.full(self.allowed.shape, len(self.couples.sources))
        numbers[self.allowed] = np.arange(len(self.couples.sources))
        return numbers

    @cached_property
    def lanes(self) -> list[Numbers]:
        """The couple for each bit, where the object is the source and where it is the anchor."""
        return [self.numbers[self.partners], self.numbers.T[self.partners]]

    @cached_property
    def conditions(self) -> list[Property | Relationship]:
        properties = options(self.objects, Property)
        if not self.anchored:
            return [*properties]
        return [*properties, *options(self.objects, Relationship), *map(Such, properties)]

    @cached_property
    def words(self) -> Bits:
        """[conditions + 1, objects]. The last row is for no condition."""
        objects, (rows, order) = self.objects, self.partners
        everything = pack(self.allowed[rows, order])[:, 0]
        held = np.array([value(objects, each) for each in options(objects, Property)])
        words = [held * everything]
        if self.anchored:
            holds = np.array([value(objects, each) for each in options(objects, Relationship)])
            words += [pack(holds[:, rows, order])[..., 0], pack(held[:, order])[..., 0]]
        return np.vstack([*words, everything]) & everything

    @cached_property
    def bits(self) -> Floats:
        return np.array([*(CONDITION_BITS + each.bits for each in self.conditions), 0])

    def _choosing(self, numbers: tuple[int, ...], every: bool) -> Choosing:
        conditions = [self.conditions[number] for number in sorted(numbers)]
        properties = tuple(each for each in conditions if isinstance(each, Property))
        relationships = tuple(each for each in conditions if isinstance(each, Relationship))
        partners = relationships if self.anchored else None
        return Choosing(self.objects.grouping, properties, partners, every)

    def pick(
        self, gains: Numbers, pending: int, borrows: bool, every: bool, room: float
    ) -> Iterator[tuple[Choosing, float]]:
        """Conjunctions that pick no couple whose gain is negative, with estimates in bits."""
        lanes = np.append(gains, 0)[self.lanes[borrows]]
        wanted = lanes > (0 if every else np.maximum(lanes.max(1, keepdims=True), 0) // 2)
        good, bad = pack(np.array([wanted, lanes < 0]))[..., 0]
        weights = (lanes * wanted).sum(1) / np.maximum(wanted.sum(1), 1) / pending
        estimates = np.empty((2, len(self.words)))
        level: list[tuple[float, tuple[int, ...], float, Bits]]
        level = [(0, (), FLAG_BITS * (every or borrows), self.words[-1])]
        for _ in range(MOST_CONDITIONS):
            following = []
            for promise, numbers, bits, picked in level:
                if promise >= room:
                    break
                _estimate(self.words, picked, good, bad, weights, every, estimates)
                finished, promises = estimates + (self.bits + bits)
                for number in _least(finished, room):
                    room = min(room, finished[number] + SLACK)
                    if (added := (number,) * (number < len(self.conditions))) or not numbers:
                        yield self._choosing((*numbers, *added), every), finished[number]
                following += [
                    (promises[n], (*numbers, n), bits + self.bits[n], picked & self.words[n])
                    for n in _least(promises, room)
                ]
            level = sorted(following, key=lambda each: each[0])[:BEAM]


def _least(estimates: Floats, room: float) -> list[int]:
    few = np.flatnonzero(estimates < room)
    return few[estimates[few].argsort(kind="stable")[:BEAM]].tolist()


@in_place
def _estimate(
    words: Bits, picked: Bits, good: Bits, bad: Bits, weights: Floats, every: bool, out: Floats
) -> None:
    """For each further condition, the bits still to come if it is the last, and if it is not."""
    before = (0.0, 0)
    for number in range(len(words) - 1, -1, -1):
        gain = potential = 0.0
        unsound = 0
        for lane in range(len(picked)):
            word = picked[lane] & words[number, lane]
            taken = word if every else word & (~word + np.uint64(1))
            gain += weights[lane] * popcount(taken & good[lane])
            unsound += popcount(taken & bad[lane])
            potential += weights[lane] * ((word & good[lane]) != 0)
        potential = gain if every else potential
        before = (gain, unsound) if number == len(words) - 1 else before
        faults = unsound + (gain < potential)
        out[0, number] = UNDRAWN_BITS * max(1 - gain, 0.0) if gain and not unsound else np.inf
        out[1, number] = UNDRAWN_BITS * max(1 - potential, 0.0) + UNSOUND_BITS * np.log2(
            1.0 + faults
        )
        if not faults or before == (gain, unsound):
            out[1, number] = np.inf
