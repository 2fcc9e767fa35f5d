"""Letters, punctuation and symbols from another font, matched to the hand in size and stroke weight."""

import unicodedata
from dataclasses import dataclass, replace
from functools import cached_property

from fontTools.misc.transform import Offset, Transform

from glyphforge.fonts import vertical
from glyphforge.fonts.reading import Face
from glyphforge.fonts.reshaping import Reshaper
from glyphforge.fonts.typeface import Fit, Shape
from glyphforge.glyph import is_proportional

STEMS = "HIThlnu"
NARROW = 0.9  # of a hanzi's advance
FULL_BEARING = 110  # thousandths of the em, between a narrow quote and the hanzi that it hugs
HUGS_RIGHT, HUGS_LEFT = "‘“", "’”"
STEM_TO_STROKE = 1.2  # in Chinese fonts; the strokes of hanzi taper, and are finer where they crowd
HEAVIEST = 1.75  # times the lender's own strokes; beyond it, letters lose their shapes
LIGHTEST = 0.45


def keeps_own_width(char: str) -> bool:
    """Letters and marks of other scripts do; whatever Chinese text sets one em wide does not."""
    width = unicodedata.east_asian_width(char)
    return (
        is_proportional(char)
        or width not in "WFA"
        or (width == "A" and unicodedata.category(char)[0] in "LM" and char not in "ˇˉˊˋ˙")
    )


def joins_neighbours(char: str) -> bool:
    return "\u2500" <= char <= "\u259f" or char in "—―＿￣"


@dataclass(frozen=True)
class Lender:
    role: str  # as the summary names it
    face: Face
    fit: Fit


@dataclass(frozen=True)
class Borrower:
    lender: Lender
    fit: Fit
    stroke_width: float
    region: str
    reshaper: Reshaper

    def borrow(self, char: str) -> Shape:
        return self.weighted(char, self.sized(self.lender.face, char))

    def borrow_vertical(self, char: str) -> Shape | None:
        """The lender's own vertical form, if it has one that suits."""
        upright, face = self.lender.face, self.vertical_face
        if self.is_centred(char) or face.glyph_id(char) == upright.glyph_id(char):
            return None
        return self.weighted(char, self.sized(face, char))

    @cached_property
    def vertical_face(self) -> Face:
        return self.lender.face.vertical(self.region)

    def is_centred(self, char: str) -> bool:
        return self.region == "tc" and char in vertical.STOPS + vertical.MARKS

    def sized(self, face: Face, char: str) -> Shape:
        theirs, ours, advance = self.lender.fit, self.fit, face.advance(char)
        if keeps_own_width(char):
            transform = theirs.onto(ours, proportional=True)
            return self.reshaper.taken(face, char, transform, advance * transform.xx)
        if joins_neighbours(char):
            scale = ours.advance / theirs.advance
            transform = Transform(
                scale, 0, 0, scale, (ours.advance - advance * scale) / 2, ours.top - theirs.top * scale
            )
            return self.reshaper.taken(face, char, transform, ours.advance)
        within_advance = replace(ours, scale=min(ours.scale, theirs.scale * ours.advance / theirs.advance))
        transform = theirs.onto(within_advance, proportional=False).translate((theirs.advance - advance) / 2, 0)
        shape = self.reshaper.taken(face, char, transform, ours.advance)
        left, bottom, right, top = shape.bounds
        shift, bearing = (0.0, 0.0), ours.units(FULL_BEARING)
        if self.is_centred(char):
            shift = ours.centre[0] - (left + right) / 2, ours.centre[1] - (bottom + top) / 2
        elif advance < NARROW * theirs.advance and char in HUGS_LEFT + HUGS_RIGHT:
            shift = bearing - left if char in HUGS_LEFT else ours.advance - bearing - right, 0
        return self.reshaper.moved(shape, Offset(*map(round, shift)), ours.advance)

    def weighted(self, char: str, shape: Shape) -> Shape:
        """Fine glyphs, such as ① and ㈠, change in proportion. Solid ones, such as ■, change no more than stems."""
        if (joins_neighbours(char) and char not in "—―") or not shape.record.compiled:
            return shape
        width = min(self.reshaper.stroke_width([shape]), self.stem)
        amount = round(width * (min(max(STEM_TO_STROKE * self.stroke_width / self.stem, LIGHTEST), HEAVIEST) - 1))
        if abs(amount) < self.fit.units(3):
            return shape
        bolder = self.reshaper.emboldened(shape, amount, widen=keeps_own_width(char) and shape.advance > 0)
        return bolder if bolder.record.compiled else shape

    @cached_property
    def stem(self) -> float:
        face = self.lender.face
        chars = [char for char in STEMS if char in face.characters] or sorted(face.characters)[:20]
        return self.reshaper.stroke_width(self.sized(face, char) for char in chars)
