import numpy as np
import pytest

from relattice.data.raven import generate
from relattice.data.raven.configurations import Attribute
from relattice.data.raven.problems import RuleType


def shapes(problems, attribute):
    """For each problem and panel, the values of its shapes in reading order."""
    slots = np.stack([problems.in_slot(0, slot) for slot in range(4)], axis=2)
    present = slots[..., Attribute.LAYOUT] >> np.arange(4) & 1 == 1
    return [
        [values[held].tolist() for values, held in zip(*problem, strict=True)]
        for problem in zip(slots[..., attribute], present, strict=True)
    ]


@pytest.mark.parametrize("answers", ["classic", "unbiased"])
def test_only_constant_attributes_vary_and_they_never_make_a_second_answer(answers):
    problems, kinds = generate("distribute_four", 200, answers, noise=True), set()
    for attribute in (Attribute.TYPE, Attribute.SIZE, Attribute.COLOR):
        allowed = problems.configuration.components[0].values(attribute)
        for index, panels in enumerate(shapes(problems, attribute)):
            assert all(value in allowed for panel in panels for value in panel)
            if all(len(set(panel)) == 1 for panel in panels):
                continue
            rules, offered = problems.rules[index, 0], problems.values[index, 8:, 0, attribute]
            assert rules[attribute] == RuleType.CONSTANT
            anew = problems.counted[index, 0] or rules[Attribute.LAYOUT] == RuleType.ARITHMETIC
            kinds.add(anew)
            if anew:
                assert len(set(offered)) == 1
                continue
            target = problems.targets[index]
            matrix = [*panels[:8], panels[8 + target]]
            assert all(matrix[place] == matrix[place // 3 * 3] for place in range(9))
            assert all(
                panels[8 + i] != matrix[8] for i in np.flatnonzero(offered != offered[target])
            )
    assert kinds == {True, False}


def test_three_grids_in_four_are_noisy_and_lone_shapes_never():
    problems = generate("in_distribute_four_out_center_single", 2000, noise=True)
    outer, inner = problems.offsets[..., Attribute.COLOR].any(axis=(1, 3)).T
    constant = problems.rules[:, 1, Attribute.COLOR] == RuleType.CONSTANT
    constant &= problems.rules[:, 1, Attribute.LAYOUT] == RuleType.CONSTANT
    assert not outer.any() and inner[constant].mean() == pytest.approx(0.75, abs=0.1)
