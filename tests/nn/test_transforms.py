"""Every public layer under each of PyTorch's program transforms, from one table."""

import copy
import gc
import logging
import os
from functools import cache

import jaxtyping
import onnxruntime
import pytest
import torch
from torch.autograd.functional import vhp, vjp
from torch.testing import assert_close

import relattice
from relattice import InLay
from tests.nn.layer_table import CASES, OTHER_SIZES, SMOOTH, assert_near, every_layer, make, results

# PyTorch sets these off itself: on tracing any autograd.Function, and in the ONNX exporter.
pytestmark = pytest.mark.filterwarnings(
    "ignore:.*should not be instantiated:DeprecationWarning",
    "ignore:.*LeafSpec.*:FutureWarning",
)

SLOW = "SLOW_TESTS" in os.environ
slow = pytest.mark.skipif(not SLOW, reason="these exports take minutes: set SLOW_TESTS=1")
# The manual has users harden a lattice layer before exporting it.
SLOW_EXPORTS = (
    "actions",
    "-soft",
    "block-hard",
    "votes-hard",
    "features-hard",
    "position",
    "local",
)
"""The first two are slow by themselves, and the others are much like cases that remain."""
every_export = pytest.mark.parametrize(
    "name", [pytest.param(n, marks=[slow] * n.endswith(SLOW_EXPORTS)) for n in CASES]
)


@pytest.fixture(autouse=True, scope="module")
def quick_tracing():
    """pytest would have PyTorch print every graph for its log, and collecting is slow too."""
    logging.getLogger("torch.__trace").disabled = True
    gc.disable()
    yield
    gc.enable()
    logging.getLogger("torch.__trace").disabled = False


@pytest.fixture(autouse=True)
def without_run_time_annotation_checks(monkeypatch):
    """Only the test suite turns them on, and the compiler cannot trace them."""
    monkeypatch.setattr(jaxtyping.config, "jaxtyping_disable", True)


@cache
def exported(name):
    layer, inputs = make(name)
    free = [
        {axis: torch.export.Dim.DYNAMIC for axis in range(x.ndim) if x.size(axis) != y.size(axis)}
        for x, y in zip(inputs, CASES[name].inputs(*OTHER_SIZES[0]), strict=True)
    ]
    return layer, torch.export.export(layer.eval(), inputs, dynamic_shapes=free)


def test_the_table_holds_every_public_layer():
    layers = set(relattice.nn.__all__) - {"MaskGenerator"}  # It gives a mask, inside the others.
    assert layers == {case.build.func.__name__ for case in CASES.values()}


@every_layer
def test_compiles_as_one_graph(name):
    layer, inputs = make(name)
    torch.compiler.reset()
    backend = "aot_eager" if name in SMOOTH else "eager"
    compiled = torch.compile(layer, fullgraph=True, backend=backend)
    expected = results(layer, layer, inputs)
    assert_close(results(compiled, layer, inputs), expected, atol=1e-4, rtol=1e-4)


@pytest.mark.parametrize(("max_objects", "symbols"), [(260, "learned"), (None, "offset")])
def test_tiles_compile_too(max_objects, symbols):
    layer = InLay(16, max_objects, 16, symbols=symbols).double()
    inputs = [torch.randn(16, 260, 16).double()]
    compiled = torch.compile(layer, fullgraph=True, backend="aot_eager", dynamic=False)
    assert_close(results(compiled, layer, inputs), results(layer, layer, inputs))


@every_export
def test_export_serves_other_sizes(name):
    layer, program = exported(name)
    module = program.module()
    for size in OTHER_SIZES:
        inputs = CASES[name].inputs(*size)
        assert_near(module(*inputs), layer(*inputs))


@every_export
def test_onnx_serves_other_sizes(name):
    layer, program = exported(name)
    searches = name == "actions"  # 14,000 nodes: too many to optimise, and more rounding
    model = torch.onnx.export(program, verbose=False, optimize=SLOW and not searches).model_proto
    # onnxruntime's threads race on such a sum, and now and then lose an overlapping patch.
    scatters = [node for node in model.graph.node if node.op_type == "ScatterND"]
    assert not any(option.s == b"add" for node in scatters for option in node.attribute)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(model.SerializeToString(), options)
    for size in OTHER_SIZES:
        inputs = CASES[name].inputs(*size)
        feed = {slot.name: x.numpy() for slot, x in zip(session.get_inputs(), inputs, strict=True)}
        output = torch.from_numpy(*session.run(None, feed))
        assert_near(output, layer(*inputs), 1e-3 if searches else 1e-4)


@every_layer
def test_vmap_gives_each_sample_its_output_and_gradients(name):
    layer, inputs = make(name)

    def loss(weights, sample):
        output = torch.func.functional_call(layer, weights, tuple(x[None] for x in sample))[0]
        return output.sin().sum(), output

    each = torch.vmap(torch.func.grad(loss, has_aux=True), (None, 0))
    gradients, output = each(dict(layer.named_parameters()), inputs)
    expected, *totals = results(layer, layer, inputs)
    assert_near(output, expected)
    summed = [gradient.sum(0) for gradient in gradients.values()]
    assert_close(summed, totals[-len(summed) :], atol=1e-3, rtol=1e-3)


@every_layer
def test_autocast(name):
    layer, inputs = make(name)
    output, *gradients = results(torch.autocast("cpu", torch.bfloat16)(layer), layer, inputs)
    expected, *exact = results(layer, layer, inputs)
    assert_near(output, expected, 0.03)
    assert_near(flat(gradients), flat(exact), 0.05)


@every_layer
@pytest.mark.parametrize("dtype", [torch.float64, torch.bfloat16], ids=str)
def test_other_dtypes(name, dtype):
    layer, inputs = make(name)
    expected = layer(*inputs)
    output = layer.to(dtype)(*[x.to(dtype) if x.is_floating_point() else x for x in inputs])
    assert output.dtype == dtype
    assert_near(output, expected, 0.03)


@every_layer
def test_a_deep_copy_is_equal_and_separate(name):
    layer, inputs = make(name)
    expected, twin = layer(*inputs), copy.deepcopy(layer)
    for parameter in layer.parameters():
        parameter.data.zero_()
    assert torch.equal(twin(*inputs), expected)


@every_layer
@pytest.mark.parametrize("training", [True, False])
def test_state_dict_moves_between_modes(name, training):
    (source, inputs), (target, _) = make(name), make(name, seed=1)
    expected = source.train(training)(*inputs)
    assert not torch.equal(target.train(not training)(*inputs), expected)
    target.load_state_dict(source.state_dict())
    assert torch.equal(target(*inputs), expected)


@every_layer
def test_second_derivatives_are_the_gradients_finite_differences(name):
    layer, (x, *others) = make(name)
    layer, x = layer.double(), x.double() if x.is_floating_point() else x
    names, leaves = zip(*layer.named_parameters(), strict=True)
    # The search holds its actions fixed, which a finite difference in the pictures would not.
    varied = x.is_floating_point() and name != "actions"
    leaves = (*leaves, x) if varied else leaves

    def loss(*leaves):
        weights, inputs = dict(zip(names, leaves, strict=False)), [leaves[-1] if varied else x]
        return torch.func.functional_call(layer, weights, (*inputs, *others)).sin().sum()

    along, step = tuple(torch.randn_like(leaf) for leaf in leaves), 1e-8
    ahead, behind = (
        vjp(loss, tuple(leaf + signed * v for leaf, v in zip(leaves, along, strict=True)))[1]
        for signed in (step, -step)
    )
    expected = (flat(ahead) - flat(behind)) / (2 * step)
    assert_near(flat(vhp(loss, leaves, along)[1]), expected)


def flat(tensors):
    return torch.cat([x.flatten() for x in tensors])
