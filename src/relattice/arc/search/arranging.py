"""Beam search for a few acts on objects that turn the inputs into the targets.

Each placement is tried on every object, and on every couple of objects. For those that draw much
of what is missing, a `Chooser` finds the words that pick the right objects and partners.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice, takewhile

import numpy as np

from relattice.arc.parts.objects.arrangement import Act, Arrangement, Fate, Ink, performed, staged
from relattice.arc.parts.objects.placements import Stay
from relattice.arc.scene.demonstrations import Demonstrations
from relattice.arc.scene.grouping import Grouping
from relattice.arc.scene.objects import Objects, objects_of, stacked
from relattice.arc.scene.scene import Flags, Numbers
from relattice.arc.scene.segments import segments
from relattice.arc.scene.sprites import DOWN, TOP
from relattice.arc.search.beam import LONE_BITS
from relattice.arc.search.choosing import UNDRAWN_BITS, Chooser
from relattice.arc.search.decision_lists import estimate
from relattice.arc.search.effort import Budget
from relattice.arc.search.judging import REFUTED, Judge
from relattice.arc.search.leads import ActLead, Trial, best_leads, placement_bits, trials

MORE_GROUPINGS = (Grouping.FIGURE, Grouping.NEST, Grouping.CELL, Grouping.FOREGROUND)
MOST_ACTS, LEAST_ACT_BITS = 5, 8.0
WORST_ACT, WORST_ESTIMATE = 60.0, 75.0
"""Bits, with the guess at what must follow. Nothing less promising is pursued."""
DRAFT_SLACK = 8.0
"""Past the shortest complete draft, within which others are still sought."""
STEADY_BITS = 15.0
"""For the hope that what remains can be drawn at the price of what was."""
TRIALS_A_LEAD = 12
"""Trials that are judged again after the first act, for each lead that the effort allows."""
LEADS_A_DRAFT = 6
"""The beam is one draft wider for each so many leads that the effort allows."""
ROLES = ((False, False), (True, False), (False, True))
"""Whether an act borrows its partner's shape, and whether it takes every partner."""


@dataclass(frozen=True)
class Draft:
    acts: tuple[Act, ...]
    bits: float
    canvas: Numbers
    errors: int
    cross_validates: bool = True
    """Whether each act is called for by several examples, so that any one could be left out."""

    @property
    def flawed(self) -> bool:
        return self.errors > 0

    @property
    def arrangement(self) -> Arrangement:
        return Arrangement(self.acts)


class ArrangementSearch:
    def __init__(self, demos: Demonstrations, budget: Budget) -> None:
        self.demos, self.budget, self.effort = demos, budget, budget.effort
        self.grids, self.targets = stacked([s.grid for s in demos.scenes]), stacked(demos.targets)
        self.backgrounds = np.array([scene.background for scene in demos.scenes])[:, None, None]
        self.tried: list[Trial] = []
        groupings = demos.distinct(
            [*demos.groupings, *MORE_GROUPINGS], lambda scene, each: segments(scene, each).labels
        )
        self.choosers = [
            Chooser(objects, anchored, _cells_in(objects, self.grids != self.targets) > 0)
            for objects in filter(None, (objects_of(demos, each) for each in groupings))
            for anchored in (False, True)[: 1 + (objects.counts.max() > 1)]
        ]

    def run(self, most_bits: float) -> list[Draft]:
        """The drafts that were reached, finished or not, the most promising first."""
        level = [Draft((), 0, self.grids, self.demos.errors)]
        found = self._erased(level[0])
        tried = self.tried = list(
            self._in_time(trials(self.choosers, self.effort, most_bits - Act.BITS))
        )
        for _ in range(MOST_ACTS):
            children: list[Draft] = []
            for draft in level:
                judge = Judge(self.grids, self.backgrounds, self.targets, draft.canvas)
                kept = self._in_time(self._kept(tried, draft))
                leads, alive = best_leads(kept, judge, draft.acts, self.effort.leads)
                tried = tried if draft.acts else alive
                children += self._drawn(draft, leads, judge.pending, most_bits - draft.bits)
            beam: dict[bytes, Draft] = {}
            for child in sorted(children, key=self._promise):
                if child.errors and self._promise(child) < WORST_ESTIMATE and not self.budget.late:
                    beam.setdefault(child.canvas.tobytes(), child)
            level = list(beam.values())[: self.effort.leads // LEADS_A_DRAFT]
            found += children + [tidied for draft in level for tidied in self._erased(draft)]
            most_bits = min([most_bits, *(d.bits + DRAFT_SLACK for d in found if not d.errors)])
            level = [draft for draft in level if draft.bits + LEAST_ACT_BITS <= most_bits]
        found = [draft for draft in found if draft.bits <= most_bits]
        return sorted(found, key=self._estimate)

    def variants(self, draft: Draft) -> Iterator[Draft]:
        """With one condition or placement changed in a way that the examples cannot show."""
        most = self.effort.rivals.parts
        for number, act in enumerate(draft.acts):
            objects = objects_of(self.demos, act.choosing.grouping)
            choosings = act.choosing.equivalents(objects, most) if objects else ()
            others = [replace(act, choosing=choosing) for choosing in choosings]
            for other in (*others, *islice(self._replaced(act), most)):
                acts = (*draft.acts[:number], other, *draft.acts[number + 1 :])
                if other in others or np.array_equal(self._performed(acts), draft.canvas):
                    yield replace(draft, acts=acts, bits=draft.bits + other.bits - act.bits)

    def _replaced(self, act: Act) -> Iterator[Act]:
        """With other placements that put its sprites in the same boxes, the cheapest first."""
        anchored = act.choosing.relationships is not None
        for chooser in self.choosers:
            if (chooser.objects.grouping, chooser.anchored) == (act.choosing.grouping, anchored):
                couples, sprites = staged(chooser.objects, act.choosing, act.borrows, act.placement)
                rows = chooser.numbers[couples.sources, couples.anchors]
                for trial in (each for each in self.tried if each.chooser is chooser):
                    same = np.array_equal(trial.sprites[rows, TOP:DOWN], sprites[:, TOP:DOWN])
                    if same and trial.placement != act.placement:
                        yield replace(act, placement=trial.placement)

    def _performed(self, acts: tuple[Act, ...]) -> Numbers:
        return performed(acts, self.grids, partial(objects_of, self.demos))

    def _in_time(self, tried: Iterable[Trial]) -> Iterator[Trial]:
        return takewhile(lambda _: not self.budget.late, tried)

    def _kept(self, tried: list[Trial], draft: Draft) -> list[Trial]:
        """After the first act: those that did best at first, and those like an act so far."""
        kinds = {(act.choosing.grouping, type(act.placement)) for act in draft.acts}
        most = TRIALS_A_LEAD * self.effort.leads if draft.acts else len(tried)
        alike = (
            t for t in tried[most:] if (t.chooser.objects.grouping, type(t.placement)) in kinds
        )
        return [*tried[:most], *islice(alike, most)]

    def _estimate(self, draft: Draft) -> float:
        return estimate(draft.bits, draft.errors, self.demos.errors)

    def _promise(self, draft: Draft) -> float:
        """An estimate that leaves all erasing to one act. A cheap start may go on as cheaply."""
        stale = self._stale(draft.canvas).sum()
        errors, whole = draft.errors - stale, self.demos.errors - self._stale(self.grids).sum()
        share = 1 - errors / max(whole, 1)
        guess = estimate(draft.bits + LEAST_ACT_BITS * bool(stale), errors, whole)
        return min(guess, STEADY_BITS + draft.bits / share) if share > 0 else guess

    def _stale(self, canvas: Numbers) -> Flags:
        return (
            (self.targets == self.backgrounds) & (canvas != self.targets) & (canvas == self.grids)
        )

    def _drawn(self, draft: Draft, leads: list[ActLead], pending: int, room: float) -> list[Draft]:
        acts: dict[Act, float] = {}
        bar = WORST_ACT
        for lead in leads:
            chooser, placement = lead.trial.chooser, lead.trial.placement
            for borrows, every in ROLES[: 3 if chooser.anchored else 1]:
                if lead.promise < bar + DRAFT_SLACK and lead.bits + Act.BITS < room:
                    picks = chooser.pick(lead.gains, pending, borrows, every, bar - lead.bits)
                    for choosing, bits in picks:
                        act = Act(choosing, placement, lead.colour, borrows, lead.beneath)
                        acts[act] = lead.bits + bits
                        bar = min(bar, acts[act] + 2 * DRAFT_SLACK)
        children = (self._with_fates(draft, act) for act in self._best(acts))
        return [child for child in children if child.errors < draft.errors]

    def _erased(self, draft: Draft) -> list[Draft]:
        """With an act that takes objects away, if that is much of what remains to do."""
        foreground = self.grids != self.backgrounds
        stale = self._stale(draft.canvas)
        pending, acts = int(stale.sum()), {}
        for chooser in self.choosers if 2 * pending >= draft.errors else ():
            if not chooser.anchored:
                gains = _cells_in(chooser.objects, stale)
                kept = _cells_in(chooser.objects, foreground & (self.targets == self.grids))
                gains[kept > gains // 2] = REFUTED
                for choosing, bits in chooser.pick(gains, pending, False, False, UNDRAWN_BITS):
                    acts[Act(choosing, Stay(), Ink.BACKGROUND)] = chooser.opening_bits + bits
        children = (self._with(draft, act, first=True) for act in self._best(acts))
        return [child for child in children if child.errors < draft.errors]

    def _best(self, acts: dict[Act, float]) -> list[Act]:
        return self.effort.allowed(sorted(acts, key=acts.__getitem__))[: self.effort.leads * 2 // 3]

    def _with_fates(self, draft: Draft, act: Act) -> Draft:
        """With whatever fates for source and anchor, and whichever order, leave fewest errors."""
        best = self._with(draft, act)
        moves, anchored = act.placement != Stay(), act.choosing.relationships is not None
        for field in ["source"] * moves + ["anchor"] * anchored:
            for fate in (Fate.ERASED, Fate.MERGED):
                changed = replace(act, **{field: fate})  # type: ignore[arg-type]
                if best.errors and (other := self._with(draft, changed)).errors < best.errors:
                    best, act = other, changed
        if draft.acts and best.errors:
            return min(best, self._with(draft, act, first=True), key=lambda each: each.errors)
        return best

    def _with(self, draft: Draft, act: Act, first: bool = False) -> Draft:
        acts = (act, *draft.acts) if first else (*draft.acts, act)
        canvas = self._performed(acts)
        wrong = canvas != self.targets
        supporting = ((draft.canvas != self.targets) & ~wrong).any((1, 2))
        lone = bool(supporting.sum() == 1 < len(supporting))
        bits = (
            act.bits
            - act.placement.bits
            + placement_bits(act.choosing.grouping, act.placement, draft.acts)
        )
        bits += draft.bits + LONE_BITS * lone
        return Draft(acts, bits, canvas, int(wrong.sum()), draft.cross_validates and not lone)


def _cells_in(objects: Objects, cells: Flags) -> Numbers:
    return np.bincount(objects.labels[cells] + 1, minlength=objects.count + 1)[1:]
