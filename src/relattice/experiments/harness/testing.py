"""A run's row: first what its training showed, and then its accuracies."""

from dataclasses import replace
from statistics import fmean

from torch import Tensor, nn

from relattice.experiments.harness.experiment import Splits
from relattice.experiments.harness.outline import Run
from relattice.experiments.results import CLEAN, Row, shifted_key
from relattice.training.evaluation import accuracies, evaluate, predict
from relattice.training.examples import Examples
from relattice.training.state import History


def trained_row(run: Run, model: nn.Module, history: History) -> Row:
    """Its accuracies are left for `tested` to fill."""
    return Row(
        *run,
        accuracy=0,
        in_distribution_accuracy=0,
        # No loss shows what the last step did.
        diverged=history.diverged or any(weights.isnan().any() for weights in model.parameters()),
        parameters=sum(weights.numel() for weights in model.parameters()),
        seconds=round(history.seconds, 1),
        batch_share=round(history.batch_seconds / history.seconds, 3),
        curve=history.curve,
    )


def tested(row: Row, model: nn.Module, task: Splits) -> Row:
    """`row` with the model's accuracy on each of the task's tests."""
    shifted = {shifted_key(name): test for name, test in (task.shifted or {}).items()}
    named = {CLEAN: task.in_distribution, **task.further_tests, **shifted}
    distinct = {id(test): test for test in (task.first_test, *named.values())}
    answers = {key: predict(model, test) for key, test in distinct.items()}

    def scores(test: Examples) -> tuple[float, dict[str, float]]:
        return accuracies(test, answers[id(test)])

    further = {name: scores(test)[0] for name, test in task.further_tests.items()}
    accuracy, measures = scores(task.test) if task.test else (fmean(further.values()), {})
    side = {name: evaluate(model, test)[0] for name, test in task.side_tests.items()}
    counted = {} if task.shifted is None else named
    return replace(
        row,
        accuracy=accuracy,
        in_distribution_accuracy=scores(task.in_distribution)[0],
        measures=measures | further | side,
        balances=[_balance(each.labels) for each in (task.in_distribution, task.first_test)],
        by_class={name: _counts(test.labels, answers[id(test)]) for name, test in counted.items()},
    )


def _balance(labels: Tensor) -> list[float]:
    commonest = int(labels.unique(return_counts=True)[1].max())
    return [len(labels), round(commonest / labels.numel(), 4)]


def _counts(labels: Tensor, answers: Tensor) -> list[list[int]]:
    examples = labels.bincount()
    right = labels[answers == labels].bincount(minlength=len(examples))
    return [[*pair] for pair in zip(right.tolist(), examples.tolist(), strict=True)]
