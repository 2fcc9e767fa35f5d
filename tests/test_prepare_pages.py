"""Templates and transcribed pages among the inputs."""

import numpy as np
import pytest
from crop_folders import HAND, Style, glyph, overlap, painted, save
from simulated import filled

from glyphforge.config import Settings
from glyphforge.imaging.loading import load_picture
from glyphforge.imaging.natural import Box
from glyphforge.imaging.sheet_format import PEN
from glyphforge.resources import COMPANION_FONT
from glyphforge.stages import template


def sheet(folder, chars, inks, **options):
    template.write(Settings(out=folder / "template.pdf"), chars)
    return filled(load_picture((folder / "template.pdf").read_bytes()).reduce(2), PEN, inks, **options)


def test_a_sheet_is_known_whatever_its_name_and_its_hand_is_brought_to_size(tmp_path):
    style, chars = Style(tmp_path / "out"), HAND + "HExnp"
    inks = [glyph(char) for char in HAND] + [glyph(char, COMPANION_FONT) for char in "HExnp"]
    report = style.prepare(save(sheet(tmp_path, chars, inks, size=0.85), tmp_path / "in/表.jpg"))
    assert style.chars() == "".join(sorted(chars))
    for char in HAND:
        assert Box.of(style.ink(char)).width == pytest.approx(Box.of(glyph(char)).width, rel=0.05)
    capital = Box.of(style.ink("H"))
    assert capital.top + capital.height == pytest.approx(
        Box.of(inks[len(HAND)]).top + Box.of(inks[len(HAND)]).height, abs=4
    )
    assert report["samples"] == len(chars)
    assert len(list((style.root / "prepared").glob("overlay-表-*.jpg"))) == 1


def test_a_scanner_that_reuses_its_file_name_loses_no_page(tmp_path):
    style = Style(tmp_path / "out")
    for chars, shift in ("山水人", 0), ("大天不", 0), ("大天不", 0.03):
        style.prepare(save(sheet(tmp_path, chars, map(glyph, chars), shift=(shift, 0)), tmp_path / "in/scan.png"))
    assert style.chars() == "".join(sorted("山水人大天不"))


def test_a_pdf_gives_all_its_sheets(tmp_path):
    first, second = (sheet(tmp_path, chars, map(glyph, chars)) for chars in ("山水", "大天"))
    style, others = Style(tmp_path / "out"), [painted(glyph("人")), second]
    report = style.prepare(save(first, tmp_path / "1234.pdf", save_all=True, append_images=others, resolution=300))
    assert style.chars() == "大天山水"
    assert [item["origin"] for item in report["skipped"]] == ["1234.pdf, page 2"]


def test_a_mended_transcription_replaces_the_pages_samples(tmp_path):
    style, rows = Style(tmp_path / "out"), ["山水人大", "天不是我"]
    page = np.block([[np.pad(glyph(char), 30) for char in row] for row in rows])
    picture = save(painted(np.pad(page, 80)), tmp_path / "in/page.png")
    for text in "山水入大\n天不是我", "\n".join(rows):
        picture.with_suffix(".txt").write_bytes(text.encode("gbk"))
        style.prepare(picture, layout="rows")
    assert style.chars() == "".join(sorted("".join(rows)))
    assert overlap(style.ink("我"), glyph("我")) > 0.6
