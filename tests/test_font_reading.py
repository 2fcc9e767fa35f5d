import numpy as np
import pytest
from font_fixtures import HANZI, rasteriser, saved, small_font
from fontTools import varLib
from fontTools.designspaceLib import DesignSpaceDocument
from fontTools.ttLib import TTCollection

from glyphforge.errors import GlyphforgeError
from glyphforge.fonts.character_map import subtable
from glyphforge.fonts.reading import open_face
from glyphforge.imaging.natural import Box
from glyphforge.imaging.raster import PROBE, Rasteriser
from glyphforge.outlines.outline import Outline
from glyphforge.resources import SOURCE_FONT


def outline(face, char):
    return Outline.from_drawing(lambda pen: face.draw(char, pen))


@pytest.mark.parametrize("cff", [False, True])
def test_blanks_and_boxes_are_not_characters(tmp_path, cff):
    face = open_face(saved(small_font(cff=cff, boxes="甲乙丙", blanks="丁 "), tmp_path / "font"))
    assert face.characters == set(HANZI)
    with pytest.raises(GlyphforgeError, match="lacks 甲"):
        Rasteriser(face).render("甲")


def test_a_collection_gives_the_face_of_the_region_or_of_the_index(tmp_path):
    collection = TTCollection()
    collection.fonts = [
        small_font("人", family="A JP"),
        small_font("中", family="A SC"),
        small_font("大", family="A TC"),
    ]
    path = saved(collection, tmp_path / "named.ttf")
    assert [open_face(path, region=region).characters for region in ("jp", "sc", "tc")] == [{"人"}, {"中"}, {"大"}]
    assert open_face(path, 0).characters == {"人"}
    with pytest.raises(GlyphforgeError, match=r"no face 3.*1 \(A SC\)"):
        open_face(path, 3)


@pytest.mark.parametrize(("codec", "encoding"), [("gbk", 3), ("big5", 4), ("utf-16-be", 1)])
def test_old_character_maps_are_read_after_a_mac_roman_one(tmp_path, codec, encoding):
    font = small_font("人中A")
    names = {chr(int.from_bytes(char.encode(codec))): font.getBestCmap()[ord(char)] for char in "人中"}
    font["cmap"].tables = [subtable(6, 1, 0, {"A": "uni0041"}), subtable(4, 3, encoding, names)]
    font.flavor = "woff2"
    face = open_face(saved(font, tmp_path / "font"))
    assert face.characters == set("人中")
    assert outline(face, "中") == outline(rasteriser().face, "中")


def variable_font(cff=False):
    document = DesignSpaceDocument()
    document.addAxisDescriptor(name="Weight", tag="wght", minimum=100, default=100, maximum=400)
    for weight, lift in (100, 300), (400, 0):
        document.addSourceDescriptor(font=small_font(cff=cff, lift=lift), location={"Weight": weight})
    return varLib.build(document, optimize=False)[0]


def test_a_variable_font_is_read_at_regular(tmp_path):
    face = open_face(saved(variable_font(), tmp_path / "variable.ttf"))
    assert outline(face, "中").bounds == outline(rasteriser().face, "中").bounds
    assert Rasteriser(face).anchor == Rasteriser(open_face(saved(small_font(), tmp_path / "plain.ttf"))).anchor


def test_regions_have_their_own_forms():
    simplified, traditional, japanese = (open_face(SOURCE_FONT, region=region) for region in ("sc", "tc", "jp"))
    assert outline(simplified, "骨") != outline(traditional, "骨") != outline(japanese, "骨")
    assert outline(simplified, "直") != outline(japanese, "直")


@pytest.mark.parametrize("length", [0, 11, 300, 2000])
def test_a_damaged_font_is_named(tmp_path, length):
    path = saved(small_font(), tmp_path / "cut.ttf")
    path.write_bytes(path.read_bytes()[:length])
    with pytest.raises(GlyphforgeError, match=r"cut\.ttf is not a readable font"):
        open_face(path)


def test_the_frame_is_the_one_that_the_model_knows():
    boxes = [Box.of(ink) for ink in rasteriser(SOURCE_FONT).render(PROBE)]
    assert np.percentile([max(box.width, box.height) for box in boxes], 80) == pytest.approx(214, abs=2)
    assert np.median([box.centre for box in boxes], 0) == pytest.approx([128, 128], abs=1)
    letter = Box.of(rasteriser(SOURCE_FONT).render("H")[0])
    assert letter.top + letter.height == 192


def test_a_font_of_small_characters_is_not_blown_up(tmp_path):
    small = Rasteriser(open_face(saved(small_font("小工自立少", em=2048), tmp_path / "small.ttf")))
    assert small.size == pytest.approx(rasteriser().size, rel=0.06)


@pytest.mark.parametrize("char", "永g")
def test_the_transform_agrees_with_the_picture(char):
    source = rasteriser(SOURCE_FONT)
    bounds = outline(source.face, char).transformed(source.to_frame(char, source.face.advance(char))).bounds
    box = Box.of(source.render(char)[0])
    assert bounds == pytest.approx((box.left, box.top, box.left + box.width, box.top + box.height), abs=1.2)
