"""Acts that lack only their choice of objects: placements and inks that draw what is missing."""

from collections.abc import Iterator
from dataclasses import dataclass
from math import log2

import numpy as np

from relattice.arc.parts.base import COLOUR_BITS
from relattice.arc.parts.objects.arrangement import Act, Ink, inks
from relattice.arc.parts.objects.placements import Placement
from relattice.arc.scene.roles import Role
from relattice.arc.scene.scene import NOWHERE, Numbers
from relattice.arc.search.choosing import UNEXPLAINED_BITS, Chooser
from relattice.arc.search.effort import Effort
from relattice.arc.search.judging import FLAT_COLOUR, FLAT_OVER, REFUTED, Judge

SPRITES_A_TRIAL = 250
"""To judge this many takes as long as to prepare one more placement."""
CROWDING_BITS = 1.5
"""A placement is tried later by this much for each doubling of the time that it takes."""
AGAIN_SHARE = 0.5
"""Of a placement's price, where an earlier act has one of its family."""
LEAST_SHARE = 0.1
"""Of the missing cells, for an act to be worth its words."""
MOST_DOUBTED_SPRITES, DOUBT = 4, 0.6
"""Where sound sprites are rare, picking them costs this share of the surprise at a few of them."""
COLOURED_FOR_A_LEAD, KEPT_FOR_A_LEAD = 2, 12


@dataclass(frozen=True)
class Trial:
    """A placement, tried on all of a chooser's couples."""

    chooser: Chooser
    placement: Placement
    sprites: Numbers


@dataclass(frozen=True)
class Lead:
    promise: float
    """A guess at the bits of the act and of those that must follow it."""
    bits: float
    trial: Trial
    colour: Ink | Role | int
    beneath: bool
    gains: Numbers
    """The cells that each couple's sprite puts right, or `REFUTED`."""


def trials(choosers: list[Chooser], effort: Effort, most_bits: float) -> Iterator[Trial]:
    """The cheapest, as many as the effort allows."""
    offers = []
    for chooser in choosers:
        time = 1 + len(chooser.couples.sources) / SPRITES_A_TRIAL
        for family in effort.families(Placement):
            for placement in effort.allowed(family.options(chooser.objects, chooser.anchored)):
                if (bits := chooser.opening_bits + placement.bits) < most_bits:
                    offers.append((bits + CROWDING_BITS * log2(time), time, chooser, placement))
    left = float(effort.placements)
    for _, time, chooser, placement in sorted(offers, key=lambda offer: offer[0]):
        if (left := left - time) < 0:
            return
        yield Trial(chooser, placement, placement.sprites(chooser.couples))


def placement_bits(placement: Placement, earlier: tuple[Act, ...]) -> float:
    again = any(type(act.placement) is type(placement) for act in earlier)
    return placement.bits * (AGAIN_SHARE if again else 1)


def best_leads(
    tried: list[Trial], judge: Judge, earlier: tuple[Act, ...], count: int
) -> tuple[list[Lead], list[Trial]]:
    """The most promising, and the trials that are worth judging again after another act."""
    judged = []
    for trial in tried if judge.pending else ():
        verdicts, reach, total, sound = judge(trial.sprites, trial.chooser.objects)
        if reach:
            bits = trial.chooser.opening_bits + placement_bits(trial.placement, earlier)
            promise = bits + _to_come(reach, total, sound, len(trial.sprites), judge.pending)
            judged.append((promise, bits, reach, trial, verdicts))
    judged.sort(key=lambda each: each[0])
    leads = []
    for _, bits, reach, trial, verdicts in judged[: COLOURED_FOR_A_LEAD * count]:
        for colour, beneath, price, gains in _coloured(trial, verdicts):
            total, sound = int(gains[gains > 0].sum()), np.count_nonzero(gains > 0)
            if total > LEAST_SHARE * judge.pending:
                rest = _to_come(
                    min(reach, total), total, sound, np.count_nonzero(gains), judge.pending
                )
                leads.append(Lead(bits + price + rest, bits + price, trial, colour, beneath, gains))
    leads.sort(key=lambda lead: lead.promise)
    return leads[:count], [each[3] for each in judged[: KEPT_FOR_A_LEAD * count]]


def _to_come(reach: int, total: int, sound: int, sprites: int, pending: int) -> float:
    """Bits, if `sound` of the sprites gain `total` cells, of which `reach` are distinct."""
    needed = min(sound * reach / total, MOST_DOUBTED_SPRITES)
    return UNEXPLAINED_BITS * (1 - reach / pending) + DOUBT * needed * log2(sprites / sound)


def _coloured(
    trial: Trial, verdicts: Numbers
) -> Iterator[tuple[Ink | Role | int, bool, float, Numbers]]:
    """Each ink, over the input and beneath it, whose gains differ from those of a cheaper one."""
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
    seen = set()
    for colour, price, both in sorted(options, key=lambda option: option[1]):
        for beneath, gains in zip((False, True), both, strict=True):
            if (key := gains.tobytes()) not in seen:
                seen.add(key)
                yield colour, beneath, price + 1.5 * beneath, gains
