from itertools import product

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from torch.nn.functional import fold, unfold

from relattice.nn.patch_inlay import PatchInLay


def test_the_papers_layout_matches_unfold_and_fold():
    layer, images = PatchInLay(3, 32), torch.rand(2, 3, 32, 32)
    assert (layer.inlay.max_objects, layer.inlay.dim, layer.inlay.heads) == (49, 192, 32)
    channels_last = unfold(images, 8, stride=4).view(2, 3, 64, 49).permute(0, 3, 2, 1).flatten(2)
    output = layer.inlay(channels_last).view(2, 49, 64, 3).permute(0, 3, 2, 1).flatten(1, 2)
    total, overlap = (fold(values, 32, 8, stride=4) for values in (output, torch.ones_like(output)))
    torch.testing.assert_close(layer(images), total / overlap)


def test_channels_first_is_the_order_of_unfold():
    layer, images = (
        PatchInLay(3, 16, channels_first=True, output="concat"),
        torch.rand(2, 3, 16, 16),
    )
    output = layer.inlay(unfold(images, 4, stride=2).mT).mT
    total, overlap = (fold(values, 16, 4, stride=2) for values in (output, torch.ones_like(output)))
    torch.testing.assert_close(layer(images), total / overlap)


def test_the_last_patch_moves_back_to_the_edge():
    layer, images = PatchInLay(1, (7, 6), patch_size=4, stride=2), torch.rand(2, 1, 7, 6)
    windows = [(..., slice(y, y + 4), slice(x, x + 4)) for y, x in product([0, 2, 3], [0, 2])]
    patches = layer.inlay(torch.stack([images[window].flatten(1) for window in windows], dim=1))
    total, overlap = torch.zeros_like(images), torch.zeros_like(images)
    for window, patch in zip(windows, patches.unbind(1), strict=True):
        total[window] += patch.view(2, 1, 4, 4)
        overlap[window] += 1
    torch.testing.assert_close(layer(images), total / overlap)


@given(st.integers(0, 2), st.integers(1, 4), st.integers(1, 45), st.integers(1, 45))
def test_an_image_of_any_size_survives_cutting_and_reassembly(batch, channels, height, width):
    images = torch.rand(batch, channels, height, width)
    output = PatchInLay(channels, (height, width), output="concat")(images)
    assert output.shape == (batch, 2 * channels, height, width)
    torch.testing.assert_close(output[:, :channels], images)


def test_defaults_stay_affordable_on_large_images():
    with torch.device("meta"):
        layer = PatchInLay(3, 224)
    assert layer.inlay.max_objects < 200
    assert sum(parameter.numel() for parameter in layer.parameters()) < 7e6


def test_the_sign_of_the_image_is_invisible():
    layer, images = PatchInLay(3, 16), torch.randn(2, 3, 16, 16)
    output, weights = layer(-images, return_adjacency=True)
    assert torch.equal(output, layer(images))
    assert weights.shape == (2, layer.inlay.heads, 49, 49)


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda: PatchInLay(0, 32), "positive sizes, received channels=0"),
        (lambda: PatchInLay(3, 32, stride=9), "stride <= patch_size.*stride=9, patch_size=8"),
        (lambda: PatchInLay(3, (8, 32), patch_size=9), "patch_size <= 8"),
        (lambda: PatchInLay(3, 8)(torch.zeros(2, 8, 8, 3)), r"3, 8, 8\], received \[2, 8, 8, 3\]"),
    ],
)
def test_errors_give_expected_and_received(mistake, message):
    with pytest.raises(ValueError, match=message):
        mistake()
