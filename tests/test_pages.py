import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image, ImageDraw, ImageOps
from simulated import BLUE, RED, Camera, Style, agreement, photographed, stamp, written_page

import glyphforge
from glyphforge import resources
from glyphforge.fonts.reading import open_face
from glyphforge.glyph import is_ideograph, read_png
from glyphforge.imaging.pages import read_page
from glyphforge.imaging.raster import Rasteriser, reference


@pytest.fixture(scope="module")
def hand():
    face = open_face(resources.DEMO_SAMPLES)
    chars = np.random.default_rng(0).permutation(sorted(filter(is_ideograph, face.characters))).tolist()[:40]
    return dict(zip(chars, Rasteriser(face).render(chars)))


@pytest.fixture(scope="module")
def lines(hand):
    chars = "".join(hand)
    return [chars[:8], chars[8:16], chars[16:24], chars[24:29]]


@pytest.fixture(scope="module")
def page(hand, lines):
    return write(hand, lines, Style())


def write(hand, lines, style):
    return written_page([[hand[char] for char in line] for line in lines], style)


def assert_read(reading, hand, lines, least=0.8):
    assert "".join(cut.char for cut in reading.cuts) == "".join(lines)
    assert min(agreement(cut.ink, hand[cut.char]) for cut in reading.cuts) > least


@pytest.mark.parametrize(
    "style",
    [
        Style(),
        Style("rows", colour=BLUE),
        Style(colour=RED),
        Style(pitch=0.88, leading=1),
        Style("rows", side=40, rules="lines"),
        Style(pitch=1.1, leading=1.1, rules="grid"),
        Style(pitch=1.1, leading=1.1, rules="red", seals=4),
        Style(rules="lines", stone=True),
    ],
    ids=["columns", "blue rows", "red ink", "crowded", "small and ruled", "grid", "red grid and seals", "rubbing"],
)
def test_kinds_of_page(hand, lines, style):
    reading = read_page(write(hand, lines, style), "\n".join(lines), "page")
    assert_read(reading, hand, lines)
    assert not reading.skipped


@pytest.mark.parametrize(
    "alter",
    [
        lambda page: page.rotate(90, expand=True),
        lambda page: page.rotate(180),
        lambda page: page.rotate(-11, Image.Resampling.BICUBIC, expand=True, fillcolor=page.getpixel((0, 0))),
        lambda page: photographed(page, Camera(tilt=15, turn=5, length=1400)),
        ImageOps.invert,
    ],
    ids=["on its side", "upside down", "askew", "on a dark table", "inverted"],
)
def test_pictures_of_a_page(hand, lines, page, alter):
    assert_read(read_page(alter(page), "\n".join(lines), "page"), hand, lines)


def test_a_grid_of_four(hand, lines):
    four = [lines[0][:2], lines[1][:2]]
    page = write(hand, four, Style(side=256, pitch=1.1, leading=1.1, rules="grid"))
    assert_read(read_page(page, "\n".join(four), "page"), hand, four)


@pytest.mark.parametrize("place", [0, 3, 7])
@pytest.mark.parametrize("reason", ["too many", "too few"])
def test_a_line_of_the_wrong_length_is_left_out(hand, lines, page, place, reason):
    slip = lines[1][:place] + ("鼎" + lines[1][place] if reason == "too many" else "") + lines[1][place + 1 :]
    reading = read_page(page, "\n".join([lines[0], slip, *lines[2:]]), "page")
    assert_read(reading, hand, [lines[0], *lines[2:]])
    [skipped] = reading.skipped
    assert skipped.origin.startswith("page, column 2") and reason in skipped.reason


def test_other_text_gives_no_labels(hand, lines, page):
    reading = read_page(page, "\n".join([lines[0], "寒來暑往秋收冬藏", *lines[2:]]), "page")
    assert_read(reading, hand, [lines[0], *lines[2:]])
    assert [item.origin for item in reading.skipped] == ["page, column 2 (寒來暑往秋收冬藏)"]
    assert not read_page(page, "天地玄黃宇宙洪荒\n寒來暑往秋收冬藏\n閏餘\n歲", "page", "columns").cuts


@pytest.mark.parametrize(("stranger", "reason"), [("鼎", "does not look like"), ("\U00030000", "source font lacks")])
def test_one_wrong_character_costs_only_itself(hand, lines, page, stranger, reason):
    reading = read_page(page, "\n".join(lines).replace(lines[0][2], stranger), "page")
    assert_read(reading, hand, ["".join(lines).replace(lines[0][2], "")])
    [skipped] = reading.skipped
    assert skipped.origin == f"page, column 1, no. 3 ({stranger})" and reason in skipped.reason


def test_a_missing_or_extra_line_shifts_nothing(hand, lines, page):
    reading = read_page(page, "\n".join([lines[0], *lines[2:]]), "page")
    assert_read(reading, hand, [lines[0], *lines[2:]])
    assert "leaves out 1 of its columns" in reading.skipped[0].reason
    reading = read_page(page, "\n".join(["蘭亭集序", *lines]), "page")
    assert_read(reading, hand, lines)
    assert "not found" in reading.skipped[0].reason


@pytest.mark.parametrize(("on_page", "in_text"), [(True, True), (True, False), (False, True)])
def test_punctuation_and_simple_characters(on_page, in_text):
    marked = ["一二三，回川小。", "八心品，儿月光。"]
    plain = [line.replace("，", "").replace("。", "") for line in marked]
    hand = dict(zip("".join(marked), Rasteriser(reference()).render("".join(marked))))
    text = "\r\n\r\n".join(" ".join(line) for line in (marked if in_text else plain))
    for layout in "rows", "columns":
        assert_read(read_page(write(hand, marked if on_page else plain, Style(layout)), text, "page"), hand, plain)


def test_traditional_writing_matches_a_simplified_transcription():
    page = written_page([list(Rasteriser(reference()).render("萬國風雲書"))], Style())
    assert [cut.char for cut in read_page(page, "万国风云书", "page").cuts] == list("万国风云书")


def test_an_insertion_beside_a_column_costs_only_itself(hand, lines):
    page, forgotten = np.array(write(hand, lines, Style(leading=2))), list(hand)[-1]
    stamp(page, hand[forgotten], page.shape[1] - 156, 250, 60)
    reading = read_page(Image.fromarray(page), "\n".join([lines[0][:2] + forgotten + lines[0][2:], *lines[1:]]), "")
    assert_read(reading, hand, lines)
    assert "beside the line" in reading.skipped[0].reason


def test_clips_and_blots_are_no_characters(hand, lines, page):
    marked = page.copy()
    draw = ImageDraw.Draw(marked)
    draw.rectangle((470, 60, 560, 75), fill="black")  # above the first column
    draw.ellipse((365, 310, 425, 362), fill="black")  # on the second column's third character
    reading = read_page(marked, "\n".join(lines), "page")
    assert_read(reading, hand, ["".join(lines).replace(lines[1][2], "")])
    assert [item.origin for item in reading.skipped] == [f"page, column 2, no. 3 ({lines[1][2]})"]


def test_prepare_reads_a_page_beside_its_transcription(hand, lines, page, tmp_path):
    page.save(tmp_path / "page.jpg", quality=90)
    (tmp_path / "page.txt").write_text("\n".join(lines), encoding="gbk")
    assert glyphforge.prepare(tmp_path / "page.jpg", name="mine", output_dir=tmp_path / "out")["samples"] == 29
    for char in "".join(lines):
        assert agreement(read_png(tmp_path / "out/mine/samples" / f"uni{ord(char):04X}.png"), hand[char]) > 0.9


def test_blank_pages_and_empty_transcriptions(page):
    assert read_page(Image.new("RGB", (600, 800), "white"), "天地", "page").skipped[0].reason == "it is blank"
    assert "no hanzi" in read_page(page, " \n，abc\n", "page").skipped[0].reason


@settings(derandomize=True, max_examples=25, deadline=None)
@given(st.integers(1, 300), st.integers(1, 300), st.integers(1, 12), st.integers(0, 999))
def test_scribbles_are_refused_with_a_reason(width, height, strokes, seed):
    random, page = np.random.default_rng(seed), np.full((height, width, 3), 240, np.uint8)
    for ends in random.integers(0, (width, height), (strokes, 3, 2)):
        cv2.polylines(page, [ends.astype(np.int32)], False, (0, 0, 0), int(random.integers(1, 12)))
    reading = read_page(Image.fromarray(page), "露結為霜\n劍號巨闕", "page")
    assert reading.skipped and not reading.cuts
