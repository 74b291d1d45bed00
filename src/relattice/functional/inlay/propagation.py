"""The part of indirection that is quadratic in objects: edge weights, and symbols sent along them.

Heads lead every tensor here. Symbols that the whole batch shares then meet all of a head's edges
in one matrix product, which also sums their gradient over the batch.
"""

from typing import Any

import torch
from jaxtyping import Float
from torch import Tensor

from relattice.functional.inlay.onednn import tanh_
from relattice.functional.modes import is_exporting, is_forward_mode

Projected = Float[Tensor, "heads batch objects width"]
Symbols = Float[Tensor, "heads #batch objects slice"]

# Below this many edges, calling a hand-written backward pass costs more than it saves.
MIN_HAND_WRITTEN_EDGES = 2**10
# Beyond this many (8 MB in float32) they fall out of the cache, and tiles are faster.
MAX_UNTILED_EDGES = 2**21
# Beyond this many (64 MB) the backward pass computes them again instead of keeping them.
MAX_STORED_EDGES = 2**24
# Enough rows for efficient matrix products. Fixed, so a tile's memory is linear in objects.
TILE_ROWS = 128
# A product with fewer columns cannot fill a vector register, and runs up to 4× faster transposed.
NARROW_COLUMNS = 8


def edges(queries: Projected, keys: Projected, causal: bool) -> Tensor:
    """The whole adjacency matrix, [heads, batch, objects, objects], by ordinary operations."""
    positions = torch.arange(keys.shape[2], device=keys.device)
    allowed = positions < positions[:, None] if causal else positions != positions[:, None]
    # Selected and not multiplied, or a NaN would reach the objects before it.
    return (queries @ keys.mT).where(allowed, 0).tanh()


def propagate(
    queries: Projected, keys: Projected, symbols: Symbols, causal: bool
) -> Float[Tensor, "heads batch objects slice"]:
    """`edges @ symbols`, in memory that is linear in objects."""
    # An exported program serves every size, so it cannot branch on one.
    if is_exporting() or _leave_to_autograd(queries):
        return edges(queries, keys, causal) @ symbols
    # Autocast does not reach a hand-written backward pass, so settle on its dtype here.
    keys, symbols = keys.to(queries.dtype), symbols.to(queries.dtype)
    store = torch.is_grad_enabled() and count_edges(queries) <= MAX_STORED_EDGES
    heads = _heads_at_once(queries)
    # `apply` costs as much as ten small operations.
    run = _Propagation.apply if torch.is_grad_enabled() else _Propagation.forward
    if heads >= len(queries):
        return run(queries, keys, symbols, causal, store)[0]
    groups = zip(queries.split(heads), keys.split(heads), symbols.split(heads), strict=True)
    return torch.cat([run(*group, causal, store)[0] for group in groups])


def _heads_at_once(queries: Tensor) -> int:
    """Short sequences cannot be tiled by rows, so they stay in cache by taking fewer heads."""
    heads = len(queries)
    if torch.compiler.is_compiling() or not queries.is_cpu or queries.shape[2] > TILE_ROWS:
        return heads
    fitting = MAX_UNTILED_EDGES * heads // count_edges(queries)
    # A power of two divides evenly among threads.
    return heads if fitting >= heads else 2 ** max(1, fitting.bit_length() - 1)


class _Propagation(torch.autograd.Function):
    """Returns the output, then any tiles of edges that are kept for the backward pass."""

    generate_vmap_rule = True

    @staticmethod
    def forward(
        queries: Tensor, keys: Tensor, symbols: Tensor, causal: bool, store: bool
    ) -> tuple[Tensor, ...]:
        output, stored = None, []
        for rows in tile_rows(queries):
            weights = _tile(queries, keys, causal, rows)
            output = place(output, _mix(weights, symbols), rows, keys.shape[2])
            if store:
                stored.append(weights)
        assert output is not None
        # Detached, because callers could not change a view made here in place.
        return output.detach(), *stored

    @staticmethod
    def setup_context(ctx: Any, inputs: tuple[Any, ...], output: tuple[Tensor, ...]) -> None:
        *tensors, ctx.causal, _ = inputs
        ctx.save_for_backward(*tensors, *output[1:])
        if len(output) > 1:
            ctx.mark_non_differentiable(*output[1:])
            ctx.set_materialize_grads(False)

    @staticmethod
    def backward(ctx: Any, gradient: Tensor | None, *_: None) -> tuple[Tensor | None, ...]:
        if gradient is None:
            return None, None, None, None, None
        queries, keys, symbols, *stored = ctx.saved_tensors
        # Stored edges have no history, which a second derivative needs.
        reuse = stored and not torch.is_grad_enabled()
        for_queries = for_keys = for_symbols = None
        for index, rows in enumerate(tile_rows(queries)):
            weights = stored[index] if reuse else _tile(queries, keys, ctx.causal, rows)
            # Not by a slice, which batched gradients refuse if it takes all.
            incoming = gradient.narrow(2, rows.start, weights.shape[2]).contiguous()
            for_scores = torch.ops.aten.tanh_backward(_mix(incoming, symbols.mT), weights)
            for_scores = _cut_edges(for_scores, ctx.causal, rows.start)
            for_queries = place(for_queries, _product(for_scores, keys), rows, keys.shape[2])
            for_keys = _add(for_keys, _product(for_scores.mT, queries[:, :, rows]))
            sent = _product(_stack_rows(weights, symbols).mT, _stack_rows(incoming, symbols))
            for_symbols = _add(for_symbols, sent)
        return for_queries, for_keys, for_symbols, None, None


def count_edges(queries: Tensor) -> int:
    heads, batch, objects, _ = queries.shape
    return heads * batch * objects**2


def _leave_to_autograd(queries: Tensor) -> bool:
    if torch.compiler.is_compiling():
        # The compiler fuses by itself, but would store every edge.
        return queries.shape[2] <= TILE_ROWS or count_edges(queries) <= MAX_STORED_EDGES
    return is_forward_mode() or count_edges(queries) < MIN_HAND_WRITTEN_EDGES


def tile_rows(queries: Tensor) -> list[slice]:
    """Without a softmax, tiles are independent and need no running statistics."""
    objects = queries.shape[2]
    height = objects if count_edges(queries) <= MAX_UNTILED_EDGES else TILE_ROWS
    return [slice(first, first + height) for first in range(0, objects, height)]


def _tile(queries: Tensor, keys: Tensor, causal: bool, rows: slice) -> Tensor:
    return tanh_(_cut_edges(queries[:, :, rows] @ keys.mT, causal, rows.start))


def _cut_edges(scores: Tensor, causal: bool, first_row: int) -> Tensor:
    """Zero the diagonal, in place, or with it all that lies above. tanh keeps a zero at zero."""
    if causal:
        return scores.tril(first_row - 1)
    scores.diagonal(first_row, 2, 3).zero_()
    return scores


def _mix(weights: Tensor, symbols: Tensor) -> Tensor:
    mixed = _product(_stack_rows(weights, symbols), symbols)
    return mixed.view(*weights.shape[:3], symbols.shape[3])


def _stack_rows(rows: Tensor, symbols: Tensor) -> Tensor:
    """Make one tall matrix of the whole batch if it shares its symbols."""
    heads, batch, objects, columns = rows.shape
    return rows.reshape(heads, 1, batch * objects, columns) if symbols.shape[1] == 1 else rows


def _product(left: Tensor, right: Tensor) -> Tensor:
    return (right.mT @ left.mT).mT if right.shape[-1] < NARROW_COLUMNS else left @ right


def _add(total: Tensor | None, term: Tensor) -> Tensor:
    return term if total is None else total.add_(term)


def place(whole: Tensor | None, part: Tensor, rows: slice, objects: int) -> Tensor:
    """Write into one buffer. Pieces held for a final `cat` fragment the heap by gigabytes."""
    if part.shape[2] == objects:
        return part
    if whole is None:
        whole = part.new_empty(*part.shape[:2], objects, part.shape[3])
    whole[:, :, rows] = part
    return whole
