"""`window_indirection` by the CPU kernel: where each value lies, and the gradients.

The padded image is dealt into *planes*, one for each of a cell's pixels, with a value for each
cell. A plane's rows lie end to end, margins included. Every shift of the image is then a shift of
one plane, and every loop of the kernel is long and contiguous.
"""

from collections.abc import Callable, Sequence
from functools import lru_cache
from itertools import product
from typing import Any, NamedTuple

import torch
from torch import Tensor

from relattice.functional.cpu.launch import (
    compiled,
    formula_gradients,
    is_plain,
    launch,
    threads_for,
)
from relattice.functional.inlay.window_layout import Window

# In pixels' values: about 50 µs.
LEAST_WORK = 2**13
# The compiler's loops take so many floats at a time, and any rest one by one.
RUN = 32
# The tables take twice the memory of an image's channel.
REMEMBERED_SIZES = 8


class Tables(NamedTuple):
    sources: Tensor
    """The pixel that each place of each plane holds."""
    targets: Tensor
    """The place of each pixel in a channel of the redrawn cells."""
    pairs: Tensor
    """For each edge, the row and start of the queries and of the keys of each of its terms."""
    taps: Tensor
    """The plane and start of each pixel of a patch."""
    border: Tensor
    """Each place around the cells, and the cell that it repeats when they are pooled."""
    shares: Tensor
    """Each place's weight in a mean over the cells."""
    row: Tensor
    """The length of a row."""
    line: int
    """Room for the cells with the reach of the pooling before and after them."""


def suits_cpu_kernel(operands: Sequence[Tensor]) -> bool:
    return is_plain(*operands) and all(x.dtype == torch.float32 and x.numel() for x in operands)


def window_on_cpu(
    operands: Sequence[Tensor], window: Window, formula: Callable[..., Tensor]
) -> Tensor:
    """`operands` are the images, the symbols and any filters. `formula` computes the same from
    them by PyTorch's operations, for derivatives beyond the kernel's."""
    operands = [x.contiguous() for x in operands]
    if torch.is_grad_enabled() and any(x.requires_grad for x in operands):
        return _Window.apply(window, formula, *operands)
    return _forward(operands, window, keep=False)[0]


class _Window(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, window: Window, formula: Callable[..., Tensor], *operands: Tensor) -> Any:
        output, *kept = _forward(operands, window, keep=True)
        ctx.window, ctx.formula, ctx.count = window, formula, len(operands)
        ctx.save_for_backward(*operands, *kept)
        return output

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor | None, ...]:
        saved = ctx.saved_tensors
        if torch.is_grad_enabled() or not is_plain(gradient, *saved):
            return None, None, *formula_gradients(ctx.formula, saved[: ctx.count], gradient)
        saved = [x.contiguous() for x in saved]
        operands, kept = saved[: ctx.count], saved[ctx.count :]
        found = _backward(operands, kept, gradient, ctx.window, ctx.needs_input_grad[2])
        return None, None, *found


def _forward(operands: Sequence[Tensor], window: Window, keep: bool) -> tuple[Tensor, ...]:
    """The output; and what the backward pass needs, of every image only if it is to be kept."""
    images, symbols, filters, tables, threads = _plan(operands, window)
    slots, (edges, values), new = len(images) if keep else threads, symbols.shape, images.new_empty
    places, length = len(tables.shares), images.shape[1] * tables.sources.shape[1]
    # A plane more, since a patch's last pixels read past the end.
    planes = new(slots, len(tables.sources) + 1, length)
    features = planes if filters is None else new(slots, len(filters), length)
    kept = planes, features, new(slots, edges, places), new(slots, edges, places)
    moments, output = new(slots, 2, edges), torch.empty_like(images)
    room = _patches(filters, planes, threads), new(threads, values, places)
    line = new(threads, 2, tables.line)
    given = images.flatten(2), symbols, filters, *tables[:-1], *kept, moments, *room, line
    kernel = compiled("inlay.window_loops", "forward")
    launch(kernel, threads, window.context_norm, *given, output.flatten(2))
    return output, *kept, moments


def _backward(
    operands: Sequence[Tensor],
    kept: Sequence[Tensor],
    gradient: Tensor,
    window: Window,
    for_images: bool,
) -> list[Tensor | None]:
    images, symbols, filters, tables, threads = _plan(operands, window)
    (planes, features, distances, *_), new, zeros = kept, images.new_empty, images.new_zeros
    patches = _patches(filters, planes, threads)
    cells = zeros(threads, symbols.shape[1], distances.shape[2])
    line = zeros(threads, 3, tables.line)
    given = gradient.contiguous().flatten(2), symbols, filters, *tables[:-1], *kept
    found = torch.zeros_like(images) if for_images else None
    # Each thread sums its own gradient of what all images share.
    for_symbols = zeros(threads, *symbols.shape)
    for_filters = None if filters is None else zeros(threads, *filters.shape)
    sums = for_symbols, for_filters
    room = [new(threads, *x.shape[1:]) for x in (planes, features, distances, kept[-1])]
    flat = None if found is None else found.flatten(2)
    kernel = compiled("inlay.window_loops", "backward")
    launch(kernel, threads, window.context_norm, *given, patches, cells, line, flat, *sums, *room)
    if for_filters is None:
        return [found, for_symbols.sum(0)]
    return [found, for_symbols.sum(0), for_filters.sum(0).view_as(operands[2])]


def _plan(operands: Sequence[Tensor], window: Window) -> tuple[Any, ...]:
    images, symbols, *rest = operands
    filters = rest[0].flatten(1) if rest else None
    tables = _tables(*images.shape[1:], 0 if filters is None else len(filters) // 2, window)
    threads = min(len(images), threads_for(images.numel(), LEAST_WORK))
    return images, symbols, filters, tables, threads


def _patches(filters: Tensor | None, planes: Tensor, threads: int) -> Tensor:
    return planes.new_empty(threads, 1 if filters is None else filters.shape[1], planes.shape[2])


@lru_cache(REMEMBERED_SIZES)
def _tables(channels: int, height: int, width: int, heads: int, window: Window) -> Tables:
    """With no heads, the objects are the pixels."""
    size, (before, after) = window.cell_size, window.margins(patches=heads > 0)
    rows, columns, spare = (
        -(-height // size),
        -(-width // size),
        max(2, -(-(before + after) // size)),
    )
    row = columns + spare
    places = _whole_runs(rows * row)
    plane = places + _whole_runs(spare * (row + 1))

    def pixel(down: int, across: int, channel: int = 0) -> tuple[int, int]:
        start = channel * plane + down // size * row + across // size
        return down % size * size + across % size, start

    def patch(down: int, across: int, head: int, channel: int) -> tuple[int, int]:
        return head, channel * plane + down * row + across

    if heads:
        pairs = [
            [(*patch(*first, head, c), *patch(*second, heads + head, c)) for c in range(channels)]
            for head, (first, second) in product(range(heads), window.pairs())
        ]
    else:
        terms = [*product(range(size), range(size), range(channels))]
        pairs = [
            [(*pixel(a + y, b + x, c), *pixel(d + y, e + x, c)) for y, x, c in terms]
            for (a, b), (d, e) in window.pairs()
        ]
    taps = [pixel(*each) for each in product(range(window.patch_size), repeat=2)]

    def numbers(count: int) -> Tensor:
        return torch.arange(count, device="cpu")

    phase, place = numbers(size * size)[:, None], numbers(plane)
    down = (place // row * size + phase // size - before).clamp(0, height - 1)
    across = (place % row * size + phase % size - before).clamp(0, width - 1)
    y, x = numbers(height)[:, None], numbers(width)
    targets = (y % size * size + x % size) * places + y // size * row + x // size
    y, x = numbers(rows + 2)[:, None], numbers(columns + 2)
    own, nearest = y * row + x, y.clamp(1, rows) * row + x.clamp(1, columns)
    inside = (place[:places] % row < columns) & (place[:places] < rows * row)
    return Tables(
        sources=(down * width + across).int(),
        targets=targets.flatten().int(),
        pairs=place.new_tensor(pairs).int(),
        taps=place.new_tensor(taps).int(),
        border=torch.stack([own, nearest], dim=2)[own != nearest].int(),
        shares=inside.float() / (rows * columns),
        row=place.new_tensor([row]).int(),
        line=places + 4 * (row + 1) + RUN,
    )


def _whole_runs(length: int) -> int:
    return -(-length // RUN) * RUN
