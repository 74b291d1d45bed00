"""The quick paths of the search against the plain ones, which float64 and exporting take."""

import pytest
import torch
from torch.testing import assert_close

from relattice.functional.matching import overlap, spectra
from relattice.functional.matching.canvas import Canvas, Footprint
from relattice.functional.matching.families import shifts, turns, zooms
from relattice.functional.matching.grids import Grid
from relattice.functional.matching.nomination import nominate
from relattice.lattice import DIHEDRAL
from tests.functional.cpu.threads import threads


@pytest.mark.parametrize("count", [1, 2])
@pytest.mark.parametrize("own_pictures", [False, True])
def test_overlap_products_and_their_gradients(own_pictures, count):
    inputs = torch.randn(3, 2, 49), torch.randn(3, 5 if own_pictures else 1, 3, 7, 7)
    views = torch.eye(3) + torch.randn(3, 5, 3, 3) * torch.tensor([[0.5], [0.5], [0]])
    incoming, results = torch.randn(3, 5, 5, 5), []
    for dtype in torch.float32, torch.float64:
        leaves = [x.to(dtype, copy=True).requires_grad_() for x in inputs]
        with threads(count):
            products = overlap.overlap_products(*leaves, views.to(dtype), Footprint(7, (1, 0.8)))
            results.append([products, *torch.autograd.grad(products, leaves, incoming.to(dtype))])
    assert_close(*results, check_dtype=False, atol=1e-4, rtol=1e-4)


@pytest.mark.parametrize("value", [torch.nan, torch.inf, -1e30, 0.0])
def test_no_view_leads_outside_a_picture(value):
    pictures = torch.full((3, 1, 1, 4, 4), torch.nan).index_fill(0, torch.tensor(1), 1)
    views, footprint = torch.full((1, 1, 3, 3), value), Footprint(4, (1, 1))
    products = overlap.overlap_products(torch.ones(1, 1, 16), pictures[1:2], views, footprint)
    assert (products == products.flatten()[0]).all()


@pytest.mark.parametrize("count", [1, 2])
def test_nominees(count):
    pictures = torch.rand(3, 3, 1, 9, 12)
    grid = Grid.of(6, shifts(0.3, 1)[:1], [zooms(2, -1, 1), turns(7)])
    with threads(count):
        found = [nominate(Canvas.of(x, 10), grid) for x in (pictures, pictures.double())]
    assert_close(*found, check_dtype=False, atol=1e-4, rtol=1e-4)


def test_half_of_the_pairs_give_the_peaks_of_all():
    pictures, pairs = torch.randn(2, 4, 8, 8, dtype=torch.float64), ~torch.eye(4, dtype=torch.bool)
    turned = torch.stack([spectra._turn(pictures, each) for each in DIHEDRAL], 2)
    assert torch.equal(turned, torch.stack([each(pictures) for each in DIHEDRAL], 2))
    ways = spectra._best_surfaces, spectra._best_without_complex
    assert_close(*[[part[:, pairs] for part in way(turned)] for way in ways])
