from dataclasses import replace
from typing import get_args

import numpy as np
import pytest
import torch
from scipy.io import savemat

from relattice.cli.main import main
from relattice.data.corruptions import CORRUPTIONS
from relattice.data.distortions import DISTORTIONS, distort, grayscale
from relattice.experiments.harness.outline import Run
from relattice.experiments.images.experiment import ImagesExperiment
from relattice.experiments.images.outline import cpu, gpu, paper, quick
from relattice.experiments.images.settings import Corruption, Distortion
from relattice.experiments.report.presentation import main_tables
from relattice.experiments.results import Results, Row
from relattice.experiments.runner import run_experiment
from relattice.experiments.trained import load_model, save_model
from relattice.training.checkpoints import Checkpoint

SMALL = replace(quick(), train_pictures=30, test_pictures=6, controls=True)


def keys(images):
    return {np.asarray(image).tobytes() for image in images}


def write_svhn(folder):
    generator = np.random.default_rng(0)
    for split, count in (("train", 40), ("test", 10)):
        pixels = generator.integers(256, size=(32, 32, 3, count), dtype=np.uint8)
        savemat(
            folder / f"{split}_32x32.mat", {"X": pixels, "y": 1 + np.arange(count)[:, None] % 10}
        )


def test_the_settings_name_every_distortion():
    assert get_args(Distortion) == tuple(DISTORTIONS)
    assert get_args(Corruption) == tuple(CORRUPTIONS)


def test_every_arm_starts_from_the_plain_models_weights_and_sees_the_same_pictures():
    experiment = ImagesExperiment(SMALL)
    data, (plain, *others) = experiment.load(None), SMALL.runs(1)

    def given(run):
        task, weights = (
            experiment.task(run, data),
            experiment.new_model(run).transformer.state_dict(),
        )
        sets = (task.draw(4, torch.Generator()), *task.further_tests.values())
        return [each.inputs for each in sets], weights

    pictures, weights = given(plain)
    assert len(others) == 8
    for run in others:
        its_pictures, its_weights = given(run)
        assert (len(its_weights) > len(weights)) == (run.variant == "deeper")
        shared = {name: its_weights[name] for name in weights}
        torch.testing.assert_close((its_pictures, shared), (pictures, weights), rtol=0, atol=0)


@pytest.mark.parametrize(
    ("variant", "change"),
    [
        ("grey", grayscale),
        ("standardised", lambda images: images * torch.tensor([0.5, 0.7, 0.9])[:, None, None]),
        ("local", lambda images: 1 - images),
        ("window", lambda images: 1 - images),
    ],
)
def test_an_arm_is_blind_to_what_it_should_be_and_the_plain_one_is_not(variant, change):
    def moved(variant):
        model = ImagesExperiment(SMALL).new_model(Run("vit", variant, "shapes", 0))
        images = torch.rand(2, 3, 32, 32)
        return (model(change(images)) - model(images)).abs().max()

    assert moved(variant) < 1e-3 < 1e-2 < moved("plain")


@pytest.mark.parametrize("held_back", ["rotation", "grayscale"])
def test_augmentation_leaves_out_the_tested_distortion_alone(held_back):
    experiment = ImagesExperiment(replace(SMALL, train_pictures=1))
    data = experiment.load(None)
    task = experiment.task(Run("vit", "plain", f"shapes-all-but-{held_back}", 0), data)
    drawn = keys(task.draw(60, torch.Generator().manual_seed(0)).inputs[0])
    for name in ("rotation", "flip", "grayscale", "inversion"):
        picture = distort(torch.tensor(data["shapes train images"]), name, torch.Generator())
        assert (keys(picture) <= drawn) == (name != held_back)
    expected = distort(task.in_distribution.inputs[0], held_back, torch.Generator())
    assert torch.equal(task.test.inputs[0], expected)


def test_svhn_is_trained_and_its_accuracy_is_the_mean_of_the_six_distortions(tmp_path):
    write_svhn(tmp_path)
    config = replace(cpu(), data_sets=("svhn",), schedule=replace(cpu().schedule, steps=1))
    (row,) = run_experiment("images", config, tmp_path / "out", config.runs(1)[:1], data=tmp_path)
    assert (row.setting, set(row.measures)) == ("svhn", {*DISTORTIONS, *CORRUPTIONS})
    assert row.accuracy == pytest.approx(np.mean([row.measures[name] for name in DISTORTIONS]))


def test_the_controls_of_the_window_have_its_weights():
    def count(variant):
        front = ImagesExperiment(SMALL).new_model(Run("vit", variant, "shapes", 0)).front
        assert front(torch.rand(2, 3, 9, 7)).shape == (2, 3, 9, 7)
        return sum(each.numel() for each in front.parameters() if each.requires_grad)

    assert (count("window"), count("convolution"), count("frozen")) == (320, 320, 192)


@pytest.mark.parametrize("released", [False, True])
def test_a_saved_model_keeps_the_order_of_its_patches(released, tmp_path):
    config, run = replace(cpu(), channels_first=not released), Run("vit", "inlay", "cifar10", 0)
    model, path = ImagesExperiment(config).new_model(run).eval(), tmp_path / "model.safetensors"
    save_model(path, model, "images", config, run)
    if released:
        weights, note = Checkpoint.load(path)
        del note["config"]["channels_first"]
        Checkpoint(weights, note).save(path)
    images = torch.rand(2, 3, 32, 32)
    assert model.front.channels_first != released
    assert torch.equal(load_model(path)(images), model(images))


def test_the_gpu_preset_is_the_papers_comparison_of_the_papers_models():
    assert [run.variant for run in gpu().runs(None)] == ["plain", "inlay"] * 3
    assert (gpu().layers, gpu().attention_heads, gpu().hidden, gpu().heads) == (6, 16, 2048, 32)
    assert gpu().dim == paper().dim


def test_corruptions_have_a_table_of_the_models_that_were_tested_on_them():
    rows = [
        Row("vit", "plain", "cifar10", 0, 0.3, 0.5, dict.fromkeys(CORRUPTIONS, 0.4) | {"fog": 0}),
        Row("vit", "grey", "cifar10", 0, 0.3, 0.5, dict.fromkeys(DISTORTIONS, 0.3)),
    ]
    _, table = main_tables(Results("images", "cpu", {}, {}, rows))
    assert [line.label for line in table.lines] == ["plain", "chance"]
    assert (table.header[-1], str(table.lines[0].cells[-1])) == ("mean", "35.0")


def test_development_holds_out_training_pictures_and_needs_no_test_file(tmp_path):
    write_svhn(tmp_path)
    (tmp_path / "test_32x32.mat").unlink()
    data = ImagesExperiment(replace(cpu(), data_sets=("svhn",), development=True)).load(tmp_path)
    train, test = keys(data["svhn train images"]), keys(data["svhn test images"])
    assert (len(train), len(test), len(train | test)) == (30, 10, 40)


def test_tables_put_clean_accuracy_and_the_papers_figures_beside_the_gains():
    rows = [
        Row("vit", "plain", "cifar10", 0, 0.3, 0.5, dict.fromkeys(DISTORTIONS, 0.3)),
        Row("vit", "inlay", "cifar10", 0, 0.4, 0.48, dict.fromkeys(DISTORTIONS, 0.4)),
        Row("vit", "plain", "cifar10-all-but-jitter", 0, 0.2, 0.6),
    ]
    bare, augmented = (
        [dict(zip(table.header, map(str, line.cells), strict=True)) for line in table.lines]
        for table in main_tables(Results("images", "cpu", {}, {}, rows))
    )
    shown = [(line["clean"], line["grayscale"]) for line in bare]
    assert shown == [
        ("50.0", "30.0"),
        ("", "48.3"),
        ("48.0", "40.0"),
        ("-2.0", "+10.0"),
        ("", "62.7"),
        ("10.0", "10.0"),
    ]
    shown = [(line["clean"], line["jitter"]) for line in augmented]
    assert shown == [("60.0", "20.0"), ("", "50.2"), ("", "68.4"), ("10.0", "10.0")]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--data mistyped", "mistyped"),
        ("--shifted night", "shifted: expected only beside --data"),
        ("--shifted night --shifted=fog", "expected it once, followed by every folder"),
        ("--data-sets own", "a subfolder of pictures for each class"),
        ("--data-sets svhn --image-size 64", "image_size: expected 32 for svhn"),
    ],
)
def test_a_mistake_is_named_before_anything_is_written(
    options, message, tmp_path, monkeypatch, capsys
):
    monkeypatch.chdir(tmp_path)
    assert main(["run", "images", *options.split()]) != 0
    assert message in capsys.readouterr().err
    assert not [*tmp_path.iterdir()]
