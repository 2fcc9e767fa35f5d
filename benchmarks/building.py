"""Time `build` on a copy of a style's workspace, and put the fonts through other people's checkers.

    python benchmarks/building.py outputs/yan --fontbakery PATH/TO/fontbakery

Needs the test extra, fontconfig, Chromium, and FontForge's Python module for the interpreter that --fontforge names.
"""

import argparse
import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections import Counter
from io import BytesIO
from pathlib import Path
from urllib.parse import unquote

import numpy as np
import ots
import uharfbuzz as hb
from fontTools.pens.recordingPen import RecordingPen
from fontTools.ttLib import TTFont
from PIL import Image
from playwright.sync_api import sync_playwright

from glyphforge import storage
from glyphforge.glyph import encode_png, file_name, read_png
from glyphforge.lineup import read_lineup
from glyphforge.stages.build import built_fonts, fonts_behind, work_folder
from glyphforge.workspace import Workspace

BUILD = """
import json, sys, time
from glyphforge import api, pipeline
workspace, settings = api.open_style(json.loads(sys.argv[1]))
pipeline.run_stages(["vectorize"], workspace, settings)
traced = time.perf_counter()
pipeline.run_stages(["build"], workspace, settings)
print(time.perf_counter() - traced)
"""
VALIDATE = """
import fontforge, json, sys
font = fontforge.open(sys.argv[1])
print(json.dumps([[glyph.originalgid, glyph.validate(True)] for glyph in font.glyphs()]))
"""
FONTFORGE_FAULTS = {0x2: "open", 0x4: "self-intersecting", 0x8: "wrong direction", 0x20: "missing extrema"}
CELL = 100


def timed(label: str, workspace: Workspace, **options: object) -> None:
    """In a new process, as a command would be."""
    options |= {"name": workspace.name, "output_dir": str(workspace.root.parent)}
    started = time.perf_counter()
    process = subprocess.Popen([sys.executable, "-c", BUILD, json.dumps(options)], stdout=subprocess.PIPE)
    seconds, usage = float(process.stdout.read()), os.wait4(process.pid, 0)[2]
    print(
        f"| {label} | {seconds:.2f} | {time.perf_counter() - started:.2f} | {usage.ru_maxrss / 1024:.0f} |", flush=True
    )


def times(workspace: Workspace) -> None:
    print("| Case | `build`, s | With start-up and `vectorize`, s | Peak MB |\n|---|---|---|---|")
    timed("TTF, first time", workspace)
    timed("Nothing to do", workspace)
    entry = [entry for entry in read_lineup(workspace).glyphs.values() if entry.origin != "font"][-1]
    storage.write_bytes(workspace.edits / file_name(entry.char), encode_png(np.roll(read_png(entry.image), 1, 0)))
    timed("One glyph changed", workspace)
    timed("TTF and a first OTF", workspace, format=["otf"])
    timed("TTF, OTF and a first WOFF2", workspace, format=["woff2"])
    shutil.move(next(workspace.fonts.glob("*.woff2")), workspace.root / "checked.woff2")
    timed("TTF, OTF and a first UFO", workspace, format=["ufo"])
    shutil.rmtree(next(workspace.fonts.glob("*.ufo")))
    timed("TTF and OTF, with a first Bold", workspace, weight=["bold"], format=["ttf", "otf"])


def fontbakery(command: str, fonts: list[Path]) -> str:
    """The universal profile includes the opentype one."""
    result = fonts[0].parent.parent / "fontbakery.json"
    subprocess.run([command, "check-universal", "--skip-network", "--json", result, *fonts], capture_output=True)
    checks = [check for section in json.loads(result.read_text())["sections"] for check in section["checks"]]
    counts = Counter(check["result"] for check in checks)
    failed = [check["key"][1] for check in checks if check["result"] in ("FAIL", "FATAL", "ERROR")]
    return f"{counts['PASS']} PASS, {counts['WARN']} WARN, {len(failed)} FAIL {' '.join(failed)}"


def fontforge(python: str, font: Path, original_glyphs: int) -> str:
    states = json.loads(subprocess.run([python, "-c", VALIDATE, font], capture_output=True, check=True).stdout)
    ours = [state for number, state in states if number >= original_glyphs]
    faults = (f"{sum(bool(state & bit) for state in ours)} {name}" for bit, name in FONTFORGE_FAULTS.items())
    return f"of {len(ours):,} new glyphs: {', '.join(faults)}"


def fontconfig(font: Path) -> str:
    scanned = subprocess.run(["fc-scan", "--format", "%{lang};%{spacing}", font], capture_output=True, text=True)
    languages, spacing = scanned.stdout.split(";")
    chinese = [language for language in languages.split("|") if language.startswith(("zh", "ja"))]
    return f"{' '.join(chinese) or 'no CJK language'}; {'monospaced' if spacing else 'proportional'}"


def shaped(font: hb.Font, text: str) -> list[tuple]:
    buffer = hb.Buffer()
    buffer.add_str(text)
    buffer.guess_segment_properties()
    hb.shape(font, buffer)
    return [(info.codepoint, place.position) for info, place in zip(buffer.glyph_infos, buffer.glyph_positions)]


def chromium(font: Path, hanzi: str) -> str:
    """In a column, each glyph has one cell, stops sit at the top right, and brackets lie across."""
    page_file = font.parent.parent / "column.html"
    shutil.copy(font, page_file.with_name("column.font"))
    style = f"margin:0;writing-mode:vertical-lr;font:{CELL}px/1 Built;text-spacing-trim:space-all"
    page_file.write_text(
        f"<!doctype html><meta charset=utf-8><style>@font-face{{font-family:Built;src:url(column.font)}}</style>"
        f'<body lang=zh-Hans style="{style}">{hanzi}。{hanzi}《{hanzi}',
        encoding="utf-8",
    )
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": CELL, "height": 6 * CELL})
        page.goto(page_file.as_uri())
        loaded = page.evaluate("document.fonts.ready.then(fonts => [...fonts][0].status)") == "loaded"
        cells = (np.asarray(Image.open(BytesIO(page.screenshot())).convert("L")) < 128).reshape(6, CELL, CELL)
    stop, bracket = np.argwhere(cells[1]).mean(0), np.ptp(np.argwhere(cells[3]), axis=0)
    findings = {
        "loads": loaded,
        "one em a glyph": (cells[0] ^ cells[4])[10:-10].mean() < 0.01 and cells[0].any(),
        "stop at top right": stop[0] < CELL / 2 < stop[1],
        "bracket turned": bracket[1] > bracket[0],
    }
    return ", ".join(name if holds else f"NOT {name}" for name, holds in findings.items())


def intact(original: Path, face: int, fonts: list[Path]) -> str:
    before = TTFont(original, fontNumber=face)
    path = next(font for font in reversed(fonts) if font.suffix == (".ttf" if "glyf" in before else ".otf"))
    after, drawings = TTFont(path), []
    for font in before, after:
        glyphs, pens = font.getGlyphSet(), [RecordingPen() for _ in before.getGlyphOrder()]
        for name, pen in zip(font.getGlyphOrder(), pens):
            glyphs[name].draw(pen)
        drawings.append([pen.value for pen in pens[1:]])
    same = sum(one == other for one, other in zip(*drawings))
    before.flavor, plain = None, BytesIO()
    before.save(plain)
    text = "".join(map(chr, before.getBestCmap()))
    shapes = [shaped(hb.Font(hb.Face(data)), text) for data in (plain.getvalue(), path.read_bytes())]
    shaping = "as before" if shapes[0] == shapes[1] else "OTHERWISE"
    return f"{same:,} of {len(drawings[0]):,} identical; text shapes {shaping}"


def checks(workspace: Workspace, args: argparse.Namespace) -> None:
    lineup, families = read_lineup(workspace), [built_fonts(workspace, format) for format in ("ttf", "otf")]
    originals = [(workspace.inside(path), face) for path, face in fonts_behind(workspace, lineup)]
    kept = TTFont(originals[0][0], fontNumber=originals[0][1])["maxp"].numGlyphs if originals else 0
    print("\n| File | Check | Result |\n|---|---|---|")

    def row(font: Path, check: str, result: str) -> None:
        print(f"| {font.name} | {check} | {result} |", flush=True)

    for font in *families[0], *families[1], workspace.root / "checked.woff2":
        passes = ots.sanitize(str(font), capture_output=True).returncode == 0
        row(font, "Sanitizer", f"{'passes' if passes else 'FAILS'}; {font.stat().st_size / 1e6:.2f} MB")
    for *_, regular in families:
        shaper = hb.Font(hb.Face(regular.read_bytes()))
        missing = sum(not glyph for char in lineup.wanted for glyph, _ in shaped(shaper, char))
        row(regular, "HarfBuzz", f"{missing:,} missing of {len(lineup.wanted):,}")
        row(regular, "fc-scan", fontconfig(regular))
        row(
            regular,
            "Chromium, vertical",
            chromium(regular, max(lineup.glyphs, key=lambda char: char <= "\u9fff" and ord(char))),
        )
    for family in families:
        for font in family:
            row(font, "FontForge", fontforge(args.fontforge, font, kept))
        row(family[-1], "fontbakery, with Bold", fontbakery(args.fontbakery, family))
    for path, face in originals[:1]:
        row(path, "Original glyphs", intact(path, face, [family[-1] for family in families]))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("workspace", type=Path, help="a style after `generate`, such as outputs/yan")
    parser.add_argument("--fontbakery", default="fontbakery")
    parser.add_argument("--fontforge", default="/usr/bin/python3")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        workspace = Workspace.named(Path(folder), unquote(args.workspace.resolve().name))
        shutil.copytree(args.workspace, workspace.root)
        for made in workspace.fonts, work_folder(workspace):
            shutil.rmtree(made, ignore_errors=True)
        times(workspace)
        checks(workspace, args)


if __name__ == "__main__":
    main()
