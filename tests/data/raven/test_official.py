"""Our solver, pictures and files against those of the official RAVEN generator."""

import json
from xml.etree import ElementTree

import numpy as np
import pytest

from relattice.data.raven import CONFIGURATIONS, Problems, describe, read, render, solve, write
from relattice.data.raven.problems import RuleType

# The files count angles from -135°.
UNTURNED = 3


def described(path, configuration):
    """The problem in an xml file, and the panels in which each component's shapes are alike."""
    root, components = ElementTree.parse(path).getroot(), configuration.components
    values = np.zeros((1, 16, len(components), 4), np.int16)
    angles = np.zeros((1, 16, len(components), 9), np.int8)
    alike = np.ones(16, bool)
    for panel, place in np.ndindex(16, len(components)):
        looks = set()
        for shape in root.find("Panels")[panel][0][place][0]:
            kind, size, color, angle = (
                int(shape.get(k)) for k in ("Type", "Size", "Color", "Angle")
            )
            slot = components[place].slots.index(tuple(json.loads(shape.get("bbox"))[:2]))
            values[0, panel, place] = values[0, panel, place, 0] | 1 << slot, kind, size + 1, color
            angles[0, panel, place, slot] = (angle - UNTURNED) % 8
            looks.add((kind, size, color))
        alike[panel] &= len(looks) == 1
    groups = root.find("Rules")
    rules = [[RuleType[rule.get("name").upper()] for rule in group] for group in groups]
    counted = [group[0].get("attr") == "Number" for group in groups]
    with np.load(path.with_suffix(".npz")) as file:
        labels = (file["target"], rules, counted)
    return Problems(configuration, values, angles, *(np.array([part]) for part in labels)), alike


@pytest.fixture(params=CONFIGURATIONS)
def official(request, shared_data):
    paths = sorted((shared_data("raven") / "RAVEN" / request.param).glob("*.xml"))
    found = {path: described(path, CONFIGURATIONS[request.param]) for path in paths}
    kept = {
        path.with_suffix(".npz"): (problem, alike)
        for path, (problem, alike) in found.items()
        if alike[:8].all() and alike[8 + problem.targets[0]]
    }
    assert len(kept) >= 8
    return kept


def test_the_solver_accepts_the_official_answer(official):
    for problem, _ in official.values():
        assert solve(problem)[0, problem.targets[0]]


def test_we_write_the_same_problem_as_the_official_generator_does(official, tmp_path):
    unambiguous = [path for path, (problem, _) in official.items() if solve(problem).sum() == 1]
    assert len(unambiguous) >= 4
    for path in unambiguous[:4]:
        problem, alike = official[path]
        (written,) = write(problem, tmp_path / path.stem)
        with np.load(written) as ours, np.load(path) as theirs:
            assert set(ours) == set(theirs)
            for key in theirs:
                assert (ours[key].dtype, ours[key].shape) == (theirs[key].dtype, theirs[key].shape)
                assert key == "image" or np.array_equal(ours[key], theirs[key]), key
            assert abs(ours["image"].astype(int) - theirs["image"])[alike].mean() < 6


def test_official_pictures_have_the_measures_of_ours(official):
    path, (problem, alike) = next(iter(official.items()))
    with np.load(path) as file:
        theirs, ours = describe(file["image"])[alike], describe(render(problem)[0])[alike]
    assert ours[:, :2, :4] == pytest.approx(theirs[:, :2, :4], abs=0.04)


def test_the_reader_gives_what_we_would_draw(official):
    path, (problem, alike) = next(iter(official.items()))
    panels, targets = read(path.parents[1], path.parent.name, size=16)
    number = int(path.name.split("_")[1])
    assert len(targets) == 20 and targets[number] == problem.targets[0]
    assert abs(panels[number].astype(int) - render(problem, 16)[0])[alike].mean() < 3
