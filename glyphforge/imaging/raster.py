"""The one rasteriser: a font's glyphs in the frame that the base model was trained in, and lines of text."""

import io
from collections.abc import Sequence
from dataclasses import astuple
from functools import cache
from statistics import median

import numpy as np
from fontTools.misc.transform import Transform
from numpy.typing import NDArray
from PIL import Image, ImageDraw, ImageFont

from glyphforge.errors import GlyphforgeError
from glyphforge.fonts.reading import Face, open_face, reading
from glyphforge.fonts.typeface import Fit
from glyphforge.glyph import (
    BODY,
    SIZE,
    UNITS_PER_EM,
    UNITS_PER_PIXEL,
    Ink,
    is_ideograph,
    is_proportional,
    origin_in_frame,
)
from glyphforge.imaging.natural import natural_box
from glyphforge.report import listed
from glyphforge.resources import SOURCE_FONT

PROBE = "的是在有和人中大上国我以要他来用生到作地就成会年同能下面方多定行学法所民得疑群警露器衡繁鼓融避暖横激模熟"
ENOUGH_PROBES = 45
STAND_INS = 150  # ideographs that frame a font which lacks the probes
USUAL = Fit(scale=1.095, centre=(500, 360))  # the hanzi of most fonts, for one that has none
SPACE, ASCENT = 0.3, 0.88  # ems


class Rasteriser:
    """One scale and one offset for the whole font, so that its glyphs keep their relative sizes."""

    def __init__(self, face: Face) -> None:
        self.face = face
        if any(map(is_ideograph, face.characters)):
            body, *centre = body_and_centre(face)
            scale = BODY / body
            self.size = round(SIZE * scale)  # pixels to the em
            self.anchor = round(SIZE / 2 - centre[0] * scale), round(SIZE / 2 - centre[1] * scale)
        else:
            self.size, self.anchor = UNITS_PER_EM // UNITS_PER_PIXEL, (SIZE // 2, round(origin_in_frame("永")[1]))
        self.font = sized(face, self.size)

    def render(self, chars: Sequence[str]) -> Ink:
        """(n, 256, 256) bytes, 255 for ink."""
        if lacking := [char for char in chars if char not in self.face.characters]:
            raise GlyphforgeError(f"{self.face.path} lacks {listed(lacking)}. Give a font that has them.")
        inks = np.empty((len(chars), SIZE, SIZE), np.uint8)
        with reading(self.face.path):
            for ink, char in zip(inks, chars):
                place, anchor = (origin_in_frame(char), "ls") if is_proportional(char) else (self.anchor, "ms")
                image = Image.new("L", (SIZE, SIZE))
                ImageDraw.Draw(image).text(place, char, fill=255, font=self.font, anchor=anchor)
                ink[:] = np.asarray(image)
        return inks

    def to_frame(self, char: str, advance: float) -> Transform:
        """From the font's units to pixels (y down), for a glyph of that advance."""
        scale = self.size / self.face.units_per_em
        x, y = (
            origin_in_frame(char) if is_proportional(char) else (self.anchor[0] - advance * scale / 2, self.anchor[1])
        )
        return Transform(scale, 0, 0, -scale, x, y)

    def fit(self) -> Fit:
        """Where the frame lies in this font: the way back from a picture."""
        face, em = self.face, self.face.units_per_em
        ideographs = sorted(filter(is_ideograph, face.characters))[:STAND_INS]
        if not ideographs:
            scale, (x, y) = USUAL.scale * em / USUAL.em, USUAL.centre
            return Fit(em, scale, (x * em / USUAL.em, y * em / USUAL.em), em, round(ASCENT * em))
        advance = round(median(map(face.advance, ideographs)))
        back = self.to_frame("永", advance).inverse()
        centre = back.transformPoint((SIZE / 2, SIZE / 2))
        os2 = face.font.get("OS/2")
        has_em_square = os2 is not None and os2.sTypoAscender - os2.sTypoDescender == em
        top = os2.sTypoAscender if has_em_square else round(centre[1] + em / 2)
        return Fit(em, back.xx / UNITS_PER_PIXEL, centre, advance, top)


def sized(face: Face, size: float) -> ImageFont.FreeTypeFont:
    with reading(face.path):
        font = ImageFont.truetype(io.BytesIO(face.data), size, layout_engine=ImageFont.Layout.BASIC)
        if face.location:
            font.set_variation_by_axes(list(face.location.values()))
    return font


def body_and_centre(face: Face) -> NDArray[np.float64]:
    """How large the probe characters are, and where their middle is from the anchor, at 256 px to the em.

    In a font without them, its own ideographs are corrected by how much smaller those usually are, in print and in a
    brush hand. So one that holds only 口 and 日 is not taken for a small hand.
    """
    probes = [char for char in PROBE if char in face.characters]
    if len(probes) >= ENOUGH_PROBES:
        return measure(face, probes)
    source, ideographs = reference(), sorted(filter(is_ideograph, face.characters))
    shared = [char for char in ideographs if char in source.characters]
    if not shared:
        return measure(face, ideographs[:STAND_INS])
    shared = shared[:: -(-len(shared) // STAND_INS)]
    own, printed, usual = measure(face, shared), measure(source, shared), measure(source, PROBE)
    brushed = summarised(np.array([astuple(natural_box(char)) for char in shared]))
    smaller = (printed[0] / usual[0] + brushed[0] / BODY) / 2
    off_centre = (printed[1:] - usual[1:] + brushed[1:] - SIZE / 2) / 2
    return np.array([own[0] / smaller, *(own[1:] - off_centre)])


@cache
def reference() -> Face:
    return open_face(SOURCE_FONT)


def measure(face: Face, chars: Sequence[str]) -> NDArray[np.float64]:
    font, boxes = sized(face, SIZE), []
    with reading(face.path):
        for char in chars:
            mask, offset = font.getmask2(char, "L", anchor="ms")
            if box := mask.getbbox():
                boxes.append((box[0] + offset[0], box[1] + offset[1], box[2] - box[0], box[3] - box[1]))
        return summarised(np.array(boxes))


def summarised(boxes: NDArray[np.float64]) -> NDArray[np.float64]:
    """Rows of left, top, width and height, as one size and one centre."""
    return np.array([np.percentile(boxes[:, 2:].max(1), 80), *np.median(boxes[:, :2] + boxes[:, 2:] / 2, 0)])


def set_line(page: Image.Image, font: ImageFont.FreeTypeFont, text: str, x: float, y: float, fill: int = 0) -> float:
    """From `x` along the baseline `y`, as far as the page has room. Returns where it ended."""
    draw = ImageDraw.Draw(page)
    for char in text:
        advance = SPACE * font.size if char == " " else font.getlength(char)
        if x + advance > page.width:
            break
        if char != " ":
            draw.text((round(x), round(y)), char, fill=fill, font=font, anchor="ls")
        x += advance
    return x


def set_column(page: Image.Image, font: ImageFont.FreeTypeFont, text: str, x: float, y: float) -> None:
    """Downwards from `y`, centred on `x`. For vertical punctuation, the font comes from `Face.vertical`."""
    draw = ImageDraw.Draw(page)
    for row, char in enumerate(text):
        draw.text((round(x), round(y + (row + ASCENT) * font.size)), char, fill=0, font=font, anchor="ms")
