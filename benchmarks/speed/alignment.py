"""`find_action` against OpenCV on one pair. docs/alignment.md compares their accuracy."""

from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import torch
from PIL import Image
from torch import Tensor

from benchmarks.speed.cases import OURS, Case
from relattice import find_action

# A turn that no lattice action explains, so that the estimate has to be refined.
DEGREES = 25
ORB_POINTS = 1000


@dataclass(frozen=True)
class GridPair:
    side: int

    def __str__(self) -> str:
        return f"grids of {self.side}×{self.side}, turned and rolled"

    def case(self, device: Any, dtype: torch.dtype, compiled: bool = True) -> Case:
        torch.manual_seed(0)
        source = torch.randint(10, (self.side, self.side))
        return Case({OURS: partial(_confidence, source, source.rot90().roll(3, 1))}, [])


@dataclass(frozen=True)
class PicturePair:
    side: int

    def __str__(self) -> str:
        return f"photographs of {self.side}×{self.side}, turned by {DEGREES}°"

    def case(self, device: Any, dtype: torch.dtype, compiled: bool = True) -> Case:
        # Only this case needs the `bench` extra.
        from skimage.data import camera

        from benchmarks.alignment.photograph_peers import orb_then_ecc, sift

        picture = Image.fromarray(camera()).resize((self.side, self.side))
        pair = np.array(picture), np.array(picture.rotate(DEGREES, Image.Resampling.BICUBIC))
        rivals = {
            OURS: partial(_confidence, *pair),
            "ORB, then ECC": lambda: torch.from_numpy(orb_then_ecc(ORB_POINTS, *pair)),
            "SIFT": lambda: torch.from_numpy(sift(*pair)),
        }
        return Case(rivals, [], same_values=False)


def _confidence(source: Any, target: Any) -> Tensor:
    return torch.tensor(find_action(source, target).confidence)


GRIDS = [GridPair(10), GridPair(30)]
PAIRS = [PicturePair(128), PicturePair(512), PicturePair(2048)]
