"""Glyph pictures laid out in rows, with labels."""

import io
from collections.abc import Sequence
from functools import cache

import cv2
from PIL import Image, ImageDraw, ImageFont

from glyphforge import resources
from glyphforge.glyph import Ink

LABEL_COLOUR = 190, 30, 30
RULE_COLOUR = 225, 225, 225
TEXT_SIZE = 18
LINE = 24


def contact_sheet(
    rows: Sequence[Sequence[Ink | None]],
    labels: Sequence[Sequence[str]] = (),
    captions: Sequence[str] = (),
    side: int = 96,
) -> Image.Image:
    """Each picture fills a square of `side` pixels. `labels` go under the pictures, `captions` left of the rows."""
    margin = max((round(_font().getlength(caption)) + LINE for caption in captions), default=0)
    pitch = side + (LINE if labels else 0)
    sheet = Image.new("RGB", (margin + side * max(map(len, rows)) + 1, pitch * len(rows) + 1), "white")
    draw = ImageDraw.Draw(sheet)
    for row, inks in enumerate(rows):
        for column, ink in enumerate(inks):
            left, top = margin + column * side, row * pitch
            if ink is not None:
                small = cv2.resize(ink, (side, side), interpolation=cv2.INTER_AREA)
                sheet.paste(Image.fromarray(255 - small), (left, top))
            draw.rectangle((left, top, left + side, top + pitch), outline=RULE_COLOUR)
    for row, texts in enumerate(labels):
        for column, text in enumerate(texts):
            centre = margin + (column + 0.5) * side, row * pitch + side + LINE / 2 - 2
            draw.text(centre, text, LABEL_COLOUR, _font(), anchor="mm")
    for row, caption in enumerate(captions):
        draw.text((LINE / 2, row * pitch + side / 2), caption, "black", _font(), anchor="lm")
    return sheet


def png_bytes(image: Image.Image) -> bytes:
    file = io.BytesIO()
    image.save(file, "PNG", compress_level=1)
    return file.getvalue()


@cache
def _font() -> ImageFont.FreeTypeFont:
    data = io.BytesIO(resources.SOURCE_FONT.read_bytes())
    return ImageFont.truetype(data, TEXT_SIZE, layout_engine=ImageFont.Layout.BASIC)
