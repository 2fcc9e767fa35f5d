"""Advances, line spacing, and the flags by which systems decide that a font is Chinese."""

from dataclasses import dataclass
from typing import Any

from fontTools.fontBuilder import FontBuilder
from fontTools.ttLib import TTFont

from glyphforge.fonts.regions import REGIONS
from glyphforge.fonts.typeface import Bounds, Typeface

LATIN_CODE_PAGE = 0
PANOSE_MONOSPACED = 9


@dataclass(frozen=True)
class Reach:
    """How far a family's ink goes above and below the baseline. Windows clips whatever is beyond."""

    ascent: int
    descent: int

    @classmethod
    def of(cls, typefaces: list[Typeface]) -> "Reach":
        fit, original = typefaces[0].fit, typefaces[0].original
        bounds = [shape.bounds for typeface in typefaces for shape in typeface.shapes.values()]
        bounds.append((0, fit.top - fit.em, 0, fit.top))
        if original:
            bounds.append((0, original.font["head"].yMin, 0, original.font["head"].yMax))
        return cls(max(box[3] for box in bounds), -min(box[1] for box in bounds))


def add_missing_tables(font: TTFont, typeface: Typeface, reach: Reach) -> None:
    """A completed font keeps the line spacing that it has."""
    builder, fit = FontBuilder(font=font), typeface.fit
    if "hmtx" not in font:
        builder.setupHorizontalMetrics({})
        builder.setupHorizontalHeader(ascent=reach.ascent, descent=-reach.descent)
    if "OS/2" not in font:
        builder.setupOS2(
            version=4,
            fsType=0,
            achVendID="NONE",
            xAvgCharWidth=0,
            ulUnicodeRange1=0,
            sTypoAscender=fit.top,
            sTypoDescender=fit.top - fit.em,
            sxHeight=height_of("x", typeface),
            sCapHeight=height_of("H", typeface),
            yStrikeoutSize=fit.units(50),
            yStrikeoutPosition=fit.units(400),
            ySubscriptYOffset=fit.units(75),
            ySuperscriptYOffset=fit.units(350),
            **{f"y{kind}script{axis}Size": fit.units(650) for kind in ("Sub", "Super") for axis in "XY"},
        )
    if "post" not in font:
        builder.setupPost(underlinePosition=-fit.units(125), underlineThickness=fit.units(50))
    if "vmtx" not in font or "vhea" not in font:
        original = typeface.original
        kept = [name for name in original.order if name not in typeface.shapes] if original else []
        builder.setupVerticalMetrics({name: (fit.em, fit.top - original.ink_top(name)) for name in kept if original})
        builder.setupVerticalHeader(ascent=fit.em // 2, descent=-(fit.em // 2), caretSlopeRun=1)
        font["vhea"].minTopSideBearing = min((bearing for _, bearing in font["vmtx"].metrics.values()), default=0)
    os2 = font["OS/2"]
    os2.usWinAscent, os2.usWinDescent = max(os2.usWinAscent, reach.ascent), max(os2.usWinDescent, reach.descent)


def height_of(char: str, typeface: Typeface) -> int:
    return typeface.shape(typeface.names[char]).bounds[3] if char in typeface.names else 0


def add_advances(font: TTFont, typeface: Typeface, bounds: dict[str, Bounds]) -> None:
    across, down, inked = font["hmtx"].metrics, font["vmtx"].metrics, []
    for name, shape in typeface.shapes.items():
        left, bottom, right, top = bounds[name]
        origin, height = shape.vertical or (typeface.fit.top, typeface.fit.em)
        across[name], down[name] = (shape.advance, left), (height, origin - top)
        if "VORG" in font:
            font["VORG"][name] = origin
        if shape.record.compiled:
            inked.append(
                (
                    left,
                    bottom,
                    right,
                    top,
                    shape.advance - right,
                    origin - top,
                    height - origin + bottom,
                    origin - bottom,
                )
            )
    lefts, bottoms, rights, tops, right_gaps, top_gaps, bottom_gaps, depths = zip(*inked or [(0,) * 8])

    def widen(table: Any, pick: Any, **values: tuple[int, ...]) -> None:
        for field, found in values.items():
            setattr(table, field, pick(found if len(across) == len(bounds) else (*found, getattr(table, field))))

    head, hhea, vhea = font["head"], font["hhea"], font["vhea"]
    widen(head, min, xMin=lefts, yMin=bottoms)
    widen(head, max, xMax=rights, yMax=tops)
    widen(hhea, min, minLeftSideBearing=lefts, minRightSideBearing=right_gaps)
    widen(hhea, max, xMaxExtent=rights)
    widen(vhea, min, minTopSideBearing=top_gaps, minBottomSideBearing=bottom_gaps)
    widen(vhea, max, yMaxExtent=depths)
    hhea.advanceWidthMax = max(advance for advance, _ in across.values())
    vhea.advanceHeightMax = max(advance for advance, _ in down.values())
    if "CFF " in font:
        font["CFF "].cff.topDictIndex[0].FontBBox = [head.xMin, head.yMin, head.xMax, head.yMax]


def code_page_bits(typeface: Typeface, region: str) -> list[int]:
    """Word passes over a font whose bits lack the text's code page, and fontTools' own guess is wrong for GB2312."""
    held = [known for name, known in REGIONS.items() if name == region or typeface.names.keys() >= set(known.telltale)]
    return sorted([LATIN_CODE_PAGE] * ("A" in typeface.names) + [known.code_page_bit for known in held])


def set_flags(font: TTFont, typeface: Typeface, region: str) -> None:
    os2 = font["OS/2"]
    os2.version = max(os2.version, 4)
    later_fields = {"sxHeight": height_of("x", typeface), "sCapHeight": height_of("H", typeface), "usBreakChar": 32}
    for field in *later_fields, "ulCodePageRange1", "ulCodePageRange2", "usDefaultChar", "usMaxContext":
        setattr(os2, field, getattr(os2, field, later_fields.get(field, 0)))
    os2.ulCodePageRange1 |= sum(1 << bit for bit in code_page_bits(typeface, region))
    os2.recalcUnicodeRanges(font)
    advances = [advance for advance, _ in font["hmtx"].metrics.values() if advance]
    os2.xAvgCharWidth = round(sum(advances) / len(advances))
    os2.usMaxContext = max(os2.usMaxContext, 2 if typeface.kerning else 1)
    kept = typeface.original.font["hmtx"].metrics.values() if typeface.original else ()
    if set(advances) - {advance for advance, _ in kept}:  # a monospace flag would double the spacing on Windows
        font["post"].isFixedPitch = 0
        if os2.panose.bProportion == PANOSE_MONOSPACED:
            os2.panose.bProportion = 0
