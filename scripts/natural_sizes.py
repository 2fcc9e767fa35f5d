"""Measure each character's ink box in a regular brush font: natural_sizes.py TW-Kai-98_1.ttf

The font is in Debian's fonts-cns11643-kai. It centres its punctuation, as Taiwan does, so all but the ideographs are
measured in the companion font instead. Only the four numbers of each box are kept.
"""

import argparse
from dataclasses import astuple
from pathlib import Path

import numpy as np

from glyphforge.fonts.reading import open_face
from glyphforge.glyph import is_ideograph
from glyphforge.imaging.natural import TABLE, Box
from glyphforge.imaging.raster import Rasteriser
from glyphforge.resources import COMPANION_FONT

BMP = 0x10000


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("font", type=Path)
    boxes = np.zeros((4, BMP), np.uint8)
    for path, ideographs in (parser.parse_args().font, True), (COMPANION_FONT, False):
        face = open_face(path)
        rasteriser = Rasteriser(face)
        for char in face.characters:
            if ord(char) < BMP and is_ideograph(char) == ideographs:
                boxes[:, ord(char)] = np.minimum(astuple(Box.of(rasteriser.render([char])[0])), 255)
    np.savez_compressed(TABLE, boxes=boxes)


if __name__ == "__main__":
    main()
