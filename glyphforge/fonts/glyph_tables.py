"""Putting outlines into a font, as TrueType or as CFF, beside any that it has."""

import itertools
import math
from typing import Any

from fontTools.cffLib import FDArrayIndex, FDSelect, FontDict
from fontTools.fontBuilder import FontBuilder
from fontTools.misc.psCharStrings import T2CharString, encodeIntT2
from fontTools.pens.t2CharStringPen import T2CharStringPen
from fontTools.ttLib import TTFont, newTable
from fontTools.ttLib.tables._g_l_y_f import Glyph
from fontTools.ttLib.tables.ttProgram import Program

from glyphforge.fonts.memo import Memo
from glyphforge.fonts.typeface import Bounds, Shape
from glyphforge.outlines.store import Store

TIED_TO_OUTLINES = "glyf", "loca", "fpgm", "prep", "cvt ", "gasp", "CFF ", "VORG", "EBLC", "EBDT", "EBSC", "maxp"
DROPOUT_CONTROL = "PUSHW[] 511 SCANCTRL[] PUSHB[] 4 SCANTYPE[]"
SMOOTH_AT_ALL_SIZES = {0xFFFF: 0xF}


def start_afresh(font: TTFont, format: str) -> None:
    """Replace the font's outlines, and the hints that go with them, by empty tables."""
    for tag in TIED_TO_OUTLINES:
        if tag in font:
            del font[tag]
    builder = FontBuilder(font=font)
    builder.isTTF, font.sfntVersion = format == "ttf", "\0\1\0\0" if format == "ttf" else "OTTO"
    builder.setupMaxp()
    if format == "ttf":
        builder.setupGlyf({}, calcGlyphBounds=False)
        return
    builder.setupCFF("Unnamed", {}, {}, {"defaultWidthX": font["head"].unitsPerEm, "nominalWidthX": 0})
    top, only = font["CFF "].cff.topDictIndex[0], FontDict()
    only.Private, top.FDArray, top.FDSelect, top.charset = top.Private, FDArrayIndex(), FDSelect(), []
    top.FDArray.append(only)
    top.ROS = "Adobe", "Identity", 0
    del top.Private


def add_truetype(font: TTFont, shapes: dict[str, Shape]) -> dict[str, Bounds]:
    glyf, maxp = font["glyf"], font["maxp"]
    glyf.glyphs.update((name, Glyph(shape.record.compiled)) for name, shape in shapes.items())
    store = Store({name: shape.record for name, shape in shapes.items()})
    maxp.maxPoints = max([maxp.maxPoints, *map(store.point_count, store)])
    maxp.maxContours = max([maxp.maxContours, *(int.from_bytes(store.compiled(name)[:2]) for name in store)])
    if "prep" not in font:
        font["prep"] = newTable("prep")
        font["prep"].program = Program()
        font["prep"].program.fromAssembly(DROPOUT_CONTROL)
        maxp.maxStackElements = max(maxp.maxStackElements, 1)
    if "gasp" not in font:
        font["gasp"] = newTable("gasp")
        font["gasp"].gaspRange = SMOOTH_AT_ALL_SIZES
    return {name: shape.bounds for name, shape in shapes.items()}


def add_cff(font: TTFont, shapes: dict[str, Shape], order: list[str], memo: Memo) -> dict[str, Bounds]:
    """A name-keyed original stays so, since its accented glyphs may be built by name."""
    cff = font["CFF "].cff
    top = cff.topDictIndex[0]
    is_cid, keys = hasattr(top, "ROS"), list(top.charset)
    programs = [top.CharStrings[key] for key in keys]
    selectors = list(top.FDSelect.gidArray) if is_cid else []
    unused = unused_cids(keys) if is_cid else iter(order[len(keys) :])
    for number, name in enumerate(order):
        if number == len(keys):
            keys.append(next(unused))
            programs.append(None)
            selectors.append(0)
        if name in shapes:
            private = top.FDArray[selectors[number]].Private if is_cid else top.Private
            programs[number] = charstring(shapes[name], private, cff.GlobalSubrs, memo)
    top.charset, top.numGlyphs = keys, len(keys)
    top.CharStrings.charStrings, top.CharStrings.charStringsAreIndexed = dict(zip(keys, programs)), False
    if is_cid:
        top.FDSelect.gidArray, top.FDSelect.format = selectors, 3
        top.ROS = "Adobe", "Identity", 0  # new glyphs have no place in a published collection
        top.CIDCount = 1 + max((int(key[3:]) for key in keys[1:]), default=0)
    return {name: cubic_bounds(shape) for name, shape in shapes.items()}


def unused_cids(keys: list[str]) -> Any:
    taken = set(keys)
    after = max((int(key[3:]) for key in keys[1:]), default=0) + 1
    names = (f"cid{cid:05}" for cid in itertools.chain(range(after, 0xFFFF), range(1, after)))
    return (name for name in itertools.chain([".notdef"], names) if name not in taken)


def charstring(shape: Shape, private: Any, global_subrs: Any, memo: Memo) -> T2CharString:
    def path() -> bytes:
        pen = T2CharStringPen(None, None)
        shape.outline.draw(pen)
        program = pen.getCharString()
        program.compile()
        return program.bytecode

    width = b"" if shape.advance == private.defaultWidthX else encodeIntT2(round(shape.advance - private.nominalWidthX))
    return T2CharString(width + memo.data(f"charstring {shape.key}", path), private=private, globalSubrs=global_subrs)


def cubic_bounds(shape: Shape) -> Bounds:
    left, bottom, right, top = shape.outline.bounds
    return math.floor(left), math.floor(bottom), math.ceil(right), math.ceil(top)
