"""However a character was saved, lit or cropped, it gives the same sample."""

import struct
import zlib
from pathlib import Path

import cv2
import numpy as np
import pytest
from crop_folders import HAND, Style, folder_of, glyph, overlap, painted, save, trimmed
from PIL import Image, ImageDraw

from glyphforge.imaging.natural import Box
from glyphforge.resources import SOURCE_FONT

TAN, SOOT = (190, 155, 90), (40, 35, 30)


def on_transparent(ink, colour):
    image = Image.new("RGBA", ink.shape[::-1], colour)
    image.putalpha(Image.fromarray(ink))
    return image


def turned(ink):
    image = painted(ink).rotate(90, expand=True)
    image.getexif()[0x0112] = 6
    return image


def fading(ink):
    return Image.fromarray((np.linspace(250, 140, ink.shape[1]) * (1 - ink / 280)).astype(np.uint8))


def on_tan_between_bars(ink, bar="white"):
    """With a red ring, a ruled line and the foot of the character above."""
    ink = np.pad(trimmed(ink), ((50, 30), (20, 20)))
    ink[:14, 60:85], ink[-8:-6] = 255, 150
    crop = painted(ink, TAN, SOOT)
    ImageDraw.Draw(crop).ellipse((crop.width - 50, 4, crop.width - 10, 44), outline=(200, 60, 45), width=5)
    square = Image.new("RGB", (crop.height + 20, crop.height), bar)
    square.paste(crop, ((square.width - crop.width) // 2, 0))
    return square


def on_grid(colour, pen=SOOT):
    def draw(ink):
        paper = Image.new("RGB", (256, 256), "white")
        for line in (0, 0, 255, 255), (0, 255, 255, 0), (0, 128, 255, 128), (128, 0, 128, 255):
            ImageDraw.Draw(paper).line(line, colour, 2)
        return painted(ink, np.asarray(paper), pen)

    return draw


def on_stone(ink):
    ink = np.pad(ink, ((0, 50), (40, 10)))
    for place in np.random.default_rng(0).integers(0, len(ink), (150, 2)).tolist():
        cv2.circle(ink, place, 1, 255, -1)
    return painted(ink, (25, 22, 35), (250, 215, 140))


FORMS = {
    "black on transparent.png": lambda ink: on_transparent(ink, "black"),
    "white on transparent.png": lambda ink: on_transparent(ink, "white"),
    "grey with alpha.png": lambda ink: on_transparent(ink, "black").convert("LA"),
    "palette with alpha.png": lambda ink: on_transparent(ink, "blue").quantize(16),
    "palette.gif": lambda ink: painted(ink).quantize(16),
    "16 bits.png": lambda ink: Image.fromarray((255 - ink.astype(np.uint16)) * 240 + 3000),
    "1 bit.bmp": lambda ink: Image.fromarray(ink < 128),
    "floats.tiff": lambda ink: Image.fromarray(1 - ink.astype(np.float32) / 255),
    "cmyk.jpg": lambda ink: painted(ink).convert("CMYK"),
    "turned.jpg": turned,
    "turned.tif": turned,
    "plain.webp": painted,
    "plain.avif": painted,
    "plain.pdf": painted,
    "large.jpg": lambda ink: painted(ink).resize((1100, 1100), Image.Resampling.BICUBIC),
    "light on dark.png": lambda ink: painted(ink, (10, 10, 10), (240, 240, 240)),
    "red.png": lambda ink: painted(ink, (255, 250, 240), (210, 30, 30)),
    "black on red.png": lambda ink: painted(ink, (200, 30, 30), SOOT),
    "gold on red.png": lambda ink: painted(ink, (170, 20, 20), (250, 210, 90)),
    "pencil.png": lambda ink: painted(ink, (235, 235, 235), (170, 170, 170)),
    "fading.png": fading,
    "white bars.png": on_tan_between_bars,
    "white bars.jpg": on_tan_between_bars,
    "black bars.png": lambda ink: on_tan_between_bars(ink, "black"),
    "red grid.jpg": on_grid((220, 60, 60)),
    "blue on red grid.png": on_grid((220, 60, 60), (30, 50, 170)),
    "green grid.png": on_grid((40, 170, 90)),
    "grey grid.png": on_grid((160, 160, 160)),
    "rubbing.png": on_stone,
}


@pytest.fixture(scope="module")
def plain(tmp_path_factory):
    folder = tmp_path_factory.mktemp("plain")
    style = Style(folder / "out")
    style.prepare(folder_of(folder / "in", "心"))
    return style.ink("心")


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_plain_glyph(form, plain, tmp_path):
    image, style = FORMS[form](glyph("心")), Style(tmp_path / "out")
    style.prepare(save(image, tmp_path / f"心 {form}", exif=image.getexif()))
    assert overlap(style.ink("心"), plain) > 0.9
    assert (style.ink("心") > 127).sum() == pytest.approx((plain > 127).sum(), rel=0.04)


def test_a_phones_turned_heic_gives_the_plain_glyph(plain, tmp_path):
    style = Style(tmp_path)
    style.prepare(Path(__file__).parent / "data/uni5FC3.heic")
    assert overlap(style.ink("心"), plain) > 0.95


def small_and_off_centre(ink):
    return painted(np.pad(ink, ((20, 114), (100, 34))))


def tight(ink):
    return painted(trimmed(ink))


def filling(ink):
    ink = trimmed(ink)
    square = np.pad(ink, [((max(ink.shape) - side) // 2,) * 2 for side in ink.shape])
    return painted(square).resize((300, 300), Image.Resampling.BICUBIC)


@pytest.mark.parametrize(("draw", "tolerance"), [(small_and_off_centre, 0.04), (tight, 0.04), (filling, 0.17)])
def test_size_and_place_do_not_depend_on_the_crop(draw, tolerance, tmp_path):
    style = Style(tmp_path / "out")
    style.prepare(folder_of(tmp_path / "in", HAND, draw))
    for char in HAND:
        found, true = Box.of(style.ink(char)), Box.of(glyph(char))
        assert (found.width, found.height) == pytest.approx((true.width, true.height), rel=tolerance, abs=2), char
        assert found.centre == pytest.approx((128, 128), abs=14)


def test_small_characters_that_fill_their_crops_are_not_blown_up(tmp_path):
    style = Style(tmp_path / "out")
    style.prepare(folder_of(tmp_path / "in", "口日永我。", filling))
    widths = [Box.of(style.ink(char)).width for char in "。口我"]
    assert widths[0] < 70 and widths[1] < 150 and widths[2] > 170


def test_printed_characters_cropped_tight_are_not_taken_for_paper(tmp_path):
    style, chars = Style(tmp_path / "out"), "一二三口日目田王川小人大"
    for char in chars:
        bold = cv2.dilate(glyph(char, SOURCE_FONT), np.ones((9, 9)))
        save(tight(bold), tmp_path / "in" / f"{char}.png")
    style.prepare(tmp_path / "in")
    for char in chars:
        found = trimmed(style.ink(char))
        true = trimmed(cv2.dilate(glyph(char, SOURCE_FONT), np.ones((9, 9))))
        assert overlap(found, cv2.resize(true, found.shape[::-1])) > 0.9, char


def test_letters_stand_on_the_baseline(tmp_path):
    for char in "Hxp":
        save(painted(glyph(char, SOURCE_FONT)), tmp_path / "in" / f"{char}.png")
    style = Style(tmp_path / "out")
    style.prepare(tmp_path / "in")
    capital, small, descending = (Box.of(style.ink(char)) for char in "Hxp")
    assert [box.top + box.height for box in (capital, small)] == pytest.approx([192, 192], abs=6)
    assert descending.top + descending.height > 220
    assert small.height < 0.8 * capital.height


def with_size(png, width, height):
    header = b"IHDR" + struct.pack(">II", width, height) + png[24:29]
    return png[:12] + header + struct.pack(">I", zlib.crc32(header)) + png[33:]


def test_bad_pictures_are_listed_and_the_rest_go_on(tmp_path):
    folder, style = folder_of(tmp_path / "in", "山水"), Style(tmp_path / "out")
    png = (folder / "山.png").read_bytes()
    grain = np.random.default_rng(0).normal(200, 6, (200, 200)).astype(np.uint8)
    save(Image.new("RGB", (200, 200), "white"), folder / "白.png")
    save(Image.new("RGB", (200, 200), "black"), folder / "黑.png")
    save(Image.new("RGB", (1, 1), "black"), folder / "小.png")
    save(Image.fromarray(grain), folder / "沙.jpg")
    save(painted(np.block([[glyph(char) for char in HAND[6:]]] * 6)).reduce(3), folder / "文.png")
    save(painted(glyph("人")), folder / "IMG_6538.png")
    for name, data in {
        "半": png[: len(png) // 2],
        "空": b"",
        "假": b"text",
        "巨": with_size(png, 20000, 20000),
    }.items():
        (folder / f"{name}.png").write_bytes(data)
    (folder / "破.pdf").write_bytes(b"%PDF-1.4 and no more")
    reasons = {item["origin"].removeprefix("in/")[0]: item["reason"] for item in style.prepare(folder)["skipped"]}
    causes = dict.fromkeys("白黑小沙", "blank") | dict.fromkeys("半破", "damaged")
    causes |= {"空": "empty", "假": "not a picture", "巨": "megapixels", "I": "no label", "文": "more than one"}
    assert {name: cause for name, cause in causes.items() if cause in reasons.get(name, "")} == causes
    assert style.chars() == "山水"
