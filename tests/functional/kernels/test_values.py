"""The kernels against the references in float64: on a GPU, or else in Triton's interpreter."""

import os
import subprocess
import sys
from functools import partial
from unittest.mock import Mock

import jaxtyping
import pytest
import torch

from relattice import InLay, LatticeAttention, functional
from relattice.functional import tiles_kernel
from relattice.functional.attention.kernel_operator import attend
from relattice.functional.inlay import kernel as propagation_kernel
from relattice.functional.inlay.kernel_operator import propagate
from relattice.lattice import EXPERTS, LatticeMask, MaskSum, Translation

DEVICE = "cuda" if torch.cuda.is_available() else "cpu"
TOLERANCES = {torch.float32: 1e-4, torch.float16: 5e-3, torch.bfloat16: 4e-2}
DTYPES = [torch.float32, torch.bfloat16] if DEVICE == "cuda" else [torch.float32]
CAN_RUN = DEVICE == "cuda" or os.environ.get("TRITON_INTERPRET") == "1"

# Triton 3.6's interpreter sets this off itself.
pytestmark = pytest.mark.filterwarnings("ignore:Conversion of an array:DeprecationWarning:triton")

if not CAN_RUN:

    @pytest.mark.skipif("SLOW_TESTS" not in os.environ, reason="takes 30 s: set SLOW_TESTS=1")
    def test_in_the_interpreter():
        """Triton chooses it on import, so the tests below run in a process of their own."""
        command = [sys.executable, "-m", "pytest", "-q", "-o", "addopts=", __file__]
        environment = os.environ | {"TRITON_INTERPRET": "1"}
        run = subprocess.run(command, env=environment, capture_output=True, text=True)
        assert run.returncode == 0 and "skipped" not in run.stdout, run.stdout + run.stderr


def kernel_test(test):
    test.__test__ = CAN_RUN
    return test


@pytest.fixture(autouse=True)
def poisoned_buffers(monkeypatch):
    """What a kernel fails to write is NaN, not the last test's right answer."""

    def poisoned(allocate, *arguments, **options):
        buffer = allocate(*arguments, **options)
        return buffer.fill_(torch.nan if buffer.is_floating_point() else 1)

    monkeypatch.setattr(torch, "empty_like", partial(poisoned, torch.empty_like))
    new_empty = torch.Tensor.new_empty
    monkeypatch.setattr(torch.Tensor, "new_empty", lambda *a, **k: poisoned(new_empty, *a, **k))
    return monkeypatch


def compare(fast, reference, inputs, dtype):
    """The output and every gradient, by relative error. NaN must stand in the same places."""
    results, weights = [], None
    for function, precision in (fast, dtype), (reference, torch.float64):
        leaves = [x.to(dtype).to(DEVICE, precision).requires_grad_() for x in inputs]
        output = function(*leaves)
        assert output.dtype == precision
        weights = torch.randn_like(output) if weights is None else weights.to(precision)
        results.append([output, *torch.autograd.grad(output.nan_to_num(), leaves, weights)])
    for actual, expected in zip(*results, strict=True):
        assert torch.equal(actual.isnan(), expected.isnan())
        error = (actual.double() - expected).nan_to_num().norm()
        assert error <= TOLERANCES[dtype] * expected.nan_to_num().norm()


@kernel_test
@pytest.mark.parametrize("dtype", [*DTYPES, torch.float16], ids=str)
@pytest.mark.parametrize(
    ("objects", "dim", "heads", "features", "padded", "causal"),
    [
        (1, 8, 1, 8, False, False),
        (49, 12, 2, 6, False, False),
        (131, 24, 1, 24, False, True),
        (131, 6, 1, 6, True, False),
        (67, 20, 2, 20, True, True),
        (5, 260, 1, 260, True, False),  # 1,040 wide, so in pieces
    ],
)
def test_indirection(objects, dim, heads, features, padded, causal, dtype):
    x, symbols = torch.randn(3, objects, dim), torch.randn(objects, dim)
    query, key = torch.randn(2, heads, features, 4 * dim // heads) * features**-0.5
    mask = None
    if padded:
        mask = torch.rand(3, objects) < torch.tensor([[0.7], [0.0], [1.0]])
        x, mask = x.masked_fill(~mask[..., None], torch.nan), mask.to(DEVICE)
    fast = partial(functional.indirection, mask=mask, causal=causal, backend="triton")
    reference = partial(functional.indirection_reference, mask=mask, causal=causal)
    compare(fast, reference, [x, query, key, symbols], dtype)


@kernel_test
@pytest.mark.parametrize("scale", [1e-3, 30.0])
def test_tanh_keeps_its_digits_near_zero_and_saturates(scale):
    inputs = scale * torch.randn(2, 20, 4), *torch.randn(2, 1, 4, 16) / 8, torch.randn(20, 4)
    fast = partial(functional.indirection, backend="triton")
    compare(fast, functional.indirection_reference, inputs, torch.float32)


def compare_attention(q, k, v, factors, transposes, dtype, valid=None):
    def run(function, q, k, v, weights, *factors):
        terms = tuple(map(LatticeMask, factors[::2], factors[1::2], transposes))
        mask = MaskSum(terms, weights) if len(terms) > 1 else terms[0]
        where = None if valid is None else valid.to(DEVICE)
        return function(q, k, v, mask, valid=where) + 0 * weights.sum()

    fast = partial(run, partial(functional.masked_attention, backend="triton"))
    inputs = q, k, v, torch.rand(len(transposes)) / len(transposes), *factors
    compare(fast, partial(run, functional.masked_attention_reference), inputs, dtype)


@kernel_test
@pytest.mark.parametrize("dtype", DTYPES, ids=str)
@pytest.mark.parametrize(
    ("output", "source", "dim", "value_dim", "transposes"),
    [
        ((9, 7), (5, 17), 6, 3, [False]),
        ((3, 10), (9, 2), 24, 128, [True]),
        ((9, 9), (10, 6), 64, 20, [False, True] * 4 + [False]),
    ],
)
def test_attention(output, source, dim, value_dim, transposes, dtype):
    cells = source[0] * source[1]
    q, k = torch.randn(2, 1, dim, output[0] * output[1]).mT, torch.randn(cells, dim)
    factors = []
    for transpose in transposes:
        height, width = source[::-1] if transpose else source
        # A third of the entries are exactly zero, and must get their gradient too.
        factors += [torch.rand(2, 1, output[0], height), torch.rand(output[1], width)]
    factors = [factor * (torch.rand_like(factor) < 2 / 3) for factor in factors]
    v, valid = torch.randn(1, cells, value_dim), torch.rand(2, 1, cells) < 0.8
    compare_attention(q, k, v, factors, transposes, dtype, valid)


@kernel_test
@pytest.mark.parametrize("dtype", DTYPES, ids=str)
def test_attention_with_empty_rows_nan_faint_masks_and_a_masked_logit_far_ahead(dtype):
    q, k, v = torch.randn(3, 63, 6)
    shift = Translation(2, 0).mask((9, 7))
    factors = [1e-20 * shift.rows, torch.rand(7, 7) + 0.1]
    q[:, 0], k[-1, 0] = 1, 1000
    q[0, 1] = q[20, 1] = k[8, 2] = v[30, 3] = torch.nan
    v[22, 0] = torch.inf
    compare_attention(q, k, v, factors, [False], dtype, valid=torch.arange(63) != 30)


@kernel_test
def test_the_smallest_tiles_give_the_same_values(monkeypatch):
    smallest = Mock(side_effect=lambda launch, choices, case: launch(choices[-1]))
    for module in tiles_kernel, propagation_kernel:
        monkeypatch.setattr(module, "launch_largest", smallest)
    test_indirection(35, 6, 1, 6, padded=True, causal=True, dtype=torch.float32)
    test_indirection(3, 70, 1, 70, padded=False, causal=False, dtype=torch.float32)  # in pieces
    test_attention((5, 3), (2, 9), 6, 3, [False, True], torch.float32)
    assert smallest.call_count == 9


@kernel_test
def test_operators_are_registered_correctly(poisoned_buffers):
    poisoned_buffers.undo()
    leaf = partial(torch.rand, device=DEVICE, requires_grad=True)
    order = torch.tensor([[2, 0, 1], [0, 1, 2]], dtype=torch.int32, device=DEVICE)
    parts = leaf(1, 2, 3, 6), leaf(1, 2, 3, 6), leaf(1, 1, 3, 5)
    torch.library.opcheck(propagate, (*parts, order, order[:, 0].contiguous(), False))
    factors = [leaf(1, 1, 2, 3), leaf(1, 1, 3, 2), leaf(1, 0, 2, 2), leaf(1, 0, 3, 3)]
    valid = torch.ones(1, 6, dtype=torch.bool, device=DEVICE)
    torch.library.opcheck(attend, (leaf(1, 6, 6), leaf(1, 6, 6), leaf(1, 6, 3), valid, factors))


@kernel_test
@pytest.mark.parametrize(
    ("build", "operator"),
    [
        (partial(InLay, 12, 4, 2), "relattice.propagate"),
        (partial(LatticeAttention, 12, 2, (2, 2)), "relattice.attend"),
    ],
)
def test_layers_reach_the_kernels_in_one_graph(build, operator, poisoned_buffers):
    poisoned_buffers.undo()
    poisoned_buffers.setattr(jaxtyping.config, "jaxtyping_disable", True)
    plain, fused = build().to(DEVICE), build(backend="triton").to(DEVICE)
    fused.load_state_dict(plain.state_dict())
    x, graphs = torch.randn(1, 4, 12, device=DEVICE), []
    compiled = torch.compile(fused, fullgraph=True, backend=lambda g, _: graphs.append(g) or g)
    torch.testing.assert_close(compiled(x), plain(x), atol=1e-4, rtol=1e-4)
    assert operator in graphs[0].code


@kernel_test
@pytest.mark.filterwarnings("ignore:`torch.jit.script` is:DeprecationWarning")  # PyTorch's own
@pytest.mark.parametrize(
    "build", [partial(InLay, 4, 4), partial(LatticeAttention, 4, 1, (2, 2), experts=EXPERTS[:1])]
)
def test_a_second_backward_raises_and_forward_mode_takes_the_plain_path(build):
    plain, fused = build().to(DEVICE), build(backend="triton").to(DEVICE)
    fused.load_state_dict(plain.state_dict())
    x, v = torch.randn(2, 4, 4, device=DEVICE)
    with pytest.raises(RuntimeError, match="no autograd formula"):
        torch.autograd.functional.vhp(lambda x: fused(x).sin().sum(), x, v)
    with torch.no_grad():
        torch.testing.assert_close(*(torch.func.jvp(f, (x,), (v,)) for f in (fused, plain)))
