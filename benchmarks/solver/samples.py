"""The evidence for each rule and answer, and whether it was right."""

from collections.abc import Iterator
from typing import Literal, NamedTuple

import numpy as np

from benchmarks.solver.searches import Search
from relattice.arc import Task
from relattice.arc.search.candidates import Candidate
from relattice.arc.search.confidence import Confidence, Evidence
from relattice.arc.search.voting import vote

Kind = Literal["rule", "answer"]
ATTEMPTS = 2


class Sample(NamedTuple):
    kind: Kind
    attempt: int
    evidence: Evidence
    right: bool
    task: Task


def samples_of(search: Search) -> Iterator[Sample]:
    """`fit` sees no test input, so its rule is the shortest."""
    task, rules = search.task, search.rules
    if not rules:
        return
    confidence, shortest = Confidence(rules[0]), min(rules, key=lambda rule: rule.bits)
    evidence = confidence.rule_evidence(shortest)
    for test, truth in enumerate(task.test_outputs):
        yield Sample("rule", 0, evidence, np.array_equal(shortest.predictions[test], truth), task)
        for attempt, camp in enumerate(vote(rules, test, Candidate.price)[:ATTEMPTS]):
            right = np.array_equal(camp.grid, truth)
            yield Sample("answer", attempt, confidence.answer_evidence(camp), right, task)
