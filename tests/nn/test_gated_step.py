"""Theorem 2: the experts' masks are convolutions of the identity matrix."""

import pytest
import torch
from torch.nn.functional import conv1d, one_hot, pad
from torch.testing import assert_close

from relattice.lattice import ROTATIONS, Dihedral, Downscale, Translation, Upscale
from relattice.nn.gated_step import GatedStep


def convolve_identity(kernels):
    """Convolve row i of the identity, cyclically, with `kernels[i]`: tap t moves it t left."""
    size = len(kernels)
    identity = pad(torch.eye(size).unsqueeze(0), (0, size - 1), mode="circular")
    return conv1d(identity, kernels.unsqueeze(1), groups=size).squeeze(0)


def taps(offsets):
    return one_hot(offsets % len(offsets), len(offsets)).float()


@pytest.mark.parametrize("size", [2, 5, 8])
def test_each_action_along_an_axis_is_a_convolution(size):
    line = torch.arange(size)
    kernels = {Dihedral(flip_columns=True): taps(2 * line - (size - 1))}
    for offset in range(-size, size + 1):
        same_for_all = taps(torch.full((size,), offset))
        inside = (line - offset >= 0) & (line - offset < size)
        kernels[Translation(0, offset, cyclic=True)] = same_for_all
        kernels[Translation(0, offset)] = same_for_all * inside[:, None]
    for factor in range(2, 6):
        kernels[Upscale(1, factor)] = taps(line - line // factor)
        kernels[Downscale(1, factor)] = taps(line - line * factor) * (line * factor < size)[:, None]
    for action, kernel in kernels.items():
        step = GatedStep([action], (1, size))
        last = torch.eye(len(step.actions))[None, -1:]
        assert torch.equal(step.soft(last)[0], convolve_identity(kernel)), action


@pytest.mark.parametrize("size", [2, 3, 4])
def test_rotations_are_repeated_convolutions(size):
    cell = torch.arange(size * size)
    quarter_turn = convolve_identity(taps(cell - ((size - 1 - cell % size) * size + cell // size)))
    step = GatedStep(ROTATIONS, (size, size))
    for turns in range(4):
        assert torch.equal(step.hard(torch.tensor(turns)).dense(), quarter_turn.matrix_power(turns))


def test_a_soft_gate_is_one_convolution_with_the_gate_as_its_kernel():
    step = GatedStep([Translation(0, offset, cyclic=True) for offset in range(7)], (1, 7))
    gate = torch.randn(7).softmax(0)
    assert_close(step.soft(gate.view(1, 1, 7))[0], convolve_identity(gate.expand(7, 7)))
