"""What the tests of the choices and of the review page share."""

import io
import shutil

from fontTools.ttLib import TTFont
from PIL import Image, ImageDraw

from glyphforge.glyph import file_name, is_ideograph, read_png
from glyphforge.lineup import read_lineup
from glyphforge.stages.build import built_fonts
from glyphforge.workspace import read_manifest, write_manifest


def generated(style):
    return [char for char, entry in read_lineup(style).glyphs.items() if entry.origin == "generated"]


def written(style):
    glyphs = read_lineup(style).glyphs
    return [char for char in glyphs if glyphs[char].origin in ("font", "sample") and is_ideograph(char)]


def ink_of(style, char):
    return read_png(read_lineup(style).glyphs[char].image)


def flag(style, *chars):
    """Only these are doubtful, the first most."""
    manifest = read_manifest(style.glyphs)
    for char, drawn in manifest["glyphs"].items():
        drawn |= {"doubt": 90 - chars.index(char) if char in chars else -9, "place": [64, 192], "attempts": 99}
    write_manifest(style.glyphs, **manifest)


def second_writing(style):
    """A character, and the file of the further sample that it is given."""
    char, other = written(style)[:2]
    return char, shutil.copy(style.samples / file_name(other), style.samples / file_name(char, 2)).name


def cross(size=(900, 700), format="JPEG"):
    """Blue ink on tan paper, far from the middle."""
    image = Image.new("RGB", size, (226, 208, 170))
    draw = ImageDraw.Draw(image)
    draw.rectangle((100, 230, 420, 262), fill=(25, 35, 90))
    draw.rectangle((244, 90, 276, 410), fill=(25, 35, 90))
    image.save(file := io.BytesIO(), format)
    return file.getvalue()


def contours_in_font(style, char):
    font = TTFont(io.BytesIO(built_fonts(style, "ttf")[-1].read_bytes()))
    name = font.getBestCmap().get(ord(char))
    return font["glyf"][name].numberOfContours if name else 0
