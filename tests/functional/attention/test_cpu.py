"""The CPU kernels, which serve float32, against PyTorch's operations in float64."""

from contextlib import contextmanager

import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from torch.autograd.functional import hvp, jacobian
from torch.testing import assert_close

from relattice.functional import masked_attention, masked_attention_reference, token_attention
from relattice.functional.attention.cpu import features, mixing, tokens
from relattice.functional.attention.tokens import token_shares
from relattice.functional.cpu.launch import SUPPORTED, launch
from relattice.lattice import EXPERTS, LatticeMask, MaskSum
from relattice.nn import MaskGenerator
from tests.functional.attention.test_formula import compare

pytestmark = pytest.mark.skipif(not SUPPORTED, reason="the kernels need AVX2")

# Past one set of lanes, and past one block of queries.
shapes = st.tuples(st.integers(1, 7), st.integers(1, 19))
batches = st.sampled_from([(), (2,), (3, 1), (3, 2)])


@contextmanager
def launches(module, threads):
    """A list of the module's launches, on so many threads, in memory that starts out as NaN."""
    found, new_empty = [], torch.Tensor.new_empty
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(module, "threads_for", lambda *_: threads)
        patch.setattr(module, "launch", lambda *given: found.append(launch(*given)) or found[-1])
        patch.setattr(torch.Tensor, "new_empty", lambda *given: new_empty(*given).fill_(torch.nan))
        yield found


@pytest.mark.parametrize("kind", ["factored", "transposed", "sum", "tensor"])
@settings(max_examples=12)
@given(shapes, shapes, batches, batches, st.booleans(), st.integers(1, 4), st.booleans())
def test_features(kind, output, source, batch, mask_batch, padded, threads, kept):
    torch.manual_seed(0)
    with launches(features, threads) as found, pytest.MonkeyPatch.context() as patch:
        patch.setattr(features, "LEAST_SHARED_TERMS", 0)  # Sums are built whole if `kept`.
        if not kept:
            patch.setattr(features, "MAX_STORED_PAIRS", 0)
        compare(masked_attention, kind, torch.float32, output, source, batch, mask_batch, padded)
    assert len(found) >= 2


@pytest.mark.parametrize("kind", ["factored", "transposed", "sum"])
@settings(max_examples=12)
@given(shapes, shapes, batches, batches, st.booleans(), st.integers(1, 4))
def test_tokens(kind, output, source, batch, mask_batch, padded, threads):
    torch.manual_seed(0)
    with launches(tokens, threads) as found:
        compare(token_attention, kind, torch.float32, output, source, batch, mask_batch, padded)
    assert len(found) == 2


def in_both_types(function, *inputs):
    """The output and the gradients of a random projection of it, in float32 and in float64."""
    found = []
    for dtype in torch.float32, torch.float64:
        leaves = [x.detach().to(dtype).requires_grad_() for x in inputs]
        output = function(*leaves)
        along = torch.arange(output.numel()).sin().view(output.shape).to(dtype)
        found.append([x.double() for x in (output, *torch.autograd.grad(output, leaves, along))])
    return found


@pytest.mark.parametrize("shape", [(5, 5), (3, 17), (7,)])
@pytest.mark.parametrize("experts", [EXPERTS, EXPERTS[::-1], EXPERTS[:1], EXPERTS[2:3]])
def test_gates_and_the_shares_of_tokens_under_their_mask(shape, experts):
    masks = MaskGenerator(shape, dim=1, heads=3, experts=experts)
    grids = torch.randint(4, (2, 1, masks.shape[0] * masks.shape[1]))

    def shares(constant, scores):
        mask = torch.func.functional_call(masks, {"gates.constant": constant}, ())
        return token_shares(grids, scores, mask, None)

    inputs = torch.randn_like(masks.gates.constant) / 10, torch.randn(3, 4, 4)
    with launches(mixing, 2) as mixed, launches(tokens, 2) as read:
        assert_close(*in_both_types(shares, *inputs), atol=1e-4, rtol=1e-4)
    assert len(mixed) == len(read) == 2


def test_weights_are_exact_to_the_last_places_over_the_whole_range():
    leads = torch.linspace(-80, 0, 400).unsqueeze(-1)
    weights = masked_attention(torch.ones(1, 1), leads, torch.eye(400), torch.ones(1, 400))[0]
    errors = weights / leads.double().flatten().softmax(0) - 1
    # Rounding a lead to float32 is itself an error of that size.
    assert (errors.abs() < 2e-7 * (4 - leads.flatten())).all()


def test_the_gradient_of_a_zero_is_capped_as_in_the_reference():
    k, v = torch.tensor([[50.0], [15.0], [0.0]]), torch.tensor([[9.0], [4.0], [8.0]])
    columns = torch.tensor([[0.0, 0.0, 0.5]], requires_grad=True)
    mask = LatticeMask(torch.ones(1, 1), columns)
    ops = masked_attention, masked_attention_reference
    ours, theirs = (torch.autograd.grad(op(torch.ones(1, 1), k, v, mask), columns) for op in ops)
    assert_close(ours, theirs, atol=0, rtol=1e-5)


def soft(x):
    rows, columns = x[:2, :2].sigmoid(), x[:3, :3].sigmoid()
    across = LatticeMask(x[:2, :3].sigmoid(), x[3:, :2].sigmoid(), transpose=True)
    return MaskSum((LatticeMask(rows, columns), across), x[0, :2].softmax(0))


CELLS, REAL = torch.tensor([0, 2, 1, 1, 0, 2]), torch.arange(6) != 4
OPS = {
    "features": lambda x: masked_attention(x, x, x, soft(x).terms[1], valid=REAL),
    "tokens": lambda x: token_attention(CELLS, x[:3], x[3:], soft(x), valid=REAL),
    "shares": lambda x: token_shares(CELLS, x[:3], soft(x).terms[1], None),
}


@pytest.mark.parametrize("name", OPS)
def test_derivatives_beyond_the_kernels(name):
    def derivatives(x, along):
        second = hvp(lambda x: OPS[name](x).sin().sum(), x, along)[1]
        return second.double(), jacobian(OPS[name], x, vectorize=True).double()

    inputs = torch.randn(2, 6, 3)
    exact = derivatives(*inputs.double())
    assert_close(derivatives(*inputs), exact, atol=1e-4, rtol=1e-4)
    assert_close(exact[1], jacobian(OPS[name], inputs[0].double()))


@pytest.mark.parametrize("experts", [EXPERTS, EXPERTS[:1]])
def test_so_too_for_the_gates(experts):
    masks = MaskGenerator((2, 2), dim=1, experts=experts)

    def loss(constant):
        return (
            torch.func.functional_call(masks, {"gates.constant": constant}, ()).dense().sin().sum()
        )

    inputs = torch.randn(2, *masks.gates.constant.shape) / 30
    assert_close(
        hvp(loss, *inputs)[1], hvp(loss, *inputs.double())[1].float(), atol=1e-3, rtol=1e-3
    )
