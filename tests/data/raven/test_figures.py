import numpy as np
import pytest
from scipy import ndimage

from relattice.data.raven import describe, generate, render
from relattice.data.raven.drawing import GREYS
from relattice.data.raven.figures import REGIONS

OUTERMOST, ENCLOSED = REGIONS.index("outermost"), REGIONS.index("enclosed")


@pytest.fixture(scope="module")
def problems():
    return generate("distribute_four", 4, noise=True)


def test_the_measures_are_those_of_the_filled_outlines(problems):
    for panel in render(problems[:1])[0, :4]:
        labels, count = ndimage.label(ndimage.binary_fill_holes(panel < 128))
        expected = []
        for label in range(1, count + 1):
            z = np.argwhere(labels == label) @ [1j, 1]
            z, radius = z - z.mean(), np.sqrt(len(z) / np.pi)
            moments = [k * abs(np.mean((z / radius) ** k)) for k in range(2, 9)]
            expected.append([(abs(z).max() + 0.5) / 80, radius / 80, *moments])
        found = describe(panel)[OUTERMOST]
        assert found[0] == count
        assert found[2:] == pytest.approx(np.mean(expected, axis=0), abs=0.005, rel=0.005)


def test_count_and_grey_are_those_that_were_drawn(problems):
    found = describe(render(problems))[:, :, -4:]  # The quarters are the slots.
    for slot in range(4):
        layout, _, _, color = np.moveaxis(problems.in_slot(0, slot), -1, 0)
        present = layout >> slot & 1
        assert (found[:, :, slot, 0] == present).all()
        assert found[:, :, slot, 1] == pytest.approx(present * GREYS[color] / 255)


@pytest.mark.parametrize("turns", range(4))
@pytest.mark.parametrize("flip", [1, -1])
def test_turning_or_reflecting_a_panel_only_reorders_the_regions(problems, turns, flip):
    panels = render(problems[:1])[0]
    before, after = describe(panels), describe(np.rot90(panels[..., ::flip], turns, (1, 2)))
    quarters = np.rot90(np.arange(6, 10).reshape(2, 2)[:, ::flip], turns).ravel()
    assert after[:, [0, 6, 7, 8, 9]] == pytest.approx(before[:, [0, *quarters]], abs=0.01)


def test_figures_within_others_are_enclosed_and_a_divider_is_no_figure():
    panel = np.full((40, 40), 255, np.uint8)
    panel[:, 30], panel[2:26, 2:26], panel[4:24, 4:24], panel[10:18, 10:18] = 0, 0, 204, 51
    assert describe(panel)[[OUTERMOST, ENCLOSED], :2].ravel() == pytest.approx([1, 0.8, 1, 0.2])


def test_any_picture_can_be_described():
    speckled = np.random.default_rng(0).choice(np.uint8([0, 255]), (20, 15, 15), p=[0.3, 0.7])
    speckled[:, 0] = speckled[:, :, 0] = 255
    counts = [ndimage.label(each < 128, np.ones((3, 3)))[1] for each in speckled]
    assert describe(speckled)[:, :2, 0].sum(axis=1).tolist() == counts
    assert not describe(np.full((2, 1, 1), [[[0]], [[255]]], np.uint8)).any()
    assert describe(speckled[:0]).shape == (0, 10, 11)


@pytest.mark.parametrize("panels", [np.ones((4, 4)), np.ones((4, 5), "B"), np.ones(4, "B")])
def test_other_arrays_are_refused(panels):
    with pytest.raises(ValueError, match=r"panels: expected uint8 \[..., size, size\]"):
        describe(panels)
