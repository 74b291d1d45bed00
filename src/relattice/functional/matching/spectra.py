"""The lattice's own actions, all at once: one FFT correlation for each turn and reflection."""

import torch
from jaxtyping import Float
from torch import Tensor

from relattice.functional.matching.canvas import Canvas
from relattice.functional.matching.constants import made_once
from relattice.functional.matching.hypotheses import Hypotheses
from relattice.functional.matching.portable import take_along
from relattice.functional.matching.shifts import correlate_spectra
from relattice.functional.modes import is_exporting
from relattice.lattice.affine import compose, dihedral
from relattice.lattice.dihedral import DIHEDRAL, Dihedral

# Added to each frequency's amplitude before all are made equal. A canvas has variance 1, and so
# a mean power of 1: frequencies far weaker than this hold only the errors of resampling.
AMPLITUDE_FLOOR = 0.1

# For each pair: its highest peak, the turn that gives it, and that turn's scores of all shifts.
Surfaces = tuple[Tensor, Tensor, Tensor]


def nominate_exact(canvas: Canvas) -> Hypotheses:
    """Each pair's best dihedral element and shift, with the axes `batch targets sources 1`.

    A shift is a whole number of cells, up to half the side. The scores are peaks of phase
    correlation, which finds detail too fine for the grids. They rank these nominees only.
    """
    cells, values = canvas.footprint.cells, canvas.values[:, :, 0]
    turned = torch.stack([_turn(values, each) for each in DIHEDRAL], 2)
    peaks, turn, surface = (_best_without_complex if is_exporting() else _best_surfaces)(turned)
    place = surface.flatten(-2).argmax(dim=-1, keepdim=True)

    shift = (torch.stack([place % cells, place // cells], -1) + cells // 2) % cells - cells // 2
    views = _turned_views(values.dtype, values.device)[turn]
    views[..., :2, 2:] = views[..., :2, :2] @ (shift[..., None].to(values) * (-2 / cells))
    source = torch.arange(values.shape[1], device=values.device)[:, None].expand_as(turn)
    return Hypotheses(source, views, peaks)


def _turn(values: Tensor, element: Dihedral) -> Tensor:
    """`element(values)` without its table of indices, which would be copied to the device."""
    axes = [-2] * element.flip_rows + [-1] * element.flip_columns
    values = values.mT if element.transpose else values
    return values.flip(axes) if axes else values


def _best_surfaces(turned: Float[Tensor, "batch objects turns cells cells"]) -> Surfaces:
    batch, objects, turns = turned.shape[:3]
    spectra = torch.fft.fft2(turned, norm="ortho")
    amplitudes = spectra.real.square().addcmul_(spectra.imag, spectra.imag).sqrt_()
    phases = spectra.mul_(amplitudes.add_(AMPLITUDE_FLOOR).reciprocal_())

    # A pair's peak under a turn is that of the reversed pair under its inverse, so half of the
    # pairs suffice. And two turns share a transform, as its real and imaginary parts.
    both = phases[:, :, : turns // 2].add(phases[:, :, turns // 2 :], alpha=-1j).conj_physical_()
    peaks = turned.new_zeros(batch, objects, objects, turns)
    for target in range(objects - 1):
        surfaces = torch.fft.ifft2(both[:, target + 1 :] * phases[:, target, None, :1])
        # Down the columns first, which is vectorised.
        found = torch.view_as_real(surfaces).amax(-3).amax(-2).mT.flatten(-2)
        peaks[:, target, target + 1 :] = found
        peaks[:, target + 1 :, target] = found[..., _inverses(turned.device)]

    peaks, turn = peaks.max(dim=-1, keepdim=True)
    samples, sources = (torch.arange(size, device=turn.device) for size in (batch, objects))
    halves = phases[..., : turned.shape[-1] // 2 + 1]
    moving = halves[samples[:, None, None], sources, turn[..., 0], None]
    return peaks, turn, correlate_spectra(moving, halves[:, :, None, :1], turned.shape[-2:])


def _best_without_complex(turned: Tensor) -> Surfaces:
    """ONNX has no complex numbers."""
    cells = turned.shape[-1]
    cosines, sines = _waves(cells, turned.dtype, turned.device)
    first, second = turned @ cosines, turned @ sines
    even, odd = cosines @ first - sines @ second, sines @ first + cosines @ second
    amplitude = (even.square() + odd.square()).sqrt() + AMPLITUDE_FLOOR
    even, odd = even / amplitude, odd / amplitude
    target_even, target_odd = even[:, :, None, :1], odd[:, :, None, :1]
    real = target_even * even[:, None] + target_odd * odd[:, None]
    imaginary = target_even * odd[:, None] - target_odd * even[:, None]
    first, second = real @ cosines - imaginary @ sines, real @ sines + imaginary @ cosines
    surfaces = (cosines @ first - sines @ second) / cells
    peaks, turn = surfaces.amax((-2, -1)).max(dim=-1, keepdim=True)
    return peaks, turn, take_along(surfaces, turn[..., None, None], -3).squeeze(-3)


@made_once
def _waves(cells: int, dtype: torch.dtype, device: torch.device) -> tuple[Tensor, Tensor]:
    waves = torch.fft.fft(torch.eye(cells, dtype=dtype, device=device), norm="ortho")
    return waves.real.clone(), -waves.imag


@made_once
def _turned_views(dtype: torch.dtype, device: torch.device) -> Float[Tensor, "turns 3 3"]:
    return compose([dihedral(each) for each in DIHEDRAL]).mT.to(device, dtype)


@made_once
def _inverses(device: torch.device) -> Tensor:
    return torch.tensor([DIHEDRAL.index(each.inverse()) for each in DIHEDRAL], device=device)
