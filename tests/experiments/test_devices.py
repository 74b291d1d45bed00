"""Every experiment on a simulated Mac, whose GPU is chosen by itself."""

import os
from contextlib import contextmanager
from dataclasses import fields, is_dataclass, replace
from typing import get_args

import pytest
import torch
from torch import nn

from relattice import theory
from relattice.experiments.harness.outline import ExperimentName, outline
from relattice.experiments.runner import run_experiment
from relattice.models.encoders import StridedEncoder
from relattice.training.processes import join
from tests.experiments.simulated_mps import MPS, SimulatedMPS

COUNTS = ["train_problems", "test_problems", "train_pictures", "test_pictures", "test_episodes"]
TINY = dict.fromkeys(COUNTS, 8) | dict.fromkeys(["steps", "rounds", "cases", "tasks"], 1)
TINY |= {"batch_size": 4, "test_grids": 4, "pictures": 50}


@pytest.fixture
def mac(monkeypatch):
    with monkeypatch.context() as pretended, SimulatedMPS():
        pretended.setattr(torch.accelerator, "current_accelerator", lambda *_, **__: MPS)
        pretended.setattr(torch.accelerator, "device_count", lambda: 1)
        yield
    join("auto")


@contextmanager
def devices_of_layers():
    seen = set()

    def record(layer, inputs):
        seen.update(weights.device.type for weights in layer.parameters(recurse=False))

    with nn.modules.module.register_module_forward_pre_hook(record):
        yield seen


def shrunk(config):
    values = {each.name: getattr(config, each.name) for each in fields(config)}
    changes = {name: shrunk(value) for name, value in values.items() if is_dataclass(value)}
    changes |= {name: size for name, size in TINY.items() if isinstance(values.get(name), int)}
    return replace(config, **changes)


@pytest.mark.parametrize(
    "call",
    [
        lambda x: x.double(),
        lambda x: x.numpy(),
        lambda x: torch.linalg.eigh(x.T @ x),
        lambda x: x + torch.ones(3),
        lambda x: nn.Linear(3, 1)(x),
        lambda x: nn.AdaptiveAvgPool2d(2)(x[None]),
    ],
)
def test_the_simulation_refuses(mac, call):
    call(torch.eye(3))
    with pytest.raises((TypeError, RuntimeError), match=r"mps|two devices"):
        call(torch.eye(3).to("mps"))


slow = pytest.mark.skipif("SLOW_TESTS" not in os.environ, reason="takes a minute: set SLOW_TESTS=1")
QUICK = {"glyphs", "lengths", "actions"}


@pytest.mark.parametrize(
    "experiment",
    [n if n in QUICK else pytest.param(n, marks=slow) for n in get_args(ExperimentName)],
)
def test_an_experiment_runs(mac, experiment, tmp_path, monkeypatch):
    if experiment == "fine":  # A stored search would not run on the device.
        monkeypatch.setenv("RELATTICE_DATA", str(tmp_path / "cache"))
    presets = outline(experiment).presets
    config = shrunk(presets["quick"]())
    runs = config.runs(1)
    settings = {run.model: run.setting for run in runs}
    arms = {run[:2]: run for run in presets["cpu"]().runs(1)}
    runs = [r._replace(setting=settings.get(r.model, runs[0].setting)) for r in arms.values()]
    with devices_of_layers() as seen:
        assert len(list(run_experiment(experiment, config, tmp_path, runs))) == len(runs)
    assert "mps" in seen or experiment == "larc"  # whose solver and small head need no GPU


def test_the_cpu_may_be_asked_for(mac, tmp_path):
    config = shrunk(outline("lengths").presets["quick"]())
    with devices_of_layers() as seen:
        list(run_experiment("lengths", config, tmp_path, config.runs(1)[:1], device="cpu"))
    assert seen == {"cpu"}


@pytest.mark.parametrize("side", [3, 5, 8])
def test_encoders_average_maps_of_any_side(mac, side):
    encoder, pictures = StridedEncoder(1, [2], 3, cells=4), torch.rand(2, 1, 2 * side, 2 * side)
    maps = nn.functional.adaptive_avg_pool2d(encoder.maps(pictures), 4)
    expected = encoder.readout[-1](maps.flatten(1))
    torch.testing.assert_close(encoder.to("mps")(pictures.to("mps")).cpu(), expected)


def test_theory_takes_graphs_from_the_device(mac):
    graphs = torch.rand(3, 4, 4)
    functions = theory.cut_distance, theory.cut_distance_bounds, theory.unlabelled_cut_distance
    for function in *functions, theory.unlabelled_cut_distance_bounds:
        assert function(*graphs[:2].to("mps")) == function(*graphs[:2])
    assert theory.edge_bound(*graphs.to("mps")) == theory.edge_bound(*graphs)
