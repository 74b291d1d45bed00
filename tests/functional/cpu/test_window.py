import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from relattice import WindowInLay
from relattice.functional import window_indirection, window_indirection_reference
from relattice.functional.cpu import launch
from tests.functional.cpu.threads import threads

pytestmark = pytest.mark.skipif(not launch.SUPPORTED, reason="the kernels need AVX2")


@settings(max_examples=20)
@given(
    shape=st.tuples(st.integers(1, 4), st.integers(1, 3), st.integers(3, 19), st.integers(1, 19)),
    heads=st.integers(0, 3),
    cell_size=st.integers(1, 3),
    reaches=st.sampled_from([(1,), (2,), (1, 5)]),
    context_norm=st.booleans(),
    for_images=st.booleans(),
    count=st.integers(1, 3),
)
def test_the_kernel_matches_the_reference(shape, heads, for_images, count, **options):
    size, edges = options["cell_size"], max(heads, 1) * 4 * len(options["reaches"])
    filters = torch.randn(2 * (heads > 0), heads, 2 * size, 2 * size)
    inputs = torch.rand(shape).mT, torch.randn(edges, shape[1] * size**2), *filters
    incoming, results = torch.randn(shape).mT, []
    for op, dtype in (
        (window_indirection, torch.float),
        (window_indirection_reference, torch.double),
    ):
        leaves = [x.detach().to(dtype) for x in inputs]
        wanted = [x.requires_grad_() for x in leaves[not for_images :]]
        with threads(count):
            output = op(*leaves, **options)
            results.append([output, *torch.autograd.grad(output, wanted, incoming.to(dtype))])
            with torch.no_grad():
                assert torch.equal(op(*leaves, **options), output)
    assert results[0][0].grad_fn.name() == "_WindowBackward"
    for ours, theirs in zip(*results, strict=True):
        assert (ours - theirs).norm() <= 2e-4 * theirs.norm().clamp(min=1)


def test_a_nan_spoils_its_own_image_alone():
    layer, images = WindowInLay(3), torch.rand(3, 3, 8, 8)
    images[0, 1, 2, 3] = torch.nan
    output = layer(images.requires_grad_())
    (gradient,) = torch.autograd.grad(output.sum(), images)
    assert output[0].isnan().all() and output[1:].isfinite().all() and gradient[1:].isfinite().all()
