import shutil

import pytest
import ufoLib2
from font_fixtures import Style, drawing, shaped

from glyphforge.errors import GlyphforgeError


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.fixture
def style(tmp_path):
    style = Style(tmp_path, "中人大").generated(text="AV，")
    style.build(format=["ufo", "ttf"])
    style.ufo = style.fonts / "hand-Regular.ufo"
    return style


def test_an_untouched_ufo_follows_the_workspace(style):
    style.edit("人", looks_like="中")
    style.build()
    font = ufoLib2.Font.open(style.ufo, validate=True)
    assert font["uni4EBA"].contours == font["uni4E2D"].contours
    assert font["uni4E2D"].unicodes == [0x4E2D] and "feature vert" in font.features.text


def test_hand_edits_reach_the_font_and_are_never_overwritten(style):
    before, font = style.font(), ufoLib2.Font.open(style.ufo, lazy=False)
    font["uni4E2D"].move((30, 0))
    font.newGlyph("heart").unicodes = [0x2665]
    font["heart"].width = 800
    font["heart"].components.append(ufoLib2.objects.Component("uni0041"))
    del font["uni5927"]
    font.groups["public.kern1.A"], font.kerning["public.kern1.A", "uni0056"] = ["uni0041"], -80
    font.info.openTypeNameDesigner = "王"
    points = font["uni4EBA"].contours[0].points
    points[:] = points[5:] + points[:5]  # as an editor may, without changing the glyph
    font.save(style.ufo, overwrite=True)
    shutil.rmtree(style.ufo / "data")
    edited = contents(style.ufo)

    style.edit("人", looks_like="我")
    for family in "hand", "Renamed":
        report = style.build(family=family, format=["ufo", "ttf"])
        after = style.font(f"{family}-Regular.ttf")
        assert after["glyf"]["uni4E2D"].xMin == before["glyf"]["uni4E2D"].xMin + 30
        assert drawing(after, "♥") == drawing(before, "A") and ord("大") not in after.getBestCmap()
        assert drawing(after, "人") != drawing(before, "人")
        assert shaped(report.files[-1], "AV")[0][1][2] == after["hmtx"]["uni0041"][0] - 80
        assert after["name"].getDebugName(9) == "王" and report["origins"]["ufo"] == 2
        assert contents(style.ufo) == edited


def test_edited_features_are_compiled(style):
    with (style.ufo / "features.fea").open("a") as file:
        file.write("feature ss01 { sub uni0041 by uni0056; } ss01;")
    path = style.build().files[-1]
    assert shaped(path, "A", ss01=True) == shaped(path, "V")


@pytest.mark.parametrize(("file", "text"), [("glyphs/uni4E_2D_.glif", "<glyph"), ("features.fea", "include(x.fea);")])
def test_a_broken_ufo_is_named_and_nothing_is_lost(style, file, text):
    (style.ufo / file).write_text(text)
    before = contents(style.ufo), (style.fonts / "hand-Regular.ttf").read_bytes()
    with pytest.raises(GlyphforgeError, match=r"(?i)ufo"):
        style.build()
    assert (contents(style.ufo), (style.fonts / "hand-Regular.ttf").read_bytes()) == before
