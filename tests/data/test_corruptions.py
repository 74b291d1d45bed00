from io import BytesIO

import pytest
import torch
from PIL import Image

from relattice.data.corruptions import CORRUPTIONS
from relattice.data.distortions import distort
from tests.data.test_distortions import by_pillow, seeded, stored

GREY = torch.full((40, 3, 32, 32), 128, dtype=torch.uint8)


def corrupted(pictures, name, seed=0):
    return distort(pictures, name, seeded(seed), among=CORRUPTIONS)


@pytest.mark.parametrize("name", CORRUPTIONS)
def test_a_corruption_keeps_the_size_and_depends_on_its_generator_alone(name):
    pictures = stored(3, 3, 20, 27)
    first, again, other = (corrupted(pictures, name, seed) for seed in (0, 0, 1))
    assert first.shape == pictures.shape and not torch.equal(first, pictures)
    assert torch.equal(first, again)
    assert torch.equal(first, other) == (name in ("jpeg", "pixelation"))


def test_noise_and_impulses_have_their_stated_strengths():
    assert float((corrupted(GREY, "noise") / 255).std()) == pytest.approx(0.08, abs=0.002)
    levels, counts = corrupted(GREY, "impulses").unique(return_counts=True)
    assert levels.tolist() == [0, 128, 255]
    assert (counts / GREY.numel()).tolist() == pytest.approx([0.025, 0.95, 0.025], abs=0.002)


@pytest.mark.parametrize(("name", "mean"), [("fog", 0.4), ("snow", 0.055)])
def test_weather_only_whitens(name, mean):
    pictures = stored(40, 3, 32, 32)
    assert (corrupted(pictures, name) >= pictures).all()
    assert float((corrupted(0 * GREY, name) / 255).mean()) == pytest.approx(mean, rel=0.15)


def test_jpeg_is_pillows():
    def saved(picture):
        picture.save(file := BytesIO(), "JPEG", quality=40)
        return Image.open(file)

    pictures = stored(2, 3, 16, 24)
    assert torch.equal(corrupted(pictures, "jpeg"), by_pillow(saved, pictures))


def test_pixelation_leaves_21_of_32_rows():
    assert len(corrupted(stored(1, 3, 32, 32), "pixelation")[0, 0].unique(dim=0)) == 21


def test_motion_spreads_a_point_along_a_line_of_five_pixels():
    point = torch.zeros(20, 1, 32, 32).index_fill(2, torch.tensor(16), 1)
    spread = CORRUPTIONS["motion"](point * point.mT, seeded())[:, 0]
    away = torch.arange(32.0) - 16
    # Five places a pixel apart have a variance of 2, and interpolation adds up to a half.
    variances = (spread * (away[:, None] ** 2 + away**2)).sum((1, 2))
    assert variances.min() > 1.99 and variances.max() < 2.5


def test_a_warp_moves_pixels_by_less_than_one_on_average():
    ramp = torch.arange(32.0).expand(40, 1, 32, 32)
    assert 0.55 < float((CORRUPTIONS["warp"](ramp, seeded()) - ramp).std()) < 0.8
