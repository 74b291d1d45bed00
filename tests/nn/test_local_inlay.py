import math
from itertools import product

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from relattice.data.distortions import grayscale
from relattice.functional.inlay.window_layout import DIRECTIONS
from relattice.nn.local_inlay import LocalInLay


def pictures(*shape):
    return torch.rand(*shape, dtype=torch.float64)


def by_definition(layer, image):
    """One cell and one pair of pixels at a time."""
    size, (channels, height, width) = layer.cell_size, image.shape
    rows, columns = math.ceil(height / size), math.ceil(width / size)

    def colour(y, x):
        return image[:, min(max(y, 0), height - 1), min(max(x, 0), width - 1)]

    squares = np.zeros((rows, columns, len(layer.reaches), 4))
    for y, x, reach, way in np.ndindex(rows * size, columns * size, len(layer.reaches), 4):
        down, across = (layer.reaches[reach] * step for step in DIRECTIONS[way])
        top, left = y - down // 2, x - across // 2
        change = colour(top, left) - colour(top + down, left + across)
        squares[y // size, x // size, reach, way] += change @ change
    distances = np.zeros_like(squares)
    for row, column, down, across in product(range(rows), range(columns), *[(-1, 0, 0, 1)] * 2):
        near = min(max(row + down, 0), rows - 1), min(max(column + across, 0), columns - 1)
        distances[row, column] += squares[near]
    distances **= 0.5
    usual = distances.mean(3, keepdims=True) + 0.3 * distances.mean((0, 1, 3), keepdims=True)
    edges = np.tanh(2 * (1 - distances / usual)).reshape(rows, columns, -1)
    cells = (edges @ layer.symbols.detach().numpy()).reshape(rows, columns, channels, size, size)
    return np.concatenate([np.concatenate(row, axis=2) for row in cells], 1)[:, :height, :width]


@pytest.mark.parametrize(
    ("shape", "options"), [((3, 8, 7), {}), ((2, 5, 10), {"cell_size": 3, "reaches": (3,)})]
)
def test_the_output_follows_the_definition(shape, options):
    layer, image = LocalInLay(shape[0], **options).double(), pictures(*shape)
    expected = torch.tensor(by_definition(layer, image.numpy()))
    torch.testing.assert_close(layer(image[None])[0], expected)


@given(st.floats(1e-3, 1e3), st.booleans(), st.integers(0, 99))
def test_offsets_scale_sign_and_rotations_of_the_colours_are_invisible(scale, invert, seed):
    torch.manual_seed(seed)
    layer, images = LocalInLay(3).double(), pictures(2, 3, 9, 8)
    turns = torch.linalg.qr(torch.randn(2, 3, 3, dtype=torch.float64)).Q
    turned = torch.einsum("bij,bjyx->biyx", turns, images)
    changed = (-scale if invert else scale) * turned + pictures(2, 3, 1, 1)
    torch.testing.assert_close(layer(changed), layer(images))


def test_grayscale_is_invisible_only_where_the_colours_lie_on_a_line():
    layer, colourful = LocalInLay(3).double(), pictures(2, 3, 8, 8)
    two_tone = pictures(2, 3, 1, 1).lerp(pictures(2, 3, 1, 1), pictures(2, 1, 8, 8))
    torch.testing.assert_close(layer(grayscale(two_tone)), layer(two_tone))
    assert not torch.allclose(layer(grayscale(colourful)), layer(colourful), atol=0.01)


def test_edges_are_highest_along_stripes():
    stripes = torch.arange(16.0).sin().expand(1, 1, 16, 16)
    downward = DIRECTIONS.index((1, 0))
    assert (LocalInLay(1).edges(stripes).unflatten(1, (3, 4)).argmax(dim=2) == downward).all()
    assert (LocalInLay(1).edges(stripes.mT).unflatten(1, (3, 4)).argmax(dim=2) != downward).all()


@given(st.integers(0, 2), st.integers(1, 4), st.integers(1, 9), st.integers(1, 9))
def test_any_size_is_kept(batch, channels, height, width):
    output = LocalInLay(channels)(torch.rand(batch, channels, height, width))
    assert output.shape == (batch, channels, height, width) and output.isfinite().all()


@pytest.mark.parametrize("dtype", [torch.float32, torch.float16, torch.bfloat16])
def test_flat_images_and_flat_regions_have_finite_values_and_gradients(dtype):
    images = torch.zeros(2, 3, 16, 16, dtype=dtype)
    images[1, :, 0, 0] = 1
    output = LocalInLay(3).to(dtype)(images.requires_grad_())
    output.sum().backward()
    assert output.dtype == dtype and output.isfinite().all() and images.grad.isfinite().all()


def test_the_gradient_reaches_the_image():
    assert torch.autograd.gradcheck(LocalInLay(2).double(), pictures(1, 2, 3, 4).requires_grad_())


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda: LocalInLay(0), "positive sizes, received channels=0"),
        (lambda: LocalInLay(3, reaches=()), r"reaches=\(\)"),
        (lambda: LocalInLay(3)(torch.zeros(2, 8, 8, 3)), r"received \[2, 8, 8, 3\]"),
    ],
)
def test_mistakes_are_named(mistake, message):
    with pytest.raises(ValueError, match=message):
        mistake()
