"""How well raw crops are cleaned, and how fast: crops.py --fonts FONT... --crops FOLDER...

Cleaning: glyphs of each font are spoilt in known ways, so that the right ink is known. A crop is right when no piece
of the glyph is lost and no other ink stays. Speed: the folders' crops are copied until there are --count of them.
"""

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import cv2
import numpy as np

from glyphforge.charset import by_frequency, traditional_forms
from glyphforge.fonts.reading import open_face
from glyphforge.imaging.crops import Pieces, crop_ink
from glyphforge.imaging.inputs import Unreadable
from glyphforge.imaging.natural import Box
from glyphforge.imaging.raster import Rasteriser

DOTTED = "一二三川小心八六口王旦示言主之以江点必少兴门们亦"
TAN, SOOT, STONE, CHALK, RED = (190, 155, 90), (40, 35, 30), (25, 22, 35), (250, 215, 140), (200, 60, 45)


def painted(ink, paper=(255, 255, 255), colour=(0, 0, 0)):
    return paper + ink[..., None] / 255 * np.subtract(colour, paper)


def trimmed(ink):
    box = Box.of(ink)
    return ink[box.top : box.top + box.height, box.left : box.left + box.width]


def clean(ink, other, random):
    return painted(ink), ink


def tight(ink, other, random):
    return painted(trimmed(ink)), trimmed(ink)


def tight_square(ink, other, random):
    ink = trimmed(ink)
    ink = np.pad(ink, [((max(ink.shape) - side) // 2,) * 2 for side in ink.shape])
    return painted(ink), ink


def neighbours(ink, other, random):
    """The foot of one character above, and at times the head of one below, on tan paper with a red mark."""
    ink, other = np.pad(trimmed(ink), ((45, 45), (25, 25))), trimmed(other)
    spoilt, width, depth = ink.copy(), min(ink.shape[1], other.shape[1]), min(len(other), random.integers(8, 25))
    spoilt[:depth, :width] = other[-depth:, :width]
    if random.random() < 0.5:
        spoilt[-depth:, :width] = other[:depth, :width]
    paper = cv2.circle(np.full((*ink.shape, 3), TAN, np.uint8), (ink.shape[1] - 20, 60), 25, RED, 5)
    return painted(spoilt, paper, SOOT) + random.normal(0, 4, (*ink.shape, 1)), ink


def ruled(ink, other, random):
    """A thin line above and one beside, on paper that fades from 250 to 140."""
    ink = np.pad(ink, 12)
    spoilt = ink.copy()
    spoilt[6:8], spoilt[:, -9:-7] = 200, 200
    return painted(spoilt, colour=SOOT) * np.linspace(250 / 255, 140 / 255, len(ink))[:, None], ink


def rubbing(ink, other, random):
    ink = np.pad(ink, ((5, 45), (40, 10)))
    specks = np.zeros_like(ink)
    for x, y in random.integers(0, len(ink), (150, 2)).tolist():
        cv2.circle(specks, (x, y), int(random.integers(1, 3)), int(random.integers(100, 255)), -1)
    return painted(np.maximum(ink, specks), STONE, CHALK) + random.normal(0, 5, (*ink.shape, 1)), ink


def faults(picture, truth):
    """Whether a piece of the glyph was lost, and whether foreign ink stayed. Crumbs count as neither."""
    try:
        found = crop_ink(picture.clip(0, 255).astype(np.uint8))[0]
    except Unreadable:
        return True, False
    if found.shape != truth.shape:
        return True, True
    crumb = max(20, 0.003 * (truth > 127).sum())
    near = [cv2.dilate(ink, np.ones((5, 5))) > 127 for ink in (found, truth)]
    return tuple(Pieces.of(ink * ~other).areas.max() > crumb for ink, other in zip((truth, found), near))


def cleaning(fonts, per_font):
    glyphs = []
    for path in fonts:
        face = open_face(path)
        chars = [char for char in dict.fromkeys(DOTTED + by_frequency()) if char in face.characters][:per_font]
        inks = Rasteriser(face).render(chars)
        glyphs += zip(inks, np.roll(inks, len(inks) // 2, 0))
    print("| Crops | Count | Right | Own ink lost | Other ink kept |\n|---|---|---|---|---|")
    for spoil in clean, tight, tight_square, neighbours, ruled, rubbing:
        random = np.random.default_rng(0)
        found = np.array([faults(*spoil(ink, other, random)) for ink, other in glyphs])
        lost, kept = found.mean(0)
        print(f"| {spoil.__name__} | {len(found)} | {(~found.any(1)).mean():.1%} | {lost:.1%} | {kept:.1%} |")


def speed(folders, count):
    print("\n| Folder | Crops | Seconds | Again, seconds | CPU seconds, both |\n|---|---|---|---|---|")
    for folder in folders:
        with tempfile.TemporaryDirectory() as scratch:
            crops, originals = Path(scratch, "crops"), sorted(folder.glob("*.png"))
            crops.mkdir()
            # Traditional labels, so that the time is that of the pictures and not of telling the forms apart.
            chars = [char for char in by_frequency() if not traditional_forms(char)]
            for number in range(count):
                shutil.copy(originals[number % len(originals)], crops / f"{number}_{chars[number % len(chars)]}.png")
            seconds, before = [], sum(os.times()[2:4])
            for _ in range(2):
                start = time.perf_counter()
                command = [sys.executable, "-m", "glyphforge", "prepare", crops, "--output-dir", Path(scratch, "out")]
                subprocess.run(command, check=True, capture_output=True)
                seconds.append(time.perf_counter() - start)
            cpu = sum(os.times()[2:4]) - before
            print(f"| {'/'.join(folder.parts[-2:])} | {count} | {seconds[0]:.1f} | {seconds[1]:.1f} | {cpu:.1f} |")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--fonts", type=Path, nargs="*", default=[])
    parser.add_argument("--crops", type=Path, nargs="*", default=[])
    parser.add_argument("--per-font", type=int, default=200)
    parser.add_argument("--count", type=int, default=5000)
    arguments = parser.parse_args()
    if arguments.fonts:
        cleaning(arguments.fonts, arguments.per_font)
    if arguments.crops:
        speed(arguments.crops, arguments.count)
