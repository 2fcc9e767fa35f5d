"""Outlines as TrueType glyphs."""

from fontTools.pens.cu2quPen import Cu2QuPen
from fontTools.pens.ttGlyphPen import TTGlyphPen
from fontTools.ttLib.tables._g_l_y_f import Glyph

from glyphforge.outlines.outline import Outline


def to_glyph(outline: Outline) -> Glyph:
    pen = TTGlyphPen(None)
    outline.draw(Cu2QuPen(pen, 1.0, reverse_direction=True))
    return pen.glyph()
