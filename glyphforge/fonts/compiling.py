"""A typeface as the bytes of a font file. A new font is an empty one, completed."""

import io
import struct
from itertools import pairwise

from fontTools.fontBuilder import FontBuilder
from fontTools.ttLib import TTFont, newTable

from glyphforge import limits
from glyphforge.errors import GlyphforgeError
from glyphforge.fonts import glyph_tables, layout, metrics
from glyphforge.fonts.character_map import subtable
from glyphforge.fonts.identity import Identity
from glyphforge.fonts.memo import Memo
from glyphforge.fonts.metrics import Reach
from glyphforge.fonts.typeface import Typeface

COUNTED_BY_GLYPH = "cmap", "post", "hmtx", "vmtx", "glyf", "CFF ", "sbix"  # to be read before the count changes
OUTDATED = "DSIG", "hdmx", "LTSH", "VDMX", "STAT", "PCLT", "FFTM"
MOST_NAMED = 32_000  # post's name indices above 32,767 are reserved
VARIATION_SEQUENCES = 14


def compile_font(typeface: Typeface, identity: Identity, format: str, reach: Reach, memo: Memo) -> bytes:
    """`format` is ttf or otf."""
    order, original = typeface.order, typeface.original
    if len(order) > limits.GLYPHS:
        raise GlyphforgeError(
            f"The font needs {len(order):,} glyphs; OpenType allows {limits.GLYPHS:,}. Choose a smaller --charset."
        )
    if original and original.format != format:
        typeface = typeface.with_every_shape()
    font = opened(typeface)
    if len(typeface.shapes) == len(order):
        glyph_tables.start_afresh(font, format)
    font.setGlyphOrder(order)
    if format == "ttf":
        bounds = glyph_tables.add_truetype(font, typeface.shapes)
    else:
        bounds = glyph_tables.add_cff(font, typeface.shapes, order, memo)
    set_cmap(font, typeface.names)
    metrics.add_missing_tables(font, typeface, reach)
    metrics.add_advances(font, typeface, bounds)
    metrics.set_flags(font, typeface, identity.region)
    identity.write(font)
    layout.add_features(font, typeface)
    post = font["post"]
    post.formatType = 2.0 if format == "ttf" and len(order) <= MOST_NAMED else 3.0
    post.extraNames, post.mapping = [], getattr(post, "mapping", {})
    return saved(font)


def opened(typeface: Typeface) -> TTFont:
    if not typeface.original:
        font = FontBuilder(typeface.fit.em).font
        font.recalcBBoxes = False
        font.setGlyphOrder([])
        font["head"].lowestRecPPEM = 8
        return font
    font = typeface.original.copy()
    font.getGlyphOrder()
    for tag in (*COUNTED_BY_GLYPH, "maxp"):
        font.get(tag)
    for table in font["cmap"].tables:
        table.ensureDecompiled()
    for tag in OUTDATED:
        if tag in font:
            del font[tag]
    return font


def set_cmap(font: TTFont, names: dict[str, str]) -> None:
    kept = [table for table in font["cmap"].tables if table.format == VARIATION_SEQUENCES] if "cmap" in font else []
    basic = {char: name for char, name in names.items() if char < "\uffff"}
    fitting = fitted_to_format_4(font, basic)
    cmap = font["cmap"] = newTable("cmap")
    cmap.tableVersion, cmap.tables = 0, [subtable(4, 0, 3, fitting), subtable(4, 3, 1, fitting), *kept]
    cmap.tables[1].cmap = cmap.tables[0].cmap  # so that it is compiled once
    if not fitting.keys() >= names.keys():
        cmap.tables += [subtable(12, 0, 4, names), subtable(12, 3, 10, names)]


def fitted_to_format_4(font: TTFont, names: dict[str, str]) -> dict[str, str]:
    """Format 4 has 64 KB, and scattered characters take 8 bytes each.

    With short gaps filled by the missing glyph they take less. If that is not enough, format 12 alone has the rest.
    """
    if overflows(font, names):
        codes, missing = sorted(map(ord, names)), font.getGlyphName(0)
        gaps = (range(code + 1, after) for code, after in pairwise(codes) if after - code <= 4)
        names = {chr(code): missing for gap in gaps for code in gap} | names
        while overflows(font, names):
            names = dict(sorted(names.items())[: len(names) * 9 // 10])
    return names


def overflows(font: TTFont, names: dict[str, str]) -> bool:
    if len(names) < 0xFFFF // 10:
        return False
    try:
        subtable(4, 3, 1, names).compile(font)
    except (struct.error, OverflowError):
        return True
    return False


def saved(font: TTFont) -> bytes:
    file = io.BytesIO()
    font.save(file)
    return file.getvalue()


def as_woff2(data: bytes) -> bytes:
    font = TTFont(io.BytesIO(data), recalcBBoxes=False, recalcTimestamp=False)
    font.flavor = "woff2"
    return saved(font)
