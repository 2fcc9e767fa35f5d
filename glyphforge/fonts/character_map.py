"""Which glyph a font gives each character."""

import io
import unicodedata
from collections import defaultdict
from contextlib import suppress
from typing import Any

from fontTools.pens.boundsPen import ControlBoundsPen
from fontTools.pens.recordingPen import DecomposingRecordingPen
from fontTools.ttLib import TTFont, newTable
from fontTools.ttLib.sfnt import SFNTWriter
from fontTools.ttLib.tables._c_m_a_p import CmapSubtable

from glyphforge.glyph import is_ideograph

# By platform and encoding, the likeliest to hold hanzi first.
LEGACY_CODECS = {
    (3, 3): "gb18030",
    (3, 4): "cp950",
    (3, 2): "cp932",
    (1, 25): "gb18030",
    (1, 2): "cp950",
    (1, 1): "cp932",
    (1, 0): "mac_roman",
}
PERHAPS_BLANK = 40  # bytes; a longer glyph program draws something
VARIANTS = 5  # this many ideographs can rightly share a glyph, as 台臺檯颱 do in some fonts
LOOKALIKES = 16


def unicode_map(font: TTFont) -> dict[str, str]:
    """Character to glyph name."""
    if "cmap" not in font:
        raise ValueError("it has no character map")
    if best := font.getBestCmap():
        return {chr(code): name for code, name in best.items() if not 0xD800 <= code < 0xE000 and code < 0x110000}
    for ids, codec in LEGACY_CODECS.items():
        if table := font["cmap"].getcmap(*ids):
            names = {}
            for code, name in table.cmap.items():
                with suppress(UnicodeDecodeError):
                    names[code.to_bytes(2 if code > 0xFF else 1).decode(codec)] = name
            return {char: name for char, name in names.items() if len(char) == 1}
    raise ValueError("its character map is not Unicode, GBK, Big5 or Shift JIS")


def without_blanks_and_boxes(font: TTFont, names: dict[str, str]) -> dict[str, str]:
    programs, glyphs, sharing = glyph_programs(font), font.getGlyphSet(), defaultdict(list)
    for char, name in names.items():
        if name in programs and unicodedata.category(char) not in ("Cc", "Zs"):
            sharing[programs[name]].append(char)
    real = []
    for program, chars in sharing.items():
        name = names[chars[0]]
        if len(program) < PERHAPS_BLANK and is_blank(glyphs, name):
            continue
        if program == programs[font.getGlyphName(0)] or (len(chars) > 2 and is_placeholder(glyphs, name, chars)):
            chars = [char for char in chars if char in "□▯☐☒"]
        real += chars
    return {char: names[char] for char in real}


def glyph_programs(font: TTFont) -> dict[str, bytes]:
    """Each glyph's undecoded bytes, which are far quicker to compare than outlines."""
    if "glyf" in font:
        data, offsets = font.reader["glyf"], font["loca"].locations
        return {name: data[start:end] for name, start, end in zip(font.getGlyphOrder(), offsets, offsets[1:])}
    charstrings = font["CFF2" if "CFF2" in font else "CFF "].cff.topDictIndex[0].CharStrings
    return {name: charstrings[name].bytecode for name in font.getGlyphOrder()}


def is_blank(glyphs: Any, name: str) -> bool:
    pen = ControlBoundsPen(glyphs, ignoreSinglePoints=True)
    glyphs[name].draw(pen)
    return pen.bounds is None or pen.bounds[0] == pen.bounds[2] or pen.bounds[1] == pen.bounds[3]


def is_placeholder(glyphs: Any, name: str, chars: list[str]) -> bool:
    """Whether one shape stands in for unrelated characters."""
    distinct = {unicodedata.normalize("NFKC", char) for char in chars}
    ideographs = sum(map(is_ideograph, distinct))
    if ideographs < 3:
        return len(distinct) > LOOKALIKES
    pen = DecomposingRecordingPen(glyphs)
    glyphs[name].draw(pen)
    is_box = len(pen.value) <= 26 and not any(verb.lower().endswith("curveto") for verb, _ in pen.value)
    return is_box or ideographs > VARIANTS


def substitutions(font: TTFont, feature: str, language: str) -> dict[str, str]:
    """The one-for-one replacements that an OpenType feature makes in Han text."""
    gsub = font["GSUB"].table if "GSUB" in font else None
    if not gsub or not gsub.ScriptList or not gsub.FeatureList:
        return {}
    scripts = {record.ScriptTag: record.Script for record in gsub.ScriptList.ScriptRecord}
    script = scripts.get("hani") or scripts.get("DFLT") or next(iter(scripts.values()), None)
    systems = {record.LangSysTag: record.LangSys for record in script.LangSysRecord} if script else {}
    system = systems.get(language, script and script.DefaultLangSys)
    records = [gsub.FeatureList.FeatureRecord[index] for index in system.FeatureIndex] if system else []
    lookups = {index for record in records if record.FeatureTag == feature for index in record.Feature.LookupListIndex}
    replacements: dict[str, str] = {}
    for index in sorted(lookups):
        for table in gsub.LookupList.Lookup[index].SubTable:
            table = getattr(table, "ExtSubTable", table)
            if table.LookupType == 1:
                replacements = table.mapping | replacements
    return replacements


def subtable(format: int, platform: int, encoding: int, names: dict[str, str]) -> CmapSubtable:
    table = CmapSubtable.newSubtable(format)
    table.platformID, table.platEncID, table.language = platform, encoding, 0
    table.cmap = {ord(char): name for char, name in names.items()}
    return table


def remapped(font: TTFont, names: dict[str, str]) -> bytes:
    cmap = newTable("cmap")
    cmap.tableVersion, cmap.tables = 0, [subtable(12, 3, 10, names)]
    return with_cmap(font, cmap.compile(font))


def with_cmap(font: TTFont, cmap: bytes) -> bytes:
    """The font, uncompressed, with another cmap. Every other table keeps its bytes."""
    tags, file = list(font.reader.keys()), io.BytesIO()
    writer = SFNTWriter(file, len(tags), font.sfntVersion)
    for tag in tags:
        writer[tag] = cmap if tag == "cmap" else font.reader[tag]
    writer.close()
    return file.getvalue()
