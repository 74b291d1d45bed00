import copy
import sys
from dataclasses import replace
from pathlib import Path

import pytest
import torch
from torch import nn

from relattice.training.checkpoints import Checkpoint
from relattice.training.evaluation import evaluate
from relattice.training.examples import IGNORED, Examples
from relattice.training.loop import train
from relattice.training.schedule import Schedule

SCHEDULE = Schedule(steps=57, batch_size=16, learning_rate=0.05, clip=1.0)


def largest(count, generator):
    points = torch.randn(count, 3, generator=generator)
    return Examples((points,), points.argmax(dim=1))


@pytest.fixture
def model():
    return nn.Sequential(nn.Linear(3, 16), nn.Dropout(0.1), nn.Linear(16, 3))


@pytest.fixture(params=["no", "bf16", "fp16"])
def precision(request):
    return request.param


def test_it_learns_in_the_precision_asked_for(model, precision):
    types = set()
    model[0].register_forward_hook(lambda layer, inputs, output: types.add(output.dtype))
    history = train(model, largest, replace(SCHEDULE, mixed_precision=precision))
    assert types == {{"no": torch.float32, "bf16": torch.bfloat16, "fp16": torch.half}[precision]}
    assert history.curve[-1][0] == 57
    assert history.curve[-1][1] < history.curve[0][1] / 2
    assert evaluate(model, largest(500, torch.Generator()))[0] > 0.9
    assert torch.float32 in types


def test_float16_does_not_lose_small_gradients():
    model, batch = nn.Linear(3, 3), largest(16, torch.Generator())
    model.register_forward_hook(lambda layer, inputs, scores: 1e-8 * scores.float())
    before = model.weight.detach().clone()
    train(model, lambda *_: batch, Schedule(1, 16, 0.1, mixed_precision="fp16"))
    assert not torch.equal(model.weight.cpu(), before)


def test_the_steps_are_those_of_plain_adam():
    model, batch = nn.Linear(3, 3), largest(16, torch.Generator())
    twin = copy.deepcopy(model)
    history = train(model, lambda *_: batch, Schedule(5, 16, 0.1, decay=False, clip=0.1))
    adam, losses = torch.optim.Adam(twin.parameters(), lr=0.1), []
    for _ in range(5):
        losses.append(nn.functional.cross_entropy(twin(*batch.inputs), batch.labels))
        adam.zero_grad()
        losses[-1].backward()
        nn.utils.clip_grad_norm_(twin.parameters(), 0.1)
        adam.step()
    torch.testing.assert_close(model.cpu().state_dict(), twin.state_dict())
    expected = [loss.item() for loss in losses]
    assert [loss for _, loss, _ in history.curve] == pytest.approx(expected, abs=1e-4)


def test_a_run_in_pieces_ends_with_the_same_weights_and_curve(model, precision, tmp_path):
    schedule, start = replace(SCHEDULE, mixed_precision=precision), copy.deepcopy(model)
    whole, steps = train(model, largest, schedule), []
    while steps[-1:] != [schedule.steps]:
        resumed = copy.deepcopy(start)
        piece = train(resumed, largest, schedule, checkpoint=tmp_path / "state", deadline=0)
        steps.append(piece.step)
    assert steps == [10, 20, 30, 40, 50, 57]
    assert piece.curve == whole.curve
    torch.testing.assert_close(resumed.state_dict(), model.state_dict(), rtol=0, atol=0)


def test_a_checkpoint_of_another_run_is_refused(model, tmp_path):
    train(model, largest, SCHEDULE, checkpoint=tmp_path / "state", deadline=0)
    with pytest.raises(ValueError, match=r"'seed': 1.*'seed': 0"):
        train(model, largest, SCHEDULE, seed=1, checkpoint=tmp_path / "state")


def test_steps_and_seeds_get_different_batches(model):
    seen = set()

    def draw(count, generator):
        seen.add(generator.initial_seed())
        return largest(count, generator)

    for seed in (0, 1, 1):
        train(model, draw, replace(SCHEDULE, steps=5), seed=seed)
    assert len(seen) == 10


def test_a_diverged_run_stops_and_says_so(model):
    history = train(model, largest, replace(SCHEDULE, learning_rate=1e30))
    assert history.diverged
    assert history.step < SCHEDULE.steps


def test_a_checkpoint_with_a_zeroed_block_is_not_resumed(model, tmp_path):
    train(model, largest, SCHEDULE, checkpoint=(path := tmp_path / "state"), deadline=0)
    path.write_bytes(path.read_bytes()[:-512] + bytes(512))
    with pytest.raises(ValueError, match=r"checksum is wrong.* delete .*state"):
        train(model, largest, SCHEDULE, checkpoint=path)


@pytest.mark.parametrize("spoiled", [{"history": {"step": "10"}}, {"history": None}, {"plan": 1}])
def test_a_checkpoint_whose_note_has_another_form_is_refused(model, tmp_path, spoiled):
    train(model, largest, SCHEDULE, checkpoint=(path := tmp_path / "state"), deadline=0)
    tensors, note = Checkpoint.load(path)
    Checkpoint(tensors, note | spoiled).save(path)
    with pytest.raises(ValueError, match=f"not one of a training run.*{next(iter(spoiled))}"):
        train(model, largest, SCHEDULE, checkpoint=path)


@pytest.mark.skipif(sys.platform != "linux", reason="reads the list of mapped files")
def test_a_resumed_run_does_not_keep_its_checkpoint_mapped(model, tmp_path):
    """Windows would refuse to replace it."""
    train(model, largest, SCHEDULE, checkpoint=(path := tmp_path / "state"), deadline=0)
    maps = []

    def look(step):
        maps.append(Path("/proc/self/maps").read_text())

    train(model, largest, SCHEDULE, checkpoint=path, on_progress=look)
    assert "libtorch" in maps[0] and str(path) not in maps[0]


def test_looser_criteria_are_counted_beside_the_answer():
    model = nn.Linear(3, 3, bias=False)
    nn.init.eye_(model.weight)
    picks = torch.tensor([0, 1, 2, 2] * 50)
    pictures = 255 * nn.functional.one_hot(picks).byte()
    not_last = torch.tensor([True, True, False]).expand(200, 3)
    examples = Examples((pictures,), torch.zeros(200, dtype=torch.long), {"not last": not_last})
    assert evaluate(model, examples) == (0.25, {"not last": 0.5})


def test_training_alone_gives_the_same_weights():
    points = torch.randn(50, 3, generator=torch.Generator().manual_seed(0))
    examples, weights = Examples((points,), points.argmax(dim=1)), []
    for alone in (False, True):
        torch.manual_seed(0)
        model = nn.Sequential(nn.Dropout(0.2), nn.Linear(3, 3))
        train(model, examples.draw, Schedule(12, 8, 0.1, clip=0.1), alone=alone)
        weights.append(model.state_dict())
    torch.testing.assert_close(*weights, rtol=0, atol=0)


def test_a_grid_is_right_only_if_every_counted_cell_is():
    grids = torch.tensor([[[0, 1], [2, 0]]]).repeat(4, 1, 1)
    labels = grids.clone()
    labels[1, 0, 0], labels[2, 0, 0] = 1, IGNORED
    copy = nn.Conv2d(3, 3, 1, bias=False)
    nn.init.dirac_(copy.weight)
    examples = Examples((nn.functional.one_hot(grids).movedim(-1, 1).float(),), labels)
    assert evaluate(copy, examples)[0] == 0.75
    history = train(copy, lambda *_: examples, Schedule(1, 4, 1e-3), alone=True)
    assert history.curve[0][2] == 0.75


def test_betas_are_adams():
    model, batch, betas = nn.Linear(3, 3), largest(16, torch.Generator()), (0.5, 0.8)
    twin = copy.deepcopy(model)
    train(model, lambda *_: batch, Schedule(5, 16, 0.1, decay=False), alone=True, betas=betas)
    adam = torch.optim.Adam(twin.parameters(), 0.1, betas)
    for _ in range(5):
        adam.zero_grad()
        nn.functional.cross_entropy(twin(*batch.inputs), batch.labels).backward()
        adam.step()
    torch.testing.assert_close(model.weight, twin.weight)
