"""Masked attention on a lattice whose cells each hold one of a few tokens."""

import torch
from jaxtyping import Bool, Float, Int
from torch import Tensor

from relattice.functional.attention.arguments import (
    covered_share,
    dense_mask,
    gather_cells,
    mask_shape,
    multiply,
    valid_batch,
)
from relattice.functional.attention.cpu.tokens import tokens_on_cpu
from relattice.functional.attention.softmax import masked_softmax
from relattice.functional.attention.token_readout import finite_scores, read_tokens
from relattice.functional.modes import without_autocast, working_dtype
from relattice.lattice import IndexMap, Mask, expect_shape
from relattice.lattice.mask import as_dtype, expect_integers
from relattice.lattice.shapes import broadcast_batches


def token_attention(
    tokens: Int[Tensor, "*batch cells"],
    scores: Float[Tensor, "*batch vocab vocab"],
    values: Float[Tensor, "vocab dim"],
    mask: Mask | Float[Tensor, "*batch out_cells cells"],
    *,
    valid: Bool[Tensor, "*batch cells"] | None = None,
    query_tokens: Int[Tensor, "*batch out_cells"] | None = None,
) -> Float[Tensor, "*batch out_cells dim"]:
    """`masked_attention` with logits `scores[query token, key token]` and `values[key token]`.

    A logit depends on two tokens alone, so it is enough to know how much of each token the mask
    shows each cell. That is exact, and takes cells × vocab numbers, not cells × cells.

    Args:
        tokens: Each source cell's token, row by row.
        scores: The logit for each query token and key token. `-inf` forbids the pair.
        values: What a cell reads from each token.
        mask: How much each output cell may attend to each source cell, in [0, 1].
        valid: False for padding, which may hold any integer.
        query_tokens: Each output cell's token; by default `tokens`. A soft mask onto a lattice of
            another size needs them, and an `IndexMap` never does.

    >>> from relattice.lattice import Upscale
    >>> tokens, values = torch.tensor([1, 0]), torch.tensor([[5.0], [7.0]])
    >>> token_attention(tokens, torch.zeros(2, 2), values, Upscale(1, 2).index_map((2,))).flatten()
    tensor([7., 7., 5., 5.])
    """
    batch = _check(tokens, scores, values, mask, valid, query_tokens)
    tokens = tokens if valid is None else tokens * valid
    if isinstance(mask, IndexMap):
        return gather_cells(look_up(values, tokens), mask, valid, batch)

    dtype, queries = working_dtype(values), tokens if query_tokens is None else query_tokens
    with without_autocast(values):
        tables = as_dtype(scores, dtype), as_dtype(values, dtype)
        output = tokens_on_cpu(tokens, queries, valid, *tables, mask, batch, _by_planes)
        if output is None:
            output = _by_planes(tokens, queries, valid, *tables, mask, batch)
    return as_dtype(output, values.dtype)


def token_attention_reference(
    tokens: Int[Tensor, "*batch cells"],
    scores: Float[Tensor, "*batch vocab vocab"],
    values: Float[Tensor, "vocab dim"],
    mask: Mask | Float[Tensor, "*batch out_cells cells"],
    *,
    valid: Bool[Tensor, "*batch cells"] | None = None,
    query_tokens: Int[Tensor, "*batch out_cells"] | None = None,
) -> Float[Tensor, "*batch out_cells dim"]:
    """`token_attention` by the plain formula, on the whole cells × cells matrix.

    Args:
        tokens: Each source cell's token, row by row.
        scores: The logit for each query token and key token. `-inf` forbids the pair.
        values: What a cell reads from each token.
        mask: How much each output cell may attend to each source cell, in [0, 1].
        valid: False for padding, which may hold any integer.
        query_tokens: Each output cell's token; by default `tokens`. A soft mask onto a lattice of
            another size needs them, and an `IndexMap` never does.
    """
    _check(tokens, scores, values, mask, valid, query_tokens)
    tokens = tokens if valid is None else tokens * valid
    if query_tokens is None:
        hard = isinstance(mask, IndexMap)
        query_tokens = tokens.new_zeros(mask_shape(mask)[-2]) if hard else tokens
    dtype = working_dtype(values)
    with without_autocast(values):
        queries, keys = _one_hot(query_tokens, scores, dtype), _one_hot(tokens, scores, dtype)
        logits = queries @ finite_scores(scores.to(dtype)) @ keys.mT
        weights = masked_softmax(logits, dense_mask(mask, valid, dtype))
        return (weights @ look_up(values, tokens).to(dtype)).to(values.dtype)


def token_shares(
    tokens: Int[Tensor, "*batch cells"],
    scores: Float[Tensor, "*batch vocab vocab"],
    mask: Mask,
    query_tokens: Int[Tensor, "*batch out_cells"] | None,
) -> Float[Tensor, "*batch out_cells vocab"]:
    """`token_attention` with one-hot values. What the mask leaves uncovered goes to token 0."""
    one_hots = torch.eye(scores.shape[-1], dtype=scores.dtype, device=scores.device)
    batch = _check(tokens, scores, one_hots, mask, None, query_tokens)
    queries = tokens if query_tokens is None else query_tokens
    arguments = tokens, queries, None, scores, one_hots, mask, batch
    output = tokens_on_cpu(*arguments, _filled, fill=True)
    return _filled(*arguments) if output is None else output


def _filled(
    tokens: Tensor,
    queries: Tensor,
    valid: None,
    scores: Tensor,
    one_hots: Tensor,
    mask: Mask,
    _: tuple[int, ...],
) -> Tensor:
    asking = None if queries is tokens else queries
    shown = token_attention(tokens, scores, one_hots, mask, query_tokens=asking)
    return torch.lerp(one_hots[0], shown, covered_share(mask, valid, shown))


def look_up(table: Float[Tensor, "vocab dim"], tokens: Tensor) -> Tensor:
    """`table[tokens]`, with a clear error for tokens outside the vocabulary."""
    expect_integers("tokens", tokens)
    try:
        return torch.embedding(table, as_dtype(tokens, torch.long))
    except IndexError as error:
        received = f"{tokens.min()} to {tokens.max()}"
        raise ValueError(f"tokens: expected 0 to {len(table) - 1}, received {received}") from error


def _by_planes(
    tokens: Tensor,
    queries: Tensor,
    valid: Tensor | None,
    scores: Tensor,
    values: Tensor,
    mask: Mask | Tensor,
    batch: tuple[int, ...],
) -> Tensor:
    """The soft path by PyTorch's operations: the mask moves a one-hot plane for each token."""
    keys = _one_hot(tokens, scores, values.dtype).mT
    asking = keys if queries is tokens else _one_hot(queries, scores, values.dtype).mT
    mass = multiply(mask, keys if valid is None else keys * valid.unsqueeze(-2))
    return read_tokens(mass, asking, scores, values, batch)


def _one_hot(tokens: Tensor, scores: Tensor, dtype: torch.dtype) -> Tensor:
    return look_up(torch.eye(scores.shape[-1], dtype=dtype, device=scores.device), tokens)


def _check(
    tokens: Tensor,
    scores: Tensor,
    values: Tensor,
    mask: Mask | Tensor,
    valid: Tensor | None,
    query_tokens: Tensor | None,
) -> tuple[int, ...]:
    """Raise on arguments that do not fit together; return the batch shape of the output."""
    *mask_batch, out_cells, cells = mask_shape(mask)
    expect_shape("tokens", tokens, ..., ("cells", cells))
    expect_shape("values", values, "vocab", "dim")
    expect_shape("scores", scores, ..., ("vocab", len(values)), ("vocab", len(values)))
    if not values.is_floating_point():
        raise TypeError(f"values: expected floating point, received {values.dtype}")
    if query_tokens is not None:
        expect_shape("query_tokens", query_tokens, ..., ("out_cells", out_cells))
    elif out_cells != cells and not isinstance(mask, IndexMap):
        raise ValueError(
            f"query_tokens: expected shape [..., out_cells={out_cells}] for a soft mask from "
            f"{cells} cells, received None"
        )
    return broadcast_batches(
        tokens=tokens.shape[:-1],
        scores=scores.shape[:-2],
        mask=mask_batch,
        valid=valid_batch(valid, cells),
        query_tokens=() if query_tokens is None else query_tokens.shape[:-1],
    )
