"""Indirection: keep how objects relate, and forget what they look like (Pham et al., 2023)."""

import math

import torch
from jaxtyping import Bool, Float
from torch import Tensor, bmm

from relattice.functional.backend import Backend, wants_kernel
from relattice.functional.inlay.indirection_cpu import indirection_on_cpu, plan_for_cpu
from relattice.functional.inlay.kernel_operator import fused_propagate
from relattice.functional.inlay.propagation import Projected, edges, propagate
from relattice.functional.modes import is_exporting
from relattice.functional.padding import check_objects, zero_padding
from relattice.lattice.shapes import expect_shape


def indirection_reference(
    x: Float[Tensor, "*batch objects dim"],
    query: Float[Tensor, "heads features width"],
    key: Float[Tensor, "heads features width"],
    symbols: Float[Tensor, "objects dim"],
    mask: Bool[Tensor, "*batch objects"] | None = None,
    *,
    causal: bool = False,
) -> Float[Tensor, "*batch objects dim"]:
    """`indirection` as the paper writes it, one head at a time.

    Args:
        x: The objects, with any batch axes.
        query: Each head's projection `Q`. With `features == dim / heads` a head sees its own slice
            of `x`, and with `features == dim` all of it.
        key: Each head's projection `K`.
        symbols: `V`. The n-th real object takes the n-th row, and head h mixes slice h.
        mask: True for real objects. Padding may stand anywhere, and comes out as zeros.
        causal: Relate each object only to earlier ones.
    """
    check_projections(x, query, key, mask)
    expect_shape("symbols", symbols, *x.shape[-2:])
    heads, features, width = query.shape
    objects, dim = x.shape[-2:]
    x = zero_padding(x, mask)
    views = [x] * heads if features == dim else x.chunk(heads, dim=-1)
    bound = _bind(symbols, mask).chunk(heads, dim=-1)
    outputs = []
    for head in range(heads):
        scores = (views[head] @ query[head] / math.sqrt(width)) @ (views[head] @ key[head]).mT
        weights = scores.tanh() * (1 - torch.eye(objects, dtype=x.dtype, device=x.device))
        outputs.append((weights.tril() if causal else weights) @ bound[head])
    return torch.cat(outputs, dim=-1)


def indirection(
    x: Float[Tensor, "*batch objects dim"],
    query: Float[Tensor, "heads features width"],
    key: Float[Tensor, "heads features width"],
    symbols: Float[Tensor, "objects dim"],
    mask: Bool[Tensor, "*batch objects"] | None = None,
    *,
    causal: bool = False,
    backend: Backend = "torch",
) -> Float[Tensor, "*batch objects dim"]:
    """`tanh(XQ (XK)ᵀ / √width) V` with a zero diagonal: equation 1 of the InLay paper.

    Args:
        x: The objects, with any batch axes.
        query: Each head's projection `Q`. With `features == dim / heads` a head sees its own slice
            of `x`, and with `features == dim` all of it.
        key: Each head's projection `K`.
        symbols: `V`. The n-th real object takes the n-th row, and head h mixes slice h.
        mask: True for real objects. Padding may stand anywhere, and comes out as zeros.
        causal: Relate each object only to earlier ones.
        backend: "triton" uses the GPU kernel.

    >>> x, one = torch.tensor([[9.0], [9.0], [-9.0]]), torch.ones(1, 1, 1)
    >>> indirection(x, one, one, symbols=torch.tensor([[1.0], [10.0], [100.0]])).flatten()
    tensor([-90., -99., -11.])
    """
    check_projections(x, query, key, mask)
    expect_shape("symbols", symbols, *x.shape[-2:])
    x = zero_padding(x, mask)
    if wants_kernel(backend):
        sent = split_heads(symbols, query.shape[0])
        return _join_heads(fused_propagate(*project(x, query, key), sent, mask, causal), x)
    operands = x, query, key, _bind(symbols, mask)
    if plan := plan_for_cpu(*operands):
        return indirection_on_cpu(*operands, causal, plan, _unfused)
    return _unfused(*operands, causal)


def _unfused(x: Tensor, query: Tensor, key: Tensor, bound: Tensor, causal: bool) -> Tensor:
    sent = split_heads(bound, query.shape[0])
    return _join_heads(propagate(*project(x, query, key), sent, causal), x)


def _join_heads(output: Float[Tensor, "heads batch objects slice"], like: Tensor) -> Tensor:
    return output.permute(1, 2, 0, 3).contiguous().view(like.shape)


def adjacency(
    x: Float[Tensor, "*batch objects dim"],
    query: Float[Tensor, "heads features width"],
    key: Float[Tensor, "heads features width"],
    mask: Bool[Tensor, "*batch objects"] | None = None,
    *,
    causal: bool = False,
) -> Float[Tensor, "*batch heads objects objects"]:
    """The edge weights that `indirection` uses: in [-1, 1], zero on the diagonal and at padding.

    Args:
        x: The objects, with any batch axes.
        query: Each head's projection `Q`. With `features == dim / heads` a head sees its own slice
            of `x`, and with `features == dim` all of it.
        key: Each head's projection `K`.
        mask: True for real objects.
        causal: Relate each object only to earlier ones.
    """
    check_projections(x, query, key, mask)
    weights = edges(*project(zero_padding(x, mask), query, key), causal).transpose(0, 1)
    return weights.reshape(*x.shape[:-2], *weights.shape[1:])


def project(x: Tensor, query: Tensor, key: Tensor) -> tuple[Projected, Projected]:
    """Two factors whose product is the scores, scaled beforehand so that float16 can hold it."""
    heads, features, width = query.shape
    views = split_heads(x, x.shape[-1] // features).contiguous().expand(heads, -1, -1, -1)
    _, batch, objects, _ = views.shape
    rows, leading, scale = views.flatten(1, 2), (heads, batch, objects), width**-0.5
    if _fold_is_cheaper(batch, objects, features, width):
        return bmm(rows, bmm(query, key.mT) * scale).view(*leading, features), views
    queries = bmm(rows, query) * scale
    if features < width:  # `(XQ Kᵀ) Xᵀ` compares the objects in the narrower space.
        return bmm(queries, key.mT).view(*leading, features), views
    return queries.view(*leading, width), bmm(rows, key).view(*leading, width)


def _fold_is_cheaper(batch: int, objects: int, features: int, width: int) -> bool:
    """Whether `X (QKᵀ) Xᵀ` takes fewer multiplications than any order that starts with `XQ`."""
    if is_exporting():
        return features <= width  # An exported program serves every batch size and length.
    folded = features**2 * width + batch * objects * features * (features + objects)
    return folded < batch * objects * (2 * features * width + objects * min(features, width))


def split_heads(x: Tensor, heads: int) -> Float[Tensor, "heads batch objects slice"]:
    *batch, objects, dim = x.shape
    return x.reshape(math.prod(batch), objects, heads, dim // heads).permute(2, 0, 1, 3)


def _bind(symbols: Tensor, mask: Tensor | None) -> Tensor:
    """Each object's symbol. Padding repeats a neighbour's, which its zero edges never carry."""
    return symbols if mask is None else symbols[(mask.cumsum(-1) - 1).clamp(min=0)]


def check_projections(x: Tensor, query: Tensor, key: Tensor, mask: Tensor | None) -> None:
    check_objects(x, mask)
    expect_shape("query", query, "heads", "features", "width")
    expect_shape("key", key, *query.shape)
    (heads, features, _), dim = query.shape, x.shape[-1]
    if heads < 1 or dim % heads or features not in (dim, dim // heads):
        raise ValueError(
            f"query: expected shape [heads, {dim} / heads, width] or [heads, {dim}, width] with "
            f"heads dividing {dim}, received {list(query.shape)}"
        )
