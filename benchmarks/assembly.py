"""Bitmaps to a TTF, against potrace and FontForge in the same run: assembly.py WORKSPACE

The workspace's generated glyphs are repeated, shifted, until there are enough. glyphforge's time is a whole `build`
command from PNG files. The peers start from 1-bit PBM files, which are made beforehand.
Their clean-up is timed on 500 glyphs and scaled up.
"""

import argparse
import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np
from commands import timed
from PIL import Image

from glyphforge import storage
from glyphforge.glyph import encode_png, file_name, read_png
from glyphforge.workspace import Workspace, write_manifest

CODES = [*range(0x4E00, 0x9FA6), *range(0x3400, 0x4DB6)]
FONTFORGE = """
import fontforge, glob, sys, time
font = fontforge.font()
font.encoding = "UnicodeFull"
glyphs = [font.createChar(int(path[:4], 16)).importOutlines(path) for path in sorted(glob.glob("*.svg"))]
font.generate("peer.ttf")
begun = time.perf_counter()
for glyph in glyphs[:500]:
    glyph.removeOverlap().simplify().addExtrema().round()
cleaning = time.perf_counter() - begun
print(cleaning, cleaning * len(glyphs) / 500)
"""


def bitmaps(paths, count):
    for index, code in enumerate(CODES[:count]):
        yield chr(code), np.roll(read_png(paths[index % len(paths)]), index // len(paths), 0)


def ours(paths, count):
    with tempfile.TemporaryDirectory() as folder:
        workspace = Workspace.named(Path(folder, "outputs"), "style")
        for char, ink in bitmaps(paths, count):
            storage.write_bytes(workspace.edits / file_name(char), encode_png(ink))
        write_manifest(workspace.samples, "")
        return timed("build", folder)[:2]


def peers(paths, count, python):
    with tempfile.TemporaryDirectory() as folder:
        for char, ink in bitmaps(paths, count):
            Image.fromarray(ink < 128).save(Path(folder, f"{ord(char):04X}.pbm"))
        names, begun = [f"{code:04X}.pbm" for code in CODES[:count]], time.perf_counter()
        subprocess.run(["potrace", "--svg", *names], cwd=folder, check=True)
        printed = subprocess.run([python, "-c", FONTFORGE], cwd=folder, check=True, capture_output=True).stdout
        measured, whole = map(float, printed.split())
        plain = time.perf_counter() - begun - measured
        return plain, plain + whole


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("workspace", type=Path)
    parser.add_argument("--fontforge", default="/usr/bin/python3", help="a Python that has FontForge's module")
    arguments = parser.parse_args()
    paths = sorted((arguments.workspace / "glyphs").glob("*.png"))
    print("| Route | Glyphs | Seconds | Peak MB |\n|---|---|---|---|")
    for label, seconds in zip(("", " with clean-up"), peers(paths, 6763, arguments.fontforge)):
        print(f"| potrace and FontForge{label} | 6,763 | {seconds:.1f} | |", flush=True)
    for count in (6763, len(CODES)):
        seconds, megabytes = ours(paths, count)
        print(f"| glyphforge | {count:,} | {seconds:.1f} | {megabytes:.0f} |", flush=True)
