"""Compare the sub-pixel tracer with potrace's C library on glyphs whose true outlines are known. Needs pypotrace.

    python benchmarks/tracing.py NotoSerifCJK-Regular.ttc#2 LXGWWenKai-Regular.ttf NotoSansCJK-Regular.ttc#2 OTHER.ttf

Hanzi are rendered at 256 px with an em of 224 px, once cleanly and once blurred and noisy. The error is the mean
distance between the traced and the true outline, taken both ways, in 1/1000 em. Times are CPU times on one core, the
best of three rounds. potrace's time is that of `potrace_trace` alone, on a bitmap that is already packed.
"""

import argparse
import ctypes
import ctypes.util
import random
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import pathops
from fontTools.misc.transform import Transform
from fontTools.ttLib import TTFont
from scipy.spatial import KDTree

from glyphforge.glyph import SIZE, UNITS_PER_PIXEL, Ink
from glyphforge.imaging.denoise import denoise
from glyphforge.outlines.outline import Outline, sampled
from glyphforge.outlines.raster import picture
from glyphforge.outlines.repair import repair
from glyphforge.outlines.tracers import find_tracer, in_font_units
from glyphforge.outlines.validate import violations

EM = 224
ORIGIN = 16.0, 213.0


class PotraceBitmap(ctypes.Structure):
    _fields_ = (("w", ctypes.c_int), ("h", ctypes.c_int), ("dy", ctypes.c_int), ("map", ctypes.c_void_p))


def true_outlines(face: str, count: int) -> list[Outline]:
    """Hanzi of GB2312 without their overlaps, in the units that tracing gives."""
    path, _, number = face.partition("#")
    font = TTFont(path, fontNumber=int(number or 0))
    glyphs, names = font.getGlyphSet(), font.getBestCmap()
    codes = [code for code in range(0x4E00, 0x9FA6) if code in names and chr(code).encode("gb2312", "ignore")]
    scale, chooser, outlines = EM * UNITS_PER_PIXEL / font["head"].unitsPerEm, random.Random(0), []
    for code in chooser.sample(codes, count):
        merged = pathops.Path()
        glyphs[names[code]].draw(merged.getPen(glyphSet=glyphs))
        merged.simplify()
        outlines.append(Outline.from_drawing(merged.draw).transformed(Transform().scale(scale)))
    return outlines


def spoiled(ink: Ink, random: np.random.Generator) -> Ink:
    blurred = cv2.GaussianBlur(ink.astype(np.float32), (0, 0), 0.8)
    return (blurred + random.normal(0, 12, ink.shape)).round().clip(0, 255).astype(np.uint8)


def pieces(outline: Outline) -> tuple[np.ndarray, np.ndarray]:
    """The middles and the vectors of straight pieces about two units long."""
    sizes = np.linalg.norm(np.diff(outline.segments, axis=1), axis=2).sum(1)
    lines = [
        np.vstack([sampled(segment, int(size / 2) + 2), segment[3]]) for segment, size in zip(outline.segments, sizes)
    ]
    starts, ends = np.vstack([line[:-1] for line in lines]), np.vstack([line[1:] for line in lines])
    return (starts + ends) / 2, ends - starts


def error(traced: Outline, truth: Outline) -> float:
    one, other, means = pieces(traced), pieces(truth), []
    for (points, steps), (middles, vectors) in (one, other), (other, one):
        nearest = KDTree(middles).query(points, 3)[1]
        offsets, vectors = points[:, None] - middles[nearest], vectors[nearest]
        along = ((offsets * vectors).sum(2) / ((vectors**2).sum(2) + 1e-12)).clip(-0.5, 0.5)
        distances = np.linalg.norm(offsets - along[..., None] * vectors, axis=2).min(1)
        means.append(np.average(distances, weights=np.linalg.norm(steps, axis=1)))
    return float(np.mean(means)) * 1000 / (EM * UNITS_PER_PIXEL)


def milliseconds(work: Callable[[Any], Any], items: Sequence[Any]) -> float:
    work(items[0])
    rounds = []
    for _ in range(3):
        start = time.process_time()
        for item in items:
            work(item)
        rounds.append(time.process_time() - start)
    return 1000 * min(rounds) / len(items)


def potrace_milliseconds(pictures: list[Ink]) -> float:
    library = ctypes.CDLL(ctypes.util.find_library("potrace"))
    library.potrace_param_default.restype = library.potrace_trace.restype = ctypes.c_void_p
    settings = ctypes.c_void_p(library.potrace_param_default())
    words = [np.packbits(ink >= 128, axis=1).view(">u8").astype(np.uint64) for ink in pictures]
    bitmaps = [ctypes.byref(PotraceBitmap(SIZE, SIZE, SIZE // 64, rows.ctypes.data)) for rows in words]
    return milliseconds(
        lambda bitmap: library.potrace_state_free(ctypes.c_void_p(library.potrace_trace(settings, bitmap))), bitmaps
    )


def measure(tracer: str, pictures: list[Ink], truths: list[Outline]) -> list[str]:
    trace = find_tracer(tracer)
    traced = [in_font_units(trace(ink), ORIGIN) for ink in pictures]
    repaired = [repair(outline) for outline in traced]
    tracing = potrace_milliseconds(pictures) if tracer == "potrace" else milliseconds(trace, pictures)
    cells = []
    for outlines, cost in (traced, tracing), (repaired, tracing + milliseconds(repair, traced)):
        cells.append(f"{cost:.3f}")
        cells.append(f"{np.mean([len(outline.segments) for outline in outlines]):.0f}")
        cells.append(f"{np.mean([error(outline, truth) for outline, truth in zip(outlines, truths)]):.2f}")
    return [*cells, str(sum(bool(violations(outline)) for outline in repaired))]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("faces", nargs="+", help="font files; FILE#N picks a face of a collection")
    parser.add_argument("--count", type=int, default=300, help="hanzi for each face")
    arguments = parser.parse_args()
    print("| Face | Input | Tracer | ms | Segments | Error | Repaired: ms | Segments | Error | Invalid |")
    print("|---" * 10 + "|")
    for face in arguments.faces:
        truths, noise = true_outlines(face, arguments.count), np.random.default_rng(0)
        clean = [picture(truth, ORIGIN, UNITS_PER_PIXEL, (SIZE, SIZE)) for truth in truths]
        for kind, pictures in ("clean", clean), ("noisy", [denoise(spoiled(ink, noise)) for ink in clean]):
            for tracer in "potrace", "subpixel":
                print("|", " | ".join([Path(face).stem, kind, tracer, *measure(tracer, pictures, truths)]), "|")


if __name__ == "__main__":
    main()
