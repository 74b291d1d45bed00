"""Context normalisation: each feature, within a sample, across its objects."""

import torch
from jaxtyping import Bool, Float
from torch import Tensor

from relattice.functional.inlay.normalization_cpu import context_norm_on_cpu, suits_cpu_kernel
from relattice.functional.modes import working_dtype
from relattice.functional.padding import check_objects, zero_padding
from relattice.lattice.shapes import expect_shape

# Webb et al.'s value. It rounds to zero in float16, one reason why statistics are in float32.
EPSILON = 1e-8


def context_norm_reference(
    x: Float[Tensor, "*batch objects dim"],
    gain: Float[Tensor, " dim"],
    shift: Float[Tensor, " dim"],
    mask: Bool[Tensor, "*batch objects"] | None = None,
    *,
    causal: bool = False,
) -> Float[Tensor, "*batch objects dim"]:
    """`context_norm` as it is defined: every object takes statistics over the objects it sees.

    Args:
        x: The objects, with any batch axes.
        gain: Each feature's scale afterwards.
        shift: Each feature's mean afterwards.
        mask: True for real objects. The others stay out of the statistics and come out as zeros.
        causal: Take an object's statistics from itself and earlier objects only.
    """
    _check_shapes(x, gain, shift, mask)
    objects = x.shape[-2]
    values = zero_padding(x, mask).to(working_dtype(x))
    sees = values.new_ones(objects, objects)
    if causal:
        sees = sees.tril()
    if mask is not None:
        sees = sees * mask[..., None, :]
    weights = sees / sees.sum(-1, keepdim=True).clamp(min=1)
    mean = weights @ values
    squares = (values[..., None, :, :] - mean[..., :, None, :]) ** 2
    variance = (weights[..., None] * squares).sum(-2)
    output = (values - mean) / (variance + EPSILON).sqrt() * gain + shift
    return zero_padding(output, mask).to(x.dtype)


def context_norm(
    x: Float[Tensor, "*batch objects dim"],
    gain: Float[Tensor, " dim"],
    shift: Float[Tensor, " dim"],
    mask: Bool[Tensor, "*batch objects"] | None = None,
    *,
    causal: bool = False,
) -> Float[Tensor, "*batch objects dim"]:
    """`(x − mean) / √(variance + 1e-8) · gain + shift` across objects (Webb et al., 2020).

    The variance divides by the number of objects, so a lone object or a constant feature gives
    `shift`, not NaN.

    Args:
        x: The objects, with any batch axes.
        gain: Each feature's scale afterwards.
        shift: Each feature's mean afterwards.
        mask: True for real objects. The others stay out of the statistics and come out as zeros.
        causal: Take an object's statistics from itself and earlier objects only.

    >>> context_norm(torch.tensor([[3.0, 5.0], [7.0, 5.0]]), torch.ones(2), torch.zeros(2))
    tensor([[-1.,  0.],
            [ 1.,  0.]])
    """
    _check_shapes(x, gain, shift, mask)
    if not causal and suits_cpu_kernel(x, gain, shift, mask):
        return context_norm_on_cpu(x, gain, shift, mask, unfused_context_norm)
    return unfused_context_norm(x, gain, shift, mask, causal)


def unfused_context_norm(
    x: Tensor, gain: Tensor, shift: Tensor, mask: Tensor | None = None, causal: bool = False
) -> Tensor:
    """`context_norm` by PyTorch's own operations, and without the checks."""
    values = x.to(working_dtype(x))
    # Measured from the first real object, a constant feature is exactly zero. Otherwise the
    # rounding error of its mean would be divided by √EPSILON.
    if mask is None:
        count = torch.arange(1, x.shape[-2] + 1, dtype=values.dtype, device=x.device)[:, None]
        first = values.detach()[..., :1, :]
    else:
        count = mask[..., None].cumsum(-2, dtype=values.dtype)
        first = values.detach().where(mask[..., None] & (count == 1), 0).sum(-2, keepdim=True)
        count = count.clamp(min=1)
    values = zero_padding(values - first, mask)
    if causal:
        centred = zero_padding(values - values.cumsum(-2) / count, mask)
        # Welford's increments are never negative, unlike E[x²] − E[x]² after rounding.
        variance = (centred.square() * (count / (count - 1).clamp(min=1))).cumsum(-2) / count
    else:
        share = count[..., -1:, :].reciprocal()
        centred = zero_padding(values - values.sum(-2, keepdim=True) * share, mask)
        variance = (centred * centred).sum(-2, keepdim=True) * share
    # A vector, because the ONNX optimiser takes so small a scalar for zero and drops the sum.
    epsilon = values.new_full(gain.shape, EPSILON)
    output = torch.addcmul(shift, centred, gain * (variance + epsilon).rsqrt())
    return zero_padding(output, mask).to(x.dtype)


def _check_shapes(x: Tensor, gain: Tensor, shift: Tensor, mask: Tensor | None) -> None:
    check_objects(x, mask)
    expect_shape("gain", gain, x.shape[-1])
    expect_shape("shift", shift, x.shape[-1])
