import colorsys

import numpy as np
import pytest
import torch
from PIL import Image, ImageEnhance, ImageOps
from scipy.ndimage import gaussian_filter

from relattice.data import distortions
from relattice.data.distortions import DISTORTIONS, augment, distort, recolour, turn_hue


def seeded(seed=0):
    return torch.Generator().manual_seed(seed)


def stored(*shape):
    return torch.randint(256, shape, dtype=torch.uint8, generator=seeded())


def by_pillow(change, pictures):
    changed = [change(Image.fromarray(each.permute(1, 2, 0).numpy())) for each in pictures]
    return torch.tensor(np.stack(changed)).permute(0, 3, 1, 2)


@pytest.mark.parametrize(
    ("name", "reference", "levels"),
    [
        ("rotation", lambda picture: picture.rotate(90, expand=True), 0),
        ("flip", ImageOps.flip, 0),
        ("inversion", ImageOps.invert, 0),
        ("grayscale", lambda picture: picture.convert("L").convert("RGB"), 1),
    ],
)
def test_a_distortion_matches_pillows(name, reference, levels):
    pictures = stored(3, 3, 5, 7)
    ours, theirs = distort(pictures, name, seeded()), by_pillow(reference, pictures)
    torch.testing.assert_close(ours, theirs, rtol=0, atol=levels)


@pytest.mark.parametrize(("height", "width", "deviation"), [(32, 32, 1), (70, 64, 2)])
def test_blur_matches_scipys(height, width, deviation):
    pictures = stored(2, 3, height, width) / 255
    expected = gaussian_filter(pictures, deviation, mode="nearest", truncate=3, axes=(2, 3))
    torch.testing.assert_close(distortions.blur(pictures), torch.tensor(expected))


def test_turning_the_hue_matches_colorsys_even_where_channels_tie():
    colours = torch.cartesian_prod(*[torch.tensor([0, 0.3, 0.8, 1])] * 3)
    turns = torch.rand(len(colours), generator=seeded()) - 0.5
    expected = []
    for colour, turn in zip(colours.tolist(), turns.tolist(), strict=True):
        hue, saturation, value = colorsys.rgb_to_hsv(*colour)
        expected.append(colorsys.hsv_to_rgb((hue + turn) % 1, saturation, value))
    turned = turn_hue(colours[:, :, None, None], turns)
    torch.testing.assert_close(turned.flatten(1), torch.tensor(expected))


@pytest.mark.parametrize("factors", [(0.5, 1.5, 0.7), (1.5, 0.6, 1.4), (1.2, 1.2, 1.2)])
def test_recolouring_matches_pillows_enhancements(factors):
    def enhance(picture):
        kinds = (ImageEnhance.Brightness, ImageEnhance.Contrast, ImageEnhance.Color)
        for kind, factor in zip(kinds, factors, strict=True):
            picture = kind(picture).enhance(factor)
        return picture

    pictures = stored(2, 3, 8, 8) // torch.tensor([1, 2], dtype=torch.uint8).view(2, 1, 1, 1)
    ours = recolour(pictures / 255, *torch.tensor([[each] * 2 for each in (*factors, 0)]))
    # Pillow rounds down after each of the three.
    torch.testing.assert_close(255 * ours, by_pillow(enhance, pictures).float(), rtol=0, atol=3)


def test_jitter_spans_its_range_with_other_amounts_for_each_picture():
    grey = torch.full((500, 3, 1, 1), 100, dtype=torch.uint8)
    levels = distort(grey, "jitter", seeded())
    assert 50 <= levels.min() < 55 and 145 < levels.max() <= 150
    red = torch.tensor([150, 100, 100], dtype=torch.uint8).view(1, 3, 1, 1).expand(500, -1, -1, -1)
    hues = [
        colorsys.rgb_to_hsv(*each)[0]
        for each in distort(red, "jitter", seeded()).flatten(1).tolist()
    ]
    assert np.histogram(hues, bins=5, range=(0, 1))[0].min() > 70


def test_augmentation_gives_each_picture_one_named_distortion_or_none():
    picture, names = stored(1, 3, 32, 32), ["rotation", "grayscale", "blur"]
    pictures = picture.repeat(200, 1, 1, 1)
    augmented = augment(pictures, names, seeded())
    allowed = [picture, *(distort(picture, name, seeded()) for name in names)]
    near = [(augmented.int() - each).abs().amax(dim=(1, 2, 3)) <= 1 for each in allowed]
    counts = [int(each.sum()) for each in near]
    assert sum(counts) == 200 and min(counts) > 30
    assert torch.equal(pictures, picture.expand_as(pictures))


def test_augmentation_depends_on_its_generator_alone_and_takes_a_single_picture():
    pictures = stored(20, 3, 4, 4)
    first, again, other = (augment(pictures, [*DISTORTIONS], seeded(each)) for each in (0, 0, 1))
    assert torch.equal(first, again) and not torch.equal(first, other)
    assert augment(pictures[:1], [*DISTORTIONS], seeded()).shape == (1, 3, 4, 4)


@pytest.mark.parametrize(
    ("pictures", "name", "message"),
    [
        (stored(1, 3, 4, 4), "fog", "among rotation.*received 'fog'"),
        (stored(1, 1, 4, 4), "flip", r"3, height, width\], received \[1, 1, 4, 4\]"),
        (torch.zeros(1, 3, 4, 4), "flip", "expected uint8, received torch.float32"),
    ],
)
def test_mistakes_are_named(pictures, name, message):
    with pytest.raises(ValueError, match=message):
        distort(pictures, name, seeded())
