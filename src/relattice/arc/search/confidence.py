"""The chance that a rule or an answer is right.

    confidence = real × holds × unrivalled × ceiling + (1 − real) × luck

`real` is the chance that the fit is no accident, `holds` the chance that a real rule is right on a
new input, `unrivalled` the chance that no other rule that fits gives the right answer instead,
and `luck` that of a blind guess. The first three are logistic in the evidence, with the
weights in confidence.json, which `benchmarks.solver.calibration` fits.
"""

import json
from collections.abc import Iterable, Mapping
from dataclasses import replace
from functools import cache, partial
from importlib.resources import files
from math import log, log1p, prod
from statistics import fmean
from typing import Any

import numpy as np

from relattice.arc.grids import NO_COLOUR, Pair
from relattice.arc.parts.base import Head, Part
from relattice.arc.parts.measures.tables import Lookup
from relattice.arc.rule.program import Condition, Plan, Program, Relation
from relattice.arc.search.candidates import Candidate
from relattice.arc.search.chance import lucky_guess, output_bits
from relattice.arc.search.effort import FEW_RIVALS
from relattice.arc.search.novelty import Novelty
from relattice.arc.search.voting import Camp

Evidence = dict[str, Any]
"""Numbers by name or, in the fit, an array of each."""
Weights = Mapping[str, Mapping[str, float]]

AMBIGUITY = 0.1
"""However plain its rule, one example is taken to mislead this often. That falls with the square
of their number. So no answer from one example reaches 0.9."""
DISTANCE_DOUBT, MOST_DISTANCE_DOUBT = 3.0, 0.15
"""Nor does an answer to an input whose counts are on average a fifth outside the examples' range.
With less doubt, under 90% of such answers at 0.9 were right on the open tasks."""
DECISIVE_BITS = 40.0
"""To spare or short. Past this, the fit is certainly no accident, or certainly could be one."""
AMPLE_EVIDENCE = 1.0
"""Once the outputs take e times the bits of the rule, more of them show nothing more."""
WIDEST_ODDS = 150.0
"""An answer without a rival is not infinitely surer than one whose rivals are weak."""
MOST_AGREEING = FEW_RIVALS.rules
"""Rules of different families that agree bear each other out. The fit saw no more than these."""
PRIOR_CHECKS, MOST_CHECKS = 2, 50
"""The model counts as the first number of held-out examples, and those as at most the second:
they are like each other, and a test input may not be."""


class Confidence:
    """Of the rules and answers of one task, given its best rule."""

    def __init__(self, best: Candidate) -> None:
        self.best, self.pool = best, best.pool
        self.pairs = _distinct(self.pool.pairs[number] for number in self.pool.fitted)
        self.output_bits = output_bits(self.pairs)
        self.novelty = cache(partial(Novelty, self.pairs))
        self.luck = cache(partial(lucky_guess, self.pairs))
        self.evidence: dict[Program, Evidence] = {}

    def of_rule(self, rule: Candidate) -> float:
        return self._checked(chance(fitted_weights()["rule"], self.rule_evidence(rule)))

    def of_answer(self, camp: Camp) -> float:
        return self._checked(chance(fitted_weights()["answer"], self.answer_evidence(camp)))

    def rule_evidence(self, rule: Candidate) -> Evidence:
        if rule.program not in self.evidence:
            self.evidence[rule.program] = self._rule_evidence(rule)
        return self.evidence[rule.program]

    def _rule_evidence(self, rule: Candidate) -> Evidence:
        examples, compression = len(self.pairs), log((1 + self.output_bits) / (1 + rule.bits))
        return {
            **_fit_evidence(self.pairs, self.output_bits - rule.bits),
            "compression": min(compression, AMPLE_EVIDENCE),
            "rule bits": rule.bits / 10,
            "rule bits for each example": rule.bits / 10 / examples,
            "cross-validates": examples > 1 and rule.cross_validates,
            "frames alone": all(plan == Plan(plan.frame) for plan in rule.program.plans),
            "log regions changed": log1p(self.novelty(rule.program.background).regions),
            "directed": _directed(rule.program),
            "names a colour": _names_a_colour(rule.program),
            "1 / examples": 1 / examples,
        }

    def answer_evidence(self, camp: Camp) -> Evidence:
        rule, grid = camp.rules[0], self.pool.inputs[camp.test]
        odds = camp.share / max(1 - camp.share, 1 / WIDEST_ODDS)
        novelty = self.novelty(rule.program.background).of(grid, camp.grid)
        evidence = self.rule_evidence(rule)
        return {
            **evidence,
            "luck": self.luck(camp.grid.size),
            "log odds in the vote": log(max(odds, 1 / WIDEST_ODDS)),
            "share of the broad vote": camp.broad_share,
            "log kinds of rule": log(len({r.program.families for r in camp.rules[:MOST_AGREEING]})),
            "no rival": odds > WIDEST_ODDS - 1,
            "log invariants broken": log1p(rule.broken[camp.test]),
            "changes nothing": np.array_equal(grid, camp.grid),
            **novelty,
            "faces against the rule": novelty["faces another way"] * evidence["directed"],
            "colours against the rule": novelty["other colours"] * evidence["names a colour"],
        }

    def _checked(self, estimate: float) -> float:
        """Shift the odds as the held-out examples shift the best rule's, up to its chance."""
        check = self.best.check
        if not check.tried:
            return float(estimate)
        prior = chance(fitted_weights()["rule"], self.rule_evidence(self.best))
        weight = min(check.tried, MOST_CHECKS)
        posterior = (PRIOR_CHECKS * prior + weight * check.accuracy) / (PRIOR_CHECKS + weight)
        factor = posterior / (1 - posterior) * (1 - prior) / prior
        return float(min(estimate * factor / (estimate * factor + 1 - estimate), posterior))


def discounted(estimate: float, bits: float, pairs: list[Pair]) -> float:
    """Another method's estimate for a rule of this length, allowing for a fit by accident."""
    pairs = _distinct(pairs)
    evidence = _fit_evidence(pairs, output_bits(pairs) - bits)
    return float(chance({"real": fitted_weights()["rule"]["real"]}, evidence, estimate))


def chance(weights: Weights, evidence: Evidence, estimate: float = 1.0) -> Any:
    factors = {
        factor: 1 / (1 + np.exp(-sum(weight * evidence[name] for name, weight in own.items())))
        for factor, own in weights.items()
    }
    # A short rule without a rival may still be a special case of what was meant. The fit cannot
    # see that, so the confidence has a ceiling, which few examples and a distant input lower.
    distance = evidence.get("input counts out of range", 0)
    ceiling = 1 - AMBIGUITY / evidence["examples"] ** 2
    ceiling *= 1 - np.minimum(DISTANCE_DOUBT * distance**2, MOST_DISTANCE_DOUBT)
    real = factors.pop("real")
    return real * prod(factors.values(), start=estimate) * ceiling + (1 - real) * evidence["luck"]


def _distinct(pairs: Iterable[Pair]) -> list[Pair]:
    """To repeat an example is no further evidence."""
    return list({(x.shape, x.tobytes()): (x, y) for x, y in pairs}.values())


def _fit_evidence(pairs: list[Pair], spare_bits: float) -> Evidence:
    """About `2 ** bits` rules are as short as one of `bits`, and each could have fitted by
    accident. What counts is how many bits the outputs take beyond that."""
    cells = fmean(after.size for _, after in pairs)
    return {
        "constant": 1.0,
        "examples": len(pairs),
        "luck": lucky_guess(pairs, cells),
        "log cells": log(cells),
        "spare bits": np.clip(spare_bits, -DECISIVE_BITS, DECISIVE_BITS) / 10,
    }


def _names_a_colour(part: object) -> bool:
    """Whether it looks for a colour outright, and not by its role."""
    match part:
        case tuple():
            return any(map(_names_a_colour, part))
        case Condition(Head(), Relation.IS, int(value)) if value != NO_COLOUR:
            return True
    fields = vars(part) if isinstance(part, Part) else {}
    named = isinstance(fields.get("colour"), int) or isinstance(part, Lookup)
    return named or any(map(_names_a_colour, fields.values()))


def _directed(program: Program) -> bool:
    """Whether it would do something else to a grid that is turned."""
    untied = (replace(p, clauses=tuple(c for c in p.clauses if not c.turns)) for p in program.plans)
    return any(part.turned() != part for plan in untied for part in plan.parts())


@cache
def fitted_weights() -> dict[str, Weights]:
    return json.loads(files(__package__).joinpath("confidence.json").read_bytes())
