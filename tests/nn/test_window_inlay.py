import math
from itertools import product

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.ndimage import convolve1d
from torch.testing import assert_close

from relattice import LocalInLay, WindowInLay, functional

WAYS = (0, 1), (1, 0), (1, 1), (1, -1)


def trained(channels, **options):
    layer = WindowInLay(channels, **options).double()
    for weights in layer.parameters():
        weights.data += 0.2 * torch.randn_like(weights)
    return layer


def edges_by_definition(layer, image):
    """One pair of patches at a time."""
    size, (_, height, width) = layer.cell_size, image.shape
    rows, columns = math.ceil(height / size), math.ceil(width / size)
    query, key = layer.query.detach().numpy(), layer.key.detach().numpy()
    key = key - key.mean((1, 2), keepdims=True) + query.mean((1, 2), keepdims=True)

    def projected(row, column, filters):
        ys, xs = (np.arange(2 * size) + each * size - size // 2 for each in (row, column))
        patch = image[:, ys.clip(0, height - 1)][:, :, xs.clip(0, width - 1)]
        return np.einsum("cyx,hyx->hc", patch, filters)

    offsets = [(far * down, far * across) for far in layer.reaches for down, across in WAYS]
    squares = np.zeros((layer.heads, len(offsets), rows, columns))
    for (edge, (down, across)), y, x in product(enumerate(offsets), range(rows), range(columns)):
        top, left = y - down // 2, x - across // 2
        change = projected(top, left, query) - projected(top + down, left + across, key)
        squares[:, edge, y, x] = (change**2).sum(1)
    for axis in 2, 3:
        squares = convolve1d(squares, [1, 2, 1], axis, mode="nearest")
    pairs = np.sqrt(squares).reshape(-1, 2, rows, columns)
    normed = pairs / (pairs.mean((1, 2, 3), keepdims=True) + 0.01 * pairs.mean())
    usual = (normed.mean((0, 1)) + 0.3 * normed.mean()) / 1.3
    return np.tanh(2 * (1 - normed / usual)).reshape(-1, rows, columns)


@pytest.mark.parametrize(
    ("shape", "options"),
    [((3, 8, 7), {}), ((2, 5, 10), {"heads": 5, "cell_size": 3, "reaches": (1, 3)})],
)
def test_the_output_follows_the_definition(shape, options):
    layer, image = trained(shape[0], **options), torch.rand(shape, dtype=torch.float64)
    edges, size = torch.tensor(edges_by_definition(layer, image.numpy())), layer.cell_size
    assert_close(layer.edges(image[None])[0], edges)
    expected = torch.pixel_shuffle(torch.einsum("eyx,ev->vyx", edges, layer.symbols), size)
    assert_close(layer(image[None])[0], expected[:, : shape[1], : shape[2]])


def test_local_inlay_is_the_case_whose_filters_pick_the_cell():
    local, images = LocalInLay(3, cell_size=1), torch.rand(2, 3, 9, 8)
    cell = torch.tensor([[[1.0, 0], [0, 0]]])
    found = functional.window_indirection(
        images, local.symbols, cell, cell, cell_size=1, reaches=local.reaches
    )
    assert_close(found, local(images))


@settings(max_examples=10)
@given(st.floats(1e-3, 1e3), st.sampled_from([-1, 1]))
def test_whatever_is_learned_offsets_scale_sign_and_turned_colours_are_invisible(scale, sign):
    layer, images = trained(3), torch.rand(2, 3, 9, 8, dtype=torch.float64)
    turns = torch.linalg.qr(torch.randn(2, 3, 3, dtype=torch.float64)).Q
    changed = sign * scale * torch.einsum("bij,bjyx->biyx", turns, images)
    assert_close(layer(changed + torch.rand(2, 3, 1, 1)), layer(images))


@pytest.mark.parametrize("dtype", [torch.float32, torch.float16, torch.bfloat16])
def test_a_flat_image_has_the_same_edges_at_any_brightness_and_no_gradient(dtype):
    layer = trained(3).to(dtype)
    images = torch.tensor([0, 0.37, 900], dtype=dtype).view(3, 1, 1, 1).repeat(1, 3, 6, 6)
    output = layer(images.requires_grad_())
    output.sum().backward()
    assert_close(output, output[:1].expand_as(output))
    assert not images.grad.any() and not layer.query.grad.any()


def test_a_head_that_finds_nothing_does_not_magnify_rounding_errors():
    layer, stripes = WindowInLay(1), torch.rand(16).expand(1, 1, 16, 16)
    assert_close(layer(stripes), layer.double()(stripes.double()).float(), atol=1e-3, rtol=0)


@pytest.mark.parametrize("shape", [(0, 2, 4, 4), (1, 1, 1, 1), (2, 4, 1, 9)])
@pytest.mark.parametrize("cell_size", [1, 2, 3])
def test_any_size_is_kept(shape, cell_size):
    output = WindowInLay(shape[1], cell_size=cell_size)(torch.rand(shape))
    assert output.shape == shape and output.isfinite().all()


def op(symbols, *filters, reaches=(1,)):
    weights = (torch.zeros(shape) for shape in (symbols, *filters))
    functional.window_indirection(torch.zeros(1, 3, 8, 8), *weights, cell_size=2, reaches=reaches)


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda: WindowInLay(3, heads=0), "positive sizes, received channels=3, heads=0"),
        (lambda: WindowInLay(3)(torch.zeros(2, 8, 8, 3)), r"received \[2, 8, 8, 3\]"),
        (lambda: op((4, 11)), r"symbols.*\[4, 12\], received \[4, 11\]"),
        (lambda: op((4, 12), (2, 4, 4), (2, 4, 4)), r"symbols.*\[8, 12\]"),
        (lambda: op((4, 12), (1, 3, 3), (1, 3, 3)), r"query.*4, 4\], received"),
        (lambda: op((4, 12), (1, 4, 4)), "both query and key"),
        (lambda: op((4, 12), reaches=(0,)), "positive cell_size and reaches"),
    ],
)
def test_mistakes_are_named(mistake, message):
    with pytest.raises(ValueError, match=message):
        mistake()
