"""How many planted faults the structure check catches at 5% false alarms: checker.py WORKSPACE...

The glyphs are the prepared samples of styles that the verifier never saw. It was trained on faults cut along
skeletons and on strokes lent by other glyphs. These are planted otherwise: an erased stroke is a separate piece of ink
or a straight run found by morphology, and an added one is a drawn curve. A run is often only the end of a stroke, so
separate pieces, which are always whole strokes, are also tried alone. A trained workspace gets one more row, for the
same faults in its generator's first attempts.
"""

import argparse
import io
import random
import shutil
import tempfile
import time
import tomllib
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np

import glyphforge
from glyphforge import charset, resources
from glyphforge.config import Settings
from glyphforge.glyph import Take, is_ideograph, read_png
from glyphforge.ml.devices import pick_device
from glyphforge.ml.inspection import Inspector
from glyphforge.ml.studio import Studio
from glyphforge.samples import BLOTTED, WRONG, read_samples
from glyphforge.stages import audit, calibration
from glyphforge.stages.train import weights_of
from glyphforge.workspace import Workspace, read_manifest

UNSOUND = tomllib.loads((Path(__file__).parent / "labels/unsound-samples.toml").read_text("utf-8"))


def width_of(solid):
    contours, _ = cv2.findContours(solid, cv2.RETR_LIST, cv2.CHAIN_APPROX_NONE)
    return 2 * solid.sum() / sum(cv2.arcLength(contour, True) for contour in contours)


def pieces_of(mask):
    count, labels = cv2.connectedComponents(mask)
    return [(labels == label).astype(np.uint8) for label in range(1, count)]


def erased(ink, rng, whole=False):
    solid = (ink > 127).astype(np.uint8)
    width, square = width_of(solid), np.ones((5, 5), np.uint8)
    length = int(max(36, 3 * width))
    across, down = (cv2.morphologyEx(solid, cv2.MORPH_OPEN, np.ones(s, np.uint8)) for s in ((1, length), (length, 1)))
    strokes = [cv2.dilate(piece, square) for piece in pieces_of(solid) if piece.sum() < 0.15 * solid.sum()]
    for runs, crossing in () if whole else ((across, down), (down, across)):
        strokes += [cv2.dilate(run, square) & (1 - crossing) for run in pieces_of(runs)]

    def is_a_stroke(stroke):
        """It leaves a gap at least as large as a dot, and does not just shave another stroke."""
        left = cv2.dilate(solid & (1 - stroke), square)
        return (solid & stroke & (1 - left)).sum() >= max(1.5 * width**2, 60)

    strokes = list(filter(is_a_stroke, strokes))
    return ink * (1 - strokes[rng.integers(len(strokes))]) if strokes else None


def added(ink, rng):
    solid = (ink > 127).astype(np.uint8)
    width, (left, top, wide, high) = width_of(solid), cv2.boundingRect(solid)
    near = cv2.dilate(solid, np.ones((7, 7), np.uint8))
    for _ in range(200):
        start, angle = rng.uniform((left, top), (left + wide, top + high)), np.radians(rng.choice([-8, 45, 90, 130]))
        length, t = rng.uniform(max(22, 2 * width), 75), np.linspace(0, 1, 60)[:, None]
        along = np.array([np.cos(angle), np.sin(angle)])
        path = start + length * (t * along + rng.uniform(-0.3, 0.3) * t * (1 - t) * along[::-1] * (1, -1))
        stroke = np.zeros_like(ink)
        for point, radius in zip(path, np.linspace(0.62, 0.42, 60) * width):
            cv2.circle(stroke, (point * 16).astype(int).tolist(), int(radius * 16), 255, -1, cv2.LINE_AA, 4)
        if (stroke * (1 - near)).sum() > 0.7 * stroke.sum() and path.min() > 5 and path.max() < 250:
            return np.maximum(ink, stroke)
    return None


def rates(chars, inks, inspector, limit, skipped=""):
    rng = np.random.default_rng(0)

    def doubts(inks):
        pairs = [(char, ink) for char, ink in zip(chars, inks) if ink is not None and char not in skipped]
        return np.array([f.doubt for f in inspector.inspect([char for char, _ in pairs], lambda i: pairs[i][1])])

    faulty = [doubts([plant(ink, rng) for ink in inks]) for plant in (erased, added)]
    faulty += [doubts(inks[1:]), doubts([erased(ink, rng, whole=True) for ink in inks])]
    begun = time.perf_counter()
    sound = doubts(inks)
    milliseconds = 1000 * (time.perf_counter() - begun) / len(sound)
    caught = [np.mean(found > np.quantile(sound, 0.95)) for found in faulty]
    as_set = [np.mean(found > limit) for found in (sound, np.concatenate(faulty[:2]))]
    return " | ".join([*(f"{value:.0%}" for value in (*caught, *as_set)), f"{milliseconds:.1f}"])


def rows(root, count, device):
    """The check is calibrated on 350 samples, as for any style, and measured on the others."""
    style, source = Workspace(root, root.name), audit.source_rasteriser(Settings(), "sc")
    samples = sorted(read_samples(style), key=lambda sample: sample.digest[::-1])
    known, unseen = samples[:-count], samples[-count:]
    with tempfile.TemporaryDirectory() as folder:
        workspace = Workspace.named(Path(folder), "style")
        shutil.copytree(root / "samples", workspace.samples, ignore=lambda *_: [s.path.name for s in unseen])
        glyphforge.check(output_dir=folder, device=str(device))
        inspector = Inspector(calibration.verifier_of(workspace), source, device)
        own = calibration.read_calibration(workspace)
    chars, inks = [s.char for s in unseen], [read_png(s.path) for s in unseen]
    swaps = " | ".join(f"{value:.0%}" for value in swap_rates(known, source, device))
    yield f"| {root.name} | {rates(chars, inks, inspector, own.limit)} | {swaps} |"
    if root.name in UNSOUND:
        yield f"| Its sound samples | {rates(chars, inks, inspector, own.limit, UNSOUND[root.name])} | | | | |"
    if model := read_manifest(style.model):
        chars = random.Random(0).sample([c for c in charset.named("gb2312").characters if is_ideograph(c)], count)
        drawings = Studio(model["method"], weights_of(style), inspector, seed=0).draw([Take(char) for char in chars])
        inks = [read_png(io.BytesIO(drawing.png)) for drawing in drawings]
        yield f"| Its generated glyphs | {rates(chars, inks, inspector, own.redraw_above)} | | | | |"


def swap_rates(samples, source, device, rounds=6):
    """With 5% of the labels swapped: the shares that the audit reports and leaves out, of those and of the rest."""
    inspector, share = Inspector(resources.VERIFIER, source, device), len(samples) // 20
    measures, swapped, others = audit.measured(samples, inspector), [], []
    for start in range(0, rounds * share, share):
        some = samples[start : start + share]
        wrong = audit.measured([replace(s, char=t.char) for s, t in zip(some, [*some[1:], some[0]])], inspector)
        rest = {key: value for key, value in measures.items() if key not in {s.key for s in some}}
        for key, (_, remark) in audit.judged(rest | wrong).items():
            (swapped if key in wrong else others).append((bool(remark), remark in (WRONG, BLOTTED)))
    return *np.mean(swapped, 0), *np.mean(others, 0)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("workspaces", nargs="+", type=Path)
    parser.add_argument("--count", type=int, default=150)
    parser.add_argument("--device", default="cpu")
    arguments = parser.parse_args()
    columns = "Style|Erased|Added|Wrong character|Whole piece erased|False alarms as set|Caught as set"
    columns += "|ms|Swaps reported|Swaps left out|Others reported|Others left out"
    print(f"| {columns.replace('|', ' | ')} |\n" + "|---" * 12 + "|")
    for workspace in arguments.workspaces:
        print(*rows(workspace, arguments.count, pick_device(arguments.device)), sep="\n", flush=True)
