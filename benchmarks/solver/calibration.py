"""Fit the solver's confidence on the open tasks, or check it on the closed ones.

python -m benchmarks.solver.calibration fit --extra FOLDER     (rewrites confidence.json)
python -m benchmarks.solver.calibration check                  (totals only)
"""

import json
from collections.abc import Iterable
from itertools import chain
from pathlib import Path

import numpy as np
import tyro
from scipy.optimize import minimize
from scipy.special import xlogy

from benchmarks.solver.runs import record
from benchmarks.solver.samples import Kind, Sample, samples_of
from benchmarks.solver.searches import Searches
from benchmarks.solver.task_sets import NOISE, open_sets, validation_half
from relattice import arc
from relattice.arc.search.confidence import Weights, chance, fitted_weights
from relattice.files import write_whole

WEIGHTS = Path(arc.__file__).parent / "search" / "confidence.json"
RIDGE = 0.3
NOISE_WEIGHT = 3
"""Each task counts once, and one of noise this often: to trust an accident is the worse fault."""
HIGH, LIKELY = 0.9, 0.7

REAL = ("constant", "spare bits", "log cells")
HOLDS = (
    *("constant", "compression", "rule bits", "rule bits for each example"),
    *("cross-validates", "frames alone", "log regions changed", "1 / examples"),
)
DISTANCES = (
    *(
        "log invariants broken",
        "changes nothing",
        "colours against the rule",
        "faces against the rule",
    ),
    *("new neighbourhoods", "growth out of range", "edits out of range", "effects differ"),
)
"""These may only lower the confidence."""
FACTORS: dict[Kind, dict[str, tuple[str, ...]]] = {
    "rule": {"real": REAL, "holds": (*HOLDS, "directed", "names a colour", "log cells")},
    "answer": {
        "real": REAL,
        "holds": (*HOLDS, "share of the broad vote", "log kinds of rule", *DISTANCES),
        "unrivalled": ("log odds in the vote", "no rival"),
    },
}

Scored = list[tuple[Sample, float]]


def fit(extra: Path, searches: tyro.conf.OmitArgPrefixes[Searches]) -> None:
    """Each set's figures come from a fit without it, or any other of its source."""
    sets = gather(open_sets(extra), searches)
    # Noise is halved instead, since nothing else shows what an accident looks like.
    sources = {name: name.partition(",")[0] for name in sets}
    noise = sets.pop(NOISE)
    for half in (0, 1):
        sets[name := f"{NOISE} {half}"] = [s for s in noise if s.task.pairs[0][0].sum() % 2 == half]
        sources[name] = name
    scored: dict[str, Scored] = {}
    for source in dict.fromkeys(sources[name] for name in sets):
        weights = fitted({name: sets[name] for name in sets if sources[name] != source})
        scored |= {name: score(sets[name], weights) for name in sets if sources[name] == source}
    write_whole(WEIGHTS, json.dumps(fitted(sets), indent=1).encode() + b"\n")

    on_noise = scored.pop(f"{NOISE} 0") + scored.pop(f"{NOISE} 1")
    every = [each for some in scored.values() for each in some]
    for count, name in enumerate(("all, one example", "all, two examples"), 1):
        scored[name] = [each for each in every if len(each[0].task.pairs) == count]
    record("confidence, left out", {name: totals(some) for name, some in scored.items()})
    kinds = {sample.task.id: None for sample in noise}
    by_kind = {kind: totals(e for e in on_noise if e[0].task.id == kind) for kind in kinds}
    record("confidence, noise", by_kind)


def check(searches: tyro.conf.OmitArgPrefixes[Searches]) -> None:
    closed = {
        "arc-validation, closed half": validation_half(1),
        "arc1-eval, every fourth task": arc.load_tasks("arc1-eval")[::4],
    }
    sets = gather(closed, searches)
    figures = {name: totals(score(some, fitted_weights())) for name, some in sets.items()}
    record("confidence, closed", figures)


def gather(sets: dict[str, list[arc.Task]], searches: Searches) -> dict[str, list[Sample]]:
    return {
        name: [each for search in searches.of(tasks, title=name) for each in samples_of(search)]
        for name, tasks in sets.items()
    }


def fitted(sets: dict[str, list[Sample]]) -> dict[str, Weights]:
    return {kind: likeliest(kind, sets) for kind in FACTORS}


def likeliest(kind: Kind, sets: dict[str, list[Sample]]) -> Weights:
    named = [(name, each) for name, some in sets.items() for each in some if each.kind == kind]
    counts = [NOISE_WEIGHT ** name.startswith(NOISE) / len(s.task.test_inputs) for name, s in named]
    right, weight = np.array([each.right for _, each in named]), np.array(counts)
    evidence = {
        name: np.array([each.evidence[name] for _, each in named], float)
        for name in named[0][1].evidence
    }

    def unpacked(values: np.ndarray) -> Weights:
        each = iter(values.tolist())
        return {key: {name: next(each) for name in own} for key, own in FACTORS[kind].items()}

    def loss(values: np.ndarray) -> float:
        chances = chance(unpacked(values), evidence)
        likelihoods = np.where(right, chances, 1 - chances)
        return RIDGE * values @ values - xlogy(weight, likelihoods.clip(1e-12)).sum()

    bounds = [(None, 0 if name in DISTANCES else None) for name in chain(*FACTORS[kind].values())]
    return unpacked(minimize(loss, np.zeros(len(bounds)), bounds=bounds).x.round(3))


def score(samples: list[Sample], weights: dict[str, Weights]) -> Scored:
    """Rules and first answers."""
    return [(s, chance(weights[s.kind], s.evidence)) for s in samples if s.attempt == 0]


def totals(scored: Iterable[tuple[Sample, float]]) -> dict[str, dict[str, float]]:
    rows = np.array([(s.kind == "rule", s.right, value) for s, value in scored])
    figures = {}
    for kind in FACTORS:
        _, right, chances = rows[rows[:, 0] == (kind == "rule")].T
        figures[kind] = {
            "count": len(right),
            "right": int(right.sum()),
            "mean confidence": round(chances.mean(), 3),
        }
        for name, bar in (("high", HIGH), ("likely", LIKELY)):
            figures[kind][name] = int((chances >= bar).sum())
            figures[kind][f"{name} and right"] = int(right[chances >= bar].sum())
    return figures


if __name__ == "__main__":
    tyro.extras.subcommand_cli_from_dict({"fit": fit, "check": check})
