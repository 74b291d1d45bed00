"""Acts that lack only their choice of objects: placements and inks that draw what is missing."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import lru_cache
from math import log2
from typing import TypeVar

import numpy as np

from relattice.arc.parts.base import COLOUR_BITS, FLAG_BITS
from relattice.arc.parts.objects.arrangement import Act, Choosing, Ink, inks
from relattice.arc.parts.objects.placements import Placement, Stay
from relattice.arc.scene.grouping import Grouping
from relattice.arc.scene.roles import Role
from relattice.arc.scene.scene import NOWHERE, Numbers
from relattice.arc.search.choosing import UNDRAWN_BITS, Chooser
from relattice.arc.search.effort import Effort
from relattice.arc.search.judging import FLAT_COLOUR, FLAT_OVER, REFUTED, Judge

SPRITES_A_TRIAL = 250
"""To judge this many takes as long as to prepare one more placement."""
CROWDING_BITS, GROUPING_WEIGHT = 0.7, 2.5
"""Placements are tried by price, later by so many bits for each doubling of the time that they
take, and by so many for each bit of their grouping."""
AGAIN_SHARE, PARALLEL_BITS = 0.6, 2.5
"""The share of its price that a placement pays where an earlier act has one of its family, and
what the act then saves."""
LEAST_SHARE = 0.1
"""Of the missing cells, for an act to be worth its words."""
MOST_DOUBTED_SPRITES, DOUBT = 3, 0.5
"""Where sound sprites are rare, picking them costs this share of the surprise at a few of them."""
JUDGED_FOR_A_LEAD, COLOURED_FOR_A_LEAD = 20, 2
"""Of the best trials, so many are compared for each lead, and so many tried in every ink."""
SIBLING_BITS = 2.0

Item = TypeVar("Item")


@dataclass(frozen=True)
class Trial:
    """A placement, tried on all of a chooser's couples."""

    chooser: Chooser
    placement: Placement
    sprites: Numbers


@dataclass(frozen=True)
class ActLead:
    promise: float
    """A guess at the bits of the act and of those that must follow it."""
    bits: float
    trial: Trial
    colour: Ink | Role | int
    beneath: bool
    gains: Numbers
    """The cells that each couple's sprite puts right, or `REFUTED`."""


@lru_cache(maxsize=2**13)
def _bits(placement: Placement) -> float:
    """Every chooser asks for the same few thousand."""
    return placement.bits


def trials(choosers: list[Chooser], effort: Effort, most_bits: float) -> Iterator[Trial]:
    """The cheapest, as many as the effort allows."""
    offers = []
    for chooser in choosers:
        time = 1 + len(chooser.couples.sources) / SPRITES_A_TRIAL
        delay = GROUPING_WEIGHT * Choosing(chooser.objects.grouping).bits + CROWDING_BITS * log2(
            time
        )
        for family in effort.families(Placement):
            for placement in effort.allowed(family.options(chooser.objects, chooser.anchored)):
                if chooser.opening_bits + (bits := _bits(placement)) < most_bits:
                    offers.append((bits + delay, time, chooser, placement))
    left = float(effort.placements)
    for _, time, chooser, placement in sorted(offers, key=lambda offer: offer[0]):
        if (left := left - time) < 0:
            return
        yield Trial(chooser, placement, placement.sprites(chooser.couples))


def placement_bits(grouping: Grouping, placement: Placement, earlier: tuple[Act, ...]) -> float:
    """Acts that run in parallel, as the cases of one rule do, are cheap after the first."""
    others = [act.placement for act in earlier if act.choosing.grouping is grouping]
    if type(placement) not in map(type, others):
        return placement.bits
    return placement.bits * AGAIN_SHARE * (placement not in others) - PARALLEL_BITS


def best_leads(
    tried: Iterable[Trial], judge: Judge, earlier: tuple[Act, ...], count: int
) -> tuple[list[ActLead], list[Trial]]:
    """The most promising, and the trials that put anything right, best first."""
    judged = []
    for trial in tried if judge.pending else ():
        verdicts, reach, total, sound = judge(trial.sprites, trial.chooser.objects)
        if reach:
            bits = placement_bits(trial.chooser.objects.grouping, trial.placement, earlier)
            bits += trial.chooser.opening_bits
            promise = bits + _to_come(reach, total, sound, len(trial.sprites), judge.pending)
            judged.append((promise, bits, reach, trial, verdicts))
    judged.sort(key=lambda each: each[0])
    distinct: dict[object, tuple[float, float, int, Trial, Numbers]] = {}
    for each in judged[: JUDGED_FOR_A_LEAD * count]:
        distinct.setdefault((each[3].chooser, each[4].tobytes()), each)
    leads: dict[object, ActLead] = {}
    varied = _varied((each[0], each[3], each) for each in distinct.values())
    for _, bits, reach, trial, verdicts in varied[: COLOURED_FOR_A_LEAD * count]:
        for colour, beneath, price, gains in _coloured(trial, verdicts):
            total, sound = int(gains[gains > 0].sum()), int((gains > 0).sum())
            if total > LEAST_SHARE * judge.pending:
                drawn = sound + int((gains < 0).sum())
                rest = _to_come(min(reach, total), total, sound, drawn, judge.pending)
                lead = ActLead(bits + price + rest, bits + price, trial, colour, beneath, gains)
                leads.setdefault((trial.chooser, gains.tobytes()), lead)
    best = _varied((lead.promise, lead.trial, lead) for lead in leads.values())
    return best[:count], [each[3] for each in judged]


def _varied(offers: Iterable[tuple[float, Trial, Item]]) -> list[Item]:
    """The items by promise, each put back for every better one with a like placement."""
    earlier: Counter[object] = Counter()
    ranked = []
    for promise, trial, item in sorted(offers, key=lambda offer: offer[0]):
        kind = type(trial.placement), trial.chooser.anchored
        ranked.append((promise + SIBLING_BITS * log2(1 + earlier[kind]), item))
        earlier[kind] += 1
    return [item for _, item in sorted(ranked, key=lambda each: each[0])]


def _to_come(reach: int, total: int, sound: int, sprites: int, pending: int) -> float:
    """Bits, if `sound` of the sprites gain `total` cells, of which `reach` are distinct."""
    needed = min(sound * reach / total, MOST_DOUBTED_SPRITES)
    return UNDRAWN_BITS * (1 - reach / pending) + DOUBT * needed * log2(sprites / sound)


def _coloured(
    trial: Trial, verdicts: Numbers
) -> Iterator[tuple[Ink | Role | int, bool, float, Numbers]]:
    """Each ink, over the input and beneath it, the cheapest first."""
    own, scores, flat = verdicts[:FLAT_OVER], verdicts[FLAT_OVER:FLAT_COLOUR], verdicts[FLAT_COLOUR]
    options: list[tuple[Ink | Role | int, float, Numbers]] = [(Ink.UNCHANGED, 0, own)]
    if (scores > np.maximum(own, 0)).any():
        gaining = scores.max(0) > 0
        colours: list[Ink | Role | int] = [Ink.ANCHOR, Ink.ANCHOR_MARK] * trial.chooser.anchored
        colours += [Ink.MAIN, Ink.MARK, int(np.bincount(flat[gaining]).argmax())]
        for colour in (*colours, Role.RAREST, Role.COMMONEST):
            suits = inks(trial.chooser.couples, colour) == flat
            if (suits & gaining).any():
                gains = np.where(suits | (flat == NOWHERE), scores, REFUTED)
                gains[1, scores[1] == 0] = 0  # hidden beneath the input, any colour will do
                options.append(
                    (colour, COLOUR_BITS if isinstance(colour, int) else colour.bits, gains)
                )
    for colour, price, both in sorted(options, key=lambda option: option[1]):
        for beneath, gains in zip((False, True), both, strict=True):
            if not (beneath and trial.placement == Stay()):
                yield colour, beneath, price + FLAG_BITS * beneath, gains
