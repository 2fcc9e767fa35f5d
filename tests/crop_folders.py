"""Folders of crops whose right result is known, and what `prepare` made of them."""

from functools import cache

import numpy as np
from PIL import Image

import glyphforge
from glyphforge.fonts.reading import open_face
from glyphforge.glyph import read_png
from glyphforge.imaging.natural import Box
from glyphforge.imaging.raster import Rasteriser
from glyphforge.resources import DEMO_SAMPLES, SOURCE_FONT

HAND = "一心小山水人大天不是我的而己比臣"


@cache
def rasteriser(font):
    return Rasteriser(open_face(font))


def glyph(char, font=DEMO_SAMPLES):
    return rasteriser(font if char in rasteriser(font).face.characters else SOURCE_FONT).render([char])[0]


def trimmed(ink):
    box = Box.of(ink)
    return ink[box.top : box.top + box.height, box.left : box.left + box.width]


def painted(ink, paper=(255, 255, 255), colour=(0, 0, 0)):
    return Image.fromarray((paper + ink[..., None] / 255 * np.subtract(colour, paper)).astype(np.uint8))


def save(image, path, **options):
    path.parent.mkdir(parents=True, exist_ok=True)
    image.save(path, **options)
    return path


def folder_of(folder, chars, draw=painted):
    for char in chars:
        save(draw(glyph(char)), folder / f"{char}.png")
    return folder


def overlap(first, second):
    return ((first > 127) & (second > 127)).sum() / ((first > 127) | (second > 127)).sum()


class Style:
    def __init__(self, output_dir, name="hand"):
        self.output_dir, self.name, self.root = output_dir, name, output_dir / name

    def prepare(self, *paths, **options):
        return glyphforge.prepare(*paths, name=self.name, output_dir=self.output_dir, **options)

    def files(self):
        return {path.name: path.read_bytes() for path in (self.root / "samples").glob("*.png")}

    def chars(self):
        return "".join(sorted(glyphforge.glyph.character_of(name) for name in self.files()))

    def ink(self, char, instance=1):
        return read_png(self.root / "samples" / glyphforge.glyph.file_name(char, instance))
