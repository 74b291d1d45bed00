"""InLay among the neighbours in a picture: the op of `WindowInLay` and `LocalInLay`."""

from functools import partial

import torch
from einops import rearrange
from jaxtyping import Float
from torch import Tensor
from torch.nn.functional import conv2d, pad

from relattice.functional.inlay.window_cpu import suits_cpu_kernel, window_on_cpu
from relattice.functional.inlay.window_layout import (
    CENTRING,
    DIRECTIONS,
    FAINT,
    FLOOR,
    SHARPNESS,
    SMALLEST_DISTANCE,
    Window,
)
from relattice.functional.modes import is_exporting, without_autocast, working_dtype
from relattice.lattice.shapes import expect_shape

Images = Float[Tensor, "batch channels height width"]
Filters = Float[Tensor, "heads side side"]


def window_indirection(
    images: Images,
    symbols: Float[Tensor, "edges values"],
    query: Filters | None = None,
    key: Filters | None = None,
    *,
    cell_size: int,
    reaches: tuple[int, ...],
    context_norm: bool = False,
) -> Images:
    """Redraw each cell of an image as the sum of its edges times their symbols.

    The objects are patches of twice a cell's side, one around each cell. For each head, and each
    of four directions at each reach, `d` is the root mean square of `x_i Q - x_j K` over the
    channels and over the pairs of objects that lie so far apart, in and around the cell. The edge
    is `tanh(2 (1 - d / usual))`, where `usual` is the mean `d` of the four directions in that cell
    plus 0.3 of that in the image. Without `query` and `key` the objects are the pixels, and `Q` and
    `K` are the identity.

    The paper's score is the product of `x_i Q` and `x_j K`. The square of `d` is minus twice that
    product, plus the squares of its factors.

    Args:
        images: Of any size, and in any range of values. The border repeats.
        symbols: One for each head, reach and direction, with as many values as a cell.
        query: `Q`, a filter for each head, which all channels share.
        key: `K`. A constant is added that gives it the sum of `Q`, so that brightness cancels.
        cell_size: Side of a cell.
        reaches: How many objects apart the compared ones lie.
        context_norm: First divide the `d` of each two perpendicular directions by their mean in
            the image, so that it matters less how sharp that is. Then all of a cell's `d` are
            comparable, and `usual` is taken over all of them and divided by 1.3.
    """
    window = Window(cell_size, tuple(reaches), context_norm)
    operands = _operands(images, symbols, query, key, window)
    if suits_cpu_kernel(operands):
        return window_on_cpu(operands, window, partial(_formula, window))
    return _formula(window, *operands)


def window_indirection_reference(
    images: Images,
    symbols: Float[Tensor, "edges values"],
    query: Filters | None = None,
    key: Filters | None = None,
    *,
    cell_size: int,
    reaches: tuple[int, ...],
    context_norm: bool = False,
) -> Images:
    """`window_indirection` by PyTorch's operations alone.

    Args:
        images: As for `window_indirection`.
        symbols: Likewise.
        query: Likewise.
        key: Likewise.
        cell_size: Likewise.
        reaches: Likewise.
        context_norm: Likewise.
    """
    window = Window(cell_size, tuple(reaches), context_norm)
    return _formula(window, *_operands(images, symbols, query, key, window))


def window_edges(
    images: Images, window: Window, filters: Float[Tensor, "filters side side"] | None = None
) -> Float[Tensor, "batch edges rows columns"]:
    """The edges of `window_indirection`, by head, then reach, then direction."""
    with without_autocast(images):
        # Sixteen bits cannot hold the squares of small differences.
        distances = _distances(images.to(working_dtype(images)), window, filters)
    if window.context_norm:
        pairs = distances.unflatten(1, (-1, 2))
        means = pairs.mean(dim=(2, 3, 4), keepdim=True)
        groups = (pairs / (means + FAINT * means.mean(dim=1, keepdim=True))).flatten(1, 2)[:, None]
    else:
        groups = distances.unflatten(1, (-1, len(DIRECTIONS)))
    local = groups.mean(dim=2, keepdim=True)
    usual = local + FLOOR * local.mean(dim=(3, 4), keepdim=True)
    usual = CENTRING * usual if window.context_norm else usual
    return (SHARPNESS * (1 - groups / usual)).tanh().flatten(1, 2)


def balanced(query: Filters, key: Filters) -> Float[Tensor, "filters side side"]:
    """The queries' filters, and then the keys', each with the sum of its query's."""
    query, key = query.to(working_dtype(query)), key.to(working_dtype(key))
    return torch.cat([query, key + (query - key).mean(dim=(1, 2), keepdim=True)])


def _operands(
    images: Tensor, symbols: Tensor, query: Tensor | None, key: Tensor | None, window: Window
) -> tuple[Tensor, ...]:
    expect_shape("images", images, "batch", "channels", "height", "width")
    if not window.reaches or min(window.cell_size, *window.reaches) < 1:
        raise ValueError(f"expected a positive cell_size and reaches, received {window}")
    edges, values = len(window.reaches) * len(DIRECTIONS), images.shape[1] * window.cell_size**2
    if query is None and key is None:
        expect_shape("symbols", symbols, edges, values)
        return images, symbols
    if query is None or key is None:
        raise ValueError("expected both query and key, or neither")
    expect_shape("query", query, "heads", window.patch_size, window.patch_size)
    expect_shape("key", key, *query.shape)
    expect_shape("symbols", symbols, len(query) * edges, values)
    return images, symbols, balanced(query, key)


def _formula(
    window: Window, images: Tensor, symbols: Tensor, filters: Tensor | None = None
) -> Tensor:
    edges = window_edges(images, window, filters).to(symbols.dtype)
    redrawn = rearrange(
        (symbols.mT @ edges.flatten(2)).unflatten(2, edges.shape[2:]),
        "batch (channels down across) rows columns -> batch channels (rows down) (columns across)",
        down=window.cell_size,
        across=window.cell_size,
    )
    if is_exporting():
        # A slice would tie the program to sides that fill their last cell, or to the others.
        rows, columns = (torch.arange(side, device=images.device) for side in images.shape[2:])
        return redrawn.index_select(2, rows).index_select(3, columns)
    return redrawn[:, :, : images.shape[2], : images.shape[3]]


def _distances(images: Tensor, window: Window, filters: Tensor | None) -> Tensor:
    size, patches = window.cell_size, filters is not None
    rows, columns = ((side + size - 1) // size for side in images.shape[2:])
    before, after = window.margins(patches)
    below, beside = after + rows * size - images.shape[2], after + columns * size - images.shape[3]
    # The last axes of `queries` and `keys` are heads, channels, and the objects' rows and columns.
    padded = pad(images, (before, beside, before, below), mode="replicate")
    if filters is None:
        queries = keys = padded[:, None]
    else:
        # A flat image then gives exact zeros, and not the filters' rounding errors.
        planes = (padded - padded[:, :, :1, :1].detach()).flatten(0, 1)[:, None]
        projected = conv2d(planes, filters[:, None].to(planes.dtype), stride=size)
        queries, keys = projected.unflatten(0, images.shape[:2]).transpose(1, 2).chunk(2, dim=1)
    objects = 1 if patches else size  # along the side of a cell

    def shifted(x: Tensor, top: int, left: int) -> Tensor:
        return x[..., top : top + rows * objects, left : left + columns * objects]

    squares = [
        (shifted(queries, *first) - shifted(keys, *second)).square().sum(dim=2)
        for first, second in window.pairs()
    ]
    pooled = _pool(torch.stack(squares, dim=2).flatten(1, 2), objects)
    return pooled.clamp(min=SMALLEST_DISTANCE**2).sqrt()


def _pool(squares: Tensor, size: int) -> Float[Tensor, "batch edges rows columns"]:
    """Sum each cell, then the cells around it with weights 1, 2, 1 each way. The border repeats."""
    for _ in ("rows", "columns"):
        cells = squares.unflatten(2, (-1, size)).sum(dim=3)
        around = torch.cat([cells[:, :, :1], cells, cells[:, :, -1:]], dim=2)
        squares = (around[:, :, :-2] + 2 * cells + around[:, :, 2:]).mT
    return squares
