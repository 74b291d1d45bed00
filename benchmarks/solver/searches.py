"""Searches kept on disk. One pass over the tasks serves the totals, the prices, the ablation and
the confidence, and a run that is interrupted resumes. Empty the folder when the search changes."""

import json
import os
import pickle
import time
from dataclasses import dataclass
from hashlib import sha256
from pathlib import Path

from rich.progress import track

from relattice.arc import Task
from relattice.arc.batch.solving import Question, warm_up
from relattice.arc.grids import Grid
from relattice.arc.search.candidates import Candidate, CandidatePool, Price
from relattice.arc.search.effort import DEFAULT, Budget, Effort, deadline_in
from relattice.arc.search.rules import find_rules
from relattice.arc.search.voting import vote
from relattice.arc.solver import choose
from relattice.arc.tasks.scoring import marks
from relattice.files import write_whole
from relattice.workers import map_in_workers

KEPT = ("program", "bits", "predictions", "broken", "cross_validates", "searches")


@dataclass(frozen=True)
class Search:
    task: Task
    rules: list[Candidate]
    """Best first."""
    seconds: float
    """Of one core."""

    def grids(self, price: Price = Candidate.price) -> list[list[Grid]]:
        tests = range(len(self.task.test_inputs))
        return [[camp.grid for camp in vote(self.rules, test, price)] for test in tests]

    def solved(self, price: Price = Candidate.price) -> bool:
        return all(marks(self.task, self.grids(price)))


@dataclass(frozen=True)
class Searches:
    cache: Path = Path("runs/solver-searches")
    """The folder that keeps the searches."""
    jobs: int = os.cpu_count() or 1
    """Processes."""

    def of(self, tasks: list[Task], effort: Effort = DEFAULT, title: str = "") -> list[Search]:
        return self.of_each([(task, effort) for task in tasks], title)

    def of_each(self, wanted: list[tuple[Task, Effort]], title: str = "") -> list[Search]:
        self.cache.mkdir(parents=True, exist_ok=True)
        keys = [_key(*each) for each in wanted]
        missing = {
            key: ((task.pairs, task.test_inputs), effort)
            for key, (task, effort) in zip(keys, wanted, strict=True)
            if not (self.cache / key).exists()
        }
        done = ((key, _search(job)) for key, job in missing.items())
        if self.jobs > 1 and missing:
            done = map_in_workers(_search, iter(missing.items()), self.jobs, warm_up, _fatal)
        for key, kept in track(done, title, len(missing), transient=True):
            write_whole(self.cache / key, kept)
        return [_restored(t, self.cache / key) for key, (t, _) in zip(keys, wanted, strict=True)]


def _key(task: Task, effort: Effort) -> str:
    return sha256(json.dumps([task.content(), repr(effort)]).encode()).hexdigest()[:20]


def _search(job: tuple[Question, Effort]) -> bytes:
    warm_up()
    start = time.process_time()
    found = find_rules(*job[0], job[1])
    choose(found)
    seconds = time.process_time() - start
    # `fit` has no test to judge by, so it may take another rule than any answer's.
    _ = found.rules and min(found.rules, key=lambda rule: rule.bits).cross_validates
    known = [{name: vars(r)[name] for name in KEPT if name in vars(r)} for r in found.rules]
    return pickle.dumps((known, seconds))


def _fatal(job: object) -> bytes:
    raise MemoryError("a search killed its worker twice")


def _restored(task: Task, path: Path) -> Search:
    kept, seconds = pickle.loads(path.read_bytes())
    pool = CandidatePool(task.pairs, task.test_inputs, Budget(DEFAULT, 0, deadline_in(None)))
    rules = [Candidate(known["program"], known["bits"], None, pool) for known in kept]
    for rule, known in zip(rules, kept, strict=True):
        vars(rule).update(known)
    return Search(task, rules, seconds)
