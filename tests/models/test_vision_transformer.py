import pytest
import torch

from relattice.models.vision_transformer import VisionTransformer


def small(**changes):
    sizes = {"patch_size": 2, "dim": 8, "layers": 1, "heads": 2, "hidden": 8} | changes
    torch.manual_seed(0)
    return VisionTransformer(3, 4, 5, **sizes)


def test_only_the_positions_tell_whole_patches_apart():
    model, images = small(), torch.rand(2, 3, 4, 4)
    by_patches, by_pixels = images.roll((2, 2), (2, 3)), images.roll(1, 3)
    assert not torch.allclose(model(by_patches), model(images), atol=1e-4)
    torch.nn.init.zeros_(model.positions)
    torch.testing.assert_close(model(by_patches), model(images))
    assert not torch.allclose(model(by_pixels), model(images), atol=1e-4)


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda: small(patch_size=3), "patch_size: expected a divisor of image_size=4"),
        (lambda: small(heads=3), "heads: expected a divisor of dim=8"),
        (lambda: small()(torch.zeros(1, 3, 8, 2)), r"received \[1, 3, 8, 2\]"),
    ],
)
def test_mistakes_are_named(mistake, message):
    with pytest.raises(ValueError, match=message):
        mistake()
