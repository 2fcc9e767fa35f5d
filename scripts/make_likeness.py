"""Writes glyphforge/data/likeness.npz: what common hanzi look like, whatever the hand.

Linear discriminant analysis over the given fonts finds the directions in which characters differ and hands do not.
docs/pages.md lists the fonts of the bundled file.
"""

import argparse
from pathlib import Path

import cv2
import numpy as np
import scipy.linalg

from glyphforge import charset, resources
from glyphforge.fonts.reading import open_face
from glyphforge.glyph import SIZE, Ink, is_ideograph
from glyphforge.imaging.likeness import TABLE
from glyphforge.imaging.raster import Rasteriser
from glyphforge.imaging.shapes import FEATURES, Vectors, describe, unit

SETS = "gb2312-level1", "big5-common", "joyo"
DIMENSIONS = 128
SHRINKAGE = 0.3  # real writing varies in ways that no font does
SIDE = 96


def unsteady(ink: Ink, random: np.random.Generator) -> Ink:
    """The glyph slanted, bent, and thinner or thicker, as a hand might write it."""
    places = np.mgrid[:SIDE, :SIDE][::-1].transpose(1, 2, 0) - SIDE / 2
    bend = cv2.resize(random.normal(0, 2.2, (4, 4, 2)), (SIDE, SIDE), interpolation=cv2.INTER_CUBIC)
    places = places @ (1.1 * np.eye(2) + random.normal(0, 0.07, (2, 2))) + bend + SIDE / 2
    small = cv2.resize(ink, (SIZE // 2, SIZE // 2), interpolation=cv2.INTER_AREA)
    bent = cv2.remap(small, (places * SIZE / 2 / SIDE).astype(np.float32), None, cv2.INTER_LINEAR)
    blurred = cv2.GaussianBlur(bent, None, 1.2).astype(np.float32)
    return ((blurred / max(1, blurred.max()) - random.uniform(0.25, 0.6)) * 900 + 128).clip(0, 255).astype(np.uint8)


def writings(font: Path, characters: str, random: np.random.Generator) -> tuple[list[int], Vectors]:
    """Which of the characters the font has, and their features."""
    rasteriser = Rasteriser(open_face(font))
    known = [index for index, char in enumerate(characters) if char in rasteriser.face.characters]
    return known, describe([unsteady(rasteriser.render(characters[index])[0], random) for index in known])


def discriminants(classes: np.ndarray, features: Vectors) -> tuple[Vectors, Vectors, Vectors]:
    """The mean, the projection, and each character's projected mean."""
    counts, means = np.bincount(classes), np.zeros((classes.max() + 1, FEATURES))
    np.add.at(means, classes, features)
    means /= counts[:, None]
    within = np.cov((features - means[classes]).T)
    within += SHRINKAGE * within.trace() / FEATURES * np.eye(FEATURES)
    projection = scipy.linalg.eigh(np.cov(means.T), within)[1][:, ::-1][:, :DIMENSIONS]
    return means.mean(0), projection, unit((means - means.mean(0)) @ projection)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("fonts", type=Path, nargs="+")
    fonts, random = [resources.SOURCE_FONT, *parser.parse_args().fonts], np.random.default_rng(0)
    characters = "".join(filter(is_ideograph, charset.resolve(SETS).characters))
    classes, features = map(np.concatenate, zip(*(writings(font, characters, random) for font in fonts)))
    present, classes = np.unique(classes, return_inverse=True)
    mean, projection, looks = discriminants(classes, features)
    np.savez_compressed(
        TABLE,
        characters=np.array([characters[index] for index in present]),
        mean=mean.astype(np.float16),
        projection=projection.astype(np.float16),
        looks=(looks * 48).round().astype(np.int8),
    )


if __name__ == "__main__":
    main()
