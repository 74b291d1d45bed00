"""The CPU kernels against the references, and all that must make them stand aside."""

import math
import runpy
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from unittest.mock import Mock, patch

import numba
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from torch.fx.experimental.proxy_tensor import make_fx
from torch.testing import assert_close
from torch.utils.checkpoint import checkpoint

from relattice import functional
from relattice.functional.cpu import compiling, launch
from relattice.functional.inlay import indirection_cpu, normalization_cpu
from tests.functional.cpu.threads import threads

pytestmark = pytest.mark.skipif(not launch.SUPPORTED, reason="the kernels need AVX2")
SHAPES = {
    "indirection": [(3, 5, 6), (2, 3, 12), (2, 3, 12), (5, 6)],
    "context_norm": [(3, 5, 6), (6,), (6,)],
    "window_indirection": [(2, 2, 3, 3), (4, 2), (1, 2, 2), (1, 2, 2)],
}
OPTIONS = {"window_indirection": {"cell_size": 1, "reaches": (1,), "context_norm": True}}
every_op = pytest.mark.parametrize("name", SHAPES)


def operands(name):
    return [torch.randn(shape, requires_grad=True) for shape in SHAPES[name]]


def with_reference(name):
    ops = getattr(functional, name), getattr(functional, f"{name}_reference")
    return [partial(op, **OPTIONS.get(name, {})) for op in ops]


def assert_matches_reference(name, inputs, real_share, **options):
    mask = None if real_share is None else torch.rand(inputs[0].shape[:-1]) < real_share
    if mask is not None:
        inputs[0][~mask] = math.nan
    incoming, results = torch.randn_like(inputs[0]), []
    for op, dtype in zip(with_reference(name), [torch.float32, torch.float64], strict=True):
        leaves = [x.to(dtype).requires_grad_() for x in map(torch.Tensor.detach, inputs)]
        output = op(*leaves, mask, **options)
        results.append([output, *torch.autograd.grad(output, leaves, incoming.to(dtype))])
    assert results[0][0].grad_fn.name() in ("_IndirectionBackward", "_ContextNormBackward")
    for ours, theirs in zip(*results, strict=True):
        assert (ours - theirs).norm() <= 2e-5 * theirs.norm().clamp(min=1)


@settings(max_examples=40)
@given(
    batch=st.sampled_from([(), (1,), (2,), (3,), (5,), (2, 2)]),
    objects=st.integers(1, 20),
    features=st.sampled_from([1, 3, 16, 37]),
    width=st.sampled_from([1, 5, 50]),
    heads=st.integers(1, 4),
    real_share=st.sampled_from([None, 0, 0.7]),
    causal=st.booleans(),
    count=st.integers(1, 5),
)
def test_indirection(batch, objects, features, width, heads, real_share, causal, count):
    x = torch.randn(*batch, heads * features, objects).mT
    weights = torch.randn(2, heads, features, width) / features**0.5
    with threads(count), patch.object(indirection_cpu, "STRIP_ROWS", 7):
        inputs = [x, *weights, torch.randn(objects, heads * features)]
        assert_matches_reference("indirection", inputs, real_share, causal=causal)


@given(
    batch=st.sampled_from([(), (5,), (2, 2)]),
    objects=st.sampled_from([1, 12, normalization_cpu.MAX_OBJECTS // 8]),
    dim=st.sampled_from([1, 3, 41]),
    real_share=st.sampled_from([None, 0, 0.9]),
    count=st.integers(1, 3),
)
def test_context_norm(batch, objects, dim, real_share, count):
    x = 1000 + torch.randn(*batch, dim, objects).mT
    with threads(count):
        assert_matches_reference("context_norm", [x, *torch.randn(dim, 2).T], real_share)


def test_tanh_keeps_its_digits_saturates_exactly_and_passes_nan_on():
    sizes = torch.cat([torch.logspace(-30, 30, 999), torch.linspace(0, 10, 9999)])
    scores = torch.cat([sizes, -sizes, torch.tensor([math.nan])])
    x, one = torch.stack([scores, torch.ones_like(scores)], 1)[..., None], torch.ones(1, 1, 1)
    edges = functional.indirection(x, one, one, torch.ones(2, 1))[:, 0, 0]
    assert_close(edges.double(), scores.double().tanh(), rtol=4e-7, atol=0, equal_nan=True)
    assert edges[:-1].abs().max() == 1 == edges[scores.abs() > 9].abs().min()


def test_a_later_nan_does_not_reach_a_causal_output():
    x, *weights = operands("indirection")
    spoiled = x.index_fill(1, torch.tensor(3), math.nan)
    op = partial(functional.indirection, causal=True)
    assert_close(op(spoiled, *weights)[:, :3], op(x, *weights)[:, :3])


def gradients(op, inputs, after=torch.sin, **options):
    return torch.autograd.grad(after(op(*inputs)).sum(), inputs, **options)


def traced(tracer, op, inputs):
    with torch.no_grad():
        return tracer(lambda *x: op(*x), [torch.randn_like(x) for x in inputs])(*inputs)


def from_two_threads(op, inputs):
    with ThreadPoolExecutor(2) as pool:
        return list(pool.map(partial(gradients, op), [inputs] * 4))


def saved_transposed(op, inputs):
    def unpack(x):
        return x.mT.contiguous().mT if x.ndim > 1 else x

    with torch.autograd.graph.saved_tensors_hooks(torch.Tensor.detach, unpack):
        return gradients(op, inputs)


USES = {
    "twice": lambda op, x: gradients(lambda *x: gradients(op, x, create_graph=True)[0], x),
    "batched gradients": lambda op, x: torch.autograd.functional.jacobian(
        op, tuple(x), vectorize=True
    ),
    "lazy zeros": partial(gradients, after=torch.sgn),
    "expanded gradient": partial(gradients, after=torch.positive),
    "checkpoint": lambda op, x: gradients(partial(checkpoint, op, use_reentrant=False), x),
    "inference": lambda op, x: torch.inference_mode()(op)(*x),
    "make_fx": partial(traced, lambda op, x: make_fx(op)(*x)),
    "jit.trace": partial(traced, partial(torch.jit.trace, check_trace=False)),
    "saved with other strides": saved_transposed,
    "threads": from_two_threads,
}


@every_op
@pytest.mark.filterwarnings("ignore::torch.jit.TracerWarning", "ignore:.*jit.*:DeprecationWarning")
@pytest.mark.parametrize("use", USES)
def test_every_use_gives_what_the_reference_gives(name, use):
    inputs = operands(name)
    assert_close(*[USES[use](op, inputs) for op in with_reference(name)], atol=2e-3, rtol=2e-3)


@every_op
def test_a_backward_pass_under_autocast_keeps_its_precision(name):
    op, inputs = with_reference(name)[0], operands(name)
    loss = op(*inputs).sin().sum()
    with torch.autocast("cpu"):
        found = torch.autograd.grad(loss, inputs)
    assert_close(found, gradients(op, inputs), atol=1e-4, rtol=1e-4)


@every_op
def test_inputs_and_outputs_can_still_be_resized(name):
    inputs = [x.detach() for x in operands(name)]
    for x in [with_reference(name)[0](*inputs), *inputs]:
        assert x.resize_(1000).numel() == 1000


def test_a_kernel_compiles_where_nothing_can_be_stored():
    # numba finds no place for the cache of a function that has no file, as if all were read-only.
    nothing = eval("lambda first_thread, last_thread, arguments: None")
    with pytest.raises(RuntimeError, match="no locator"):
        numba.njit(cache=True)(nothing)
    launch.launch(compiling.kernel(nothing)(), 1, 0)


def test_threads_load_kernels_one_at_a_time(monkeypatch):
    events = []

    def slow_import(_):
        events.append("start")
        time.sleep(0.01)
        return Mock(forward=partial(events.append, "end"))

    monkeypatch.setattr(launch, "import_module", slow_import)
    with ThreadPoolExecutor(2) as pool:
        list(pool.map(launch.compiled.__wrapped__, ["one", "other"], ["forward"] * 2))
    assert events == ["start", "end"] * 2


@every_op
def test_weights_learn_from_features_made_in_inference_mode(name):
    op, (x, *weights) = with_reference(name)[0], operands(name)
    found = gradients(partial(op, torch.inference_mode()(x.clone)()), weights)
    assert_close(found, gradients(partial(op, x), weights), atol=2e-3, rtol=2e-3)


@pytest.mark.parametrize("loader", [Mock(side_effect=OSError), Mock(return_value=object())])
def test_the_kernels_stand_aside_without_the_library_or_its_function(loader):
    with patch("ctypes.CDLL", loader):
        assert not runpy.run_path(launch.__file__)["is_plain"](torch.ones(1))
