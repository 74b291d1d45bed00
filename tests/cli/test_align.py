"""`align`, on pictures as people save them."""

import re

import numpy as np
import pytest
from PIL import Image, ImageOps
from scipy.ndimage import gaussian_filter

from relattice.alignment import picture_files
from relattice.cli.main import main

ORIENTATION, TURN_CLOCKWISE = 0x0112, 6


@pytest.fixture
def photo(tmp_path, monkeypatch):
    """Saved as a.png. Returns it rotated by 20°."""
    monkeypatch.chdir(tmp_path)
    values = gaussian_filter(np.random.default_rng(0).normal(size=(80, 100, 3)), (3, 3, 1))
    picture = Image.fromarray((128 + 900 * values).clip(0, 255).astype(np.uint8))
    picture.save("a.png")
    return picture.rotate(20, Image.Resampling.BICUBIC)


def sideways(picture, name):
    tags = Image.Exif()
    tags[ORIENTATION] = TURN_CLOCKWISE
    picture.rotate(90, expand=True).save(name, exif=tags)


def as_ink(picture, name):
    """Black throughout, with the picture in the alpha channel."""
    ink = Image.new("RGBA", picture.size)
    ink.putalpha(ImageOps.invert(picture.convert("L")))
    ink.save(name)


SAVERS = {
    "colour.jpg": lambda picture, name: picture.save(name),
    "print.jpg": lambda picture, name: picture.convert("CMYK").save(name),
    "grey.png": lambda picture, name: picture.convert("L").save(name),
    "palette.gif": lambda picture, name: picture.save(name),
    "deep.png": lambda picture, name: Image.fromarray(np.uint16(picture.convert("L")) * 257).save(
        name
    ),
    "float.tif": lambda picture, name: picture.convert("F").save(name),
    "phone.jpg": sideways,
    "ink.png": as_ink,
}


@pytest.mark.parametrize("name", SAVERS)
def test_every_way_of_saving_gives_the_same_answer(photo, name, capsys):
    SAVERS[name](photo, name)
    assert main(["align", "a.png", name]) == 0
    found = re.fullmatch(
        r"rotate (.*)° anticlockwise \(confidence (.*)\)\n", capsys.readouterr().out
    )
    assert float(found[1]) == pytest.approx(20, abs=0.2) and float(found[2]) > 0.9


def test_the_overlay_is_grey_for_a_match_and_coloured_for_a_guess(photo, capsys):
    def tint(target):
        target.save("b.png")
        assert main(["align", "a.png", "b.png", "--picture", "out/overlay.png"]) == 0
        with Image.open("out/overlay.png") as overlay:
            last = np.asarray(overlay, int)[:, -picture_files.PANEL_SIDE :]
        return abs(last[..., 0] - last[..., 1]).mean(), capsys.readouterr().out

    noise = Image.fromarray(np.random.default_rng(1).integers(256, size=(80, 100), dtype=np.uint8))
    (matched, found), (guessed, doubted) = tint(photo), tint(noise)
    assert matched < 5 < guessed
    assert "No convincing match" in doubted and "No convincing match" not in found


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["missing.png"], "missing.png"),
        (["text.png"], "text.png: not a picture"),
        (["cut.png"], "cut.png: cannot read"),
        (["big.png"], "big.png: expected at most 10,000 pixels"),
        (["a.png", "--picture", "./a.png"], "needs that file"),
        (["a.png", "--picture", "overlay.txt"], "overlay.txt: expected a picture's name"),
    ],
)
def test_refusals_name_the_file(photo, tmp_path, monkeypatch, capsys, arguments, message):
    original = (tmp_path / "a.png").read_bytes()
    (tmp_path / "text.png").write_text("hello")
    (tmp_path / "cut.png").write_bytes(original[:2000])
    photo.resize((101, 100)).save("big.png")
    monkeypatch.setattr("relattice.picture_files.MAX_PIXELS", 10_000)
    assert main(["align", "a.png", *arguments]) == 1
    assert message in capsys.readouterr().err
    assert (tmp_path / "a.png").read_bytes() == original
