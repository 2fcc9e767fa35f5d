"""The font that is being completed."""

import io
import unicodedata
from collections import Counter
from dataclasses import replace
from functools import cached_property
from typing import Any

from fontTools.pens.boundsPen import BoundsPen
from fontTools.pens.cu2quPen import Cu2QuPen
from fontTools.pens.recordingPen import DecomposingRecordingPen
from fontTools.pens.reverseContourPen import ReverseContourPen
from fontTools.pens.ttGlyphPen import TTGlyphPen
from fontTools.ttLib import TTFont

from glyphforge import storage
from glyphforge.fonts import character_map
from glyphforge.fonts.memo import Memo
from glyphforge.fonts.reading import Face, reading
from glyphforge.fonts.typeface import NO_INK, Shape
from glyphforge.outlines.outline import Outline
from glyphforge.outlines.store import Record


class Original:
    def __init__(self, face: Face, memo: Memo) -> None:
        self.face, self.memo = face, memo
        with reading(face.path):
            own_cmap = TTFont(io.BytesIO(face.path.read_bytes()), fontNumber=face.index).reader["cmap"]
            self.data = character_map.with_cmap(face.font, own_cmap)
            if face.location or "CFF2" in face.font:
                self.data = memo.data(f"instance {face.digest}", self.regular_instance)
            self.digest = storage.digest(self.data)
            self.font = self.copy()  # for reading only: drawing a glyph unpacks it
            self.order: list[str] = self.font.getGlyphOrder()
            self.glyphs: Any = self.font.getGlyphSet()
            # A character that the font maps to nothing or to a box is better left to a fallback font.
            self.names = {
                char: name
                for char, name in character_map.unicode_map(self.font).items()
                if char in face.characters or (is_invisible(char) and character_map.is_blank(self.glyphs, name))
            }

    def copy(self) -> TTFont:
        return TTFont(io.BytesIO(self.data), recalcBBoxes=False)

    def regular_instance(self) -> bytes:
        from fontTools.cffLib.CFF2ToCFF import convertCFF2ToCFF
        from fontTools.varLib.instancer import instantiateVariableFont

        font, file = TTFont(io.BytesIO(self.data), recalcTimestamp=False), io.BytesIO()
        if self.face.location:
            font = instantiateVariableFont(font, self.face.location, downgradeCFF2="CFF2" in font)
        else:
            font.recalcBBoxes = False
            convertCFF2ToCFF(font)
        font.save(file)
        return file.getvalue()

    @property
    def format(self) -> str:
        """The one in which its outlines and hints can stay as they are."""
        return "ttf" if "glyf" in self.font else "otf"

    @cached_property
    def has_vertical_forms(self) -> bool:
        features = self.font["GSUB"].table.FeatureList if "GSUB" in self.font else None
        return bool(features) and any(record.FeatureTag == "vert" for record in features.FeatureRecord)  # type: ignore[union-attr]

    def is_shared(self, name: str) -> bool:
        """Whether replacing the glyph would change another character too."""
        return self.uses[name] > 1

    @cached_property
    def uses(self) -> Counter[str]:
        uses = Counter(self.names.values())
        if "glyf" in self.font:
            glyf = self.font["glyf"]
            uses.update(part for glyph in glyf.glyphs.values() for part in glyph.getComponentNames(glyf))
        return uses

    def shape(self, name: str) -> Shape:
        """The glyph as its designer drew it, in cubic curves on whole units."""
        record = self.memo.record(f"original {self.digest} {name}", lambda: self.record(name))
        shape = Shape(record, self.font["hmtx"][name][0])
        if "vmtx" not in self.font:
            return shape
        height, bearing = self.font["vmtx"][name]
        return replace(shape, vertical=(shape.bounds[3] + bearing, height))

    def record(self, name: str) -> Record:
        """The converter for our own outlines expects points at extrema, which a designer may have left out."""
        drawing, pen, is_cubic = (
            DecomposingRecordingPen(self.glyphs, reverseFlipped=True),
            TTGlyphPen(None),
            self.format == "otf",
        )
        with reading(self.face.path):
            self.glyphs[name].draw(drawing)
        drawing.replay(Cu2QuPen(pen, self.face.units_per_em / 1000, reverse_direction=is_cubic))
        outline = Outline.from_drawing(lambda pen: drawing.replay(pen if is_cubic else ReverseContourPen(pen)))
        return (
            Record.of(Outline(outline.segments.round(), outline.ends), pen.glyph().compile(None)) if outline else NO_INK
        )

    def ink_top(self, name: str) -> int:
        if "glyf" in self.font:
            glyph = self.font["glyf"].glyphs[name]
            return (
                int.from_bytes(glyph.data[8:10], signed=True) if hasattr(glyph, "data") else getattr(glyph, "yMax", 0)
            )

        def drawn() -> float:
            pen = BoundsPen(self.glyphs)
            self.glyphs[name].draw(pen)
            return pen.bounds[3] if pen.bounds else 0

        return round(self.memo.number(f"top {self.digest} {name}", drawn))


def is_invisible(char: str) -> bool:
    return unicodedata.category(char) in ("Zs", "Zl", "Zp", "Cc", "Cf", "Mn")
