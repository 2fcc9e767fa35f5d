import shutil

import ots
import pytest
from font_fixtures import HANZI, Style, drawing, overlap, rendered, saved, shaped, small_font
from fontTools.ttLib import TTFont
from scipy import ndimage

from glyphforge import charset
from glyphforge.errors import GlyphforgeError, UsageError
from glyphforge.fonts.compiling import saved as compiled
from glyphforge.fonts.compiling import set_cmap
from glyphforge.glyph import is_ideograph
from glyphforge.outlines.outline import Outline
from glyphforge.outlines.validate import violations
from glyphforge.outlines.weight import stroke_width
from glyphforge.workspace import write_manifest

EVERY_FORMAT = ["ttf", "otf", "woff2", "ufo"]


def outline(font, name):
    return Outline.from_drawing(font.getGlyphSet()[font.getBestCmap()[ord(name)] if len(name) == 1 else name].draw)


@pytest.fixture(scope="module")
def full(tmp_path_factory):
    style = Style(tmp_path_factory.mktemp("full"), HANZI + "的ogH").generated("口回田曲", ["gb2312"])
    style.report = style.build(format=["ttf", "otf"])
    return style


def test_everything_but_hanzi_is_borrowed_and_the_rest_reported(full):
    wanted, path = charset.resolve().characters, full.report.files[-1]
    lacking = [char for char in wanted if is_ideograph(char) and char not in HANZI + "口回田曲"]
    assert full.report["missing"] == lacking
    assert all(glyph for glyph, _ in shaped(path, "".join(sorted(set(wanted) - set(lacking)))))
    assert not set(map(ord, lacking)) & full.font().getBestCmap().keys()
    origins = full.report["origins"]
    assert (origins["sample"], origins["generated"], sum(origins.values())) == (13, 4, len(full.font().getBestCmap()))
    assert path.name == "hand-Regular.ttf"


@pytest.mark.parametrize("suffix", ["ttf", "otf"])
def test_the_checklist_for_a_chinese_font(full, suffix):
    path, font = full.fonts / f"hand-Regular.{suffix}", full.font(f"hand-Regular.{suffix}")
    os2, hhea, head = font["OS/2"], font["hhea"], font["head"]
    assert ots.sanitize(str(path), capture_output=True).returncode == 0
    assert (os2.ulCodePageRange1, os2.fsType, os2.fsSelection) == (1 << 18 | 1, 0, 1 << 6)
    assert (os2.sTypoAscender, os2.sTypoDescender, os2.sTypoLineGap) == (880, -120, 0)
    assert hhea.ascent == os2.usWinAscent >= head.yMax and -hhea.descent == os2.usWinDescent >= -head.yMin
    assert {place[2] for _, place in shaped(path, HANZI + "，“①·")} == {1000}
    assert {place[3] for _, place in shaped(path, HANZI + "，", "ttb")} == {-1000}
    for char, counters in zip("口田曲", (1, 4, 6)):
        assert ndimage.label(~rendered(path, char))[1] == counters + 1


def test_header_fields_are_what_fonttools_would_work_out(full):
    ours, recalculated = full.font(), full.font()
    recalculated.ensureDecompiled()
    compiled(recalculated)
    for tag in "hhea", "vhea", "maxp":
        assert vars(ours[tag]) == vars(recalculated[tag])


def test_the_otf_is_cid_keyed_and_every_outline_valid(full):
    font = full.font("hand-Regular.otf")
    assert font["CFF "].cff.topDictIndex[0].ROS == ("Adobe", "Identity", 0)
    assert not [name for name in font.getGlyphOrder() if outline(font, name) and violations(outline(font, name))]


def test_vertical_punctuation(full):
    font, path = full.font(), full.report.files[-1]
    stop, bracket, dash = (font["glyf"][font.getGlyphName(glyph)] for glyph, _ in shaped(path, "。《—", "ttb"))
    assert stop.xMin > 500 and stop.yMin > 380
    assert bracket.xMax - bracket.xMin > bracket.yMax - bracket.yMin
    assert dash.yMax - dash.yMin > 800 > 200 > dash.xMax - dash.xMin


def test_traditional_stops_are_centred(tmp_path):
    style = Style(tmp_path).generated(text="。", region="tc")
    path = style.build().files[-1]
    left, _, right, _ = outline(style.font(), "。").bounds
    assert (left + right) / 2 == pytest.approx(500, abs=3)
    assert shaped(path, "。", "ttb")[0][0] == shaped(path, "。")[0][0]
    assert style.font()["OS/2"].ulCodePageRange1 == 1 << 20


def test_written_letters_are_spaced_by_their_shapes(full):
    font = full.font()
    (_, round_side), (advance, straight_side) = font["hmtx"]["uni006F"], font["hmtx"]["uni0048"]
    assert 10 < round_side < straight_side < 70
    assert advance - font["glyf"]["uni0048"].xMax == pytest.approx(straight_side, abs=2)
    assert font["glyf"]["uni0048"].yMin == pytest.approx(0, abs=2) and font["glyf"]["uni0067"].yMin < -150


def test_borrowed_letters_follow_the_weight_of_the_hand(tmp_path):
    ratios = []
    for scale in 0.6, 1:
        (folder := tmp_path / str(scale)).mkdir()
        companion = saved(small_font("nl", scale=scale), folder / "companion.ttf")
        style = Style(folder).generated(text="n∑")
        assert style.build(companion=companion)["origins"]["source"] >= 1
        ratios.append(stroke_width(outline(style.font(), "n")) / stroke_width(outline(style.font(), "的")))
    assert ratios == pytest.approx([1.1, 1.1], abs=0.25)


def test_other_writings_are_alternates(full):
    path = full.report.files[-1]
    assert full.font().getGlyphName(shaped(path, "的", salt=1)[0][0]) == "uni7684.alt1"


def test_bold_is_linked_heavier_and_open(tmp_path):
    style = Style(tmp_path).generated("田", text="n")
    style.build(weight=["bold"])
    regular, bold = style.font(), style.font("hand-Bold.ttf")
    assert (bold["name"].getDebugName(1), bold["name"].getDebugName(2)) == ("hand", "Bold")
    assert (bold["OS/2"].usWeightClass, bold["OS/2"].fsSelection, bold["head"].macStyle) == (700, 1 << 5, 1)
    assert bold["hhea"].ascent == regular["hhea"].ascent
    assert bold["hmtx"]["uni006E"][0] > regular["hmtx"]["uni006E"][0]
    thin, thick = (rendered(style.fonts / f"hand-{name}.ttf", "田") for name in ("Regular", "Bold"))
    assert thick.sum() > 1.25 * thin.sum() and ndimage.label(~thick)[1] == 5


@pytest.mark.parametrize("family", ["我的字体", "../x", '<script>"', "Ünï cödé"])
def test_a_name_stays_a_name(tmp_path, family):
    style = Style(tmp_path, "中")
    report = style.build(family=family, format=EVERY_FORMAT, designer="王", font_version="2.5")
    assert {path.parent for path in report.files} == {style.fonts}
    for path in report.files[-3:]:
        font = TTFont(path)
        names, postscript = font["name"], font["name"].getDebugName(6)
        assert family in [str(record) for record in names.names if record.nameID == 1]
        assert postscript.isascii() and postscript.replace("-", "").isalnum()
        assert (names.getDebugName(5), names.getDebugName(9), font["head"].fontRevision) == ("Version 2.500", "王", 2.5)
        assert ots.sanitize(str(path), capture_output=True).returncode == 0
    css = next(style.fonts.glob("*.css")).read_text("ascii")
    assert "<" not in css and css.count('"') == 6


def test_chinese_names_are_localised(tmp_path):
    style = Style(tmp_path, "中")
    for options, english in (
        ({"family": "我的字体"}, "Wo De Zi Ti"),
        ({"family": "Mine", "family_zh": "我的字体"}, "Mine"),
    ):
        names = TTFont(style.build(**options).files[-1])["name"]
        assert [str(names.getName(1, 3, 1, language)) for language in (0x409, 0x804)] == [english, "我的字体"]


@pytest.mark.parametrize("options", [{"family": "a\nb"}, {"family": "x" * 99}, {"font_version": "one"}])
def test_bad_names_are_refused(tmp_path, options):
    with pytest.raises(UsageError):
        Style(tmp_path, "中").build(**options)


def test_licences_follow_ancestry(tmp_path):
    style = Style(tmp_path, "中")
    style.build(licence="All mine.", copyright="Copyright Me")
    assert [style.font()["name"].getDebugName(number) for number in (0, 13, 14)] == ["Copyright Me", "All mine.", None]
    before = (style.fonts / "hand-Regular.ttf").read_bytes()
    write_manifest(style.workspace.model, "", pretrained=True)
    with pytest.raises(UsageError, match="must stay under the OFL"):
        style.build()
    assert (style.fonts / "hand-Regular.ttf").read_bytes() == before
    style.generated(text="A").build(licence="")
    assert all(holder in style.font()["name"].getDebugName(0) for holder in ("Copyright Me", "LXGW", "Adobe"))
    assert "SIL OPEN FONT LICENSE Version 1.1" in (style.fonts / "OFL.txt").read_text("utf-8")
    assert not (style.fonts / "LICENSE.txt").exists()


def test_the_same_workspace_gives_the_same_bytes_anywhere(tmp_path, monkeypatch):
    monkeypatch.setenv("SOURCE_DATE_EPOCH", "1700000000")
    style = Style(tmp_path).generated(text="A，")
    first = [path.read_bytes() for path in style.build(format=["ttf", "otf", "woff2"]).files]
    shutil.copytree(tmp_path / "outputs", tmp_path / "moved", ignore=shutil.ignore_patterns("fonts", "build"))
    second = style.build(output_dir=tmp_path / "moved", format=["ttf", "otf", "woff2"])
    assert [path.read_bytes() for path in second.files] == first


def test_a_rebuild_refreshes_its_own_files_and_no_others(tmp_path):
    style = Style(tmp_path)
    report = style.build(format=["otf", "ttf"])
    (style.fonts / "hand-Regular.woff2").write_bytes(b"the user's own")
    written = report.files[-1].stat().st_mtime_ns
    assert style.build().facts == report.facts and report.files[-1].stat().st_mtime_ns == written

    style.edit("人", looks_like="中")
    next((style.workspace.root / "build").glob("*.sqlite")).write_bytes(b"damaged" * 99)
    style.build()
    for path in report.files:
        assert overlap(rendered(path, "人"), rendered(path, "中")) == 1
    assert (style.fonts / "hand-Regular.woff2").read_bytes() == b"the user's own"
    report.files[-1].unlink()
    style.build()
    assert drawing(style.font(), "人") == drawing(style.font(), "中")


def test_a_character_that_nobody_has_is_reported(tmp_path):
    style = Style(tmp_path, "中").generated("\U0002000b", text="ก")
    assert style.build()["missing"] == ["ก"]
    assert set(map(chr, style.font().getBestCmap())) == set(" \xa0中\U0002000b")


def test_no_glyphs_is_one_message(tmp_path):
    with pytest.raises(GlyphforgeError, match="no glyphs yet"):
        Style(tmp_path, "").build()


@pytest.mark.parametrize("step", [2, 5])
def test_scattered_characters_do_not_overflow_the_cmap(tmp_path, step):
    names = {chr(code): f"g{code}" for code in range(0x100, 0xD000, step)}
    font = TTFont()
    font.setGlyphOrder([".notdef", *names.values()])
    set_cmap(font, names)
    font["cmap"].decompile(font["cmap"].compile(font), font)
    assert font.getBestCmap() == {ord(char): name for char, name in names.items()}
    short = font["cmap"].getcmap(3, 1).cmap
    assert len(short) > 7000 and short.items() <= font.getBestCmap().items()
