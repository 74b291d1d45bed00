"""Best-first search over stacks of layers.

Each job has a priority: a guess at the length, in bits, of the rule that it will lead to.
The search ends when no job promises a rule about as short as the best, or the budget is spent.
"""

import heapq
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import count

import numpy as np

from relattice.arc.grids import Grid, Pair
from relattice.arc.parts.base import Frame, Head, Measure
from relattice.arc.parts.frames.crop import Same
from relattice.arc.parts.frames.resize import Resize
from relattice.arc.parts.heads.actions import Here, Shift
from relattice.arc.parts.measures.position import Margin
from relattice.arc.rule.program import Plan
from relattice.arc.scene.demonstrations import Demonstrations
from relattice.arc.scene.scene import Scene
from relattice.arc.search.arranging import ArrangementSearch, Draft
from relattice.arc.search.beam import ListSearch
from relattice.arc.search.candidates import Candidate, CandidatePool, LastLayer
from relattice.arc.search.clauses import FLAW_BITS
from relattice.arc.search.decision_lists import variants
from relattice.arc.search.effort import Budget
from relattice.arc.search.framings import Framing, dissimilarity, framings
from relattice.arc.search.mutation import with_mutants
from relattice.arc.search.nodes import UNEXPLAINED_BITS, Node, PartialLayer, partial_layers, root
from relattice.arc.search.readings import Readings
from relattice.arc.search.truth_table import TruthTable

# Guesses, in bits, at what is still to pay after each kind of job.
OTHER_BACKGROUND = 26
NEEDLESS_FRAME = 40  # where the grid has the right size as it is
FURTHER_FRAME, FURTHER_SELECTION, SIZED_ALREADY = 14, 35, 25
# For a canvas wholly unlike its target. Any size can be had by resizing, so that says least.
UNLIKE_CANVAS, UNLIKE_RESIZED, UNLIKE_TWICE_FRAMED = 15, 30, 20
# For each like job that stands earlier in the queue.
SIBLING, UNSIZED_SIBLING = 5, 0.7
LAST_PARTIAL_LAYER = 32
GROWTH, DETOUR = 22, 7
ARRANGING, ARRANGING_LATER = 12, 25

REPEAT_BITS, SECOND_BACKGROUND_BITS = 3.0, 4.0
MOST_GROWTH_BITS = 90.0
LISTS_VARIED = 2
ROUGH_ARRANGEMENTS, MOST_LEFT = 2, 0.6
"""So many are left to a further layer, of those that leave at most this share of the errors."""
LEAST_CELLS_FOR_A_FLAW = 18


class LayerSearch:
    def __init__(self, pairs: list[Pair], inputs: list[Grid], budget: Budget) -> None:
        self.pairs, self.budget, self.effort = pairs, budget, budget.effort
        self.framers = [family for family in self.effort.families(Frame) if not family.RETURNS]
        self.returning = [family for family in self.effort.families(Frame) if family.RETURNS]
        self.readers: list[type[Head | Measure]] = [*self.effort.families(Head)]
        self.readers += self.effort.families(Measure)
        self.queue: list[tuple[float, int, Callable[[], None]]] = []
        self.order = count()
        self.visited: set[object] = set()
        self.arrangements = self.effort.arrangements
        self.pool = CandidatePool(pairs, inputs, budget)

    def run(self, backgrounds: Sequence[int | None]) -> list[Candidate]:
        for rank, background in enumerate(backgrounds):
            node = root(self.pairs, background, rank * SECOND_BACKGROUND_BITS)
            sized = node.demos.sized
            if sized:
                self._push(rank * OTHER_BACKGROUND - 1, self._detour, node)
                self._push(rank * OTHER_BACKGROUND, self._paint, node)
            delay = sized * NEEDLESS_FRAME + rank * SIBLING
            self._push(delay, self._reframe, node, self.framers, delay)
        while self.queue and self.queue[0][0] <= self.pool.most_bits and not self.budget.spent:
            heapq.heappop(self.queue)[2]()
        self.queue.clear()
        return with_mutants(self.pool.take_best(), self.effort.mutated)

    def _push(self, guess: float, job: Callable[..., None], node: Node, *more: object) -> None:
        work: Callable[[], None] = partial(job, node, *more)
        heapq.heappush(self.queue, (node.bits + guess, next(self.order), work))

    def _children(self, node: Node, seen: Iterator[Framing]) -> Iterator[Node]:
        return (node.through(framing, self.effort.rivals.frames) for framing in seen)

    def _detour(self, node: Node) -> None:
        """A layer that paints on another lattice and then returns to its input's."""
        frames = self.effort.propose(self.returning, node.demos)
        for child in self._children(node, framings(node.demos, frames, final=False)):
            self._push(DETOUR, self._paint, child)

    def _reframe(self, node: Node, families: list[type[Frame]], delay: float) -> None:
        demos = node.demos
        if demos.framed:
            demos = Demonstrations(
                [Scene(s.grid, s.background) for s in demos.scenes], demos.targets
            )
        frames = self.effort.propose(families, demos)
        self.budget.framed(len(frames), len(self.pairs))
        final = len(node.plans) + node.demos.framed + 1 >= self.effort.frames
        guessed, position = [], 0
        for child in self._children(node, framings(demos, frames, final)):
            if not final:
                guess = delay + child.demos.sized * SIZED_ALREADY
                guess += position * UNSIZED_SIBLING * (not child.frame.SCREENED)
                position += not child.demos.sized
                for follows, step in ((True, FURTHER_FRAME), (False, FURTHER_SELECTION)):
                    further = [f for f in self.framers if follows == f.FOLLOWS and not f.SCREENED]
                    self._push(guess + step, self._reframe, child, further, delay)
            if not child.demos.sized:
                continue
            if not child.demos.errors:
                self._record(child, Plan(), 0, None)
            if child.demos.errors or self.effort.rivals.past_frames:
                weight = UNLIKE_RESIZED if isinstance(child.frame, Resize) else UNLIKE_CANVAS
                weight += UNLIKE_TWICE_FRAMED * bool(child.plans)
                guessed.append((weight * dissimilarity(child.demos), child))
        earlier: Counter[type[Frame]] = Counter()
        for guess, child in sorted(guessed, key=lambda item: item[0] + item[1].bits):
            self._push(delay + guess + SIBLING * earlier[type(child.frame)], self._paint, child)
            earlier[type(child.frame)] += 1

    def _paint(self, node: Node) -> None:
        scenes = node.demos.scenes
        key = (node.background, *((s.grid.tobytes(), s.source.grid.tobytes()) for s in scenes))
        if key in self.visited:
            return
        self.visited.add(key)
        earlier = len(node.plans) + (node.demos.framed and not node.frame.RETURNS)
        readers = [f for f in self.readers if earlier < self.effort.costly_layers or not f.COSTLY]
        search = self._lists(node, readers, settled=False)
        table = search.table
        complete, unfinished = search.run(table.everything, self._room(node), self._slips(node))
        if node.demos.errors and not node.frame.RETURNS:
            self._push(ARRANGING_LATER if node.bits else ARRANGING, self._arrange, node)
        for rank, draft in enumerate(complete[: self.effort.rivals.lists]):
            last = LastLayer(search, draft)
            self._record(node, draft.plan(table), draft.bits, last)
            if rank < LISTS_VARIED:
                for plan, bits in variants(table, draft, self.effort.rivals.parts):
                    self._record(node, plan, bits, last)
        if node.painted + 1 < self.effort.layers and not node.frame.RETURNS:
            step = LAST_PARTIAL_LAYER / (self.effort.lists + self.effort.overlays)
            for rank, layer in enumerate(partial_layers(table, unfinished, self.effort)):
                self._push(layer.estimate + rank * step, self._finish, node, layer)
        if self.effort.repeats and node.frame == Same() and node.demos.draws:
            self._push(GROWTH, self._grow, node)

    def _arrange(self, node: Node) -> None:
        """A layer that moves, copies or recolours whole objects."""
        if not self.arrangements:
            return
        self.arrangements -= 1
        search, slips = ArrangementSearch(node.demos, self.budget), self._slips(node)
        drafts = search.run(self._room(node))
        complete = [draft for draft in drafts if draft.errors <= slips][: self.effort.rivals.lists]
        varied = (each for draft in complete[:LISTS_VARIED] for each in search.variants(draft))
        for draft in (*complete, *varied):
            bits = draft.bits + FLAW_BITS * draft.errors
            self._record(node, Plan(default=draft.arrangement), bits, draft)
        rough: dict[bytes, Draft] = {}
        for draft in drafts if node.painted + 1 < self.effort.layers else ():
            if 0 < draft.errors <= MOST_LEFT * node.demos.errors:
                rough.setdefault(draft.canvas.tobytes(), draft)
        for rank, draft in enumerate(list(rough.values())[:ROUGH_ARRANGEMENTS]):
            guess = draft.bits + UNEXPLAINED_BITS * draft.errors / node.demos.errors
            layer = PartialLayer(Plan(default=draft.arrangement), draft.bits, guess)
            self._push(guess + rank * SIBLING, self._finish, node, layer)

    def _slips(self, node: Node) -> int:
        """How many cells may be put down to a slip in an example."""
        cells = sum(target.size for target in node.demos.targets)
        return int(cells >= LEAST_CELLS_FOR_A_FLAW and len(self.pairs) > 1)

    def _finish(self, node: Node, layer: PartialLayer) -> None:
        self._paint(node.after(layer.plan, layer.bits))

    def _grow(self, node: Node) -> None:
        """A layer that repeats: find one that leaves the targets be, then see if it gets there."""
        search = self._lists(node, [Here, Shift, Margin], settled=True)
        room = min(self._room(node) - REPEAT_BITS, MOST_GROWTH_BITS)
        for draft in search.run(search.table.everything, room, 0)[0][: self.effort.clauses]:
            plan = replace(draft.plan(search.table), repeats=True)
            self.budget.predicted(sum(max(scene.shape) for scene in node.demos.scenes) // 4)
            if all(map(np.array_equal, node.outputs(plan), node.demos.targets)):
                self._record(node, plan, draft.bits + REPEAT_BITS, LastLayer(search, draft))

    def _lists(self, node: Node, families: list[type[Head | Measure]], settled: bool) -> ListSearch:
        parts = self.effort.propose(families, node.demos)
        return ListSearch(
            TruthTable(Readings(node.demos, parts, self.effort, settled)), self.budget
        )

    def _room(self, node: Node) -> float:
        return self.pool.most_bits - node.bits

    def _record(self, node: Node, plan: Plan, bits: float, last: LastLayer | Draft | None) -> None:
        for program, length in node.programs(plan, bits):
            self.pool.add(program, length, last)
