from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image, ImageDraw
from simulated import BLACK, BLUE, PENCIL, Camera, Style, agreement, filled, photographed, written_page

import glyphforge
from glyphforge import charset, resources
from glyphforge.errors import UsageError
from glyphforge.fonts.reading import open_face
from glyphforge.glyph import is_ideograph, is_proportional, read_png
from glyphforge.imaging import sheet_format
from glyphforge.imaging.loading import load_pages
from glyphforge.imaging.natural import Box
from glyphforge.imaging.raster import Rasteriser, reference
from glyphforge.imaging.sheet_format import BRUSH, GRIDS, PEN, Sheet
from glyphforge.imaging.sheets import read_sheet


@pytest.fixture(scope="module")
def hand():
    face = open_face(resources.DEMO_SAMPLES)
    chars = sorted(filter(is_ideograph, face.characters))[:100]
    return dict(zip(chars, Rasteriser(face).render(chars)))


def printed(folder, **options):
    report = glyphforge.template(out=folder / "sheet.pdf", **options)
    return report, list(load_pages(report.files[0].read_bytes()))


@pytest.fixture(scope="module")
def blank(hand, tmp_path_factory):
    return printed(tmp_path_factory.mktemp("template"), text="".join(hand))[1][0]


@pytest.fixture(scope="module")
def sheet(hand, blank):
    return filled(blank, PEN, hand.values())


def assert_read(reading, truth, least=0.85):
    assert [cut.char for cut in reading.cuts] == list(truth)
    assert min(agreement(cut.ink, truth[cut.char]) for cut in reading.cuts) > least


@pytest.mark.parametrize(("script", "within"), [("simplified", "gb2312"), ("traditional", "big5")])
def test_the_default_is_one_page_of_a_hundred_hanzi(tmp_path, script, within):
    report, pages = printed(tmp_path, script=script)
    assert len(pages) == 1 and len(set(report["text"])) == 100
    assert set(report["text"]) < set(charset.named(within).characters)
    reading = read_sheet(pages[0], "page")
    assert not reading.cuts and [item.reason for item in reading.skipped] == ["the cell is empty"] * 100


def test_a_count_extends_the_same_list_and_the_file_is_reproducible(tmp_path):
    few, again, many = (glyphforge.template(out=tmp_path / f"{n}.pdf", count=c) for n, c in enumerate((30, 30, 650)))
    assert many["text"].startswith(few["text"]) and len(set(many["text"])) == 650 and many["pages"] == 7
    assert few.files[0].read_bytes() == again.files[0].read_bytes()


def test_characters_that_cannot_be_shown_are_reported(tmp_path):
    report = glyphforge.template(out=tmp_path / "t.pdf", text="永 永\U00030000和")
    assert (report["text"], report["lacking"]) == ("永和", ["\U00030000"])
    with pytest.raises(UsageError, match="source font lacks"):
        glyphforge.template(out=tmp_path / "t.pdf", text="\U00030000")
    with pytest.raises(UsageError, match=r"\.pdf"):
        glyphforge.template(out=tmp_path / "t.png")


@pytest.mark.parametrize(
    ("colour", "camera"),
    [
        (BLACK, Camera(tilt=25, turn=183, curl=0.04)),
        (BLUE, Camera(tilt=25, turn=85, length=1800)),
        (PENCIL, Camera(turn=-96, shadow=0.6, quality=50)),
    ],
)
def test_photographs(hand, blank, colour, camera):
    assert_read(read_sheet(photographed(filled(blank, PEN, hand.values(), colour), camera), "photo"), hand)


@pytest.mark.parametrize(
    "printer", [lambda page: page.convert("1"), lambda page: page.point(lambda v: 255 * (v > 225))]
)
def test_guides_vanish_when_printed_in_pure_black(hand, blank, printer):
    written = dict(list(hand.items())[::2])
    page = filled(printer(blank).convert("RGB"), PEN, [written.get(char) for char in hand])
    assert_read(read_sheet(page, "scan"), written)


def test_strokes_beyond_the_box_survive(hand, blank):
    assert_read(read_sheet(filled(blank, PEN, hand.values(), size=1.35), "scan"), hand, least=0.95)


def test_size_and_place_are_kept(hand, blank):
    page = filled(blank, PEN, hand.values(), size=0.6, shift=(0.1, -0.1))
    reading = read_sheet(photographed(page, Camera(blur=0.0001, length=3000)), "")  # blur shortens tapered strokes
    assert len(reading.cuts) == 100
    for cut in reading.cuts:
        box, truth = Box.of(cut.ink), Box.of(hand[cut.char])
        centre = (np.array(box.centre) - (cut.cell.left, cut.cell.top)) / cut.cell.side
        assert centre == pytest.approx(np.array(truth.centre) / 256 * 0.6 + (0.3, 0.1), abs=0.025)
        assert box.width / cut.cell.side == pytest.approx(truth.width / 256 * 0.6, abs=0.03)


def test_damage_shifts_no_label(hand, blank):
    page = blank.copy()
    draw = ImageDraw.Draw(page)
    draw.rectangle((900, 60, 1500, 200), outline="black", width=8)  # a boxed title
    draw.rectangle((0, 3130, 420, 3500), fill=(200, 150, 130))  # a thumb on a corner marker
    draw.rectangle((360, 960, 900, 990), fill="white")  # broken borders
    written = {char: ink for number, (char, ink) in enumerate(hand.items()) if number not in (0, 37)}
    reading = read_sheet(filled(page, PEN, map(written.get, hand)).rotate(180), "scan")
    assert_read(reading, written)
    assert [item.origin for item in reading.skipped] == [
        f"scan, row 1, cell 1 ({next(iter(hand))})",
        f"scan, row 4, cell 8 ({list(hand)[37]})",
    ]


def test_latin_stands_on_its_baseline(tmp_path):
    report, pages = printed(tmp_path, count=1, latin=True, paper="letter")
    chars = report["text"][1:]
    truth = dict(zip(chars, Rasteriser(reference()).render(chars)))
    reading = read_sheet(filled(pages[1], PEN, truth.values(), size=1), "scan")
    assert_read(reading, truth, least=0.8)
    for cut in reading.cuts:
        if cut.char in "HExz.":
            box = Box.of(cut.ink)
            assert is_proportional(cut.char)
            assert (box.top + box.height - cut.cell.top) / cut.cell.side == pytest.approx(0.75, abs=0.02)


def test_prepare_reads_a_scanned_pdf_out_of_order(hand, tmp_path):
    chars = list(hand)[:25]
    _, pages = printed(tmp_path, text="".join(chars), tool="brush")
    first, second = (filled(page, BRUSH, map(hand.get, chars[20 * n :][:20])).reduce(2) for n, page in enumerate(pages))
    second.rotate(180).save(tmp_path / "scan.pdf", save_all=True, append_images=[first], resolution=150)
    report = glyphforge.prepare(tmp_path / "scan.pdf", name="mine", output_dir=tmp_path)
    assert report["samples"] == 25
    for char in chars:
        assert agreement(read_png(tmp_path / "mine" / "samples" / f"uni{ord(char):04X}.png"), hand[char]) > 0.9


def test_what_cannot_be_read_says_why(hand, sheet, tmp_path, monkeypatch):
    def reason(image):
        reading = read_sheet(image, "photo")
        return reading.skipped[-1].reason

    smudged = sheet.copy()
    ImageDraw.Draw(smudged).rectangle((1750, 200, 2200, 500), fill="grey")
    assert "code cannot be read" in reason(smudged)
    assert "corner squares are hidden" in reason(sheet.crop((0, 0, sheet.width, 2000)))
    assert "several sheets" in reason(Image.fromarray(np.hstack([sheet.reduce(2)] * 2)))
    with monkeypatch.context() as later:
        later.setattr(sheet_format, "VERSION", 2)
        page = printed(tmp_path, count=1)[1][0]
    assert "newer glyphforge" in reason(page)


def test_other_pictures_are_no_templates(hand):
    page = written_page([list(hand.values())[:8]] * 5, Style(rules="grid", pitch=1.1, leading=1.1))
    assert read_sheet(page, "page") is None
    assert read_sheet(Image.new("RGB", (1, 1)), "dot") is None


def test_sheets_printed_in_version_1_keep_their_meaning():
    assert Sheet.decode(b"GFT\x01\x01\x00\x03\x6c\x38\xd8\x42\xdf\xb7") == Sheet(BRUSH, 3, "永𠮷")
    assert PEN.box(11).corners[0] == pytest.approx((20.9, 61.0))
    assert BRUSH.box(5).corners[0] == pytest.approx((53.5, 83.2))
    assert sheet_format.MARKERS[31].corners[2].tolist() == [188, 260]


@settings(derandomize=True, max_examples=60, deadline=None)
@given(st.sampled_from(GRIDS), st.integers(1, 9999), st.text(min_size=1, max_size=20), st.binary(max_size=20))
def test_codes_round_trip_and_junk_is_refused(grid, number, text, junk):
    sheet = Sheet(grid, number, text)
    assert Sheet.decode(sheet.encode()) == sheet
    assert Sheet.decode(junk) is None
    assert Sheet.decode(replace(sheet, characters=text * 101).encode()) is None
