import ots
import pytest
from font_fixtures import HANZI, Style, drawing, overlap, rendered, saved, shaped, small_font
from fontTools.ttLib import TTFont
from test_font_reading import variable_font

from glyphforge.errors import UsageError

OWN = HANZI + "fiﬁAV，"
TEXT = "AV fi的是，"


def cid_keyed(folder):
    (folder / "first").mkdir()
    return TTFont(
        Style(folder / "first", OWN).build(format=["otf"], family="Plain", copyright="Copyright Plain").files[-1]
    )


KINDS = {
    "truetype": lambda folder: small_font(OWN, em=2048, scale=0.8, lift=90, boxes="年月甲", blanks=" 日"),
    "cff": lambda folder: small_font(OWN, cff=True, scale=0.8, lift=90, boxes="年月甲", blanks=" 日"),
    "cid": cid_keyed,
}


def program(font, number):
    name = font.getGlyphName(number)
    if "glyf" in font:
        return font["glyf"][name].compile(font["glyf"])
    return font["CFF "].cff.topDictIndex[0].CharStrings[name].bytecode


@pytest.mark.parametrize("kind", KINDS)
def test_the_original_stays_intact_in_every_format(tmp_path, kind):
    path = saved(KINDS[kind](tmp_path), tmp_path / "plain.font.ttf")
    style = Style(tmp_path, [path]).generated("年日", text="B。（" + OWN)
    report = style.build(format=["ttf", "otf", "woff2", "ufo"], weight=["bold"])
    native = style.fonts / ("hand-Regular.ttf" if kind == "truetype" else "hand-Regular.otf")
    before, after = TTFont(path), TTFont(native)

    for number, name in list(enumerate(before.getGlyphOrder()))[1:]:
        assert program(after, number) == program(before, number)
        assert after["hmtx"][after.getGlyphName(number)] == before["hmtx"][name]
    assert (after["hhea"].ascent, after["hhea"].descent) == (before["hhea"].ascent, before["hhea"].descent)
    assert after["OS/2"].usWinAscent >= after["head"].yMax and after["OS/2"].ulCodePageRange1 >> 18 & 1
    assert after["name"].getDebugName(0).startswith("Copyright Plain")
    assert after["name"].getDebugName(13) == before["name"].getDebugName(13)
    assert {str(record) for record in after["name"].names if record.nameID == 1} == {"hand"}
    assert report["origins"]["generated"] == 2 and ord("甲") not in after.getBestCmap()

    for built in style.fonts.glob("hand-Regular.?tf"):
        assert shaped(built, TEXT) == shaped(path, TEXT)
        assert overlap(rendered(built, "我"), rendered(path, "我")) > 0.9
        assert overlap(rendered(built, "年"), rendered(native, "年")) > 0.9
        assert shaped(built, "（", "ttb")[0][0] != shaped(built, "（")[0][0]
    for built in report.files:
        if built.suffix in (".ttf", ".otf", ".woff2"):
            assert ots.sanitize(str(built), capture_output=True).returncode == 0, built
    assert rendered(style.fonts / "hand-Bold.ttf", "我").sum() > 1.2 * rendered(path, "我").sum()


@pytest.mark.parametrize("cff", [False, True])
def test_added_glyphs_land_where_the_designer_would_have_put_them(tmp_path, cff):
    drawn = {"cff": cff, "em": 2048, "scale": 0.8, "lift": 90}
    style = Style(tmp_path, [saved(small_font(**drawn), tmp_path / "part.ttf")]).generated("年")
    truth = saved(small_font("年", **drawn), tmp_path / "truth.ttf")
    report = style.build()
    assert [path.suffix for path in report.files] == [".otf"] * cff + [".ttf"]
    for path in report.files:
        assert overlap(rendered(path, "年"), rendered(truth, "年")) > 0.8


@pytest.mark.parametrize("cff", [False, True])
def test_an_edit_replaces_one_glyph(tmp_path, cff):
    font = small_font(cff=cff)
    for table in font["cmap"].tables:
        table.cmap[ord("國")] = table.cmap[ord("国")]
    style = Style(tmp_path, [path := saved(font, tmp_path / "plain.ttf")])
    style.edit("人", looks_like="中")
    style.edit("國", looks_like="中")
    built = style.build().files[0]
    assert overlap(rendered(built, "人"), rendered(path, "中")) > 0.8
    assert drawing(TTFont(built), "國") == drawing(TTFont(built), "人")
    assert drawing(TTFont(built), "国") == drawing(font, "国")


@pytest.mark.parametrize("cff", [False, True])
def test_a_variable_font_is_completed_at_regular(tmp_path, cff):
    style = Style(tmp_path, [saved(variable_font(cff), tmp_path / "variable.ttf")]).generated("年")
    built, truth = style.build().files[0], saved(small_font(cff=cff), tmp_path / "truth.ttf")
    assert "fvar" not in TTFont(built) and ots.sanitize(str(built), capture_output=True).returncode == 0
    assert overlap(rendered(built, "中"), rendered(truth, "中")) > 0.97


def test_a_second_font_lends_its_glyphs_at_the_size_of_the_first(tmp_path):
    first = saved(small_font(), tmp_path / "first.ttf")
    second = saved(small_font("年成发动前面", cff=True, em=2048, scale=0.7), tmp_path / "second.otf")
    built = Style(tmp_path, [first, second]).build().files[-1]
    assert overlap(rendered(built, "年"), rendered(saved(small_font("年"), tmp_path / "truth.ttf"), "年")) > 0.75


def test_the_family_is_new_and_another_licence_is_pointed_out(tmp_path):
    style = Style(tmp_path, [saved(small_font(family="Hand", licence="Ours."), tmp_path / "hand.ttf")])
    report = style.generated(text="A").build()
    assert report["family"] == "hand Completed"
    assert any("does not say that it is under the OFL" in line for line in report.summary)
    assert TTFont(report.files[-1])["name"].getDebugName(13) == "Ours."
    with pytest.raises(UsageError, match="already called"):
        style.build(family="Hand")
