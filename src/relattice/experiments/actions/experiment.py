"""One case of the hidden-action experiment: make its examples, fit a model, and test it."""

from functools import partial
from pathlib import Path
from typing import get_args

import numpy as np
from torch import nn

from relattice.experiments.actions.outline import (
    DEFAULT_BETAS,
    EXACT,
    FAMILIES,
    GRADIENT,
    POINTS,
    WITH_BOTH,
    WITH_CORRECTION,
    ActionsConfig,
    Ending,
    Family,
)
from relattice.experiments.actions.pairs import read_grids, split_examples, with_noise
from relattice.experiments.actions.rounds import Trained, train_in_rounds, wrong_share
from relattice.experiments.actions.rules import HiddenRule, hidden_rule
from relattice.experiments.actions.switch import solve_switch
from relattice.experiments.harness.cases import CaseExperiment, CaseResult
from relattice.experiments.harness.experiment import Data
from relattice.experiments.harness.outline import Arm, Run
from relattice.lattice import EXPERTS, Frame, TranslationExpert
from relattice.models.grids import BASELINES
from relattice.nn.latformer import LatFormer
from relattice.training.evaluation import evaluate
from relattice.training.examples import Examples
from relattice.training.loop import ADAM_BETAS, train
from relattice.training.processes import join

# The paper's translations wrap around. Only in these families must LatFormer find out if they do.
OPEN_EDGES: tuple[Family, ...] = "shift", "roll"
TORUS_EXPERTS = (*EXPERTS[:-1], TranslationExpert(cyclic=True))
# Enough to tell whether a model fits its examples.
MOST_REFITTED = 100
# The loss falls fifty-fold while the gates settle. With its default betas, Adam goes on dividing by
# the first, large gradients, and a gate that is one choice off hardly moves.
SHORT_BETAS = 0.5, 0.8


class ActionsExperiment(CaseExperiment[ActionsConfig]):
    def load(self, folder: Path | None) -> Data:
        return read_grids(self.config.development)

    def cases(self, run: Run, data: Data) -> list[str]:
        large, small = self.config.large, self.config.small
        stage = large if POINTS[run.setting].size == large.size else small
        return [str(number) for number in range(stage.cases)]

    def solve(self, run: Run, case: str, data: Data) -> CaseResult:
        rule, training, test = self.problem(run, int(case), data)
        examples, observations = training.for_model(join().device), {}
        if run.model == GRADIENT.model:
            model = self._latformer(run, rule, examples)
        else:
            trained = self._baseline(run, rule, examples)
            endings = {each: float(each == trained.ending) for each in get_args(Ending)}
            model, observations = trained.model, {"steps": trained.steps, **endings}
        return CaseResult(
            accuracy=evaluate(model, test)[0],
            in_distribution_accuracy=evaluate(model, training[:MOST_REFITTED])[0],
            diverged=not all(weights.isfinite().all() for weights in model.parameters()),
            parameters=sum(weights.numel() for weights in model.parameters()),
            observations=observations,
        )

    def problem(self, run: Run, case: int, data: Data) -> tuple[HiddenRule, Examples, Examples]:
        """The hidden rule, the training examples and the test, which all models share."""
        config, (size, family, count) = self.config, POINTS[run.setting]
        seed = [config.development, run.seed, size, FAMILIES.index(family), case]
        for_rule, for_grids, for_noise = np.random.default_rng(seed).spawn(3)
        rule = hidden_rule(family, size, case, for_rule)
        training, test = split_examples(rule, data, size, count, config.test_grids, for_grids)
        if family == "noise":
            training = with_noise(training, config.noise, for_noise)
        return rule, training, test

    def _latformer(self, run: Run, rule: HiddenRule, examples: Examples) -> nn.Module:
        (size, family, _), x, y = POINTS[run.setting], examples.inputs[0], examples.labels
        experts = EXPERTS if family in OPEN_EDGES else TORUS_EXPERTS
        new = partial(LatFormer, (size, size), vocab=rule.vocab, experts=experts)
        if run.variant == EXACT.variant:
            if rule.markers:
                return solve_switch(lambda: new().to(x.device), x, y)
            return new().to(x.device).solve(x, y).harden()
        model = new(gates="input" if rule.markers else "free").to(x.device)
        schedule, arm = self.config.latformer, Arm(run.model, run.variant)
        # While the correction trains, the gates often settle on too weak a downscaling.
        model.correction.requires_grad_(arm in (WITH_CORRECTION, WITH_BOTH))
        betas = ADAM_BETAS if arm in (DEFAULT_BETAS, WITH_BOTH) else SHORT_BETAS
        draw = examples.draw if len(examples) > schedule.batch_size else lambda *_: examples
        train(model, draw, schedule, seed=run.seed, alone=True, betas=betas)
        return model.harden()

    def _baseline(self, run: Run, rule: HiddenRule, examples: Examples) -> Trained:
        (size, family, _), noisy_share = POINTS[run.setting], 0.0
        if family == "noise":
            clean = Frame(size, size)(rule.actions[0](examples.inputs[0]))
            noisy_share = wrong_share(clean, examples.labels)
        return train_in_rounds(
            BASELINES[run.model],
            examples,
            self.config.baselines,
            vocab=rule.vocab,
            seed=run.seed,
            noisy_share=noisy_share,
        )


EXPERIMENT = ActionsExperiment
